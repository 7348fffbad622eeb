"""A job whose input file says what it does. Workers import this, so it stays light."""

import ctypes
import os
import sys
import time

from cavum.cohort.task import Findings
from cavum.errors import InputError, UnsuitableError


def work(file, folder):
    if not file.exists():
        raise InputError(f"{file} is gone.")
    text, first_time = file.read_text(), not starts(file)
    with file.with_suffix(".starts").open("a") as log:
        print(os.getpid(), file=log)
    print("Mustermann"), print("Mustermann", file=sys.stderr)
    (folder / "copy.txt").write_text(text)
    if text == "crash":
        ctypes.string_at(0)
    if text == "crash once" and first_time:
        os._exit(9)
    if text == "hang":
        sum(range(10**15))  # One call, which never lets go of the interpreter.
    if text == "wait" or (text == "wait once" and first_time):
        time.sleep(600)
    if text == "bug":
        raise KeyError("surprise")
    if text == "wrong body part":
        raise UnsuitableError("It shows a knee.")
    return Findings([[{"text": text, "threads": os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"]}]])


def starts(file):
    """The id of each process that began this case."""
    log = file.with_suffix(".starts")
    return [int(line) for line in log.read_text().split()] if log.exists() else []
