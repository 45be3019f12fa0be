"""Downloads, from servers that the tests start on loopback."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import PTDUMP, run
from symbols_support import BASE, Profile, build_id, library, needs_x86, nm

pytestmark = needs_x86


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as started:
        started.files, started.asked = {}, []
        threading.Thread(target=started.serve_forever, args=[0.01]).start()
        yield started
        started.shutdown()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return library(tmp_path_factory.mktemp("built") / "lib.so", "shown", "local_one")


def check(folder, rec, listener):
    return rec.check(folder, "--symfs", folder, env={
        "DEBUGINFOD_URLS": f"http://127.0.0.1:{listener.getsockname()[1]}",
        "DEBUGINFOD_CACHE_PATH": str(folder / "cache"), "no_proxy": "127.0.0.1"})


def profile_of(built, named=True):
    rec = Profile()
    rec.load("/lib.so", built)
    rec.expect_all(nm(built), named=named)
    return rec


@pytest.mark.parametrize("kind, has_stripped", [("executable", False), ("debuginfo", True),
                                                ("debuginfo", False)])
def test_what_is_missing_is_downloaded_once(tmp_path, server, built, kind, has_stripped):
    run("objcopy", *["--only-keep-debug"] * (kind == "debuginfo"), built, tmp_path / "served")
    if has_stripped:
        run("strip", built, "-o", tmp_path / "lib.so")
    url = f"/buildid/{build_id(built)}/{kind}"
    server.files[url] = (tmp_path / "served").read_bytes()
    for _ in range(2):
        assert check(tmp_path, profile_of(built), server.socket) == ""
    assert server.asked.count(url) == 1


def test_another_build_from_the_server_is_refused(tmp_path, server, built):
    other = library(tmp_path / "other.so", "wrong", "local_wrong")
    server.files[f"/buildid/{build_id(built)}/executable"] = other.read_bytes()
    assert "another build id" in check(tmp_path, profile_of(built, named=False), server.socket)


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "stays silent"])
def test_a_server_that_is_down_is_tried_and_told_of_once(tmp_path, listens):
    rec = Profile()
    for n in range(5):
        rec.mmap(f"/lib{n}.so", BASE + n * 0x1000, build_id=bytes([n + 1]) * 20)
        rec.expect(BASE + n * 0x1000, None)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if listens:
            listener.listen(32)
        assert check(tmp_path, rec, listener).count("DEBUGINFOD_URLS") == 1
        if listens:
            listener.setblocking(False)
            listener.accept()[0].close()
            with pytest.raises(BlockingIOError):
                listener.accept()


def test_the_library_is_not_even_loaded_without_the_variable(tmp_path, built):
    path = profile_of(built).write(tmp_path / "perf.data")
    loaded = run(PTDUMP, "script", path, env={"LD_DEBUG": "files"}).stderr
    assert "libelf" in loaded and "libdebuginfod" not in loaded and "libcurl" not in loaded
