"""pyarrow and DuckDB, which judge our Parquet, in the interpreter that PTDUMP_DATA_PYTHON names."""

import functools
import os
import pickle
import subprocess
import sys

import pytest

from support import ptdump

DATA_PYTHON = os.environ.get("PTDUMP_DATA_PYTHON", sys.executable)

# Importing them is slow, so one process evaluates all the expressions.
SERVER = """
import pickle, sys, traceback
import duckdb, pyarrow.parquet as pq

def checked(path):
    table = pq.read_table(path)
    table.validate(full=True)
    return table

def sql(query):
    result = duckdb.execute(query)
    return [dict(zip((column[0] for column in result.description), row))
            for row in result.fetchall()]

for line in sys.stdin:
    try:
        answer = True, eval(line)
    except Exception:
        answer = False, traceback.format_exc()
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.flush()
"""


@functools.cache
def require_modules(*names):
    check = f"import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, {names})))"
    if subprocess.run([DATA_PYTHON, "-c", check]).returncode:
        pytest.skip(f"needs {' and '.join(names)}; PTDUMP_DATA_PYTHON names a Python with them")


@functools.cache
def _server():
    require_modules("duckdb", "pyarrow")
    return subprocess.Popen([DATA_PYTHON, "-c", SERVER], stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE)


def evaluate(expression):
    server = _server()
    server.stdin.write(expression.encode() + b"\n")
    server.stdin.flush()
    worked, value = pickle.load(server.stdout)
    assert worked, value
    return value


def sql(query):
    """DuckDB's rows, as dictionaries."""
    return evaluate(f"sql({query!r})")


def read_parquet(path):
    """The rows as dictionaries, once both readers agree on them."""
    rows = evaluate(f"checked({str(path)!r}).to_pylist()")
    assert sql(f"SELECT * FROM '{path}'") == rows
    return rows


def schema_of(path):
    """Each column's name with pyarrow's for its type."""
    return evaluate(f"{{field.name: str(field.type) for field in pq.read_schema({str(path)!r})}}")


def parquet(path, *args, **options):
    """Runs ptdump with --format parquet -o `path`, and returns the rows."""
    ptdump(*args, "--format", "parquet", "-o", path, **options)
    return read_parquet(path)
