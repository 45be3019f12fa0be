"""Runs each cmocka program in tests/unit."""

import pytest

from support import BUILD, ROOT, run

PROGRAMS = sorted(path.stem for path in (ROOT / "tests/unit").glob("*_test.c"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_unit(program):
    assert "PASSED" in run(BUILD / "tests/unit" / program, cwd=ROOT).stderr
