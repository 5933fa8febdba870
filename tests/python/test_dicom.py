"""The kinds of DICOM that scanners and tools write. tests/io has those of single slices' pixels."""

import shutil
import subprocess

import nibabel
import numpy as np
import pytest
from dicom_samples import (
    DIRECTIONS,
    PATIENT,
    affine,
    enhanced,
    image,
    item,
    position,
    save,
    segmentation,
    siemens_mosaic,
    united_imaging_mosaic,
)
from pydicom import encaps, uid

import volfilt

pytestmark = pytest.mark.skipif(
    not shutil.which("volfilt-import"), reason="this build reads no DICOM"
)

# Lossless streams of 4 by 3 pixels. OpenJPEG made the first, of 8 bits, and OpenJPH the second.
JPEG_2000 = bytes.fromhex(
    "ff4fff510029000000000004000000030000000000000000000000040000000300000000000000000001070101"
    "ff52000c00000001000004040001ff5c00044040ff90000a00000000001d0001ff93df806006c568dd61d812d4"
    "4674fcc4ffd9"
)
HTJ2K = bytes.fromhex(
    "ff4fff5100294000000000040000000300000000000000000000000400000003000000000000000000018f0101"
    "ff500008000200000007ff52000c00020001000004044001ff5c00042078ff90000a00000000002b0001ff93c0"
    "00b640cf3b7697f91ff3f1312ce1ae46f57cfbf800a3f9906020b800ffd9"
)
RAMP = np.arange(12).reshape(3, 4).T


@pytest.fixture
def voxels(rng):
    return rng.integers(0, 2000, (10, 7, 4, 3), np.int16)


def slices(volume, **changes):
    return [image(volume[:, :, k], k, **changes) for k in range(volume.shape[2])]


def dose(volume, offsets):
    return image(
        volume.astype(np.uint32),
        SOPClassUID=uid.RTDoseStorage,
        SeriesInstanceUID="1.2.9",
        SeriesNumber=9,
        GridFrameOffsetVector=offsets,
        DoseGridScaling=0.25,
    )


def expect(found, voxels, place=None, mm=1e-4):
    """Each voxel has its place in the patient, whichever way the axes run."""
    to_own = np.linalg.inv(affine() if place is None else place) @ found.affine
    flipped = np.diag(to_own)[:3] < 0
    wanted = np.diag([*np.where(flipped, -1.0, 1.0), 1])
    wanted[:3, 3] = flipped * (np.array(voxels.shape[:3]) - 1)
    np.testing.assert_allclose(to_own, wanted, atol=mm)
    np.testing.assert_array_equal(np.flip(found.array, tuple(np.flatnonzero(flipped))), voxels)


def time_series(voxels):
    return [
        image(
            voxels[:, :, k, t],
            k,
            InstanceNumber=4 * t + k + 1,
            AcquisitionNumber=t + 1,
            RepetitionTime=2000,
        )
        for t in range(voxels.shape[3])
        for k in range(voxels.shape[2])
    ]


