"""Images of nibabel, SimpleITK and itk, and our own files. SimpleITK is the oracle for geometry."""

import pickle
import warnings

import dask.array
import itk
import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation

import volfilt
import volfilt.ndimage
from volfilt import steps


def oblique(voxels, spacing=(0.8, 1.1, 2.5)):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(spacing)
    image.SetOrigin((10, -20, 30))
    image.SetDirection(Rotation.from_rotvec([0.2, -0.1, 0.3]).as_matrix().ravel())
    return image


@pytest.fixture
def scan(rng):
    return oblique(ndimage.gaussian_filter(rng.random((14, 19, 23), np.float32), 1) * 1000)


def as_itk(image):
    result = itk.image_from_array(
        sitk.GetArrayFromImage(image), image.GetNumberOfComponentsPerPixel() > 1
    )
    result.SetSpacing(image.GetSpacing())
    result.SetOrigin(image.GetOrigin())
    result.SetDirection(itk.matrix_from_array(np.reshape(image.GetDirection(), (3, 3))))
    return result


def from_itk(image):
    result = sitk.GetImageFromArray(itk.array_from_image(image))
    result.SetSpacing(tuple(image.GetSpacing()))
    result.SetOrigin(tuple(image.GetOrigin()))
    result.SetDirection(itk.array_from_matrix(image.GetDirection()).ravel())
    return result


@pytest.fixture(params=["SimpleITK", "itk", "nibabel", "volfilt"])
def kind(request, tmp_path):
    """The way from a SimpleITK image to one of this kind, and back."""
    if request.param == "SimpleITK":
        return (lambda image: image,) * 2
    if request.param == "itk":
        return as_itk, from_itk
    load, save = (
        (nibabel.load, nibabel.save)
        if request.param == "nibabel"
        else (volfilt.read, volfilt.write)
    )

    def there(image):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.nii"
        sitk.WriteImage(image, path)
        return load(path)

    def back(image):
        save(image, tmp_path / "result.nii")
        return sitk.ReadImage(tmp_path / "result.nii")

    return there, back


def expect_same_image(actual, expected, bound=0):
    assert (actual.GetSize(), actual.GetPixelID()) == (expected.GetSize(), expected.GetPixelID())
    for getter in ("GetSpacing", "GetOrigin", "GetDirection"):
        assert_allclose(getattr(actual, getter)(), getattr(expected, getter)(), atol=2e-5)
    assert_allclose(sitk.GetArrayFromImage(actual), sitk.GetArrayFromImage(expected), 0, bound)


def test_a_blur_uses_the_spacing(kind, scan):
    there, back = kind
    given = there(scan)
    result = volfilt.gaussian(given, (2, 1, 3), method="sampled")
    assert type(result) is type(given)
    sigmas = (np.array([2, 1, 3]) / scan.GetSpacing())[::-1]
    expected = ndimage.gaussian_filter(sitk.GetArrayFromImage(scan), sigmas, mode="nearest")
    expect_same_image(back(result), oblique(expected), 1e-3)


def test_voxels_keep_their_places(kind, scan):
    there, back = kind
    chain = [steps.Crop(start=(2, 3, 1), size=(10, 9, 8)), steps.Reorient("RSA")]
    expected = sitk.DICOMOrient(scan[2:12, 3:12, 1:9], "RSA")
    expect_same_image(back(volfilt.run(there(scan), chain)), expected)


def test_like_takes_the_grid_of_an_image(kind, scan):
    there, back = kind
    grid = sitk.Image(6, 7, 5, sitk.sitkUInt8)
    grid.SetOrigin(scan.TransformIndexToPhysicalPoint((8, 5, 4)))
    result = volfilt.resample(there(scan), like=there(grid))
    expect_same_image(back(result), sitk.Resample(scan, grid), 1e-2)


def test_a_mask_is_matched_through_its_geometry(kind, scan):
    there, back = kind
    mask = scan > 500
    result = volfilt.apply_mask(there(scan), sitk.DICOMOrient(mask, "IRA"))
    expect_same_image(back(result), sitk.Mask(scan, mask))
    expect_same_image(back(volfilt.threshold(there(scan), 500, dtype=bool)), mask)
    mask.SetOrigin((10.4, -20, 30))
    with pytest.raises(ValueError, match="another grid"):
        volfilt.apply_mask(there(scan), there(mask))


