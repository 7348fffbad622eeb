"""The trace from two clicks against simulated appendices, grown into real abdomens.

    python benchmarks/appendix_simulated.py ../shared/data/ct/abdomen [--cases 200] [--seed 2028] [--thick]

The wall model has seen none of these abdomens. The kinds take turns, as do the two thin-slice scans and their
reconstructions at 1.25, 2 and 2.5 mm; `--thick` uses 5 mm. Each click is off by 1 mm (SD) along each axis.
"""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from cavum.appendix.fluid import find_fluid
from cavum.appendix.from_mask import outline_of_mask
from cavum.appendix.outline import Outline
from cavum.appendix.signs import assess_signs
from cavum.appendix.tissue import Tissue
from cavum.appendix.trace import trace
from cavum.appendix.width import width_profile, width_uncertainty_mm
from cavum.errors import UnsuitableError
from cavum.io.scans import read_scan
from cavum.metrics.overlap import dice
from cavum.simulate.appendix import KINDS, SimulatedAppendix, draw_anatomy, grow_appendix
from cavum.simulate.appendix_imaging import reslice
from cavum.volume import LabelMap
from cavum.volume.resample import resample_labels

HOSTS = ("kits00000_arterial_rlq.nii.gz", "colonography0518_rlq.nii.gz")


def simulated_cases(
    folder: Path, count: int, seed: int, thick: bool
) -> Iterator[tuple[str, SimulatedAppendix, np.ndarray]]:
    """The kind, the case and its clicks."""
    scans = [read_scan(folder / name) for name in HOSTS]
    slices = (5.0,) if thick else (None, 1.25, 2.0, 2.5)
    hosts = [reslice(scan, slice_mm) if slice_mm else scan for slice_mm in slices for scan in scans]
    for number in range(count):
        rng, kind, case = np.random.default_rng([seed, number]), KINDS[number % len(KINDS)], None
        while case is None:
            with suppress(UnsuitableError):  # No room for one so large.
                case = grow_appendix(hosts[number % len(hosts)], draw_anatomy(kind, rng), rng)
        yield kind, case, case.clicks_mm + rng.normal(0, 1, (2, 3))


def score(kind: str, case: SimulatedAppendix, clicks: np.ndarray) -> dict[str, object]:
    """A trace that finds nothing has a Dice of 0 and no width."""
    truth, anatomy = case.labels.array == 1, case.anatomy
    row: dict[str, object] = {"kind": kind, "slice_mm": round(case.scan.grid.spacing_mm[0], 2), "dice": 0.0}
    drawn = outline_of_mask(case.scan, LabelMap(truth.view(np.uint8), case.scan.grid), clicks[:1])
    if isinstance(drawn, Outline):
        row["mask_error_mm"] = abs(width_profile(drawn).width_mm - anatomy.width_mm)
    outline = trace(case.scan, clicks)
    if not isinstance(outline, Outline):
        return row
    profile, tissue = width_profile(outline), Tissue.around(case.scan, outline)
    error, signs, fluid = profile.width_mm - anatomy.width_mm, assess_signs(tissue, {}), find_fluid(tissue, profile)
    if kind == "fluid":
        row["fluid_error_mm"] = fluid and abs(fluid[0].short_axis_mm - (anatomy.width_mm - 2 * anatomy.wall_mm))
    return row | {
        "dice": dice(resample_labels(outline.mask, case.scan.grid).array > 0, truth),
        "bias_mm": error,
        "error_mm": abs(error),
        "covered": float(abs(error) <= width_uncertainty_mm(case.scan)),
        "length_error_mm": abs(outline.tube.length_mm - case.tube.length_mm),
        "stone": (anatomy.stone or anatomy.content == "contrast", signs["stone"].present),
        "gas": (anatomy.content in ("gas", "bubbles", "faeces"), signs["gas"].present),
        "wall_calcification": (anatomy.calcified, signs["wall_calcification"].present),
    }


def report(rows: list[dict[str, object]]) -> None:
    table = pd.DataFrame(rows)
    means = {
        name: (name, "mean") for name in ("error_mm", "bias_mm", "dice", "covered", "length_error_mm", "mask_error_mm")
    }
    summary = {"cases": ("dice", "size"), "found": ("error_mm", "count"), **means, "worst_mm": ("error_mm", "max")}
    print("Simulated appendices")
    print(
        pd.concat(table.assign(all="all").groupby(by).agg(**summary) for by in ("all", "kind", "slice_mm"))
        .round(3)
        .to_string()
    )
    fluid = table[table.kind == "fluid"].fluid_error_mm.astype(float)
    print(f"fluid: found in {fluid.count()} of {len(fluid)}, short axis off by {fluid.mean():.2f} mm")
    for name in ("stone", "gas", "wall_calcification"):
        there, seen = np.array(table[name].dropna().tolist()).T
        print(f"{name}: {seen[there].sum()} of {there.sum()} found, {seen[~there].sum()} of {(~there).sum()} false")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--thick", action="store_true")
    arguments = parser.parse_args()
    cases = simulated_cases(arguments.folder, arguments.cases, arguments.seed, arguments.thick)
    report([score(*case) for case in cases])
