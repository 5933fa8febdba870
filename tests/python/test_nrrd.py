"""NRRD against pynrrd and SimpleITK. tests/io has the headers that people type."""

import itertools

import nrrd
import numpy as np
import pytest

import volfilt
from volfilt import steps

LPS = np.array([[0, 0.6, 0.8], [-1.5, 0, 0], [0, -2.0, 1.5]])
ORIGIN = (10.5, -20, 30)
AFFINE = np.diag([-1, -1, 1, 1]) @ np.r_[np.c_[LPS.T, ORIGIN], [[0, 0, 0, 1]]]
SEGMENTS = {
    "Segment0_Color": "0.5 0.68 0.5",
    "Segment0_Extent": "2 3 2 3 1 2",
    "Segment0_LabelValue": "1",
    "Segment0_Name": "Leber: größter Lappen #1 ",
    "Segment1_LabelValue": "7",
    "Segment1_Name": "=kidney",
    "Segmentation_ReferenceImageExtentOffset": "4 4 4",
}


def write_with_pynrrd(path, array, axis=None, kind="list", **more):
    directions, kinds = LPS.tolist(), ["domain"] * 3
    if axis is not None:
        array = np.moveaxis(array, 3, axis)
        directions.insert(axis, [np.nan] * 3)
        kinds.insert(axis, kind)
    header = {"space": "left-posterior-superior", "space origin": ORIGIN, "kinds": kinds}
    nrrd.write(str(path), array, header | {"space directions": np.array(directions)} | more)
    return path


@pytest.mark.parametrize(
    ("axis", "encoding"), [*itertools.product(range(4), ["raw", "gzip", "bzip2", "text"])]
)
def test_reads_a_list_axis_anywhere(tmp_path, rng, axis, encoding):
    series = rng.integers(-999, 999, (5, 4, 3, 6), np.int16)
    found = volfilt.read(write_with_pynrrd(tmp_path / "a.nrrd", series, axis, encoding=encoding))
    np.testing.assert_array_equal(found.array, series)
    np.testing.assert_allclose(found.affine, AFFINE)


@pytest.mark.parametrize("name", ["a.nrrd", "LIST of 1.nhdr"])
@pytest.mark.parametrize("compression", [None, "none", "fast"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float32", "float64"])
def test_others_read_what_it_writes(tmp_path, rng, import_peer, name, compression, dtype):
    sitk = import_peer("SimpleITK")
    for shape in [(5, 4, 3), (5, 4, 3, 2)]:
        array = (100 * rng.random(shape)).astype(dtype)
        volfilt.write(volfilt.Image(array, AFFINE), tmp_path / name, compression=compression)
        voxels, header = nrrd.read(str(tmp_path / name))
        np.testing.assert_array_equal(voxels, array, strict=True)
        np.testing.assert_array_equal(header["space directions"][:3], LPS)
        np.testing.assert_array_equal(volfilt.read(tmp_path / name).array, array, strict=True)
        image = sitk.ReadImage(tmp_path / name)
        assert image.TransformIndexToPhysicalPoint((4, 3, 2)) == pytest.approx(
            ORIGIN + np.array([4, 3, 2]) @ LPS
        )
        np.testing.assert_array_equal(image[4, 3, 2], array[4, 3, 2])


def segment_keys(path):
    lines = path.read_bytes().split(b"\n\n")[0].decode().splitlines()
    return dict(line.split(":=", 1) for line in lines if ":=" in line)


def test_segments_last_as_long_as_their_labels(tmp_path):
    labels = np.zeros((8, 7, 6), np.uint8)
    labels[2:4, 2:4, 1:3], labels[5:7, 4:6, 3:5] = 1, 7
    path = write_with_pynrrd(tmp_path / "in.seg.nrrd", labels, PatientName="Secret")
    keys = "".join(f"{key}:={value}\n" for key, value in SEGMENTS.items())
    path.write_bytes(path.read_bytes().replace(b"\n\n", f"\n{keys}\n".encode(), 1))
    image, out = volfilt.read(path), tmp_path / "out.seg.nrrd"

    volfilt.write(
        volfilt.run(image, [steps.KeepLargest(), steps.FillHoles(), steps.Margin(2)]), out
    )
    assert segment_keys(out) == SEGMENTS | {"Segment0_Extent": "0 7 0 6 0 5"}
    volfilt.write(volfilt.resample(image, shape=(16, 14, 12)), out)
    moved = SEGMENTS | {"Segment0_Extent": "0 15 0 13 0 11"}
    del moved["Segmentation_ReferenceImageExtentOffset"]
    assert segment_keys(out) == moved
    assert set(np.unique(volfilt.read(out).array)) == {0, 1, 7}

    for changed in (
        volfilt.components(image),
        volfilt.threshold(image, 2),
        volfilt.distance(image),
    ):
        with pytest.warns(UserWarning, match="names and colours are dropped, since a step"):
            volfilt.write(changed, out)
        assert segment_keys(out) == {}
    with pytest.warns(UserWarning, match="only NRRD holds them"):
        volfilt.write(image, tmp_path / "out.nii")
