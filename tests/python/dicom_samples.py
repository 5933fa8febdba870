"""DICOM files as scanners write them, made with pydicom."""

import struct

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

PATIENT = "Secret^Name"
ORIGIN = np.array([-20.0, 11.0, 41.0])
# To the next column, the next row and the next slice, in LPS.
DIRECTIONS = np.array([[1, 0, 0], [0, 0.8, 0.6], [0, -0.6, 0.8]])
SPACING = (0.75, 1.25, 2.5)


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def position(k, step=SPACING[2]):
    return [round(float(mm), 6) for mm in ORIGIN + k * step * DIRECTIONS[2]]


def affine(step=SPACING[2]):
    """In RAS."""
    lps = np.eye(4)
    lps[:3] = np.c_[DIRECTIONS.T * (*SPACING[:2], step), ORIGIN]
    return np.diag([-1, -1, 1, 1]) @ lps


def image(pixels, k=0, syntax=uid.ExplicitVRLittleEndian, **changes):
    """`pixels` are indexed by x, y and any frame. An attribute that is None is left out."""
    bits = 8 * pixels.itemsize
    attributes = {
        "SOPClassUID": uid.MRImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "ImageType": ["ORIGINAL", "PRIMARY", "M"],
        "StudyDate": "20200101",
        "StudyTime": "120000",
        "Modality": "MR",
        "PatientName": PATIENT,
        "SliceThickness": SPACING[2],
        "StudyInstanceUID": "1.2",
        "SeriesInstanceUID": "1.2.3",
        "SeriesNumber": 3,
        "InstanceNumber": k + 1,
        "ImagePositionPatient": position(k),
        "ImageOrientationPatient": DIRECTIONS[:2].ravel().tolist(),
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "NumberOfFrames": pixels.shape[2] if pixels.ndim > 2 else None,
        "Rows": pixels.shape[1],
        "Columns": pixels.shape[0],
        "PixelSpacing": [SPACING[1], SPACING[0]],
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelData": pixels.tobytes("F"),
    } | changes
    dataset = item(**{name: value for name, value in attributes.items() if value is not None})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def enhanced(pixels, levels, groups=None, **changes):
    """A frame at each of `levels`, with any further functional groups of its own."""
    groups = groups or [{}] * len(levels)
    frames = [
        item(PlanePositionSequence=[item(ImagePositionPatient=position(k))], **own)
        for k, own in zip(levels, groups, strict=True)
    ]
    measures = item(
        PixelSpacing=[SPACING[1], SPACING[0]],
        SliceThickness=SPACING[2],
        SpacingBetweenSlices=SPACING[2],
    )
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=DIRECTIONS[:2].ravel().tolist())],
        PixelMeasuresSequence=[measures],
    )
    attributes = {
        "SOPClassUID": uid.EnhancedMRImageStorage,
        "PerFrameFunctionalGroupsSequence": frames,
        "SharedFunctionalGroupsSequence": [shared],
        **dict.fromkeys(["ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"]),
    }
    return image(pixels, **attributes | changes)


def segmentation(masks):
    """Of a mask for each segment. Frames that are empty are left out."""
    frames = [
        (number, k, mask[:, :, k])
        for number, mask in enumerate(masks, 1)
        for k in range(mask.shape[2])
        if mask[:, :, k].any()
    ]
    numbers, levels, planes = zip(*frames, strict=True)
    pixels = np.stack(planes, axis=2).astype(np.uint8)
    groups = [{"SegmentIdentificationSequence": [item(ReferencedSegmentNumber=n)]} for n in numbers]
    return enhanced(
        pixels,
        levels,
        groups,
        SOPClassUID=uid.SegmentationStorage,
        BitsAllocated=1,
        BitsStored=1,
        HighBit=0,
        PixelData=np.packbits(pixels.ravel("F"), bitorder="little").tobytes(),
    )


def csa_header(**fields):
    """Siemens' private list of names and numbers."""
    header = b"SV10\4\3\2\1" + struct.pack("<2I", len(fields), 77)
    for name, numbers in fields.items():
        header += struct.pack("<64si4s3i", name.encode(), len(numbers), b"DS", 3, len(numbers), 77)
        for number in numbers:
            header += struct.pack("<4i16s", 16, 16, 77, 16, str(number).encode())
    return header


def siemens_mosaic(voxels, **changes):
    """Of four slices. The position is that of the corner of the whole mosaic."""
    tiles = np.block([[voxels[:, :, 0], voxels[:, :, 2]], [voxels[:, :, 1], voxels[:, :, 3]]])
    corner = ORIGIN - (np.array(voxels.shape[:2]) * SPACING[:2] / 2) @ DIRECTIONS[:2]
    dataset = image(
        tiles,
        ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"],
        Manufacturer="SIEMENS",
        SpacingBetweenSlices=SPACING[2],
        ImagePositionPatient=corner.round(6).tolist(),
        **changes,
    )
    header = csa_header(NumberOfImagesInMosaic=[4], SliceNormalVector=DIRECTIONS[2].tolist())
    dataset.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    return dataset


def united_imaging_mosaic(voxels):
    """Of four slices, each with its position in a private sequence."""
    tiles = np.block([[voxels[:, :, 0], voxels[:, :, 2]], [voxels[:, :, 1], voxels[:, :, 3]]])
    dataset = image(
        tiles,
        ImageType=["ORIGINAL", "PRIMARY", "M", "VFRAME"],
        Manufacturer="UIH",
        SpacingBetweenSlices=SPACING[2],
        ImagePositionPatient=None,
    )
    block = dataset.private_block(0x65, "Image Private Header", create=True)
    block.add_new(0x50, "DS", 4)
    block.add_new(0x51, "SQ", [item(ImagePositionPatient=position(k)) for k in range(4)])
    return dataset


def save(folder, datasets, prefix=""):
    """The names sort against the files' order."""
    folder.mkdir(exist_ok=True)
    for i, dataset in enumerate(datasets):
        dataset.save_as(folder / f"{prefix}{999 - i}.dcm", enforce_file_format=True)
    return folder
