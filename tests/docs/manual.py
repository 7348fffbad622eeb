"""The examples in the README and the manual."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    return [text for language, text in _BLOCK.findall(page.read_text("utf-8")) if language in languages]


def commands(page):
    """The words after `cavum` of each line in a block, with the brackets around optional parts."""
    text = "".join(blocks(page, "", "sh")).replace("\\\n", " ")
    lines = re.sub(r"python run\.py (?!test)", "cavum ", text).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.lstrip().startswith("cavum ")]


def mentions(page):
    """The same of the commands that are quoted in the text."""
    prose = _BLOCK.sub("", page.read_text("utf-8"))
    return [found.split() for found in re.findall(r"`cavum ([a-z][^`]*)`", prose)]


def required(words):
    """Without the optional parts."""
    return shlex.split(re.sub(r" '\[-.*?]'", "", shlex.join(words)))
