"""`index.html`: a card for each case, in the order given. A page holds its own pictures, so long lists take several."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cavum.io.output import write_text
from cavum.report.page import render

PER_PAGE = 500
THUMBNAIL = "thumbnail.jpg"


@dataclass(frozen=True)
class Entry:
    """`folder` is relative to the page, and `files` are in it."""

    case: str
    folder: str
    status: str
    message: str
    figures: Mapping[str, float | str]
    doubts: tuple[str, ...]
    files: tuple[str, ...]

    @property
    def group(self) -> str:
        return self.status if self.status != "ok" else "doubtful" if self.doubts else "plain"


def write_index(
    path: Path, job: str, entries: Sequence[Entry], shared: Mapping[str, int], notes: Sequence[str]
) -> None:
    """`shared` are the doubts that most cases have, with their counts. The first page is written last."""
    starts = range(0, len(entries), PER_PAGE)
    pages = [path.with_stem(f"{path.stem}-{n + 1}").name if n else path.name for n in range(len(starts))]
    counts = Counter(entry.group for entry in entries)

    def picture(entry: Entry) -> str | None:
        file = path.parent / entry.folder / THUMBNAIL
        if THUMBNAIL not in entry.files or not file.is_file():
            return None
        return "data:image/jpeg;base64," + base64.b64encode(file.read_bytes()).decode()

    for name, start in reversed(list(zip(pages, starts, strict=True))):
        page = render(
            "cohort.html", job=job, entries=entries[start : start + PER_PAGE], counts=counts, shared=shared,
            notes=notes, pages=pages, this=name, picture=picture,
        )  # fmt: skip
        write_text(path.with_name(name), page.encode(errors="replace").decode())  # A file's name may not be Unicode.
