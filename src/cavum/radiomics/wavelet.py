"""The undecimated wavelet transform of one block, with the values that it has in the whole, periodic image.

Zero is a bin edge, and in an even area a high-pass band is nothing but rounding, whose sign picks the grey level. So
each sum adds its terms in the order and the precision of PyWavelets, which PyRadiomics calls.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics.canvas import Canvas
from cavum.radiomics.settings import Settings
from cavum.radiomics.workers import Workers
from cavum.volume import Box


def wavelet_bands(
    canvas: Canvas, box: Box, settings: Settings, workers: Workers
) -> dict[str, Callable[[], np.ndarray]]:
    """Each band's name and a function that does its last pass. The letters are in x, y, z order."""
    axes = [axis for axis in (2, 1, 0) if axis != canvas.flat_axis(settings) and (axis or not canvas.flat)]
    single = canvas.array.dtype == np.float32 and not canvas.standardising
    taps = _taps(settings.wavelet, np.float32 if single else np.float64)
    ahead = taps.shape[1] // 2
    passes = settings.start_level + settings.level
    # An axis of odd length is made even by repeating its first plane at the end.
    periods = [n + n % 2 for n in canvas.array.shape]
    margins = [(passes * (ahead - 1), passes * ahead) if axis in axes else (0, 0) for axis in range(3)]
    places = [np.arange(part.start - low, part.stop + high) for part, (low, high) in zip(box, margins, strict=True)]
    stored = canvas.array
    if all(at[0] >= 0 and at[-1] < n for at, n in zip(places, stored.shape, strict=True)):
        stored = stored[tuple(slice(at[0], at[-1] + 1) for at in places)]
    else:
        stored = stored[np.ix_(*(at % period % n for at, period, n in zip(places, periods, stored.shape, strict=True)))]
    smooth = np.ascontiguousarray(canvas.convert(stored), taps.dtype)

    bands: dict[str, Callable[[], np.ndarray]] = {}
    for done in range(1, passes + 1):
        level = done - settings.start_level
        arrays, tasks = {"": smooth}, dict[str, Callable[[], np.ndarray]]()
        for axis in axes:
            if tasks:
                arrays = dict(zip(tasks, workers.gather(list(tasks.values()), smooth.size > 50_000), strict=True))
            places[axis] = places[axis][ahead - 1 : -ahead]
            order = _order(places[axis] % periods[axis], periods[axis], taps.shape[1])
            tasks = {
                name + letter: partial(_filter_axis, array, axis, taps[n], order)
                for name, array in arrays.items()
                for n, letter in enumerate("LH" if level > 0 else "L")
            }
        prefix = "wavelet-" if level == 1 else f"wavelet{level}-"
        approximation = tasks.pop("L" * len(axes))
        inner = tuple(slice(part.start - at[0], part.stop - at[0]) for part, at in zip(box, places, strict=True))
        bands |= {prefix + name: partial(_cut, task, inner) for name, task in tasks.items()}
        if done < passes:
            smooth = approximation()
        else:
            bands[prefix + "L" * len(axes)] = approximation
    return bands


@cache
def _taps(name: str, precision: type) -> np.ndarray:
    """The low-pass and the high-pass filter, read off an impulse, since their single-precision forms are not public."""
    import pywt

    length = pywt.Wavelet(name).dec_len
    impulse: np.ndarray = np.zeros(2 * length, precision)
    impulse[length // 2] = 1
    return np.array(pywt.swt(impulse, name, level=1)[0])[:, :length].copy()


def _order(places: np.ndarray, period: int, length: int) -> np.ndarray:
    """For each output, its taps in the order of summing: rising, but first those past the image's end, falling."""
    tap = np.arange(length)
    beyond = (places + length // 2 - period)[:, None]
    return np.where(tap <= beyond, beyond - tap, tap)


def _cut(band: Callable[[], np.ndarray], box: Box) -> np.ndarray:
    return band()[box]


def _filter_axis(array: np.ndarray, axis: int, taps: np.ndarray, order: np.ndarray) -> np.ndarray:
    out = np.empty((*array.shape[:axis], len(order), *array.shape[axis + 1 :]), array.dtype)
    outer = math.prod(array.shape[:axis])
    _convolve(array.reshape(outer, -1), math.prod(array.shape[axis + 1 :]), taps, order, out.reshape(outer, -1))
    return out


@kernel
def _convolve(lines: np.ndarray, stride: int, taps: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    """Along each line, with `stride` cells per step. Steps that sum in the same order share one vectorised loop."""
    steps, length = order.shape
    first = 0
    while first < steps:
        last = first + 1
        while last < steps and order[last, 0] == order[first, 0]:
            last += 1
        for line in range(len(lines)):
            source, target = lines[line], out[line]
            for start in range(first * stride, last * stride, 1024):
                stop = min(start + 1024, last * stride)
                for n in range(start, stop):
                    target[np.uintp(n)] = 0
                for k in range(0, length, 2):  # Every wavelet has an even number of taps.
                    one, two = order[first, k], order[first, k + 1]
                    a, b, from_a, from_b = (
                        taps[one],
                        taps[two],
                        (length - 1 - one) * stride,
                        (length - 1 - two) * stride,
                    )
                    for n in range(start, stop):
                        partial_sum = target[np.uintp(n)] + a * source[np.uintp(n + from_a)]
                        target[np.uintp(n)] = partial_sum + b * source[np.uintp(n + from_b)]
        first = last
