"""What a node is told, and who it talks to. Imports nothing heavy."""

import ipaddress
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from cavum.errors import SettingsError

Job = Literal["sinus", "appendix"]
Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_TITLE = re.compile(r"[ -\[\]-~]{1,16}")
_DESTINATION = re.compile(r"(.+)@(?:\[([^\]\s]+)\]|([^:@\s]+)):([0-9]{1,5})")
_HIGHEST_PORT = 65535


def checked_title(title: str) -> str:
    if not _TITLE.fullmatch(title := title.strip()):
        raise SettingsError(f"{title!r} is not an AE title. Use 1 to 16 ASCII characters, without a backslash.")
    return title


def address_of(text: str) -> Address:
    """An IPv4 caller of a socket that listens on IPv6 shows as ::ffff:10.0.0.5."""
    address = ipaddress.ip_address(text.strip("[] ").partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


@dataclass(frozen=True)
class Caller:
    """Without an address, the title is accepted from anywhere that can reach the node."""

    title: str
    address: Address | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        title, at, address = text.rpartition("@")
        try:
            return cls(checked_title(title), address_of(address)) if at else cls(checked_title(text))
        except ValueError:
            raise SettingsError(f"{text!r} is not a caller. Write TITLE, or TITLE@IP such as PACS@10.0.0.5.") from None

    def matches(self, title: str, address: str) -> bool:
        return title == self.title and self.address in (None, address_of(address))


@dataclass(frozen=True)
class Destination:
    title: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _DESTINATION.fullmatch(text.strip())
        if not found or not 0 < int(found[4]) <= _HIGHEST_PORT:
            raise SettingsError(f"{text!r} is not a destination. Write TITLE@HOST:PORT, such as PACS@10.0.0.5:104.")
        return cls(checked_title(found[1]), found[2] or found[3], int(found[4]))

    def __str__(self) -> str:
        return f"{self.title} at {self.host} port {self.port}"


@dataclass(frozen=True)
class Settings:
    """A series is worked on `quiet_s` after its last slice, and deleted `keep_hours` after that if all was delivered.

    Slices are refused while the disk has less than `reserve_mb` free, which leaves room for results. Port 0 is any
    free one.
    """

    spool: Path
    callers: tuple[Caller, ...]
    destination: Destination
    job: Job = "sinus"
    model: str | None = None
    title: str = "CAVUM"
    host: str = "127.0.0.1"
    port: int = 11112
    quiet_s: float = 30.0
    keep_hours: float = 24.0
    reserve_mb: float = 1000.0

    def __post_init__(self) -> None:
        if not self.callers:
            raise SettingsError("No caller is allowed, so nothing could be received. Name one with --allow.")
        if checked_title(self.title) == self.destination.title:
            raise SettingsError(
                f"The destination has the node's own title, {self.title}, so results might come back and be dropped. "
                "Give the node another with --title."
            )
        if self.job == "appendix" and self.model is None:
            raise SettingsError("Nobody can click here, so the appendix job needs --model: a folder from cavum train.")
        if not self.host.strip():
            raise SettingsError("--host is empty. Give an address of this computer, or 0.0.0.0 for all of them.")
        if not 0 <= self.port <= _HIGHEST_PORT:
            raise SettingsError(f"--port is {self.port}. Give a number up to {_HIGHEST_PORT}.")
        if not 0 < self.quiet_s < math.inf:
            raise SettingsError(f"--quiet-seconds is {self.quiet_s:g}. Give a number above 0.")
        for option, value in (("--keep-hours", self.keep_hours), ("--reserve-mb", self.reserve_mb)):
            if not value >= 0:
                raise SettingsError(f"{option} is {value:g}. Give 0 or more.")
