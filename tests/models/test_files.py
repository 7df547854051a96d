"""A model's file, and what results record of it."""

import hashlib
import json
import zipfile
from dataclasses import fields, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import gcut
from gcut.methods import Gcut
from gcut.types.model import FORMAT_VERSION, SHIPPED, shipped
from tests.scenes import disc_field, noisy

DISCS = noisy(40 + 150 * disc_field(3, 32, 16), 3)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "mine.gcut-model"
    replace(shipped("objects"), name="nuclei", object_size=16.5, n_bands=1).save(path)
    return path


def rewrite(path, change):
    """Call `change` on the file's header, and keep the archive sound."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(header := json.loads(members["model.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in (members | {"model.json": json.dumps(header)}).items():
            archive.writestr(name, member)


def test_a_model_comes_back_whole(path):
    saved = replace(shipped("objects"), name="nuclei", object_size=16.5, n_bands=1)
    loaded = gcut.Model.load(path)
    for field in fields(saved):
        if field.init:
            np.testing.assert_equal(getattr(loaded, field.name), getattr(saved, field.name))
    assert saved.digest == loaded.digest == hashlib.sha256(path.read_bytes()).hexdigest()
    loaded.save(copy := path.with_name("copy"))
    assert copy.read_bytes() == path.read_bytes()


def test_a_failed_save_leaves_nothing(path):
    (folder := path.with_name("folder")).mkdir()
    with pytest.raises(gcut.OutputError, match="cannot write"):
        shipped("photo").save(folder)
    assert sorted(path.parent.iterdir()) == [folder, path]


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "no end": lambda content: content[:-30],
    "zeros within": lambda content: content[:400_000] + bytes(64) + content[400_064:],
    "text": lambda content: b"version https://git-lfs.github.com/spec/v1",
}
FAULTS = {
    "short layer": lambda header: header["rule"]["first"].pop(),
    "ragged layer": lambda header: header["rule"]["second"][3].pop(),
    "no rule": lambda header: header.pop("rule"),
    "not a number": lambda header: header["rule"].update(size_weight=np.nan),
    "rule of another kind": lambda header: header.update(kind="photo"),
    "unknown kind": lambda header: header.update(kind="video"),
    "thresholds out of order": lambda header: header["thresholds"].update(merge=99),
    "negative size": lambda header: header.update(object_size=-3),
    "missing map": lambda header: header["architecture"]["maps"].pop(),
    "name that is no text": lambda header: header.update(name=["a"]),
}


@pytest.mark.parametrize("how", [*DAMAGE, *FAULTS])
def test_a_damaged_or_misshapen_file_is_refused(path, how):
    if how in DAMAGE:
        path.write_bytes(DAMAGE[how](path.read_bytes()))
    else:
        rewrite(path, FAULTS[how])
    with pytest.raises(gcut.InputError, match=r"^mine.gcut-model is not a gcut model, or it is"):
        gcut.Model.load(path)


def test_a_newer_file_asks_for_an_upgrade_whatever_it_holds(path):
    rewrite(path, lambda header: header.update(format_version=FORMAT_VERSION + 1, rule=None))
    with pytest.raises(gcut.InputError, match="a model of a newer gcut: upgrade"):
        gcut.segment(DISCS, Gcut(model=path))


def test_a_missing_file_lists_the_shipped_models():
    with pytest.raises(gcut.OptionError, match=r"'object' .* auto, photo, objects, overhead"):
        gcut.segment(DISCS, Gcut(model="object"))


def test_other_bands_are_refused(path):
    with pytest.raises(gcut.InputError, match=r"'nuclei' was fitted on .* 1 band.* has 2"):
        gcut.segment(np.dstack([DISCS, DISCS.T]), Gcut(model=path), channel_axis=-1)


@pytest.mark.parametrize("given", [Path, str, gcut.Model.load])
def test_the_record_has_the_name_and_digest_but_no_folder(path, monkeypatch, given):
    monkeypatch.chdir(path.parent.parent)
    result = gcut.segment(DISCS, Gcut(model=given(Path(path.parent.name, path.name))))
    gcut.write(result, record := path.with_suffix(".json"))
    derived = json.loads(record.read_text())["derived"]
    assert (derived["model"], derived["object_size"]) == ("nuclei", 16.5)
    assert derived["model_digest"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert path.parent.name not in record.read_text()


def test_the_shipped_models_are_small_and_say_what_they_are():
    sizes = [len(file.read_bytes()) for file in (files("gcut.models") / "shipped").iterdir()]
    assert sum(sizes) < 10_000_000
    for name in SHIPPED:
        assert (shipped(name).name, shipped(name).kind) == (name, name)
        assert shipped(name).fitted_on
