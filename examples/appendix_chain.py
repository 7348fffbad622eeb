"""The whole appendix chain on simulated patients: train, segment, tabulate, model, and predict for a new patient.

    python examples/appendix_chain.py FOLDER

Each step is printed as the command that it runs. The patients and their outcomes are made up, so the results show
that the steps fit together, and nothing about real patients. Training needs the extra `train`.
"""

import argparse
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cavum.cli.app import app
from cavum.errors import UnsuitableError
from cavum.io.volumes import write_image
from cavum.simulate.appendix import SimulatedAppendix, draw_anatomy, grow_appendix
from cavum.simulate.appendix_abdomen import make_abdomen

RECIPE = Path(__file__).with_name("appendix_recipe.toml")


def cavum(*arguments: object) -> None:
    words = [str(argument) for argument in arguments]
    print("$ cavum", shlex.join(words), flush=True)
    app(words, standalone_mode=False)


def simulate_patient(number: int) -> SimulatedAppendix:
    """Odd numbers have appendicitis."""
    rng = np.random.default_rng(number)
    while True:
        abdomen = make_abdomen(rng, size_mm=80, pixel_mm=1.25, slice_mm=2.0, noise_hu=12, loops=0, iliac_vessels=False)
        anatomy = replace(draw_anatomy("inflamed" if number % 2 else "normal", rng), length_mm=rng.uniform(35, 50))
        with suppress(UnsuitableError):  # No room for one so large.
            return grow_appendix(abdomen.scan, anatomy, rng, base_mm=abdomen.caecum_mm, imaging=abdomen.imaging)


def run_chain(folder: Path, labelled: int = 30, cohort: int = 40) -> None:
    for number in range(labelled):
        patient = simulate_patient(number)
        write_image(patient.scan, folder / f"labelled/images/{number}.nii.gz")
        write_image(patient.labels, folder / f"labelled/labels/{number}.nii.gz")
    model = folder / "model"
    cavum("train", folder / "labelled", "--recipe", RECIPE, "-o", model)

    clinical, rng = [], np.random.default_rng(0)
    for number in range(1000, 1000 + cohort):
        scan, case = folder / f"cohort/{number}.nii.gz", f"P{number}"
        write_image(simulate_patient(number).scan, scan)
        cavum("appendix", scan, "--model", model, "--simulated", "--case", case, "-o", folder / "results" / case)
        ill = number % 2
        clinical.append({"case": case, "appendicitis": ill, "crp": round(rng.lognormal(2.5 + 0.9 * ill, 0.8), 1)})
    pd.DataFrame(clinical).to_csv(folder / "clinical.csv", index=False)

    # A patient whose appendix was not found has no table, and `cavum study` lists them as left out.
    tables = [pd.read_csv(path, dtype=str) for path in sorted(folder.glob("results/*/features_box.csv"))]
    pd.concat(tables).to_csv(folder / "features.csv", index=False)
    cavum(
        *("study", folder / "features.csv", "--clinical", folder / "clinical.csv", "--outcome", "appendicitis"),
        *("--exclude", "*_mm,*_ml,*_hu,stone,gas,wall_calcification", "--include", "crp", "--protocol", "appendicitis"),
        *("--set", "cv_repeats=1", "--set", "bootstraps=100", "-o", folder / "study"),
    )

    write_image(simulate_patient(2001).scan, folder / "new.nii.gz")
    cavum(
        *("appendix", folder / "new.nii.gz", "--model", model, "--simulated"),
        *("--risk", folder / "study/model.json", "--value", "crp=40", "-o", folder / "new"),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    run_chain(parser.parse_args().folder)
