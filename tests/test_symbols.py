"""Names in programs and libraries, and which file they are taken from."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from support import PTDUMP, TESTDATA, run, sanitizers
from symbols_support import (BASE, Profile, build_id, code_segment, compile_to, debug_path,
                             functions, inode_of, library, needs_x86, nm)

pytestmark = needs_x86

PLT = TESTDATA / "symbols/plt"
TARGETS = dict(line.split(" ", 1) for line in (PLT / "targets.txt").read_text().splitlines())
LAYOUTS = [[], ["-Wl,-z,noseparate-code"], ["-Wl,-Ttext=0x5340"]]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return library(tmp_path_factory.mktemp("old") / "lib.so", "wind", "local_swing", "strike")


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return library(tmp_path_factory.mktemp("new") / "lib.so", "read", "local_count", "show")


@pytest.mark.parametrize("name", TARGETS)
def test_a_plt_stub_has_the_name_of_what_it_calls(tmp_path, name):
    rec = Profile()
    rec.load(f"/{name}", PLT / name, base=0x10000, with_id=False)
    for function, target in zip(["first", "second", "third", "fourth", "fifth"],
                                TARGETS[name].split(), strict=True):
        rec.expect(0x10000 + int(target, 16), f"{function}@plt")
        rec.expect(0x10000 + int(target, 16) + 5, f"{function}@plt")
    assert rec.check(tmp_path, "--symfs", PLT) == ""


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("in_place_of_binary", [False, True])
def test_a_debug_file_alone_gives_names(tmp_path, layout, in_place_of_binary):
    built = library(tmp_path / "built.so", "sow", "local_reap", "mill", options=layout)
    run("objcopy", "--only-keep-debug", built,
        tmp_path / "lib.so" if in_place_of_binary else debug_path(tmp_path, built))
    rec = Profile()
    rec.load("/lib.so", built)
    rec.expect_all(nm(built))
    assert rec.check(tmp_path, "--symfs", tmp_path) == ""


def test_a_debug_file_that_does_not_fit_the_mapping_gives_none(tmp_path, old):
    run("objcopy", "--only-keep-debug", old, tmp_path / "lib.so")
    rec = Profile()
    rec.mmap("/lib.so", BASE + 0x1000, 0x7000, 0x1000, build_id=bytes.fromhex(build_id(old)))
    rec.expect_all(nm(old), named=False)
    assert "does not fit the mapping" in rec.check(tmp_path, "--symfs", tmp_path)


def test_local_symbols_come_from_the_debug_file(tmp_path, old):
    run("objcopy", "--only-keep-debug", old, debug_path(tmp_path, old))
    run("strip", "--discard-all", old, "-o", tmp_path / "lib.so")
    assert "local_swing" not in nm(tmp_path / "lib.so")
    rec = Profile()
    rec.load("/lib.so", old)
    rec.expect_all(nm(old))
    rec.check(tmp_path, "--symfs", tmp_path)


def test_a_library_moved_after_its_debug_file_was_split_off(tmp_path):
    before, after = (library(tmp_path / f"{at}.so", "card", "local_spin", "local_dye",
                             options=["-Wl,--build-id=0x" + "5c" * 20, f"-Wl,-Ttext-segment={at}"])
                     for at in ("0", "0x3000200000"))
    run("objcopy", "--only-keep-debug", before, debug_path(tmp_path, before))
    run("strip", after, "-o", tmp_path / "lib.so")
    rec = Profile()
    rec.load("/lib.so", after, base=0)
    rec.expect_all(nm(after), base=0)
    rec.check(tmp_path, "--symfs", tmp_path)


def test_a_symbol_without_a_size_does_not_cover_stripped_functions(tmp_path):
    built = compile_to(tmp_path / "built.so", 'asm(".text; .globl entry; entry: nop; nop; ret");'
                       + functions("local_mix", "last"), "-shared", "-fPIC")
    run("strip", built, "-o", tmp_path / "lib.so")
    rec, at = Profile(), nm(built)
    rec.load("/lib.so", built)
    rec.expect(BASE + at["entry"] + 2, "entry")
    rec.expect(BASE + at["local_mix"], None)
    rec.expect(BASE + at["last"], "last")
    rec.check(tmp_path, "--symfs", tmp_path)


def test_an_assemblers_label_does_not_hide_its_function(tmp_path):
    source = ".globl pick; .type pick, @function; pick: nop; .L7: nop; nop; ret; .size pick, 4"
    path = compile_to(tmp_path / "lib.so", source, "-shared", "-Wa,-L", "-Wl,--discard-none",
                      language="assembler")
    rec = Profile()
    rec.load("/lib.so", path)
    rec.expect(BASE + nm(path)[".L7"], "pick")
    rec.check(tmp_path, "--symfs", tmp_path)


def test_a_deleted_file_is_replaced_only_by_the_same_build(tmp_path, old, new):
    shutil.copy(old, tmp_path / "same.so")
    shutil.copy(new, tmp_path / "other.so")
    rec = Profile()
    for name, with_id in (("same", True), ("other", True), ("same", False)):
        rec.load(f"/{name}.so (deleted)", old, with_id=with_id)
        rec.expect_all(nm(old), named=name == "same" and with_id)
    assert "another build id" in rec.check(tmp_path, "--symfs", tmp_path)


@pytest.mark.parametrize("declared", [False, True])
def test_a_file_replaced_during_the_recording_names_only_its_own_samples(tmp_path, old, new,
                                                                         declared):
    path = shutil.copy(new, tmp_path / "lib.so")
    cached = tmp_path / f".debug/.build-id/{build_id(new)[:2]}/{build_id(new)[2:]}"
    cached.mkdir(parents=True)
    shutil.copy(new, cached / "elf")
    major, minor, number, generation = inode_of(path)
    rec = Profile(here=True)
    rec.load(path, old, with_id=False, inode=(major, minor, number + 1, generation))
    rec.expect_all(nm(old), named=False)
    rec.load(path, new, with_id=False, inode=inode_of(path), pid=rec.pid + 1)
    rec.expect_all(nm(new))
    if declared:
        rec.declare(path, build_id(new))
    assert "replaced after it was mapped" in rec.check(tmp_path, env={"HOME": str(tmp_path)})


def end_recording(rec, path, days_later):
    """Dates the recording some days after the last change to `path`."""
    def write_dated(to):
        to.write_bytes(rec.to_bytes())
        os.utime(to, (0, os.stat(path).st_ctime + days_later * 86400))
        return to

    rec.write = write_dated


@pytest.mark.parametrize("days_later", [-1, 7])
def test_another_copy_of_the_build_is_used_unless_it_came_while_perf_ran(tmp_path, old, days_later):
    path = shutil.copy(old, tmp_path / "lib.so")
    major, minor, number, generation = inode_of(path)
    rec = Profile(here=True)
    rec.load(path, old, with_id=False, inode=(major, minor, number + 1, generation))
    rec.declare(path, build_id(old))
    rec.expect_all(nm(old))
    end_recording(rec, path, days_later)
    assert rec.check(tmp_path) == ""


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("kind", ["overlay", "chroot"])
def test_the_hosts_file_does_not_name_that_of_a_container_that_is_gone(tmp_path, old, kind,
                                                                       declared):
    """perf then stores the build id of the host's file."""
    path = shutil.copy(old, tmp_path / "lib.so")
    major, minor, number, _ = inode_of(path)
    if kind == "overlay" and not major:
        pytest.skip("the test's folder is not on a disk")
    offset, address, size = code_segment(old)
    rec = Profile(here=True)
    if kind == "overlay":
        rec.map(path, BASE + address, size, offset, inode=(0, 44, number + 1, 0))
    else:
        rec.map(path, BASE + address, size + 0x3000, offset, inode=(major, minor, number + 1, 0))
    rec.expect_all(nm(old), named=False)
    if declared:
        rec.declare(path, build_id(old))
    end_recording(rec, path, days_later=7)
    assert "no name for 3 samples" in rec.check(tmp_path)


