"""DICOM, NIfTI, NRRD and MRC, and labels that lie where their scan does."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import gcut
from gcut.io.reading import as_image
from tests.commands import gcut as command
from tests.commands import records
from tests.results import result_of
from tests.scans import DIRECTION, ORIGIN, SIDES, balls, save_series

sitk = pytest.importorskip("SimpleITK")
VOLUME = balls() + np.arange(12, dtype=np.int16)[:, None, None]
ENDINGS = [".nii", ".nii.gz", ".nrrd", ".mrc"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scan(volume=VOLUME):
    image = sitk.GetImageFromArray(volume)
    image.SetOrigin(ORIGIN), image.SetSpacing(SIDES), image.SetDirection(DIRECTION.ravel())
    return image


def segment(*arguments):
    return command("segment", *arguments, "--method", "threshold")


def geometry(image):
    return [*image.GetOrigin(), *image.GetSpacing(), *image.GetDirection()]


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_labels_are_written_in_the_scans_geometry(ending, lazy):
    sitk.WriteImage(scan(), name := f"a{ending}")
    image = gcut.read(name, lazy=lazy).loaded()
    assert np.array_equal(image.pixels[..., 0], VOLUME)
    assert (image.spacing, image.unit) == (SIDES[::-1], "Å" if ending == ".mrc" else "mm")
    gcut.write(result := result_of(VOLUME > 0, image), "a.gcut.npz")
    gcut.write(gcut.load("a.gcut.npz"), f"labels{ending}")
    labels = sitk.ReadImage(f"labels{ending}")
    assert geometry(labels) == pytest.approx(geometry(sitk.ReadImage(name)), abs=1e-5)
    assert np.array_equal(sitk.GetArrayFromImage(labels), result.labels)


def test_the_labels_of_one_plane_lie_in_it():
    sitk.WriteImage(scan(), "a.nrrd")
    gcut.write(result_of(VOLUME[5] > 0, gcut.read("a.nrrd", plane=5)), "labels.nii")
    assert geometry(sitk.ReadImage("labels.nii")) == pytest.approx(geometry(scan()[:, :, 5:6]))


def test_lengths_are_converted_to_the_formats_unit():
    header = 'dimension: 2\nsizes: 2 2\nspacings: 4 2\nunits: "microns" "microns"\nencoding: raw'
    Path("a.nrrd").write_text(f"NRRD0004\ntype: uchar\n{header}\n\n1234")
    image = gcut.read("a.nrrd")
    assert (image.spacing, image.unit) == ((2, 4), "µm")
    gcut.write(result_of(np.eye(2), image), "labels.nii")
    assert sitk.ReadImage("labels.nii").GetSpacing() == pytest.approx((0.004, 0.002))


@pytest.mark.parametrize("ending", [*ENDINGS, ".dcm"])
def test_a_scan_that_is_cut_short_is_refused(ending):
    noise = np.random.default_rng(0).integers(0, 99, VOLUME.shape, np.uint8)
    sitk.WriteImage(scan(noise), path := Path(f"a{ending}"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(gcut.InputError, match=rf"\Aa{ending}: the file is damaged.*\Z"):
        gcut.read(path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_text_is_refused_and_not_handed_to_itk():
    sitk.WriteImage(scan(), "a.nii")
    with pytest.raises(gcut.InputError, match="not valid UTF-8"):
        gcut.read(Path("a.nii").rename("\udce9.nii"))
    with pytest.raises(gcut.OutputError, match="not valid UTF-8"):
        gcut.write(result_of(VOLUME > 0), "\udce9/labels.nii")


def test_a_batch_redoes_an_nrrd_whose_separate_data_has_changed():
    for volume in (VOLUME, -VOLUME):
        sitk.WriteImage(scan(volume), "a.nhdr")
        ran = segment("a.nhdr", "-o", "out")
        assert (ran.status, "already" in ran.out) == (0, False)


def test_a_mask_that_is_stored_the_other_way_up_is_turned():
    sitk.WriteImage(scan(), "a.nii")
    inside = np.indices(VOLUME.shape).sum(axis=0) < 30
    sitk.WriteImage(scan(inside.astype(np.uint8))[:, ::-1, :], "mask.nii")
    assert np.array_equal(as_image("a.nii", "mask.nii", "auto").valid, inside)


def test_a_series_is_ordered_by_place_and_by_time():
    files = save_series("ct", VOLUME)
    for source in ("ct", sorted(files)):
        image = gcut.read(source)
        assert np.array_equal(image.pixels[..., 0], VOLUME)
        assert np.hstack(image.geometry[:3]) == pytest.approx([*ORIGIN, *DIRECTION.flat, *SIDES])
    save_series("ct", VOLUME + 7, shift=100)
    assert np.array_equal(gcut.read("ct", time=1, lazy=True).loaded().pixels[..., 0], VOLUME + 7)


def test_a_series_that_lacks_a_slice_is_refused():
    save_series("ct", VOLUME)[4].unlink()
    with pytest.raises(gcut.InputError, match="from 2 to 4 mm apart"):
        gcut.read("ct")


def test_the_command_takes_each_series_as_one_image():
    (
        save_series("in/ct", VOLUME),
        save_series("in/two", VOLUME),
        save_series("in/two", VOLUME, "1.9"),
    )
    sitk.WriteImage(scan(), "in/head.nii.gz")
    assert segment("in", "-o", "out").status == 0
    assert records("out") == ["ct/ct", "head", "two/1.2.3", "two/1.9"]
    with pytest.raises(gcut.InputError, match="--series"):
        gcut.read("in/two")


@pytest.fixture
def real():
    """pydicom's test files, which came from real scanners."""
    return Path(pytest.importorskip("pydicom").__file__).parent / "data/test_files"


