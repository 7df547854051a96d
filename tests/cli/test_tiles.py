"""Tiled runs from the command, on this machine's threads and on a cluster."""

import socket

import pytest

from tests.commands import contents, gcut, save_stripes


@pytest.fixture(autouse=True)
def _with_one_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_stripes("a.png", 5)


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_scheduler_that_does_not_answer(monkeypatch, is_listening):
    monkeypatch.setattr("gcut.cli.cluster._SECONDS_TO_ANSWER", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if is_listening:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        ran = gcut("segment", "a.png", "-o", "out", "--scheduler", address)
    assert (ran.status, ran.err) == (1, f"gcut: no Dask scheduler answers at {address}\n")
    assert not contents("out")


@pytest.mark.parametrize("address", ["", "tcp://", "no-such-scheme://127.0.0.1:0"])
def test_what_is_no_address(address):
    ran = gcut("segment", "a.png", "-o", "out", f"--scheduler={address}")
    assert (ran.status, "--scheduler must be an address" in ran.problems[0]) == (2, True)
