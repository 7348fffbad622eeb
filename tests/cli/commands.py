"""The command line, run within the test's own process."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache

import pytest

from cavum.cli.app import app, run

NAMES = sorted(command.callback.__name__ for command in app.registered_commands)


@dataclass(frozen=True)
class Done:
    status: int
    printed: str


def cavum(*arguments):
    """An error that would reach the user as a traceback is raised."""
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed), pytest.raises(SystemExit) as ended:
        run([str(argument) for argument in arguments])
    return Done(ended.value.code, printed.getvalue())


def succeeds(*arguments):
    done = cavum(*arguments)
    assert done.status == 0, done.printed
    return done.printed


def refuses(name, *arguments):
    done = cavum(name, *arguments)
    assert done.status == 1, done.printed
    assert "Error: " in done.printed
    assert_remedies_exist(name, done.printed)
    return done.printed


def assert_remedies_exist(name, printed):
    """An option that a message asks for is the command's own, or that of `cavum convert` if the message says so."""
    offered = options_of(name) | (options_of("convert") if "`cavum convert`" in printed else set())
    assert options_in(printed) <= offered, printed


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


@cache
def options_of(name):
    listed = re.findall(r"(?m)^  -[\w-]+(?:(?:,| /) -[\w-]+)*", succeeds(name, "--help"))
    return options_in(" ".join(listed))
