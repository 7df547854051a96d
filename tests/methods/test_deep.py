"""gcut-deep, on the real model. The contract suite covers it too."""

import os
import socketserver
import subprocess
import sys
import threading

import numpy as np
import pytest
from skimage import data

import gcut
from gcut.evaluation.bsds import samples
from gcut.methods import GcutDeep
from gcut.metrics import covering

SEGMENT = "import gcut, numpy; gcut.segment(numpy.eye(40), {!r})"


def run_python(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_the_default_method_does_not_import_pytorch():
    assert (
        run_python(
            SEGMENT.format("gcut") + "; import sys; sys.exit('torch' in sys.modules)"
        ).returncode
        == 0
    )


def test_a_missing_extra_says_what_to_install():
    run = run_python("import sys; sys.modules['torch'] = None; " + SEGMENT.format("gcut-deep"))
    assert run.stderr.splitlines()[-1].endswith('pip install ".[deep]"')


def test_an_unreachable_hub_is_tried_once(tmp_path):
    pytest.importorskip("transformers")
    requests = []

    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(4))

    with socketserver.TCPServer(("127.0.0.1", 0), HangUp) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_address[1]}"
        run = run_python(
            SEGMENT.format("gcut-deep"), HF_HUB_CACHE=str(tmp_path), HF_ENDPOINT=address
        )
        hub.shutdown()
    assert requests.count(b"HEAD") == 1
    assert "facebook/dinov2-small (88 MB)" in run.stderr.splitlines()[0]
    assert "set model to a folder" in run.stderr.splitlines()[-1]


def test_a_folder_serves_as_the_model(tmp_path):
    pytest.importorskip("transformers")
    from gcut.models.foundation import MODEL_NAME, load_model

    assert load_model(MODEL_NAME, "cpu") is load_model(MODEL_NAME, "cpu")
    load_model(MODEL_NAME, "cpu").save_pretrained(tmp_path / "model")
    photo = data.chelsea()[::2, ::2]
    from_folder = gcut.segment(photo, GcutDeep(model=tmp_path / "model", device="cpu"))
    assert np.array_equal(from_folder.labels, gcut.segment(photo, GcutDeep(device="cpu")).labels)
    assert str(tmp_path) not in str(from_folder.settings)
    for wrong in (tmp_path, tmp_path / "absent"):
        with pytest.raises(gcut.GcutError, match="folder that holds"):
            gcut.segment(photo, GcutDeep(model=wrong))


def test_many_bands_take_one_pass_of_the_model():
    pytest.importorskip("transformers")
    from gcut.models.foundation import MODEL_NAME, load_model

    squares = np.kron(np.arange(8).reshape(2, 4), np.ones((40, 40), int))
    bands = np.eye(8)[squares]  # No three components tell all eight apart.
    passes = []
    with load_model(MODEL_NAME, "cpu").register_forward_hook(lambda *_: passes.append(1)):
        result = gcut.segment(bands, GcutDeep(device="cpu"), channel_axis=-1)
    assert len(passes) == 1
    assert np.array_equal(result.labels, squares + 1)


def test_it_is_closer_to_people_than_the_default(shared):
    pytest.importorskip("transformers")
    photos = samples(shared / "data" / "bsds500")[::8]
    default, deep = (
        np.mean([covering(gcut.segment(photo.photo(), method), photo.truths()) for photo in photos])
        for method in ("gcut", "gcut-deep")
    )
    assert deep > default
