"""The `status` and `message` columns of a table of results."""

from typing import Literal

from cavum.errors import CavumError, UnsuitableError

Status = Literal["ok", "unsuitable", "failed"]


def status_of(error: CavumError | None) -> Status:
    return "ok" if error is None else "unsuitable" if isinstance(error, UnsuitableError) else "failed"


def message_of(error: BaseException | None) -> str:
    return " ".join(str(error or "").split())
