"""Encodings of a piece's pose, shared by the training targets and by inference.

The *axes* of a piece are the columns of a 2 × 2 matrix: the image vectors of a unit step right and down on its face.
Its *slant* is the foreshortening that those axes imply, as `log(major / minor) * (cos 2a, sin 2a)`, where `a` is the
angle of the major axis. Slants are independent of the piece's rotation on the table, so they can be averaged.
"""

import numpy as np

from assistant.vision.recognition.types import Array

UNIT_QUAD = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)


def compute_half_axes(quad: Array) -> Array:
    """Return the 2 × 2 matrix that best maps `UNIT_QUAD` onto the centered `quad`, shape (4, 2)."""
    return np.asarray(quad.T @ UNIT_QUAD / 4)


def compute_slant(axes: Array) -> Array:
    vectors, (major, minor), _ = np.linalg.svd(axes)
    angle = 2 * np.arctan2(vectors[1, 0], vectors[0, 0])
    return np.asarray(np.log(major / max(minor, 1e-3 * major)) * np.array([np.cos(angle), np.sin(angle)]))


def encode_outline(quad: Array) -> Array:
    """Return 18 values: the center of `quad`, then the outer product of its flattened half axes.

    A card looks the same after a half turn, which negates both axes. The product is unchanged by that, so a network
    can regress it with no discontinuity.
    """
    half_axes = compute_half_axes(quad).ravel()
    return np.r_[quad.mean(0), np.outer(half_axes, half_axes).ravel()]


def decode_outline(values: Array) -> Array:
    """Return the parallelogram, shape (4, 2), that `encode_outline` encoded, up to a half turn."""
    product = values[2:18].reshape(4, 4)
    eigenvalues, eigenvectors = np.linalg.eigh(product + product.T)
    half_axes = eigenvectors[:, -1].reshape(2, 2) * np.sqrt(max(eigenvalues[-1] / 2, 1e-6))
    return np.asarray(values[:2] + UNIT_QUAD @ half_axes.T)
