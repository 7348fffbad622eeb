"""Trains every recipe on NasalSeg for the same CPU time, and scores it on the 17 test scans.

    OMP_NUM_THREADS=1 CAVUM_THREADS=1 python benchmarks/recipes.py NASALSEG OUT [--minutes 1] [RECIPE ...]

A recipe that OUT already holds is not run again. `--validation` scores the validation scans in place of the test scans.
"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cavum import api
from cavum.cli.settings import parse_settings
from cavum.metrics.scores import score_case
from cavum.segment.model import CARD, Model
from cavum.training.dataset import all_cases
from cavum.training.recipe import load_recipe
from cavum.training.run import train_cases

SINUS = load_recipe("sinus")
VALIDATION_SHARE = 0.08
DATA = {"labels": SINUS.labels, "corrections": asdict(SINUS.corrections), "validation_share": VALIDATION_SHARE}

# The papers trained for hours on GPUs. For minutes on one core, their networks see coarser voxels and
# smaller batches, and end as Cavum's own does: with a falling learning rate and fixed batch normalisation.
SHORT = {"steps": 100_000, "decay_share": 0.6, "frozen_share": 0.1, "warm_up_steps": 15, "checkpoint_steps": 100_000}
SHORT |= {"keep": "last", "patience": 0, "validation_steps": 100_000}
SLICES = SHORT | {"spacing_mm": [3, 1.75, 1.75], "patch": [1, 64, 64], "windows_hu": [[-1000, 400]]}
U_NET = SLICES | {"batch": 8, "learning_rate": 0.005}
DETECTOR = SLICES | {"optimiser": "adam", "detector.width": 64, "detector.rois": 32, "detector.proposals": 100}
VOLUMES = SHORT | {"size": [24, 64, 56], "batch": 2, "learning_rate": 0.01}
RECIPES = {
    "auto": {"steps": 100_000, "validation_steps": 100_000},
    "sinus-unet-3d": VOLUMES,
    "sinus-unet-2d": SHORT | {"size": [24, 64, 56], "batch": 16, "learning_rate": 0.01},
    "appendix-unet": U_NET | {"channels": [16, 32, 64, 128, 256]},
    "appendix-resunet": U_NET | {"channels": [16, 32, 64, 128, 256]},
    "appendix-densenet": U_NET,
    "mask-rcnn-r50": DETECTOR | {"learning_rate": 0.0005},
    "mask-rcnn-r101": DETECTOR | {"detector.pretrained": ""},
    "sinus": {"steps": 100_000, "validation_steps": 100_000},
    "sinus-unet-3d+flip+intensity+affine": VOLUMES,
    "sinus-unet-3d+flip": VOLUMES,
    "sinus-unet-3d+intensity": VOLUMES,
    "sinus-unet-3d+affine": VOLUMES,
}


def scores(folder, cases, recipe):
    """Means over all labels of all scans. A label that only one side has counts as Dice 0, and has no HD95."""
    model, rows, seconds = Model.load(folder), [], []
    for case in cases:
        scan, truth = case.read(recipe.corrections)
        start = time.process_time()
        mask = api.segment(scan, model=model)
        seconds.append(time.process_time() - start)
        rows += [score.row() for score in score_case(case.name, mask, truth)]
    distances = [row["hd95_mm"] for row in rows if row["status"] == "compared"]
    return {
        "steps": model.card.training["steps"],
        "minutes": model.card.training["seconds"] / 60,
        "dice": np.mean([row["dice"] for row in rows]),
        "hd95_mm": np.mean(distances) if distances else float("nan"),
        "missed": len(rows) - len(distances),
        "seconds": np.median(seconds),
        "rows": rows,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nasalseg", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("recipes", nargs="*", default=list(RECIPES))
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--set", action="append")
    arguments = parser.parse_intermixed_args()
    cases = all_cases(arguments.nasalseg, VALIDATION_SHARE, SINUS.seed)
    split = "validation" if arguments.validation else "test"
    print("| Recipe | Steps | CPU minutes | Dice | HD95, mm | Labels missed | CPU seconds per scan |")
    for name in arguments.recipes:
        recipe = load_recipe(name, **DATA | RECIPES[name] | parse_settings(arguments.set))
        folder = arguments.out / name
        if not (folder / CARD).exists():
            training = [case for case in cases if case.split == "train"]
            train_cases(training, recipe, folder, "cpu", lambda *_: None, arguments.minutes, time.process_time)
        if not (file := folder / f"{split}.json").exists():
            file.write_text(json.dumps(scores(folder, [case for case in cases if case.split == split], recipe)))
        line = "| `{name}` | {steps} | {minutes:.1f} | {dice:.3f} | {hd95_mm:.1f} | {missed} | {seconds:.1f} |"
        print(line.format(name=name, **json.loads(file.read_text())), flush=True)


if __name__ == "__main__":
    main()