def test_real_dicom_files(real):
    from pydicom import dcmread

    stored = dcmread(real / "CT_small.dcm")  # Its preamble is that of a TIFF.
    image = gcut.read(real / "CT_small.dcm")
    assert np.array_equal(image.pixels[..., 0], stored.pixel_array + stored.RescaleIntercept)
    assert (image.spacing, image.unit) == (tuple(stored.PixelSpacing), "mm")
    assert gcut.read(real / "examples_ybr_color.dcm", time=3).is_rgb
    assert gcut.read(real / "examples_palette.dcm").spacing is None
    with pytest.raises(gcut.InputError, match="decompress it"):
        gcut.read(real / "SC_rgb_rle_16bit.dcm")

    shutil.copytree(real / "dicomdirtests/98892001/CT5N", "ct")
    shutil.copy(real / "rtplan.dcm", "ct")
    assert gcut.read("ct").spacing == pytest.approx((2.5, 0.488281, 0.488281))
    shutil.copy(real / "MR_truncated.dcm", "ct")
    (problem,) = segment("ct", "-o", "out").problems
    assert "MR_truncated.dcm: the file is damaged" in problem


def test_nibabel_finds_the_labels_where_its_own_scans_are():
    nibabel = pytest.importorskip("nibabel")
    for name, time in (("anatomical.nii", None), ("example4d.nii.gz", 1)):
        source = nibabel.load(path := Path(nibabel.__file__).parent / "tests/data" / name)
        image, values = gcut.read(path, time=time), source.get_fdata()
        assert np.array_equal(image.pixels[..., 0].T, values[..., time].squeeze())
        gcut.write(result_of(image.pixels[..., 0] > 300, image), "labels.nii.gz")
        assert np.allclose(nibabel.load("labels.nii.gz").affine, source.affine, atol=1e-4)


def test_without_the_extra_one_message_names_it(monkeypatch):
    for path in save_series("ct", VOLUME):
        path.write_bytes(b"II*\0" + path.read_bytes()[4:])
    monkeypatch.setitem(sys.modules, "SimpleITK", None)
    (problem,) = segment("ct", "-o", "out").problems
    assert "reading DICOM needs the medical extra" in problem
    assert "medical extra" in segment("ct", "--save", "nifti").problems[0]


def test_a_compressed_nifti_is_not_taken_for_the_plain_one_beside_it():
    for value, name in enumerate(["a.nii", "a.nii.gz"]):
        sitk.WriteImage(sitk.GetImageFromArray(np.full((3, 4, 5), value, np.int16)), name)
    assert [gcut.read(name).pixels.mean() for name in ("a.nii", "a.nii.gz")] == [0, 1]
