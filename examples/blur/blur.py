"""Blurs one bright voxel, and fails unless the spot is as wide as was asked."""

import sys

import numpy as np

import volfilt

SIGMA = 2.0
SPACING = (2.0, 1.0, 0.5)

point = np.zeros((41, 41, 41), np.float32)
point[20, 20, 20] = 1
spot = volfilt.gaussian(point, sigma=SIGMA, spacing=SPACING)

from_centre = (np.indices(spot.shape) - 20) * np.reshape(SPACING, (3, 1, 1, 1))
sigmas = np.sqrt((spot * from_centre**2).sum(axis=(1, 2, 3)))
print(f"sigma is {sigmas} mm")
sys.exit(0 if np.allclose(sigmas, SIGMA, atol=0.01) else 1)
