"""Spells out a synthetic recording in a few lines. It shares no format code with ptdump.

    from builder import PtRecording, pt

    rec = PtRecording("ptw fup_on_ptw", cpus=2)
    rec.start("demo", pid=100, time=1000)
    rec.trace(pt.psb_plus(tsc=1100), pt.hit(1730, 7, 8, ip=0x7000))
    path = rec.write(tmp_path / "perf.data")

The C files beside these make `synth`, which writes large recordings; `synth --help` lists them.
"""

from . import packets as pt
from .intel_pt import PtRecording
from .recording import Recording
from .tracing import tracepoint_format, tracing_data

__all__ = ["PtRecording", "Recording", "pt", "tracepoint_format", "tracing_data"]
