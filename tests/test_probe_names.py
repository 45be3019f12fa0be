"""ptdump probe finds C++ and Rust functions by the names that their source uses."""

import pytest

from probe_support import needs_x86_64, symbol_address, target
from support import RECORDED, ptdump, run

pytestmark = needs_x86_64

RUST = "rustc --crate-type cdylib -C panic=abort -C symbol-mangling-version=v0"
RUST_BUILDS = [RUST, RUST.removesuffix(" -C symbol-mangling-version=v0")]


def cxx(build="g++ -O2"):
    return target(build, "probe_names.cc")


def parameters(elf, name):
    """What tells the functions apart: the names of their parameters."""
    lines = ptdump("probe", "-x", elf, "-V", name).stdout.splitlines()
    names = {line.split("\t")[3] for line in lines if line.count("\t") > 2}
    return sorted(names - {"this", "self"})


def sites(elf, name):
    lines = ptdump("probe", "-x", elf, "-D", name).stdout.splitlines()
    return sorted(line.rpartition(":")[2] for line in lines)


CXX_NAMES = [
    ("geo::Circle::area", "circle_area"),
    ("geo::v2::Circle::area", "circle_area"),
    ("Circle::area(int)const", "circle_area"),
    ("Square::area", "square_area"),
    ("geo::Circle::Circle", "constructor"),
    ("Circle::operator<<", "shift"),
    ("Circle::operator()", "call"),
    ("geo::scale", "scale_circle scale_int"),
    ("geo::scale(int)", "scale_int"),
    ("geo::scale(const Circle &)", "scale_circle"),
    ("::scale", "scale_global"),
    ("geo::Box<unsigned long>::put", "box_put"),
    ("geo::hidden", "anonymous"),
    ("geo::label", "tagged"),
    ("geo::*::area", "circle_area square_area"),
    ("_ZN3geo5scaleEi", "scale_int"),
]


@pytest.mark.parametrize("build", ["g++ -O2", "clang++ -O0"])
@pytest.mark.parametrize("name, expected", CXX_NAMES)
def test_cxx(build, name, expected):
    assert parameters(cxx(build), name) == expected.split()


@pytest.mark.parametrize("name", [name for name, _ in CXX_NAMES if "geo::Circle" not in name])
def test_cxx_without_debug_information(name):
    assert sites(cxx("g++ -O2 -g0"), name) == sites(cxx(), name)


def test_template_arguments_pick_an_instance():
    narrow, wide = (sites(cxx(), f"Box<{type}>::put") for type in ("int", "unsigned long"))
    assert len(narrow) == len(wide) == 1 and sites(cxx(), "Box::put") == sorted(narrow + wide)


def test_several_matches_are_listed():
    message = ptdump("probe", "-x", cxx(), "-D", "scale").stderr
    assert "scale stands for 3 functions" in message
    assert all(name in message for name in (
        "geo::scale(int)@", "geo::scale(geo::v2::Circle const&)@", " scale(long)@"))


@pytest.mark.parametrize("build", RUST_BUILDS, ids=["v0", "default"])
@pytest.mark.parametrize("name, expected", [
    ("probe_names::index::Table::lookup", "table_lookup"),
    ("Table::lookup", "table_lookup"),
    ("index::List::lookup", "list_lookup"),
    ("lookup", "list_lookup table_lookup"),
    ("Table::put", "table_put"),
    ("Store::put", "table_put"),
    ("<Table as Store>::put", "table_put"),
    ("index::hash", "free_hash"),
])
def test_rust(build, name, expected):
    assert parameters(target(build, "probe_names.rs"), name) == expected.split()


@pytest.mark.parametrize("option", ["-D", "-V", "-L"])
def test_a_misspelt_name_draws_the_nearest(option):
    def message(elf, name):
        return ptdump("probe", "-x", elf, option, name, status=2).stderr

    assert "did you mean work?" in message(RECORDED / "x86_64/demo", "wrok")
    assert "did you mean scale?" in message(target("gcc -O2"), "scael")  # it is only inlined
    assert "geo::Square::area" in message(cxx(), "geo::Square::aera")
    assert "geo::v2::Circle::area" in message(cxx(), "Cirlce::area")
    assert "did you mean" not in message(cxx(), "nothing_alike")


def test_a_space_in_a_name_is_quoted():
    assert parameters(cxx(), r"Circle::operator\ long") == ["conversion"]


GLOBALS_BUILDS = ["g++ -O0", "g++ -O0 -gdwarf-4", "g++ -O0 -flto", "clang++ -O0"]


def argument(elf, probe):
    return ptdump("probe", "-x", elf, "-D", probe).stdout.split()[2].partition("=")[2]


@pytest.mark.parametrize("build", GLOBALS_BUILDS)
@pytest.mark.parametrize("probe, symbol", [
    ("main count", "count"),
    ("disk::read count", "_ZN4disk5countE"),
    ("net::send count", "_ZN3net5countE"),
    ("Peer::total count", "_ZN3net4Peer5countE"),
    ("Peer::total errors", "_ZN3net6errorsE"),
    ("net::send ::count", "count"),
    ("net::send disk::count:s64", "_ZN4disk5countE"),
    ("main Peer::count", "_ZN3net4Peer5countE"),
])
def test_a_global_is_the_one_that_cxx_would_take(build, probe, symbol):
    elf = target(f"{build} -fPIE -pie", "probe_globals.cc")
    assert argument(elf, probe) == f"@+{symbol_address(elf, symbol):#x}:s64"


@pytest.mark.parametrize("build", GLOBALS_BUILDS)
def test_a_member_hides_a_global(build):
    elf = target(f"{build} -fPIE -pie", "probe_globals.cc")
    assert argument(elf, "Queue::length count").startswith("+8(")


def test_an_ambiguous_global_is_refused():
    elf = target("g++ -O0 -fPIE -pie", "probe_globals.cc")
    message = ptdump("probe", "-x", elf, "-D", "main errors", status=2).stderr
    assert "disk::errors" in message and "net::errors" in message


def test_the_advised_cast_tells_enums_of_one_name_apart():
    elf = target("g++ -O0 -fPIE -pie", "probe_globals.cc")
    assert f"=net::State@{elf}" in ptdump("probe", "-x", elf, "-D", "net::send state").stderr


def test_a_variable_takes_no_wildcard():
    ptdump("probe", "-x", cxx(), "-D", "geo::label sin*", status=2)


def test_a_rust_static_is_found_from_another_module():
    elf = target(f"{RUST} -C codegen-units=16", "probe_names.rs")
    symbol = next(word for word in run("nm", elf).stdout.split() if "SHIFT" in word)
    _, site, fetch = ptdump("probe", "-x", elf, "-D", "entry%return s=index::SHIFT").stdout.split()
    shift = int(site.rpartition(":")[2], 16) - symbol_address(elf, "entry")
    assert fetch == f"s=@+{symbol_address(elf, symbol) + shift:#x}:s64"
