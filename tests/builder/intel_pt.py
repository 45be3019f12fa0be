"""A recording with Intel PT in it."""

from collections import defaultdict

from .layout import padded
from .recording import Recording

PMU_TYPE = 9
CONFIG = dict(pt=1, cyc=1 << 1, pwr_evt=1 << 4, fup_on_ptw=1 << 5, mtc=1 << 9, tsc=1 << 10,
              noretcomp=1 << 11, ptw=1 << 12, branch=1 << 13, event=1 << 31, notnt=1 << 55)
MTC_PERIOD_SHIFT = 14
AUX_FLAGS = dict(truncated=1, overwrite=2, partial=4, collision=8)
SWITCHES = {None: 0, "tracepoint": 1, "task": 2, "cpu-wide": 3}
IDLE = (0, 0)


class PtRecording(Recording):
    """By default a TSC tick is a nanosecond, so that times in records and in packets compare."""

    def __init__(self, config="ptw", timed=True, snapshot=False, switches="cpu-wide",
                 time_conv=(0, 1, 0), mtc_period=0, tsc_per_ctc=(1, 1), max_ratio=10,
                 address_filter="", id_index=True, cpuid="GenuineIntel,6,190,0", **options):
        """`config` names bits of CONFIG; branches are traced only with "branch" among them.

        `time_conv` is (shift, mult, zero). For --per-thread, give `threads` as to Recording.
        """
        super().__init__(**options)
        self.switches = None if self.threads else switches
        self.snapshot, self.has_id_index = snapshot, id_index
        self.positions = defaultdict(int)
        self.running = {}
        self.feature("CPUID", self.string(cpuid))
        self.feature("PMU_MAPPINGS", self.pack("II", 1, PMU_TYPE) + self.string("intel_pt"))

        self.fields = "identifier ip tid" + " time" * timed + " cpu" * (not self.threads)
        bits = sum(CONFIG[name] for name in {"pt", *config.split(), *["tsc"] * timed})
        self.pt_event = self.event("intel_pt//u", self.fields, type=PMU_TYPE, exclude_kernel=1,
                                   config=bits | mtc_period << MTC_PERIOD_SHIFT)
        self.event("dummy:u", self.fields, config=9, exclude_kernel=1, mmap=1, mmap2=1, comm=1,
                   task=1, context_switch=self.switches in ("task", "cpu-wide"))

        text = address_filter.encode()
        self.info = self.pack("II", 1, 0) + self.words(
            PMU_TYPE, *time_conv, timed, CONFIG["tsc"], CONFIG["noretcomp"],
            SWITCHES[self.switches], snapshot, not self.threads, CONFIG["mtc"],
            15 << MTC_PERIOD_SHIFT, *tsc_per_ctc, CONFIG["cyc"], max_ratio, len(text))
        self.info += (text and padded(text + b"\0")) + self.words("event" in config.split())

    def _preamble(self):
        return [self.id_index()] * self.has_id_index + [self.framed("AUXTRACE_INFO", self.info)]

    def pebs_event(self, name, fields="identifier ip tid time", **settings):
        return self.event(name, fields, **{"type": 0, "aux_output": 1, "precise_ip": 3, **settings})

    def sampling_event(self, name="cpu-clock"):
        """An event whose samples carry the trace: `sample(event, aux=packets)`."""
        return self.event(name, self.fields + " aux", aux_sample_size=4096)

    def itrace_start(self, **where):
        self._thread_record("ITRACE_START", b"", **where)
        self.running[self.cpu] = (self.pid, self.tid)

    def start(self, name="demo", **where):
        """A thread gets its name and is the first to be traced on its queue."""
        self.comm(name, **where)
        self.itrace_start()

    def switch_to(self, pid, tid=None, preempt=False, **where):
        """The records for a CPU that goes from its thread to another. pid 0 is idle."""
        self.at(**where)
        old, new = self.running.get(self.cpu, IDLE), (pid, pid if tid is None else tid)
        for thread, other, out in ((old, new, True), (new, old, False)):
            self.at(pid=thread[0], tid=thread[1])
            if self.switches == "cpu-wide":
                self.switch(out, preempt and out, other, event=self.events[1])
            elif thread != IDLE:
                self.switch(out, preempt and out, event=self.events[1])
        self.running[self.cpu] = new

    def hw_id(self, event, counter, **where):
        self.record("AUX_OUTPUT_HW_ID", self.words(counter), event=event, **where)

    def aux(self, offset, size, flags="", **where):
        """`flags` names bits of AUX_FLAGS."""
        bits = sum(AUX_FLAGS[name] for name in flags.split())
        self.record("AUX", self.words(offset, size, bits), **where)

    def auxtrace(self, data, offset, reference=None, **where):
        """The `reference` TSC is by default the current time."""
        self.at(**where)
        data = padded(data)
        body = self.words(len(data), offset, self.time if reference is None else reference)
        owner = (self.tid, -1) if self.threads else (-1, self.cpu)
        self.record("AUXTRACE", body + self.pack("IIII", self.queue, *owner, 0), payload=data)

    def trace(self, *packets, flags="", reference=None, **where):
        """The queue's next buffer, after its AUX record unless this is a snapshot."""
        self.at(**where)
        data, offset = b"".join(packets), self.positions[self.queue]
        self.positions[self.queue] += len(data)
        if not self.snapshot:
            self.aux(offset, len(data), flags)
        self.auxtrace(data, offset, reference)
