import runpy

import numpy as np
import PIL.Image
import pytest
from scipy.io import savemat

import gcut
from gcut.evaluation.bsds import samples
from gcut.evaluation.label_files import evaluate, find_truths
from tests import scenes

TRUTH = scenes.quadrants().astype(np.uint8)


def save(path, array):
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(array).save(path)
    return path


def test_two_files_of_any_names(tmp_path):
    halves = save(tmp_path / "found.png", (TRUTH > 2).astype(np.uint8))
    image = save(tmp_path / "image.png", TRUTH * 10)
    (scores,) = evaluate(halves, save(tmp_path / "true.tif", TRUTH), image).images
    assert (scores.n_regions, scores.regions.covering, scores.regions.vi) == (2, 0.5, 1)
    assert (scores.sm, scores.masked_share) == (5, 0)


def test_a_folder_of_gcut_results_is_paired_by_name(tmp_path):
    for name in ("a", "b.2"):
        save(tmp_path / f"out/{name}.labels.tif", TRUTH * ~scenes.disc(64, 9))
        save(tmp_path / f"out/{name}.overlay.png", scenes.quad())
        save(tmp_path / f"out/{name}.jpg", scenes.quad())
    for name in ("a", "c"):
        save(tmp_path / f"truth/{name}.png", TRUTH)
    people = np.array([[{"Segmentation": TRUTH}, {"Segmentation": TRUTH + 1}]], object)
    savemat(tmp_path / "truth/b.2.mat", {"groundTruth": people})

    found = evaluate(tmp_path / "out", tmp_path / "truth", tmp_path / "out")
    assert ([scores.name for scores in found.images], found.unscored) == (["a", "b.2"], ["c"])
    assert found.pooled.regions == (1, 1, 0, 3)
    assert found.pooled.boundaries.f == 1
    assert found.pooled.masked_share == scenes.disc(64, 9).mean()
    assert evaluate(tmp_path / "out", tmp_path / "truth", zero="region").pooled.n_regions == 5
    assert len(find_truths("photos/b.2.jpg", tmp_path / "truth")) == 2


def test_one_run_is_scored_against_another_whatever_else_they_saved(tmp_path):
    for run in ("first", "second"):
        for name in ("a.labels.tif", "a.labels.png", "a.mean.png", "a.subject.png"):
            save(tmp_path / run / name, TRUTH)
    assert evaluate(tmp_path / "first", tmp_path / "second").pooled.regions.covering == 1
    save(tmp_path / "first/a.labels.png", TRUTH.T)
    with pytest.raises(gcut.InputError, match="both"):
        evaluate(tmp_path / "first", tmp_path / "second")


def test_hidden_folders_are_passed_over(tmp_path):
    for name in ("found/a.png", "found/.ipynb_checkpoints/a-checkpoint.png", "true/a.png"):
        save(tmp_path / name, TRUTH)
    assert len(evaluate(tmp_path / "found", tmp_path / "true").images) == 1


def test_what_cannot_be_scored_is_named(tmp_path):
    labels = save(tmp_path / "labels/a.png", TRUTH)
    (tmp_path / "bad.mat").write_bytes(b"not MATLAB")
    save(tmp_path / "twins/a.png", TRUTH)
    for truth, message in [
        (tmp_path / "absent", "no such file"),
        (tmp_path / "bad.mat", "bad.mat: the file is damaged"),
        (save(tmp_path / "small.png", TRUTH[:9]), r"a\.png: .* shape"),
        (save(tmp_path / "others/b.png", TRUTH).parent, "no file for a"),
        (save(tmp_path / "twins/a.tif", TRUTH).parent, "both"),
    ]:
        with pytest.raises(gcut.InputError, match=message):
            evaluate(labels, truth)


def test_pooling_agrees_with_the_independent_scorer(shared, tmp_path):
    scorer = runpy.run_path(shared / "tools/score_regions.py")
    rows = []
    for sample in samples(shared / "data/bsds500")[:6]:
        labels = sample.photo(grey=True) // 64
        np.save(tmp_path / f"{sample.name}.npy", labels)
        rows.append(scorer["score_image"](labels, sample.truths()))
    found = evaluate(tmp_path, shared / "data/bsds500/groundTruth/val")
    assert found.pooled.regions[:3] == pytest.approx(scorer["pool"](rows), abs=1e-9)