def test_a_field_is_in_the_patients_space(kind, scan, rng):
    there, back = kind
    field = oblique(rng.uniform(-0.3, 0.3, (14, 19, 23, 3)))
    expected = sitk.Resample(scan, sitk.DisplacementFieldTransform(sitk.Image(field)))
    given = there(field) if there(scan).__class__ is not volfilt.Image else field
    expect_same_image(back(volfilt.resample(there(scan), transform=given)), expected, 1e-2)


def test_stats_are_in_ras(kind, scan):
    there, _ = kind
    shapes = sitk.LabelShapeStatisticsImageFilter()
    shapes.Execute(scan > 520)
    (region,) = volfilt.stats(there(scan), there(scan > 520))
    assert region["volume"] == pytest.approx(shapes.GetPhysicalSize(1))
    assert_allclose(region["centroid"], np.multiply(shapes.GetCentroid(1), [-1, -1, 1]), atol=1e-4)
    with pytest.raises(ValueError, match=r"resample\(labels, like=image"):
        volfilt.stats(there(scan), there(sitk.Flip(scan > 520, [True, False, False])))


def test_an_array_beside_an_itk_image_is_indexed_by_z_first(scan, rng):
    voxels = sitk.GetArrayFromImage(scan)
    result = volfilt.apply_mask(scan, voxels > 500)
    assert_array_equal(sitk.GetArrayFromImage(result), voxels * (voxels > 500))
    kernel, field = rng.random((1, 3, 5)), rng.random((3, *voxels.shape))
    result = volfilt.run(scan, [steps.Convolve(kernel), steps.Warp(field)])
    expected = volfilt.run(
        voxels, [steps.Convolve(kernel), steps.Warp(field)], spacing=scan.GetSpacing()[::-1]
    )
    assert_allclose(sitk.GetArrayFromImage(result), expected, 1e-5)


def test_slices_components_and_scores(rng):
    scores = oblique(rng.random((6, 7, 8, 4), np.float32))
    doubled = volfilt.resample(scores, shape=(16, 14, 12))
    assert doubled.GetNumberOfComponentsPerPixel() == 4
    expected = sitk.GetImageFromArray(sitk.GetArrayFromImage(doubled).argmax(-1).astype("uint8"))
    expected.CopyInformation(doubled)
    expect_same_image(volfilt.resample_argmax(scores, (16, 14, 12)), expected)

    picture = sitk.GetImageFromArray(rng.random((9, 11)))
    picture.SetSpacing((2, 3))
    expect_same_image(volfilt.pad(picture, "2vox"), sitk.ConstantPad(picture, (2, 2), (2, 2)))


def test_a_nifti_header_follows(rng, tmp_path):
    series = nibabel.Nifti1Image(rng.random((8, 9, 10, 3)) * 99, np.diag([2.0, 2, 3, 1]))
    series.set_qform(series.affine, "scanner")
    series.set_sform(series.affine, "mni")
    series.set_data_dtype("int16")
    series.header.set_zooms((2, 2, 3, 0.8))
    series.header["slice_code"], series.header["descrip"] = 1, b"bold"
    nibabel.save(series, tmp_path / "bold.nii")
    result = volfilt.resample(nibabel.load(tmp_path / "bold.nii"), new_spacing=1)
    header = result.header
    assert (result.shape, result.get_data_dtype()) == ((16, 18, 30, 3), "float32")
    assert_allclose(header.get_zooms(), (1, 1, 1, 0.8))
    assert_allclose(header.get_qform(), result.affine)
    assert [header[key] for key in ("qform_code", "sform_code", "slice_code")] == [1, 4, 0]
    assert header["descrip"] == b"bold"


def test_labels_stay_labels_and_metres_are_converted(rng):
    atlas = nibabel.Nifti1Image(
        rng.choice([0, 5, 9], (8, 9, 10)).astype("uint8"), np.diag([0.002] * 3 + [1])
    )
    atlas.header.set_intent("label")
    atlas.header.set_xyzt_units("meter")
    result = volfilt.resample(atlas, new_spacing=1)
    assert (result.shape, result.header.get_intent()[0]) == ((16, 18, 20), "label")
    assert set(np.unique(result.dataobj)) == {0, 5, 9}
    assert_allclose(result.header.get_zooms(), [0.001] * 3)


