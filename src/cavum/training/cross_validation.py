"""Training each recipe on the same folds of patients, and scoring every case with the model that did not see it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

from cavum.errors import SettingsError, UnsuitableError
from cavum.io.masks import read_mask
from cavum.io.output import write_json
from cavum.io.tables import read_table
from cavum.io.tables_cells import listing
from cavum.metrics.scores import Score, Scoring, score_case
from cavum.segment.model import Model
from cavum.training.case import Case
from cavum.training.check import Check, check_cases, judge
from cavum.training.comparison import Comparison, Entry, Example, Fold, paired_tests
from cavum.training.experiment import FORMAT_VERSION, Bench, claim, data_digest, read_record
from cavum.training.held_out import mask_file, merged, segment_cases
from cavum.training.recipe import Recipe
from cavum.training.splits import folds_by_patient, with_validation
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient

_TESTED = "dice", "surface_dice", "assd_mm", "hd95_mm"
_MASKS = "masks"


def cross_validate(
    cases: Sequence[Case],
    recipes: Sequence[Recipe],
    count: int,
    seed: int,
    scoring: Scoring,
    bench: Bench,
    folder: Path,
) -> Comparison:
    """A fold's own cases have no say in its model: a recipe's validation cases are drawn from the other folds."""
    named = _named(_with_shared_corrections(recipes))
    cases = [replace(case, split="train") for case in cases]
    if any(case.boxes_only for case in cases):
        scoring = replace(scoring, boxes=True)
        if unfit := [name for name, recipe in named.items() if recipe.network != "mask-rcnn"]:
            raise UnsuitableError(f"This data set has only boxes, from which {listing(unfit)} cannot learn a shape.")
    bench.say(f"Checking {len(cases)} cases")
    checks = _checked(cases, list(named.values()))
    labelled = [one.case for one in checks[0].surveys if one.structures]
    fold_of = folds_by_patient(cases, {case.name for case in labelled}, count, seed)

    request = {"data": data_digest(checks[0]), "folds": count, "seed": seed, "minutes": bench.minutes}
    claim(folder / "comparison.json", request, "*/fold-*")
    homes = {name: folder / _slug(name) for name in named}
    for name, recipe in named.items():
        claim(homes[name] / "recipe.json", {"settings": asdict(recipe)}, "fold-*")
    folds: dict[str, list[Fold]] = {name: [] for name in named}
    for number in range(1, count + 1):
        own, others = ([case for case in cases if (fold_of[case.name] == number) == side] for side in (True, False))
        for name, recipe in named.items():
            title, model_folder = f"{name}, fold {number} of {count}", homes[name] / f"fold-{number}"
            model = bench.model(title, with_validation(others, recipe.validation_share, seed), recipe, model_folder)
            folds[name].append(_fold(number, model, model_folder, own))

    bench.say("Scoring")
    corrections, merge = checks[0].recipe.corrections, any(recipe.merge_labels for recipe in recipes)

    def read(case: Case) -> tuple[Scan, LabelMap, dict[str, LabelMap]]:
        scan, truth = case.read_as_stored(corrections)
        masks = {name: read_mask(mask_file(home / _MASKS, case), scan) for name, home in homes.items()}
        return scan, merged(truth) if merge else truth, {n: merged(m) if merge else m for n, m in masks.items()}

    scores: dict[str, list[Score]] = {name: [] for name in named}
    for case in cases:
        _, truth, masks = read(case)
        for name, mask in masks.items():
            scores[name] += score_case(case.name, mask, truth, scoring)
    entries = [Entry(name, recipe, folds[name], scores[name]) for name, recipe in named.items()]
    names = {value: name for check in reversed(checks) for value, name in check.names.items()}
    return Comparison(
        cases=cases,
        fold_of=fold_of,
        label_names={1: "all labels as one"} if merge else names,
        scoring=scoring,
        seed=seed,
        minutes=bench.minutes,
        entries=entries,
        tests=list(paired_tests(entries, labelled, [*_TESTED, *["box_f1"] * scoring.boxes])),
        examples=[_example(rank, case.name, *read(case)) for rank, case in _ranked(entries, labelled)],
        warnings=[*dict.fromkeys(m for check in checks for m in check.messages(stops=False)), *_cautions(entries)],
    )


def _with_shared_corrections(recipes: Sequence[Recipe]) -> list[Recipe]:
    """Corrections mend the data, and all recipes must meet the same truth."""
    relabel: dict[str, tuple[int, ...]] = {}
    for case, values in (pair for recipe in recipes for pair in recipe.corrections.relabel.items()):
        if relabel.setdefault(case, values) != values:
            raise SettingsError(f"Two recipes relabel {case} differently, so there is no one truth. Make them agree.")
    aligned = tuple(sorted({case for recipe in recipes for case in recipe.corrections.align_by_index}))
    return [replace(r, corrections=replace(r.corrections, align_by_index=aligned, relabel=relabel)) for r in recipes]


def _slug(name: str) -> str:
    return "recipe-" + re.sub(r"[^\w+-]+", "-", name.lower())[:60]


def _named(recipes: Sequence[Recipe]) -> dict[str, Recipe]:
    if not recipes:
        raise SettingsError("Name at least one recipe with --recipe.")
    first: dict[str, Recipe] = {}
    for recipe in recipes:
        if first.setdefault(_slug(recipe.name), recipe) is not recipe:
            raise SettingsError(f"Two recipes are named {recipe.name}. Give each its own `name`.")
    return {recipe.name: recipe for recipe in recipes}


def _checked(cases: Sequence[Case], recipes: Sequence[Recipe]) -> list[Check]:
    """Any two patients may land in different folds, so every duplicate stops the run."""
    surveys = check_cases(cases, recipes[0]).surveys
    checks = [judge(surveys, recipe) for recipe in recipes]
    faults = [replace(f, stops=f.stops or f.kind == "duplicate") for check in checks for f in check.faults]
    replace(checks[0], faults=[fault for n, fault in enumerate(faults) if fault not in faults[:n]]).require_sound()
    return checks


def _fold(number: int, model: Model, folder: Path, own: Sequence[Case]) -> Fold:
    masks, record = folder.parent / _MASKS, folder / "held-out.json"
    if not (record.exists() and all(mask_file(masks, case).exists() for case in own)):
        seconds, refused = segment_cases(model, own, masks)
        write_json(record, {"format_version": FORMAT_VERSION, "scan_seconds": seconds, "refused": refused})
    stored, curve = read_record(record), read_table(folder / "loss.csv").records()
    dice = {int(row["step"]): float(row["validation_dice"]) for row in curve if row["validation_dice"]}
    losses = [float(row["loss"]) for row in curve]
    return Fold(number, losses, dice, model.card.training["seconds"], stored["scan_seconds"], stored["refused"])


def _cautions(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.recipe.start_from:
            yield f"{entry.name} starts from a trained model. If that saw these patients, its scores are too good."
        if refused := [case for fold in entry.folds for case in fold.refused]:
            yield f"{entry.name} did not find its anatomy in {listing(refused)}. Their labels count as missed."


def _ranked(entries: Sequence[Entry], labelled: Sequence[Case]) -> list[tuple[str, Case]]:
    """By the mean Dice of all recipes, so that the choice favours none."""
    dice = [entry.summary.by_case("dice") for entry in entries]
    order = sorted(labelled, key=lambda case: -fmean(one[case.name] for one in dice))
    ranks: Mapping[int, str] = {len(order) // 2: "median", 0: "best", len(order) - 1: "worst"}
    return [(rank, order[place]) for place, rank in sorted(ranks.items())]


def _example(rank: str, case: str, scan: Scan, truth: LabelMap, masks: Mapping[str, LabelMap]) -> Example:
    """The slice on which the truth is largest."""
    scan, truth = reorient(scan), reorient(truth)
    z = int((truth.array > 0).sum(axis=(1, 2)).argmax())
    box = slice(z, z + 1), slice(None), slice(None)
    predicted = {name: reorient(mask).crop(box) for name, mask in masks.items()}
    return Example(rank, case, scan.crop(box), truth.crop(box), predicted)
