"""Welch's method for many blocks at once: half-overlapping segments under a periodic Hann window.

Spectra are laid out [bin, instance], so that every operation runs along the long axis.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_eval.arrays import Floats

# Up to this block length one matrix product beats many tiny FFTs.
_LONGEST_BY_MATRIX = 128
# Values per chunk: it stays in cache, and its products are too small for BLAS to start threads.
_CHUNK = 24_576
# Variation this far below a block's level, or a bin this far below its total, is rounding dust.
_LEVEL_DUST = 4 * np.finfo(np.float64).eps
_BIN_DUST = 1e-20


class Spectrum(NamedTuple):
    parts: Floats  # [real or imaginary, segment, bin, instance]
    power: Floats  # [bin, instance], exactly 0 where there is only dust


def hop(segment: int) -> int:
    return segment - segment // 2


def chunks(blocks: Floats) -> Iterator[slice]:
    count, length = blocks.shape
    size = max(1, _CHUNK // length)
    return (slice(start, start + size) for start in range(0, count, size))


def centre(blocks: Floats) -> Floats:
    """Remove each block's mean. Its first value goes first, so a large offset costs no digits."""
    centred = blocks - blocks[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    return centred


def variance(blocks: Floats) -> Floats:
    """The population variance of each block, exactly 0 where there is only dust."""
    centred = centre(blocks)
    spread = np.einsum("it,it->i", centred, centred) / blocks.shape[1]
    return np.where(spread <= _dust(blocks), 0, spread)


def spectrum(blocks: Floats, segment: int) -> Spectrum:
    """The transformed segments of each block minus its mean, and their summed power."""
    length = blocks.shape[1]
    if length <= _LONGEST_BY_MATRIX:
        parts = _as_matrix(length, segment) @ np.subtract(blocks.T, blocks[:, 0], order="C")
    else:
        parts = _transform(blocks, segment)
    power = np.einsum("pski,pski->ki", parts, parts)
    power *= power > _BIN_DUST * power.sum(axis=0) + length * _dust(blocks)
    return Spectrum(parts, power)


def explained_power(source: Spectrum, target: Spectrum) -> Floats:
    """γ²(source, target) · S_target in each bin."""
    a, b = source.parts, target.parts
    real = np.einsum("pski,pski->ki", a, b)
    imaginary = np.einsum("ski,ski->ki", a[0], b[1]) - np.einsum("ski,ski->ki", a[1], b[0])
    # Dividing before squaring keeps very large and very small units in range.
    power = np.where(source.power > 0, source.power, np.inf)
    explained: Floats = real / power * real + imaginary / power * imaginary
    return np.minimum(explained, target.power, out=explained)


def _dust(blocks: Floats) -> Floats:
    """The variance that rounding alone can give each block."""
    return np.square(_LEVEL_DUST * blocks[:, 0])


def _transform(blocks: Floats, segment: int) -> Floats:
    from scipy import fft  # slow to import, and `score` needs no spectrum

    segments = sliding_window_view(centre(blocks), segment, axis=1)[:, :: hop(segment)]
    bins = fft.rfft(segments * np.hanning(segment + 1)[:-1], overwrite_x=True)
    return np.stack([bins.real, bins.imag]).transpose(0, 2, 3, 1)


@lru_cache(maxsize=32)
def _as_matrix(length: int, segment: int) -> Floats:
    """Centring, cutting, tapering and the DFT are all linear, so one matrix does them together."""
    return np.ascontiguousarray(_transform(np.eye(length), segment))
