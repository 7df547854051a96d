"""Where the networks run: on threads, in a forked child, and on a device."""

import os
import subprocess
import sys

import numpy as np
import pytest
from skimage import data

import gcut
from gcut.methods import Gcut
from gcut.models import sessions
from gcut.types.model import SHIPPED

CPU, CUDA, DIRECTML, COREML = (f"{n}ExecutionProvider" for n in ("CPU", "CUDA", "Dml", "CoreML"))

FRESH_PROCESS = """
import os, signal, sys

def guard(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1", "it would start with telemetry"

sys.addaudithook(guard)

import gcut, skimage.data

def labels():
    return gcut.segment(skimage.data.coins(), workers=2).labels

first = labels()
print(sorted({"onnx", "onnxruntime", "torch"} & sys.modules.keys()), flush=True)
if not (child := os.fork()):
    signal.alarm(60)
    sys.exit(int((labels() != first).any()))  # A whole exit, which closes what it inherited
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), (labels() == first).all())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fresh_process_has_no_pytorch_and_no_telemetry_and_may_fork(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    run = subprocess.run([sys.executable, "-c", FRESH_PROCESS], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["['onnxruntime']", "0 True"], run.stderr


@pytest.mark.parametrize("window", [768, 64], ids=["threads in a run", "a thread a window"])
@pytest.mark.parametrize("model", SHIPPED)
def test_threads_change_no_label(monkeypatch, model, window):
    monkeypatch.setattr("gcut.models.network._WINDOW", window)
    monkeypatch.setattr("gcut.models.network._HALO", 32)
    image = data.coins()[:201, :263] if model == "objects" else data.astronaut()[:201, 100:363]
    one, *others = (gcut.segment(image, Gcut(model=model), workers=n).labels for n in (1, 2, 3))
    assert one.max() > 1
    for other in others:
        np.testing.assert_array_equal(other, one)


@pytest.mark.parametrize(
    ("installed", "device", "expected"),
    [
        ([CPU], "auto", [CPU]),
        ([CUDA, CPU], "auto", [CUDA, CPU]),
        ([DIRECTML, CPU], "auto", [DIRECTML, CPU]),
        ([COREML, "AzureExecutionProvider", CPU], "auto", [CPU]),
        ([COREML, CPU], "coreml", [COREML, CPU]),
        ([CUDA, CPU], "cpu", [CPU]),
    ],
)
def test_a_device_picks_its_providers(monkeypatch, installed, device, expected):
    monkeypatch.setattr(sessions.onnxruntime, "get_available_providers", lambda: installed)
    assert sessions.providers(device) == expected


@pytest.mark.parametrize("model", ["auto", "objects"])
def test_a_device_that_is_not_installed_is_refused(monkeypatch, model):
    monkeypatch.setattr(sessions.onnxruntime, "get_available_providers", lambda: [CPU])
    with pytest.raises(gcut.OptionError, match="no cuda provider here"):
        gcut.segment(np.eye(9), Gcut(model=model, device="cuda"))


def test_a_device_that_does_not_start_is_refused(monkeypatch):
    monkeypatch.setattr(sessions, "providers", lambda device: [CPU])
    with pytest.raises(gcut.OptionError, match="cannot start cuda"):
        gcut.segment(np.eye(9), Gcut(device="cuda"))
