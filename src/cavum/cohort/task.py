"""What a batch is given, and what its job gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from cavum.io.status import Status

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Line:
    """A line of the manifest. Its `columns` travel to the table. `unmeasured` start its rows if the case has none."""

    columns: Mapping[str, str] = field(default_factory=dict)
    unmeasured: Sequence[Row] = ({},)


@dataclass(frozen=True)
class Task:
    """One scan of one case, with the lines that ask for it and the name of its folder.

    The job is called with `arguments`. Its result may depend only on the job's settings, on the content of `inputs`,
    and on `settings`, which is JSON.
    """

    case: str
    folder: str
    arguments: Any
    inputs: Sequence[Path]
    settings: Any = None
    lines: Sequence[Line] = (Line(),)


@dataclass(frozen=True)
class Findings:
    """`rows` has the table's rows for each line. A row may state a `status` and a `message` of its own.

    `figures` are the few numbers that the index shows. `doubts` are reasons to look at the case, and `uncertainty`
    ranks cases that have equally many.
    """

    rows: Sequence[Sequence[Row]] = ()
    status: Status = "ok"
    message: str = ""
    figures: Mapping[str, float | str] = field(default_factory=dict)
    doubts: Sequence[str] = ()
    uncertainty: float = 0


@dataclass(frozen=True)
class Job:
    """`run(arguments, folder)` writes a case's files. It is sent to other processes, so it must be importable.

    `settings` is JSON. A result is kept for as long as it stays the same.
    """

    name: str
    run: Callable[[Any, Path], Findings]
    settings: Any = None


@dataclass(frozen=True)
class Attempt:
    """The folder that holds a case's result, and whether it was made now or found."""

    folder: Path
    status: Status
    origin: Literal["computed", "kept"]
