"""From a series' stored values to real ones: rescaled slice by slice, with padding marked."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cavum.io.dicom.elements import integer
from cavum.io.dicom.headers import Frame, Header
from cavum.io.dicom.pixels import stored_frames, stored_type
from cavum.io.threads import usable_cores
from cavum.volume import PADDING_BELOW_HU, PADDING_HU

_AIR_HU = (-1100, -900)
_DENSEST_HU = 3071


class _OverflowError(Exception):
    """A value does not fit the type that was tried."""


def read_values(frames: list[Frame], *, is_ct: bool) -> np.ndarray:
    """int16 for whole numbers that fit, else int32, else float32."""
    whole = all(float(frame.slope).is_integer() and float(frame.intercept).is_integer() for frame in frames)
    for dtype in (np.int16, np.int32) if whole else ():
        try:
            return _read_as(np.dtype(dtype), frames, is_ct)
        except _OverflowError:
            continue
    return _read_as(np.dtype(np.float32), frames, is_ct)


def _read_as(dtype: np.dtype, frames: list[Frame], is_ct: bool) -> np.ndarray:
    array = np.empty((len(frames), *frames[0].header.shape), dtype)
    places: dict[Header, dict[int, int]] = defaultdict(dict)
    for place, frame in enumerate(frames):
        places[frame.header][frame.index] = place

    def read_file(header: Header) -> None:
        for index, stored in enumerate(stored_frames(header)):
            if (place := places[header].get(index)) is not None:
                _rescale(stored, frames[place], _padding(stored, frames[place]) if is_ct else None, array[place])

    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        list(pool.map(read_file, places))
    return array


def _rescale(stored: np.ndarray, frame: Frame, padding: np.ndarray | None, out: np.ndarray) -> None:
    if out.dtype.kind == "f":
        out[:] = stored * float(frame.slope) + frame.intercept
    else:
        seen = stored if padding is None else stored[~padding]
        ends = [int(end) * frame.slope + frame.intercept for end in ((seen.min(), seen.max()) if seen.size else ())]
        if not all(np.iinfo(out.dtype).min <= end <= np.iinfo(out.dtype).max for end in ends):
            raise _OverflowError
        # The result fits, so whatever wraps round on the way wraps back.
        slope, intercept = np.array([frame.slope, frame.intercept], np.int64).astype(out.dtype)
        np.multiply(stored.astype(out.dtype, copy=False), slope, out=out)
        out += intercept
    if padding is not None:
        out[padding] = PADDING_HU


def _padding(stored: np.ndarray, frame: Frame) -> np.ndarray | None:
    """The declared padding, if it needs marking: not where it is low enough already, nor where real air shares it."""
    dataset, signed = frame.header.dataset, stored_type(frame.header)[0].kind == "i"
    value = integer(dataset, "PixelPaddingValue", signed=signed)
    if value is None:
        return None
    limit = integer(dataset, "PixelPaddingRangeLimit", signed=signed)
    low, high = sorted((value, value if limit is None else limit))
    low_hu, high_hu = sorted(end * frame.slope + frame.intercept for end in (low, high))
    if -(2**15) <= low_hu <= high_hu < PADDING_BELOW_HU:
        return None
    if low_hu <= _AIR_HU[1] and high_hu >= _AIR_HU[0]:
        return None
    marked = (stored >= low) & (stored <= high)
    if _AIR_HU[1] < low_hu <= _DENSEST_HU:
        # Tissue has this value too. Padding is what reaches the left or right edge without a break.
        return np.logical_and.accumulate(marked, 1) | np.logical_and.accumulate(marked[:, ::-1], 1)[:, ::-1]
    return marked
