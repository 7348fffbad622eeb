"""The manual's examples, run on small made-up files.

They run as printed, but for this: optional parts in brackets are left out, training is cut to one step of a tiny
network, a study is resampled less often, and every address becomes one on this computer.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from cavum.simulate.appendix_abdomen import make_abdomen
from cavum.training.recipe import load_recipe
from tests.cli import servers
from tests.cli.commands import NAMES, options_in, options_of, succeeds
from tests.docs import manual
from tests.docs.examples import Examples
from tests.pacs.node import Archive
from tests.training.conftest import TINY

COMMANDS = {shlex.join(words): words for page in manual.PAGES for words in map(manual.required, manual.commands(page))}
SHORTER = {
    "train": {"--steps": "1", "--minutes": None, "--device": None},
    "tune": {"--steps": "1", "--trials": "1"},
    "compare": {"--steps": "1", "--folds": "2"},
    "batch": {"--scheduler": None, "--workers": "1"},
}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return Examples(tmp_path_factory.mktemp("kept"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def changed(words, values):
    """With these options replaced or, where the value is None, left out."""
    kept = [word for word, before in zip(words, ["", *words], strict=False) if not {word, before} & values.keys()]
    return kept + [word for option, value in values.items() if value for word in (option, value)]


def with_tiny_recipes(words):
    words = list(words) if {"--recipe", "--from"} & set(words) else [*words, "--recipe", "auto"]
    for place, before in enumerate(words[:-1], start=1):
        if before == "--recipe" and not Path(words[place]).exists():
            load_recipe(words[place])
            words[place] = f"tiny{place}.toml"
            Path(words[place]).write_text(TINY.replace("tiny", f"tiny{place}"), encoding="utf-8")
    return words


def start_server(words, folder):
    home = os.environ | {"HOME": str(folder), "USERPROFILE": str(folder)}
    command = [sys.executable, "-m", "cavum"]
    if words[0] == "serve":
        with servers.running([*command, *changed(words, {"--port": "0"}), "--no-browser"], env=home) as server:
            assert "Cavum" in servers.web_client(server).get("../").text
        return
    with Archive() as archive:
        local = {"--host": "127.0.0.1", "--port": "0", "--send-to": f"ARCHIVE@127.0.0.1:{archive.port}"}
        with servers.running([*command, *changed(words, local)], env=home) as node:
            servers.awaited(node, r"(Listening as)")


@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_runs(line, examples, tmp_path):
    words = ["new.nii.gz" if word == "$scan" else word for word in COMMANDS[line]]
    if words[0] in ("train", "tune", "compare", "explain") or "--model" in words:
        pytest.importorskip("torch")
    words = examples.prepare(tmp_path, words)
    if words[0] in ("serve", "listen"):
        return start_server(words, tmp_path)
    if words[0] in ("train", "tune", "compare"):
        words = with_tiny_recipes(words)
    if words[0] == "study":
        words += ["--set", "cv_repeats=1", "--set", "bootstraps=100"]
    words = changed(words, SHORTER.get(words[0], {}))
    assert not re.search("://|@", " ".join(words)), "an address must be replaced before it is used"
    succeeds(*words)
    assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if manual.blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_of_each_page_runs(page, examples, tmp_path):
    code, given = "\n".join(manual.blocks(page, "python")), {}
    examples.make(tmp_path, re.findall(r'"([\w./-]+)"', code), code)
    if "caecum" in code:
        abdomen = make_abdomen(np.random.default_rng(0), pixel_mm=1.25, loops=0)
        given = {"scan": abdomen.scan, "caecum": abdomen.caecum_mm, "numpy": np}
    exec(compile(code, page.name, "exec"), given)


def test_the_manual_shows_every_command_and_names_no_other_command_or_option():
    shown = [words for page in manual.PAGES for words in (*manual.commands(page), *manual.mentions(page))]
    assert sorted({words[0] for words in shown} - {"--help", "--version"}) == NAMES
    assert [words for words in shown if words[0] in NAMES and options_in(" ".join(words)) - options_of(words[0])] == []


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
