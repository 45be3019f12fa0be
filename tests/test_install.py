"""What `meson install` lays down. scripts/check-dist does the same from the release tarball."""

import json
import re
from types import SimpleNamespace

import pytest

from builder import PtRecording
from support import BUILD, ROOT, TESTDATA, commands, options_of, run, sanitizers

HEADERS = sorted(path.name for path in (ROOT / "include/ptdump").iterdir())
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(scope="module", name="installed")
def install(tmp_path_factory):
    """It is not where it was configured to be, so it works only if it can be moved."""
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)

    def find(pattern):
        (path,) = root.rglob(pattern)
        return path

    flags = run("pkg-config", "--cflags", "--libs", "ptdump", env={
        "PKG_CONFIG_LIBDIR": str(find("pkgconfig")), "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PKG_CONFIG_PATH": ""}).stdout.split()
    flags += sanitizers()
    flags += [f"-Wl,-rpath,{find('libptdump.so').parent}"]
    return SimpleNamespace(root=root, find=find, flags=flags)


def built(installed, source, folder, compiler="cc"):
    run(compiler, *STRICT, source, *installed.flags, "-o", folder / "program")
    return folder / "program"


@pytest.mark.parametrize("name", ["bin/ptdump", "libptdump.so"])
def test_needs_only_itself_and_the_system(installed, name):
    paths = re.findall(r"=> (\S+)", run("env", "-i", "ldd", installed.find(name)).stdout)
    assert any("libperf" in path for path in paths)
    for path in paths:
        assert path.startswith((str(installed.root), "/lib", "/usr/lib")), path
    configured = f"/{installed.find('libperf.so*').parent.relative_to(installed.root)}"
    dynamic = run("readelf", "-d", installed.find(name)).stdout
    assert set(re.findall(r"[\[:](/[^:\]]*)", dynamic)) <= {configured}


def test_command_runs_with_no_environment(installed):
    output = run("env", "-i", installed.find("bin/ptdump"), "--cpu", "0",
                 TESTDATA / "synthetic/ptw-basic/perf.data", cwd="/").stdout
    assert "PERF_RECORD_AUXTRACE" in output


def test_exports_are_what_the_headers_declare(installed):
    text = run("cc", "-E", "-P", *installed.flags[:1], installed.find("ptdump.h")).stdout
    declared = {name for name in re.findall(r"\b(ptd_\w+)\(", text) if not name.endswith("_fn")}
    library = installed.find("libptdump.so")
    table = run("nm", "-D", "--defined-only", library).stdout
    symbols = re.findall(r"^\w+ [^A] (\S+)", table, re.M)
    assert {symbol.split("@@PTDUMP_")[0] for symbol in symbols} == declared
    assert all("@@PTDUMP_" in symbol for symbol in symbols)
    assert "[libptdump.so.0]" in run("readelf", "-d", library).stdout


def test_umbrella_header_has_all_the_others(installed):
    included = re.findall(r"<ptdump/(.*)>", installed.find("ptdump.h").read_text())
    assert sorted([*included, "ptdump.h"]) == HEADERS


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_each_header_compiles_alone(installed, language, standard):
    for header in HEADERS:
        run("cc", "-x", language, f"-std={standard}", *STRICT, "-fsyntax-only",
            *installed.flags[:1], "-", stdin=f"#include <ptdump/{header}>\n".encode() * 2)


def test_every_function_links_from_cpp(installed, tmp_path):
    symbols = run("nm", "-D", "--defined-only", installed.find("libptdump.so")).stdout
    uses = "".join(f"auto *use_{name} = {name};\n" for name in re.findall(r"ptd_\w+", symbols))
    source = tmp_path / "all.cc"
    source.write_text(f"#include <ptdump/ptdump.h>\n{uses}int main() {{}}\n")
    run(built(installed, source, tmp_path, "c++"))


def test_example_counts_records_and_prints_hw_ids(installed, tmp_path):
    rec = PtRecording()
    loads, stores = rec.pebs_event("loads"), rec.pebs_event("stores")
    rec.start()
    rec.hw_id(loads, 3)
    rec.hw_id(stores, 33)
    program = built(installed, ROOT / "examples/count_records.c", tmp_path)
    output = run(program, rec.write(tmp_path / "perf.data")).stdout
    count = len(rec.records) + len(["ID_INDEX", "AUXTRACE_INFO"])
    assert output == f"hw_id 3: loads\nhw_id 33: stores\n{count} records\n"
    assert "absent" in run(program, tmp_path / "absent", status=1).stderr


def test_example_sums_a_probe_field(installed, tmp_path):
    folder = TESTDATA / "synthetic/ptw-basic"
    truth = map(json.loads, (folder / "truth.jsonl").read_text().splitlines())
    depths = [each["args"]["depth"] for each in truth if each.get("event") == "queue/push"]
    output = run(built(installed, ROOT / "examples/sum_field.c", tmp_path), folder / "perf.data",
                 "queue:push", "depth", folder / "tracefs").stdout
    assert depths and output == f"{sum(depths)} in {len(depths)} events\n"


def test_manual_page_has_every_command_and_option(installed):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
               installed.find("ptdump.1"))
    assert not page.stderr
    for command in commands():
        section = re.search(rf"^   ptdump {command} .*?(?=^ {{0,3}}\S)", page.stdout, re.M | re.S)
        for option in options_of(command):
            assert re.search(rf"^ +(-\w, )?{option}\b", section[0], re.M), (command, option)


@pytest.fixture(name="complete")
def completion(installed):
    def complete(*words):
        script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_ptdump "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        return run("bash", "-c", script, "bash", installed.find("completions/ptdump"),
                   installed.find("bin/ptdump"), *words, cwd=TESTDATA).stdout.split()
    return complete


def test_completion_offers_commands_and_their_options(complete):
    assert complete("") == commands()
    for command in commands():
        assert complete(command, "--") == options_of(command)


@pytest.mark.parametrize("words, offered", [
    (["in"], ["info", "inject"]),
    (["rec"], ["recorded"]),
    (["help", "scr"], ["script"]),
    (["--he"], ["--hex", "--help"]),
    (["perf.data", "--hex", "--ty"], ["--type"]),
    (["script", "--format", ""], ["text", "jsonl", "csv", "parquet"]),
    (["script", "--format", "=", "j"], ["jsonl"]),
    (["script", "--engine", ""], ["fast", "libipt"]),
    (["inject", "--byte-order", "b"], ["big"]),
    (["script", "--probes", ""], []),
])
def test_completion(complete, words, offered):
    assert complete(*words) == offered
