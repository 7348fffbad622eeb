"""The files in a folder or a zip archive. An archive is read in place and never unpacked to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import BinaryIO, cast

from cavum.errors import InputError
from cavum.io.limits import MAX_FILES, MAX_UNPACKED_BYTES


@dataclass(frozen=True)
class File:
    """`path` is for messages and, outside an archive, for opening."""

    path: Path
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.member is None:
            with self.path.open("rb") as stream:
                yield stream
            return
        archive, entry = self.member
        try:
            with archive.open(entry) as packed:
                yield io.BufferedReader(cast(io.RawIOBase, packed))
        except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise InputError(f"{self} cannot be unpacked: {error}. Make the archive again.") from error


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


@contextmanager
def files_in(path: Path) -> Iterator[list[File]]:
    """Every file at any depth, in natural order, except hidden ones."""
    if not is_archive(path):
        yield sorted(_walk(path), key=natural_order)
        return
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{path} is truncated or is not a zip archive. Copy or download it again.") from error
    with archive:
        yield sorted(_members(path, archive), key=natural_order)


def natural_order(file: File) -> list[str | int]:
    """A sort key that puts 2 before 10."""
    return [int(part) if n % 2 else part.lower() for n, part in enumerate(re.split(r"(\d+)", str(file)))]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _walk(root: Path) -> list[File]:
    files: list[File] = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        paths = (Path(folder, name) for name in names if not _is_hidden(name))
        files += [File(path) for path in paths if path.is_file()]
        _check_count(root, len(files))
    return files


def _members(path: Path, archive: zipfile.ZipFile) -> Iterator[File]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    _check_count(path, len(entries))
    # zipfile never yields more than the size that an entry declares.
    unpacked = sum(entry.file_size for entry in entries)
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {unpacked / 2**30:.1f} GiB, and the limit is {MAX_UNPACKED_BYTES // 2**30} GiB. "
            "Unpack it yourself and give the folder of one scan."
        )
    for entry in entries:
        name = PureWindowsPath(entry.filename)  # splits at both kinds of slash
        if name.anchor or ".." in name.parts:
            raise InputError(f"{path} holds {entry.filename!r}, which lies outside its folder. Make the archive again.")
        if entry.flag_bits & 1:
            raise InputError(f"{path} is protected by a password. Unpack it yourself and give the folder.")
        if not any(map(_is_hidden, name.parts)):
            yield File(path / PurePosixPath(*name.parts), (archive, entry))


def _check_count(path: Path, count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"{path} holds more than {MAX_FILES:,} files. Give the folder of one scan.")
