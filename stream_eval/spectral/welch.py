"""Welch's method for many blocks at once: half-overlapping segments under a periodic Hann window.

The instance is the last axis of every array, so that every operation runs along the long axis.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_eval.arrays import Floats

# Up to this segment length a matrix product beats many tiny FFTs.
_LONGEST_BY_MATRIX = 128
# Values per chunk: it stays in cache, and its products are too small for BLAS to start threads.
_CHUNK = 12_288
# Variation this far below a block's level, or a bin this far below its total, is rounding dust.
_LEVEL_DUST = 4 * np.finfo(np.float64).eps
_BIN_DUST = 1e-20


class Centred(NamedTuple):
    values: Floats  # [time, instance], each block minus its mean
    first: Floats  # the mean is `first + rest`, kept apart so that a large offset costs no digits
    rest: Floats

    @property
    def dust(self) -> Floats:
        """The variance that rounding alone can give each block."""
        return np.square(_LEVEL_DUST * self.first)

    def variance(self) -> Floats:
        """The population variance of each block, exactly 0 where there is only dust."""
        spread = np.einsum("ti,ti->i", self.values, self.values) / len(self.values)
        return np.where(spread <= self.dust, 0, spread)


class Spectrum(NamedTuple):
    parts: Floats  # [segment, real or imaginary, bin, instance]
    power: Floats  # [bin, instance], exactly 0 where there is only dust


def hop(segment: int) -> int:
    return segment - segment // 2


def chunks(blocks: Floats) -> Iterator[slice]:
    count, length = blocks.shape
    size = max(1, _CHUNK // length)
    return (slice(start, start + size) for start in range(0, count, size))


def centre(blocks: Floats) -> Centred:
    """Take [instance, time] blocks."""
    values = blocks.T.copy()
    first = values[0].copy()
    values -= first
    rest = values.sum(axis=0) / len(values)
    values -= rest
    return Centred(values, first, rest)


def spectrum(blocks: Centred, segment: int) -> Spectrum:
    """The transformed segments of each block, and their summed power."""
    windows = sliding_window_view(blocks.values, segment, axis=0)[:: hop(segment)]
    segments = windows.transpose(0, 2, 1)
    flat = _as_matrix(segment) @ segments if segment <= _LONGEST_BY_MATRIX else _transform(segments)
    parts = flat.reshape(len(flat), 2, segment // 2 + 1, len(blocks.first))
    power = np.einsum("spki,spki->ki", parts, parts)
    power *= power > _BIN_DUST * power.sum(axis=0) + len(blocks.values) * blocks.dust
    return Spectrum(parts, power)


def explained_power(source: Spectrum, target: Spectrum) -> Floats:
    """γ²(source, target) · S_target in each bin."""
    a, b = source.parts, target.parts
    real = np.einsum("spki,spki->ki", a, b)
    imaginary = np.einsum("ski,ski->ki", a[:, 0], b[:, 1])
    imaginary -= np.einsum("ski,ski->ki", a[:, 1], b[:, 0])
    # Dividing before squaring keeps very large and very small units in range.
    power = np.where(source.power > 0, source.power, np.inf)
    explained: Floats = real / power * real + imaginary / power * imaginary
    return np.minimum(explained, target.power, out=explained)


def _transform(segments: Floats) -> Floats:
    """Taper and transform along the last axis but one: the real bins, then the imaginary."""
    from scipy import fft  # slow to import, and `score` needs no spectrum

    taper = np.hanning(segments.shape[-2] + 1)[:-1, None]
    bins = fft.rfft(segments * taper, axis=-2, overwrite_x=True)
    return np.concatenate([bins.real, bins.imag], axis=-2)


@lru_cache(maxsize=32)
def _as_matrix(segment: int) -> Floats:
    return _transform(np.eye(segment))
