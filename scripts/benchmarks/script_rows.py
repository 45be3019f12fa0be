"""The text of `script` on recordings of real programs, by CPU time on one worker."""

from functools import partial

from .rows import Row, Work, on_one_core, real

ROWS: dict[str, Row] = {
    f"script-{recording}": partial(on_one_core, Work(real(recording), words), f"perf {words}", 15)
    for recording, words in [("build", "script --no-inline"), ("service", "script --no-inline"),
                             ("syscalls", "script")]
}
