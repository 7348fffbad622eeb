"""Installs Cavum as a user would, and runs the README's commands.

    python -m benchmarks.installation PYTHON [PYTHON ...]

The last commit is cloned to a temporary folder. For each Python, it is installed into one new environment from a wheel
and into another from the clone's git URL, both without extras. The first runs every `cavum` command of the README on
small made-up files. The second must hold the same files, and runs the demo.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.docs import manual
from tests.docs.examples import Examples

SCRIPTS = "Scripts" if os.name == "nt" else "bin"
NEEDING_THE_EXTRA = ("train a -o b", "tune a -o b", "compare a --recipe auto -o b", "explain a -o b")
INSTALLED_FILES = """
import importlib.metadata, importlib.util
assert importlib.util.find_spec("torch") is None, "torch is installed"
import cavum.api._batch, cavum.api._check, cavum.cohort.cluster, cavum.pacs.node, cavum.web.server
print(*sorted(f"{file} {file.hash.value}" for file in importlib.metadata.files("cavum") if file.parts[0] == "cavum"))
"""


def run(*command: object, folder: Path, status: int = 0) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "errors": "replace"}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=environment, check=False, **pipes)
    if done.returncode != status:
        sys.exit(f"{shlex.join(map(str, command))} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def installed(python: str, source: object, folder: Path) -> tuple[Path, str]:
    """The `cavum` command of a new environment, and the package's files with their hashes."""
    run(python, "-m", "venv", folder, folder=folder.parent)
    own = folder / SCRIPTS / "python"
    run(own, "-m", "pip", "install", "--no-compile", source, folder=folder)
    print(f"{run(own, '--version', folder=folder).strip()}, from {source}", flush=True)
    return own.with_name("cavum"), run(own, "-c", INSTALLED_FILES, folder=folder)


def use(cavum: Path, commands: list[list[str]], work: Path) -> None:
    examples = Examples(work)
    for words in commands:
        with tempfile.TemporaryDirectory(" Schädel") as folder:
            run(cavum, *examples.prepare(folder, words), folder=Path(folder))
        print(f"  cavum {shlex.join(words)}: done", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    pythons = parser.parse_args().pythons
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        run("git", "clone", manual.ROOT, "cavum", folder=work)
        run(pythons[0], "-m", "pip", "wheel", "--no-deps", "./cavum", folder=work)
        [wheel] = work.glob("*.whl")
        # The servers never end, and training needs the extra.
        skipped = ("serve", "listen", *(line.split()[0] for line in NEEDING_THE_EXTRA))
        commands = [manual.required(words) for words in manual.commands(work / "cavum/README.md")]
        for number, python in enumerate(pythons):
            cavum, files = installed(python, wheel, work / f"wheel-{number}")
            use(cavum, [words for words in commands if words[0] not in skipped], work)
            for line in NEEDING_THE_EXTRA:
                if '"train"' not in (printed := run(cavum, *line.split(), folder=work, status=1)):
                    sys.exit(f"cavum {line} does not name the extra:\n{printed}")
            print("  The commands that need the extra name it.")
            cavum, same = installed(python, f"git+{(work / 'cavum').as_uri()}", work / f"git-{number}")
            if same != files:
                sys.exit("The git URL installs other files than the wheel.")
            use(cavum, [["demo"]], work)


if __name__ == "__main__":
    main()