def test_options_for_arrays_are_refused(scan):
    with pytest.raises(TypeError, match="spacing is for an array"):
        volfilt.gaussian(scan, 1, spacing=2)


def test_an_itk_image_with_a_spacing_is_an_array(scan):
    expected = volfilt.gaussian(sitk.GetArrayFromImage(scan), 1, spacing=2)
    assert_array_equal(volfilt.gaussian(as_itk(scan), 1, spacing=2), expected)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nii", "a.mha", "a.mhd"])
def test_files_that_simpleitk_reads_and_writes(scan, tmp_path, name):
    sitk.WriteImage(scan, tmp_path / name, True)
    image = volfilt.read(tmp_path / name)
    assert_array_equal(image.array, sitk.GetArrayFromImage(scan).T)
    assert_allclose(image.spacing, scan.GetSpacing(), 1e-6)
    for each in (
        image,
        pickle.loads(pickle.dumps(image)),
        scan,
        volfilt.Image(image.array.copy(), image.affine),
    ):
        volfilt.write(each, str(tmp_path / f"copy of {name}"))
        expect_same_image(sitk.ReadImage(tmp_path / f"copy of {name}"), scan)


def test_a_series_keeps_its_timing(rng, tmp_path):
    series = nibabel.Nifti1Image(rng.integers(0, 99, (4, 5, 6, 7), "int16"), np.eye(4))
    series.header.set_zooms((1, 1, 1, 800))
    series.header.set_xyzt_units("mm", "msec")
    volfilt.write(series, tmp_path / "a.nii.gz", compression="small")
    volfilt.write(volfilt.median(volfilt.read(tmp_path / "a.nii.gz")), tmp_path / "b.nii")
    result = nibabel.load(tmp_path / "b.nii")
    assert (result.header.get_zooms()[3], result.header.get_xyzt_units()[1]) == (
        np.float32(0.8),
        "sec",
    )
    assert_array_equal(
        result.dataobj, ndimage.median_filter(series.dataobj, (3, 3, 3, 1), mode="nearest")
    )


def test_faulty_files_are_named(scan, tmp_path):
    path = tmp_path / "a.nii.gz"
    volfilt.write(scan, path)
    whole = path.read_bytes()
    with pytest.raises(TypeError, match="an image and then a path"):
        volfilt.write(path, scan)
    with pytest.raises(ValueError, match="flat"):
        volfilt.write(volfilt.Image(np.ones((2, 2, 2)), np.zeros((4, 4))), path)
    assert path.read_bytes() == whole
    path.write_bytes(whole[:-100])
    for name in (path, tmp_path / "absent.nii"):
        with pytest.raises(OSError, match=name.name):
            volfilt.read(name)
    with pytest.raises(OSError, match=r"must end in \.nii"):
        volfilt.write(scan, tmp_path / "a.png")


def test_a_slice_that_would_need_a_third_axis_is_refused(scan):
    sagittal = [[0, 0, 1, 5], [1, 0, 0, 6], [0, 2, 0, 7], [0, 0, 0, 1]]
    with pytest.raises(ValueError, match="give the image three"):
        volfilt.reorient(nibabel.Nifti1Image(np.ones((14, 16)), np.array(sagittal, float)))
    for grid in (scan, scan[:, :, :1]):
        with warnings.catch_warnings(), pytest.raises(ValueError, match="give the image three"):
            warnings.simplefilter("ignore")
            volfilt.resample(sitk.Image(9, 9, sitk.sitkFloat32), like=grid)


def test_a_list_is_indexed_as_an_array_is(rng):
    cube, mask = oblique(rng.random((4, 4, 4))), rng.random((4, 4, 4)) < 0.5
    expect_same_image(volfilt.apply_mask(cube, mask.tolist()), volfilt.apply_mask(cube, mask))


def test_an_image_where_only_an_array_will_do(volume):
    image = nibabel.Nifti1Image(volume, np.eye(4))
    for array in (volume, dask.array.from_array(volume)):
        with pytest.raises(TypeError, match="no image can be placed"):
            volfilt.resample(array, like=image)
    with pytest.raises(TypeError, match="takes arrays"):
        volfilt.ndimage.label(image)
