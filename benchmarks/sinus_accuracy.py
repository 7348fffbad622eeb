"""The figures of docs/model-card.md.

python benchmarks/sinus_accuracy.py DATA [airway scores simulated sides plugs stability] [--cases P001 ...]

DATA holds nasalseg/ and ct/. Without --cases, the test scans and the Visible Human head ("head") are used.
"""

import argparse
import csv
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import sinus_phantoms as phantoms

from cavum import api
from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.sinus.lund_mackay import lund_mackay
from cavum.sinus.regions import CAVITIES, COMPLEX, SIDES
from cavum.volume.resample import resample_labels

# Model-labelled from pictures of the plain scans, before any of them was scored.
HEALTHY = ["P014", "P021", "P036", "P042", "P070", "P072", "P076", "P080", "P086", "P099", "P120"]
NO_LEFT_MAXILLARY_AIR = "P095"


@cache
def untouched(case):
    path = DATA / ("ct/head/visible_human_male_head.nii.gz" if case == "head" else f"nasalseg/images/{case}_img.nrrd")
    return api.sinus(read_scan(path))


def percentages(result):
    regions = result.findings.regions
    return {name: regions[name].opacification_pct for name in CAVITIES.values() if regions[name].volume_ml}


def airway(cases, healthy):
    dice, hd95 = {}, {}
    for case in (case for case in cases if case != "head"):
        predicted = untouched(case).airway
        truth = read_mask(DATA / f"nasalseg/labels/{case}_seg.nrrd", predicted.grid, by_index=True)
        scores = api.evaluate(predicted, truth)
        dice[case] = [score.overlap.dice for score in scores]
        hd95[case] = [score.distances.hd95_mm if score.distances else np.nan for score in scores]
        print(case, "Dice", np.round(dice[case], 3), f"mean {np.mean(dice[case]):.3f}", "HD95", np.round(hd95[case], 1))
    for name, table in (("Dice", dice), ("HD95 mm", hd95)):
        values = np.array([row for case, row in table.items() if case != NO_LEFT_MAXILLARY_AIR])
        print(
            f"{name} without {NO_LEFT_MAXILLARY_AIR}: per label",
            values.mean(axis=0).round(3),
            f"mean {values.mean():.4f}",
        )


def scores(cases, healthy):
    clear, complexes = defaultdict(list), Counter()
    for case in cases:
        regions = untouched(case).findings.regions
        print(
            case,
            *(f"{r.opacification_pct}{'' if r.status == 'measured' else ':' + r.status}" for r in regions.values()),
        )
        if case in healthy:
            for name, percent in percentages(untouched(case)).items():
                clear[name.rsplit("_", 1)[0]].append(percent)
            complexes.update(untouched(case).findings.drainage[f"maxillary_{side}"].patency for side in SIDES)
    clear["all"] = [value for values in clear.values() for value in values]
    for name, found in clear.items():
        zeros = sum(lund_mackay(value) == 0 for value in found)
        print(f"healthy {name}: {zeros} of {len(found)} score 0, highest {max(found)}%")
    print("healthy complexes:", dict(complexes))


def with_disease(case, kinds, rng):
    """The scan with disease in its cavities, and each one's true opacification, counting any that it had before."""
    before = untouched(case)
    cavities, grid = before.sinuses.array, before.scan.grid
    had = resample_labels(before.opacified, grid).array > 0
    diseased, truth = np.zeros(grid.shape, bool), {}
    for value, name in CAVITIES.items():
        if name in percentages(before):
            part = phantoms.diseased_part(cavities == value, grid, kinds[name], rng)
            diseased |= part
            truth[name] = 100 * (part | had)[cavities == value].mean()
    keep = ((cavities > 0) & ~diseased) | (before.airway.array > 2) & ~diseased
    return phantoms.lay_tissue(before.scan, diseased, rng, keep), truth


