import runpy

import numpy as np
import PIL.Image
import pytest
from skimage.draw import disk

pytest.importorskip("cv2")

from benchmarks import scoreboard
from benchmarks.labelled import labelled_sets


def test_scores_agree_with_the_data_sets_own_scorer(shared):
    reference = runpy.run_path(str(shared / "tools/score_objects.py"))
    (fields,) = labelled_sets(shared / "data/labelled", ["naip_fields"])
    truth = fields.samples()[0].truth()
    moved = np.roll(truth, 40, axis=0)
    expected = [reference[name](moved, truth) for name in ("covering", "found")]
    assert list(scoreboard.score(moved, truth, False).values()) == pytest.approx(expected)


def test_sets_are_scored_beside_their_peer_and_drawn(tmp_path, capsys):
    truth = np.zeros((96, 96), np.uint8)
    for label, centre in enumerate([(25, 25), (30, 70), (70, 45)], 1):
        truth[disk(centre, 14)] = label
    for name, pixels in (("bright", 200 * (truth > 0)), ("dark", 200 * (truth == 0))):
        for part, array in (("images", pixels), ("labels", truth)):
            (folder := tmp_path / "objects" / name / "val" / part).mkdir(parents=True)
            PIL.Image.fromarray(array.astype(np.uint8)).save(folder / "a.png")
    scoreboard.main(tmp_path, "threshold", "threshold:n_regions=9000", sheets=tmp_path)
    rows = [line.replace(" ", "").split("|")[1:5] for line in capsys.readouterr().out.splitlines()]
    for name in ("bright", "dark"):
        assert [name, "threshold", "1", "1.000"] in rows
        assert [name, "peer", "1", "1.000"] in rows
        assert [name, "threshold:n_regions=9000", "1", "0.000"] in rows
        assert (tmp_path / f"{name}-threshold.png").exists()
    assert ["**meanof2objects-unseen**", "threshold", "", "1.000"] in rows
