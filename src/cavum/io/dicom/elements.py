"""Values of DICOM elements, straight from their bytes.

pydicom's own conversion validates and wraps each value, which costs more than parsing the file does.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pydicom import Dataset
from pydicom.datadict import keyword_dict
from pydicom.dataelem import RawDataElement
from pydicom.multival import MultiValue

from cavum.errors import CavumError, InputError


class DamagedError(InputError):
    """A file that cannot be parsed or decoded."""


def damaged(file: object) -> DamagedError:
    return DamagedError(f"{file} is empty, truncated or damaged. Copy or export it again.")


def _raw(dataset: Dataset, keyword: str) -> RawDataElement | None:
    element = dataset.get_item(keyword_dict[keyword], keep_deferred=True)
    return element if isinstance(element, RawDataElement) else None


def code(dataset: Dataset, keyword: str) -> str:
    """An ASCII value such as a UID, with backslashes between its parts. Empty if absent."""
    if raw := _raw(dataset, keyword):
        return (raw.value or b"").decode("latin-1").strip(" \0")
    return _joined(dataset.get(keyword))


def _joined(value: object) -> str:
    if isinstance(value, MultiValue):
        return "\\".join(map(str, value))
    return "" if value is None else str(value)


def text(dataset: Dataset, keyword: str) -> str:
    """Free text in the file's character set, on one line."""
    with warnings.catch_warnings(action="ignore"):
        value = _joined(dataset.get(keyword))
    return " ".join("".join(letter if letter.isprintable() else " " for letter in value).split())


def numbers(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    """A decimal or integer string. Empty if absent or malformed."""
    try:
        values = tuple(float(part) for part in code(dataset, keyword).replace(",", ".").split("\\"))
    except ValueError:
        return ()
    return values if all(map(math.isfinite, values)) else ()


def number(dataset: Dataset, keyword: str, default: float) -> float:
    return (*numbers(dataset, keyword), default)[0]


def integer(dataset: Dataset, keyword: str, *, signed: bool = False) -> int | None:
    """A binary integer."""
    if raw := _raw(dataset, keyword):
        return (
            int.from_bytes(raw.value, "little" if raw.is_little_endian else "big", signed=signed) if raw.value else None
        )
    return dataset.get(keyword)


@contextmanager
def parsing(file: object) -> Iterator[None]:
    """Turn whatever pydicom or a codec raises on a damaged file into an error that names it."""
    try:
        yield
    except (CavumError, MemoryError):
        raise
    except Exception as error:
        raise damaged(file) from error
