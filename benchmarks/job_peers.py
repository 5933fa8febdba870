"""The jobs of examples/jobs, as people write them today. Arrays are indexed by z, y and x."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

SIGMAS = (2, 3, 4, 5, 6)


def new_grid(shape: Any, spacing: Any, new_spacing: float) -> tuple[Any, Any, Any]:
    """The shape, the step in old voxels and the first old index of a grid with the same centre."""
    step = new_spacing / np.asarray(spacing)
    new_shape = np.floor(np.asarray(shape) / step + 0.5).astype(int)
    return new_shape, step, (np.asarray(shape) - 1 - step * (new_shape - 1)) / 2


def box_round(mask: Any) -> tuple[slice, ...]:
    spans = (mask.any(axis=others).nonzero()[0] for others in ((1, 2), (0, 2), (0, 1)))
    return tuple(slice(int(span[0]), int(span[-1]) + 1) for span in spans)


def band_name(key: str) -> str:
    return "wavelet_" + key[::-1].replace("a", "L").replace("d", "H")


def cleaned(labels: Any, xp: Any, ndimage: Any) -> Any:
    """Keeps each label's largest piece and then fills its holes, within the label's box."""
    boxes = [(label, box) for label, box in enumerate(ndimage.find_objects(labels), 1) if box]
    for label, box in boxes:
        pieces, _ = ndimage.label(labels[box] == label)
        labels[box] *= (pieces == 0) | (pieces == xp.bincount(pieces.ravel())[1:].argmax() + 1)
    for label, box in boxes:
        labels[box][ndimage.binary_fill_holes(labels[box] == label) & (labels[box] == 0)] = label
    return labels


def measures(scan: Any, labels: Any, xp: Any, ndimage: Any) -> list[tuple[Any, ...]]:
    rows = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box:
            inside = labels[box] == label
            values = scan[box][inside].astype(float)
            numbers = values.mean(), values.std(), values.min(), values.max(), xp.median(values)
            rows.append((label, values.size, *numbers, ndimage.center_of_mass(inside), box))
    return rows


class FromFiles:
    """On the CPU, with the arguments of the examples' `main`."""

    def __init__(self, jobs: list[str]) -> None:
        self.sitk, self.ndimage, self.pywt = map(
            importlib.import_module, ("SimpleITK", "scipy.ndimage", "pywt")
        )
        if "t1_preparation" in jobs:
            self.ants = importlib.import_module("ants")

    def resampled(self, image: Any, new_spacing: float) -> Any:
        size, _, first = new_grid(image.GetSize(), image.GetSpacing(), new_spacing)
        origin = image.TransformContinuousIndexToPhysicalPoint(first.tolist())
        grid = origin, [new_spacing] * 3, image.GetDirection()
        cubic = self.sitk.Transform(), self.sitk.sitkBSpline
        return self.sitk.Resample(image, size.tolist(), *cubic, *grid, 0, self.sitk.sitkFloat32)

    def image_like(self, array: Any, other: Any) -> Any:
        image = self.sitk.GetImageFromArray(array)
        image.CopyInformation(other)
        return image

    def ct_for_a_network(self, ct: str, output: str) -> None:
        image = self.sitk.DICOMOrient(self.sitk.ReadImage(ct), "RAS")
        image = image[box_round(self.sitk.GetArrayViewFromImage(image) >= -500)[::-1]]
        voxels = self.sitk.GetArrayFromImage(image).astype(np.float32)
        voxels = voxels.clip(*np.percentile(voxels, (0.5, 99.5)).astype(np.float32))
        image = self.resampled(self.image_like(voxels, image), 1.5)
        voxels = self.sitk.GetArrayViewFromImage(image)
        self.sitk.WriteImage(
            self.image_like((voxels - voxels.mean()) / voxels.std(), image), output
        )

    def after_the_network(self, scores: str, _seen: str, scan: str, output: str) -> None:
        """It takes for granted that the scores span the scan, as they do here."""
        ndimage = self.ndimage
        image = self.sitk.ReadImage(scan)
        voxels = self.sitk.GetArrayViewFromImage(image)
        best, labels = np.full(voxels.shape, -np.inf, np.float32), np.zeros(voxels.shape, np.uint8)
        for label, own in enumerate(np.load(scores)):
            zoom = np.divide(voxels.shape, own.shape)
            score = ndimage.zoom(
                own.astype(np.float32), zoom, order=1, mode="nearest", grid_mode=True
            )
            labels[score > best] = label
            np.maximum(best, score, out=best)
        labels = cleaned(labels, np, ndimage)
        self.sitk.WriteImage(self.image_like(labels, image), output)
        for label, count, mean, *_ in measures(voxels, labels, np, ndimage):
            print(f"{label},{count * np.prod(image.GetSpacing()):.1f},{mean:.3f}")

    def t1_preparation(self, t1: str, brain: str, output: str) -> None:
        ants = self.ants
        image, mask = ants.image_read(t1), ants.image_read(brain)
        image = ants.denoise_image(image, noise_model="Rician")
        # ANTs' own result is not corrected outside the mask.
        image = image / ants.n4_bias_field_correction(image, mask, return_bias_field=True)
        shape, _, first = new_grid(image.shape, image.spacing, 1.2)
        origin = image.origin + image.direction @ (first * image.spacing)
        grid = ants.make_image(tuple(shape), 0, (1.2,) * 3, tuple(origin), image.direction)
        image = ants.resample_image_to_target(image, grid)
        inside = image.numpy()[
            ants.resample_image_to_target(mask, grid, "nearestNeighbor").numpy() > 0
        ]
        ants.image_write((image - inside.mean()) / inside.std(), output)

    def radiomics_images(self, ct: str, folder: str) -> None:
        Path(folder).mkdir(exist_ok=True)
        even = self.resampled(self.sitk.ReadImage(ct), 2)
        for mm in SIGMAS:
            response = self.sitk.LaplacianRecursiveGaussian(even, mm, normalizeAcrossScale=True)
            self.sitk.WriteImage(response, f"{folder}/log_{mm}mm.nii.gz")
        bands = self.pywt.swtn(self.sitk.GetArrayFromImage(even), "coif1", 1)
        for key, band in bands[0].items():
            self.sitk.WriteImage(self.image_like(band, even), f"{folder}/{band_name(key)}.nii.gz")