def simulated(cases, healthy):
    errors, agreements = defaultdict(list), defaultdict(list)
    for number, case in enumerate([*healthy * 2, *["head"] * 6 * ("head" in cases)]):
        rng = np.random.default_rng(number)
        kinds = {name: rng.choice(["clear", "partial", "partial", "full"]) for name in CAVITIES.values()}
        scan, truth = with_disease(case, kinds, rng)
        regions = api.sinus(scan).findings.regions
        for name, percent in truth.items():
            found, sinus = regions[name].opacification_pct, name.rsplit("_", 1)[0]
            for key in (sinus, f"all {kinds[name]}", "all"):
                errors[key].append(100 if found is None else abs(found - percent))
                agreements[key].append(found is not None and regions[name].lund_mackay == lund_mackay(percent))
            if not agreements["all"][-1]:
                print(f"  {case} {name}: {percent:.1f}% ({kinds[name]}) read as {found} ({regions[name].status})")
    for name in sorted(errors):
        agree = agreements[name]
        print(
            f"simulated {name}: error {np.mean(errors[name]):.1f} points, score agrees in {sum(agree)} of {len(agree)}"
        )


def sides(cases, healthy):
    changed = total = 0
    for number, case in enumerate([*healthy, *["head"] * ("head" in cases)]):
        filled, other = SIDES[number % 2], SIDES[1 - number % 2]
        kinds = {name: "full" if name.endswith(filled) else "clear" for name in CAVITIES.values()}
        after = api.sinus(with_disease(case, kinds, np.random.default_rng(number))[0]).findings.regions
        for name, region in untouched(case).findings.regions.items():
            if name.endswith(other) and region.lund_mackay is not None:
                total += 1
                if after[name].lund_mackay != region.lund_mackay:
                    changed += 1
                    print(f"  {case} {name}: {region.opacification_pct}% became {after[name].opacification_pct}%")
    print(f"filling one side changed {changed} of {total} scores on the other")


def plugs(cases, healthy):
    outcomes = Counter()
    for case in healthy:
        before, rng = untouched(case), np.random.default_rng(0)
        scan, opened = (
            before.scan,
            [side for side in SIDES if before.findings.regions[f"{COMPLEX}_{side}"].lund_mackay == 0],
        )
        for side in opened:
            scan = phantoms.plugged(scan, before.findings.drainage[f"maxillary_{side}"].ostium_mm, rng)
        drainage = api.sinus(scan).findings.drainage
        outcomes.update(drainage[f"maxillary_{side}"].patency for side in opened)
    print("open complexes after plugging the ostium:", dict(outcomes))


def stability(cases, healthy):
    moves = defaultdict(list)
    for number, case in enumerate(cases):
        scan, before = untouched(case).scan, percentages(untouched(case))
        degrees = np.eye(3)[number % 3] * 15 * (-1) ** number
        for change, changed in {
            "rotated by 15 degrees": phantoms.rotated(scan, degrees),
            "noise of 40 HU": phantoms.noisy(scan, np.random.default_rng(number)),
            "double thickness": phantoms.with_double_thickness(scan),
        }.items():
            after = percentages(api.sinus(changed))
            for name, percent in before.items():
                moves[change].append(abs(after[name] - percent) if name in after else np.inf)
                if moves[change][-1] > 5:
                    print(f"  {case} {name}, {change}: {percent}% became {after.get(name)}%")
    for change, values in moves.items():
        print(f"{change}: median {np.median(values):.1f}, {sum(v > 5 for v in values)} of {len(values)} over 5 points")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (airway, scores, simulated, sides, plugs, stability)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--cases", nargs="+", help="scans to develop on; all but head count as healthy")
    arguments = parser.parse_args()
    DATA = arguments.data
    with (DATA / "nasalseg/split.csv").open() as file:
        test = [row["case"] for row in csv.DictReader(file) if row["split"] == "test"]
    chosen = arguments.cases or [*test, "head"]
    for part in arguments.parts:
        parts[part](chosen, [case for case in chosen if case in HEALTHY or (arguments.cases and case != "head")])