def test_a_time_series_has_frames_and_leaves_nothing_behind(tmp_path, voxels, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    found = volfilt.read(save(tmp_path / "bold", time_series(voxels)))
    expect(found, voxels)
    volfilt.write(found, tmp_path / "bold.nii")
    assert nibabel.load(tmp_path / "bold.nii").header.get_zooms()[3] == 2
    assert not any((tmp_path / "scratch").iterdir())
    for name in ("out.nii", "out.mha", "out.nrrd"):
        volfilt.write(found, tmp_path / name, compression="none")
        assert PATIENT[:6].encode() not in (tmp_path / name).read_bytes()


def test_echoes_are_frames_in_order_each_with_its_slope(tmp_path, rng):
    voxels = rng.integers(0, 2000, (6, 5, 3, 11), np.int16)
    files = [
        dataset
        for e in range(11)
        for dataset in slices(
            voxels[..., e],
            EchoNumbers=e + 1,
            EchoTime=5 * e + 5,
            RescaleSlope=e + 1,
            RescaleIntercept=0,
        )
    ]
    with pytest.warns(UserWarning, match="e1, e2, .* e10, e11"):
        expect(volfilt.read(save(tmp_path, files)), voxels * np.arange(1, 12))


def frames_of(voxels, places, **changes):
    """An enhanced file with a frame for each level and time point of `places`."""
    groups = [
        {
            "FrameContentSequence": [
                item(
                    InStackPositionNumber=k + 1,
                    TemporalPositionIndex=t + 1,
                    DimensionIndexValues=[1, k + 1, t + 1],
                )
            ]
        }
        for k, t in places
    ]
    pixels = np.stack([voxels[:, :, k, t] for k, t in places], axis=2)
    return enhanced(pixels, [k for k, _ in places], groups, **changes)


def test_enhanced_files_of_a_volume_each(tmp_path, voxels):
    files = [frames_of(voxels, [(k, t) for k in range(4)], InstanceNumber=t + 9) for t in range(3)]
    expect(volfilt.read(save(tmp_path, files)), voxels)


@pytest.mark.filterwarnings("ignore:.*order of their indices")
@pytest.mark.parametrize("maker", ["Philips", "SIEMENS", "GE MEDICAL SYSTEMS", None])
@pytest.mark.parametrize("order", ["by level", "by time", "shuffled"])
def test_an_enhanced_file_of_several_volumes(tmp_path, voxels, rng, maker, order):
    places = [(k, t) for k in range(4) for t in range(3)]
    if order == "by time":
        places.sort(key=lambda place: place[1])
    if order == "shuffled":
        places = rng.permutation(places).tolist()
    expect(volfilt.read(save(tmp_path, [frames_of(voxels, places, Manufacturer=maker)])), voxels)


@pytest.mark.filterwarnings("ignore:.*dcm2niix")
@pytest.mark.parametrize("maker", ["Philips", "SIEMENS", "GE MEDICAL SYSTEMS", None])
@pytest.mark.parametrize("clock", ["AcquisitionTime", "TriggerTime", "TemporalPositionIdentifier"])
@pytest.mark.parametrize("by_level_and_time", [(1, 0), (3, 1), (1, -4), (0, 1)])
def test_time_orders_the_frames_whatever_their_numbers(
    tmp_path, voxels, maker, clock, by_level_and_time
):
    files = [
        image(
            voxels[:, :, k, t],
            k,
            Manufacturer=maker,
            InstanceNumber=20 + int(np.dot(by_level_and_time, (k, t))),
            **{clock: str(120000 + 2 * t)},
        )
        for k in range(4)
        for t in (1, 2, 0)
    ]
    expect(volfilt.read(save(tmp_path, files)), voxels)


@pytest.mark.filterwarnings("ignore:.*dcm2niix")
def test_a_series_may_be_deflated_or_have_spare_bits(tmp_path, voxels):
    files = time_series(voxels)
    for file in files:
        file.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    expect(volfilt.read(save(tmp_path, files)), voxels)
    files = time_series((voxels - 1000) & 0xFFF)
    for file in files:
        file.BitsStored, file.HighBit = 12, 11
    expect(volfilt.read(save(tmp_path, files)), voxels - 1000)


def test_a_gap_between_mosaics_is_told(tmp_path, rng):
    voxels = rng.integers(0, 2000, (8, 8, 4), np.int16)
    files = [
        siemens_mosaic(voxels, InstanceNumber=n, syntax=uid.DeflatedExplicitVRLittleEndian)
        for n in (1, 2, 4)
    ]
    with pytest.warns(UserWarning, match="missing|Missing"):
        expect(volfilt.read(save(tmp_path, files)), np.stack([voxels] * 3, axis=3))


def test_mosaics(tmp_path, rng):
    voxels = rng.integers(0, 2000, (8, 8, 4, 2), np.int16)
    files = [siemens_mosaic(voxels[..., t], InstanceNumber=t + 1) for t in range(2)]
    expect(volfilt.read(save(tmp_path / "siemens", files)), voxels)
    expect(
        volfilt.read(save(tmp_path / "uih", [united_imaging_mosaic(voxels[..., 0])])),
        voxels[..., 0],
    )


def test_a_series_with_missing_or_doubled_files_is_refused(tmp_path, voxels):
    files = time_series(voxels)
    for name, kept, cause in [
        ("one", files[:-1], "some positions have 2 slices and some 3"),
        ("level", [f for f in files if f.InstanceNumber % 4 != 2], "uneven"),
        ("twice", files[:4] * 2, "is a copy"),
    ]:
        with pytest.raises(OSError, match=cause):
            volfilt.read(save(tmp_path / name, kept))


def test_the_error_says_if_dcm2niix_is_missing(tmp_path, voxels, monkeypatch):
    (tmp_path / "volfilt-import").symlink_to(shutil.which("volfilt-import"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OSError, match=r"needs dcm2niix .* install it"):
        volfilt.read(save(tmp_path / "bold", time_series(voxels)))


def test_a_dose_opens_and_does_not_block_its_scan(tmp_path, voxels):
    scan, grays = voxels[..., 0], voxels[..., 1]
    histograms = dose(grays, None)
    del histograms.PixelData
    structures = image(scan, SOPClassUID=uid.RTStructureSetStorage, PixelData=None)
    save(tmp_path, [dose(grays, [0, 3, 6, 9]), histograms, structures, *slices(scan)])
    with pytest.warns(UserWarning, match="skipping") as warnings:
        expect(volfilt.read(tmp_path), scan)
        expect(volfilt.read(tmp_path, series=9), grays / 4, affine(3))
    assert sum("beside the scan: 9 (999.dcm)" in str(w.message) for w in warnings) == 1

    # Offsets may fall, and may be the frames' own z.
    save(tmp_path, [dose(grays, [41, 38, 35, 32])])
    expect(volfilt.read(tmp_path / "999.dcm"), grays / 4, affine(-3))


@pytest.mark.parametrize("between", [3, -3])
def test_spect(tmp_path, voxels, between):
    detector = item(
        ImagePositionPatient=position(0), ImageOrientationPatient=DIRECTIONS[:2].ravel().tolist()
    )
    file = image(
        voxels[..., 0],
        SOPClassUID=uid.NuclearMedicineImageStorage,
        ImageType=["ORIGINAL", "PRIMARY", "RECON TOMO", "EMISSION"],
        SpacingBetweenSlices=between,
        SliceVector=[1, 2, 3, 4],
        DetectorInformationSequence=[detector],
        ImagePositionPatient=None,
        ImageOrientationPatient=None,
    )
    expect(volfilt.read(save(tmp_path, [file])), voxels[..., 0], affine(between))
    file.ImageType[2] = "TOMO"
    with pytest.raises(OSError, match="projections"):
        volfilt.read(save(tmp_path, [file]))


@pytest.mark.parametrize(
    ("dtype", "keyword"), [("float32", "FloatPixelData"), ("float64", "DoubleFloatPixelData")]
)
def test_a_parametric_map(tmp_path, rng, dtype, keyword):
    values = rng.normal(size=(10, 7, 4)).astype(dtype)
    absent = dict.fromkeys(["PixelData", "BitsStored", "HighBit", "PixelRepresentation"])
    file = enhanced(
        values,
        range(4),
        SOPClassUID=uid.ParametricMapStorage,
        **absent | {keyword: values.tobytes("F")},
    )
    found = volfilt.read(save(tmp_path, [file]))
    expect(found, values)
    assert found.array.dtype == dtype


def test_a_segmentation_gives_labels_or_a_frame_for_each_segment(tmp_path, rng):
    labels = rng.integers(0, 4, (5, 7, 9), np.uint8)  # No frame ends on a whole byte.
    labels[:, :, 1::2] = 0
    labels[:, :, 2] = 0
    masks = [labels == n for n in (1, 2, 3)]
    found = volfilt.read(save(tmp_path, [segmentation(masks)]))
    expect(found, labels)
    assert found.array.dtype == np.uint8
    assert set(np.unique(volfilt.resample(found, new_spacing=0.5).array)) == {0, 1, 2, 3}

    masks[2] = labels > 0
    with pytest.warns(UserWarning, match="3 segments overlap"):
        expect(volfilt.read(save(tmp_path, [segmentation(masks)])), np.stack(masks, axis=3))


def test_series_are_listed_and_picked(tmp_path, voxels):
    names = {2: "T1 3D", 10: "T1 3D post", 11: "Schädel"}
    for t, (number, name) in enumerate(names.items()):
        own = {
            "SeriesInstanceUID": f"1.2.{number}",
            "SeriesNumber": number,
            "SeriesDescription": name,
        }
        save(tmp_path, slices(voxels[..., t], SpecificCharacterSet="ISO_IR 100", **own), str(t))
    save(tmp_path, [image(voxels[:, :, 0, 0], SamplesPerPixel=3, SeriesNumber=99)])

    listed = r'2 "T1 3D" \(4 files\); 10 "T1 3D post" \(4 files\); 11 "Schädel" \(4 files\); 99'
    for wanted, cause in [
        (None, "4 series"),
        ("t1", "several series match"),
        (3, "no series matches"),
    ]:
        with pytest.raises(OSError, match=f"{cause}.*--series.*{listed}"):
            volfilt.read(tmp_path, series=wanted)
    for wanted, t in [(10, 1), ("t1 3d", 0), ("post", 1), ("Schädel", 2), ("1.2.11", 2)]:
        expect(volfilt.read(tmp_path, series=wanted), voxels[..., t])
    with pytest.raises(OSError, match="colour"):
        volfilt.read(tmp_path, series=99)


def test_deflated_padded_and_zero_frames(tmp_path, voxels):
    scan = voxels[..., 0]
    expect(volfilt.read(save(tmp_path, slices(scan, NumberOfFrames=0))), scan)
    padded = slices(scan)
    padded[1].PixelData += b"\1" * 20
    with pytest.warns(UserWarning, match="20 bytes .* padding"):
        expect(volfilt.read(save(tmp_path, padded)), scan)

    save(tmp_path, slices(scan, syntax=uid.DeflatedExplicitVRLittleEndian))
    expect(volfilt.read(tmp_path), scan)
    (tmp_path / "999.dcm").write_bytes((tmp_path / "999.dcm").read_bytes()[:-20])
    with pytest.raises(OSError, match="truncated"):
        volfilt.read(tmp_path)


@pytest.mark.parametrize(
    ("syntax", "stream", "pixels", "stored"),
    [
        (uid.JPEG2000Lossless, JPEG_2000, (RAMP * 20).astype(np.uint16), 8),
        (uid.JPEG2000Lossless, JPEG_2000, (RAMP * 20).astype(np.uint16), 16),
        (uid.HTJ2KLossless, HTJ2K, (RAMP * 300 - 1000).astype(np.int16), 16),
    ],
    ids=["8 of 16 bits", "8 bits called 16", "HTJ2K"],
)
def test_kinds_of_jpeg_2000(tmp_path, syntax, stream, pixels, stored):
    scan = np.stack([pixels] * 2, axis=2)
    files = slices(
        scan,
        syntax=syntax,
        PixelData=encaps.encapsulate([stream]),
        BitsStored=stored,
        HighBit=stored - 1,
    )
    expect(volfilt.read(save(tmp_path, files)), scan)


def test_a_missing_codec_is_named(tmp_path, voxels):
    files = slices(voxels[..., 0], syntax=uid.HEVCMP51, PixelData=encaps.encapsulate([b"12"]))
    with pytest.raises(OSError, match="a decoder for HEVC") as error:
        volfilt.read(save(tmp_path, files))
    assert "corrupt" not in str(error.value)


@pytest.mark.parametrize(("step", "thickness"), [(0.625, 0.625), (0.45, 0.9)])
def test_rounded_positions_open_unless_a_slice_is_missing(tmp_path, rng, step, thickness):
    scan = rng.integers(0, 99, (4, 3, 40), np.int16)
    files = slices(scan, SliceThickness=thickness)
    for k, file in enumerate(files):
        file.ImagePositionPatient = [round(mm, 1) for mm in position(k, step)]
    with pytest.warns(UserWarning, match="rounded to 0.1 mm"):
        expect(volfilt.read(save(tmp_path, files)), scan, affine(step), mm=0.03)
    (tmp_path / "980.dcm").unlink()
    with pytest.raises(OSError, match="uneven"):
        volfilt.read(tmp_path)


@pytest.mark.parametrize(
    ("peak", "slope", "dtype"), [(33791, 1, "int16"), (33792, 1, "float32"), (4000, 0.5, "float32")]
)
def test_type_input_gives_int16_where_a_ct_fits_it(tmp_path, voxels, peak, slope, dtype):
    stored = voxels[..., 0].astype(np.uint16)
    stored[1, 2, 3] = peak
    save(tmp_path / "ct", slices(stored, RescaleSlope=slope, RescaleIntercept=-1024))
    command = "volfilt ct --series 3 -o ct.nrrd --type input gaussian --sigma 0"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    found = volfilt.read(tmp_path / "ct.nrrd")
    expect(found, stored * float(slope) - 1024)
    assert found.array.dtype == dtype