@pytest.mark.parametrize("declared", [False, True])
def test_a_file_written_after_the_recording_needs_its_build_id(tmp_path, old, declared):
    rec = Profile(here=True)
    rec.load(old, old, with_id=False, inode=inode_of(old))
    rec.expect_all(nm(old), named=declared)
    if declared:
        rec.declare(old, build_id(old))
    end_recording(rec, old, days_later=-1)
    assert ("written after the recording" in rec.check(tmp_path)) != declared


@pytest.mark.parametrize("generation", [0, 1], ids=["from /proc", "perf inject --jit"])
def test_a_generation_that_perf_made_up_is_no_sign_of_a_replaced_file(tmp_path, old, generation):
    rec = Profile(here=True)
    rec.load(old, old, with_id=False, inode=(*inode_of(old)[:3], generation))
    rec.expect_all(nm(old))
    assert rec.check(tmp_path) == ""


@contextmanager
def container(script, *options):
    """Runs a script in new namespaces, and gives the pid that its last command has outside."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount", *options]
    if run(*unshare, "true", status=None).returncode:
        pytest.skip("cannot make namespaces")
    wait = 'read -r pid _ </proc/self/stat; echo "$pid"; read -r _'
    with subprocess.Popen([*unshare, "sh", "-c", f"{script} && {{ {wait}; }}"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())


@pytest.mark.parametrize("with_id", [False, True])
def test_a_library_that_only_a_live_container_sees(tmp_path, old, new, with_id):
    (tmp_path / "app").mkdir()
    path = shutil.copy(new, tmp_path / "app/lib.so")
    with container(f"mount -t tmpfs none {tmp_path}/app && cp {old} {path}") as pid:
        rec = Profile(here=True)
        rec.at(pid=pid)
        rec.load(path, old, with_id=with_id, inode=inode_of(f"/proc/{pid}/root{path}"))
        rec.expect_all(nm(old))
        assert rec.check(tmp_path) == ""


def test_the_perf_map_of_a_live_container(tmp_path):
    script = "mount -t tmpfs none /tmp && echo 5000 40 inner >/tmp/perf-1.map"
    with container(script, "--pid", "--fork") as pid:
        rec = Profile(here=True)
        rec.map("//anon", 0x5000, 0x1000, pid=pid)
        rec.expect(0x5010, "inner")
        rec.check(tmp_path)


@pytest.mark.parametrize("demangles", [True, False])
def test_mangled_names(tmp_path, demangles):
    """The demangled names are those of perf 6.12."""
    names = {"camlOrchard__Crate__$3e$3e$3d_97": "Orchard.Crate.>>=_97",
             "caml_apply_ladder": "caml_apply_ladder",
             "Lorg/orchard/Press;squeeze(IJ)V": "org.orchard.Press.squeeze(int, long)",
             "_ZN4farm6ploughEi": "farm::plough"}
    built = compile_to(tmp_path / "lib.so", "".join(f'"{name}": nop; ret\n' for name in names),
                       "-shared", language="assembler")
    rec = Profile()
    rec.load("/lib.so", built)
    rec.expect_all({names[name] if demangles else name: at for name, at in nm(built).items()})
    rec.check(tmp_path, "--symfs", tmp_path, *["--no-demangle"] * (not demangles))


def test_notes_on_missing_binaries_are_capped_and_heaviest_first(tmp_path):
    rec = Profile()
    weights = {f"/gone/lib{n}.so": n * 7 % 13 + 1 for n in range(13)}
    for n, (name, weight) in enumerate(weights.items()):
        rec.mmap(name, BASE + n * 0x1000)
        for _ in range(weight):
            rec.expect(BASE + n * 0x1000, None)
    heaviest = sorted(weights, key=weights.get, reverse=True)[:10]
    assert rec.check(tmp_path, "--symfs", tmp_path).splitlines() == [
        *(f"ptdump: {name}: not found; no name for {weights[name]} samples" for name in heaviest),
        "ptdump: 3 more binaries, with 6 samples, could not be used"]


def test_the_last_of_a_long_line_of_forks_has_every_ancestors_mappings(tmp_path, old):
    rec = Profile()
    offset, address, size = code_segment(old)
    for generation in range(2000):
        rec.map(old, BASE + (generation << 20) + address, size, offset)
        rec.fork(rec.pid + 1)
        rec.at(pid=rec.pid + 1)
    wind = nm(old)["wind"]
    for generation in (0, 1, 1000, 1999, 2000):
        rec.expect(BASE + (generation << 20) + wind, "wind" if generation < 2000 else None)
    rec.check(tmp_path)


def test_a_file_under_many_inodes_of_another_host_is_loaded_once(tmp_path):
    """Its symbols take over 1 MB."""
    source = "".join(f"f{n}_{'x' * 500}: ret\n" for n in range(2500))
    path = compile_to(tmp_path / "lib.so", source, "-shared", language="assembler")
    name, address = nm(path).popitem()
    rec = Profile()
    for n in range(1, 301):
        rec.load(path, path, with_id=False, inode=(0, 40, n, 0), pid=4_200_100 + n)
        rec.expect(BASE + address, name)
    text = run("prlimit", f"--data={'unlimited' if sanitizers() else 80 << 20}", PTDUMP, "script",
               "-F", "ip,sym", "--jobs", 1, rec.write(tmp_path / "perf.data")).stdout
    assert text.split()[1::2] == rec.wanted