class OnGpu:
    """In CuPy and PyTorch, from arrays on the device to arrays on the device."""

    def __init__(self) -> None:
        self.cupy, self.ndimage, self.torch = map(
            importlib.import_module, ("cupy", "cupyx.scipy.ndimage", "torch")
        )

    def resampled(self, voxels: Any, spacing: Any, new_spacing: float) -> Any:
        shape, step, first = new_grid(voxels.shape, spacing, new_spacing)
        grid = self.cupy.asarray(step), first.tolist(), tuple(shape.tolist())
        return self.ndimage.affine_transform(voxels, *grid, output=np.float32, mode="mirror")

    def ct_for_a_network(self, lps: Any, spacing: Any) -> Any:
        voxels = lps[box_round(lps >= -500)][:, ::-1, ::-1].astype(np.float32)
        voxels = voxels.clip(*self.cupy.percentile(voxels, (0.5, 99.5)).astype(np.float32))
        voxels = self.resampled(voxels, spacing, 1.5)
        voxels -= voxels.mean()
        return voxels / self.cupy.sqrt((voxels * voxels).mean())  # CuPy's std is far slower.

    def after_the_network(self, scores: Any, scan: Any) -> tuple[Any, Any]:
        batch = self.torch.from_dlpack(scores)[None].float()
        winners = self.torch.nn.functional.interpolate(batch, scan.shape, mode="trilinear")[
            0
        ].argmax(0)
        labels = cleaned(self.cupy.from_dlpack(winners.byte()), self.cupy, self.ndimage)
        return labels, measures(scan, labels, self.cupy, self.ndimage)

    def radiomics_images(self, voxels: Any, spacing: Any) -> Iterator[tuple[str, Any]]:
        even = self.resampled(voxels, spacing, 2)
        for mm in SIGMAS:
            yield (
                f"log_{mm}mm",
                (mm / 2) ** 2 * self.ndimage.gaussian_laplace(even, mm / 2, mode="nearest"),
            )
        low, high = importlib.import_module("pywt").Wavelet("coif1").filter_bank[:2]
        taps = {"a": self.cupy.asarray([*low, 0]), "d": self.cupy.asarray([*high, 0])}
        bands = {"": even}
        for axis in range(3):
            bands = {
                key + letter: self.ndimage.convolve1d(band, taps[letter], axis, mode="wrap")
                for key, band in bands.items()
                for letter in taps
            }
        for key, band in bands.items():
            yield band_name(key), band
