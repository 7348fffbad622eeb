"""From the names of cases to folder names that are safe, and distinct, on Windows, macOS and Linux."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST = 48
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def folder_names(cases: Sequence[tuple[str, str]]) -> list[str]:
    """Each case is its name and what tells it from a namesake. A name that must be changed gets `~` and a code."""
    uses = Counter(name.casefold() for name, _ in cases)
    return [
        name if _plain(name) == name and uses[name.casefold()] == 1 else f"{_plain(name)}~{_code(name, detail)}"
        for name, detail in cases
    ]


def _plain(name: str) -> str:
    """ASCII, because file systems disagree on which other names are equal, and ITK cannot open them everywhere."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", letters)[:_LONGEST].lstrip(".-").rstrip(".") or "case"
    return f"_{plain}" if _DEVICES.match(plain) else plain


def _code(name: str, detail: str) -> str:
    return hashlib.sha256(ascii((name, detail)).encode()).hexdigest()[:12]
