"""What a process and all its children ask of Linux, as strace records it. Compiled libraries cannot hide from that."""

import ipaddress
import os
import re
import shutil
from pathlib import Path

import pytest

_OPENING = ("open", "openat", "openat2")
_CHANGING = (
    *("creat", "truncate", "mkdir", "mkdirat", "mknod", "mknodat", "rmdir", "unlink", "unlinkat"),
    *("rename", "renameat", "renameat2", "link", "linkat", "symlink", "symlinkat", "chmod", "fchmodat"),
)
_ADDRESSED = ("bind", "connect", "sendto", "sendmsg", "sendmmsg", "listen")
_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
_PATH = re.compile(r'(?:<([^>]*)>, )?"((?:[^"\\]|\\.)*)"')
_DNS_PORT = "53"


def traced(log, *command):
    if not shutil.which("strace"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs strace")
    calls = ",".join(f"?{name}" for name in (*_OPENING, *_CHANGING, *_ADDRESSED))
    # With a choice of statuses each call is one line, even where processes run side by side.
    options = [
        "-f",
        "-qq",
        "-y",
        "--seccomp-bpf",
        "-e",
        f"trace={calls}",
        "-e",
        "status=!detached",
        "-e",
        "signal=none",
    ]
    return ["strace", *options, "-o", str(log), *map(str, command)]


def addresses_beyond_loopback(lines):
    """Attempts count, and so does a question to a name server, which may listen on loopback.

    A client binds to "any address, any port" before it connects. That counts only for a socket that then listens.
    """
    listening, found = {_socket(line) for line in lines if _name(line) == "listen"}, set()
    for line in lines:
        for port, host in _ADDRESS.findall(line) if _name(line) in _ADDRESSED else ():
            address = ipaddress.ip_address(host.removeprefix("::ffff:"))
            is_open_choice = address.is_unspecified and port == "0" and _socket(line) not in listening
            if port == _DNS_PORT or not (address.is_loopback or is_open_choice):
                found.add(f"{host} port {port}")
    return found


def _socket(line):
    return line.partition("<socket:")[2].partition(">")[0]


def paths_written(lines, working_folder):
    """Whatever was made, changed or deleted, even for a moment."""
    paths = set()
    for line in lines:
        call, _, result = line.rpartition(" = ")  # A short call is padded with spaces.
        opens = _name(line) in _OPENING and re.search("O_WRONLY|O_RDWR|O_CREAT|O_TRUNC", call)
        if (opens or _name(line) in _CHANGING) and not result.startswith("-1"):
            paths |= {
                Path(os.path.normpath(Path(start or working_folder, name))) for start, name in _PATH.findall(call)
            }
    return paths


def _name(line):
    return line.split(maxsplit=1)[1].partition("(")[0]
