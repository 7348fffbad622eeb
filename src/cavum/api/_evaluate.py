from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cavum.errors import InputError, SettingsError, UnsuitableError
from cavum.io.cases import case_name, files_by_case
from cavum.io.masks import read_mask, with_255_as_1
from cavum.io.options import Transform
from cavum.io.output import refuse_overwrite
from cavum.io.rows import write_csv
from cavum.io.tables_cells import listing
from cavum.metrics.scores import Score, Scoring, score_case
from cavum.volume import LabelMap

Mask = str | Path | LabelMap


def evaluate(
    predicted: Mask,
    truth: Mask,
    output: str | Path | None = None,
    *,
    align_by_index: bool = False,
    transform: Transform | None = None,
    tolerance_mm: float = 1.0,
    labelled_slices: bool = False,
    per_slice: bool = False,
    boxes: bool = False,
    iou: float = 0.5,
    split: str | None = None,
    recipe: str | Path | None = None,
) -> list[Score]:
    """Score masks against the truth, per case and label, and write the CSV file `output`.

    Two folders are paired by case name. Every prediction needs its truth; truths without one are an error too, so
    that a failed case cannot drop out of a mean unseen. With `split`, such as `test`, `train,validation` or `all`,
    `truth` is a data set, whose labels are read as `recipe` reads them.
    `transform` is the one to trust in a NIfTI mask whose two disagree. The other options are those of `Scoring`.
    """
    scoring = Scoring(tolerance_mm, labelled_slices, per_slice, boxes, iou)
    outputs = [] if output is None else [Path(output)]
    if split is not None:
        if isinstance(predicted, LabelMap) or isinstance(truth, LabelMap) or not Path(predicted).is_dir():
            raise SettingsError("--split takes a folder of predicted masks and a data set.")
        if transform:
            raise SettingsError("--transform does not apply to a data set. Give it to `cavum convert`, file by file.")
        scores = list(_of_data_set(Path(predicted), Path(truth), split, recipe, scoring, align_by_index, outputs))
    elif recipe is not None:
        raise SettingsError("--recipe says how a data set is read, and needs --split.")
    else:
        pairs = _pairs(predicted, truth)
        refuse_overwrite(outputs, [mask for pair in pairs.values() for mask in pair])
        read = ((case, _read(*pair, align_by_index, transform)) for case, pair in pairs.items())
        scores = [score for case, masks in read for score in score_case(case, *masks, scoring)]
    if all(score.status == "empty" for score in scores):
        where = "true mask" if labelled_slices or per_slice else "mask"
        raise UnsuitableError(f"There is no label in any {where}, so there is nothing to score.")
    if output is not None:
        write_csv(Path(output), (score.row() for score in scores))
    return scores


def _read(prediction: Mask, reference: Mask, by_index: bool, transform: Transform | None) -> tuple[LabelMap, LabelMap]:
    found, wanted = (read_mask(mask, transform=transform) for mask in (prediction, reference))
    if by_index or found.grid.shape == wanted.grid.shape:
        if not wanted.grid.matches(found.grid):
            wanted = read_mask(reference, found.grid, by_index=by_index, transform=transform)
    else:
        read_mask(prediction, wanted.grid, transform=transform)  # Raises if the two lie apart in patient space.
    return with_255_as_1(found), with_255_as_1(wanted)


def _pairs(predicted: Mask, truth: Mask) -> dict[str, tuple[Mask, Mask]]:
    folders = [Path(side) for side in (predicted, truth) if not isinstance(side, LabelMap) and Path(side).is_dir()]
    if not folders:
        return {"" if isinstance(truth, LabelMap) else case_name(Path(truth)): (predicted, truth)}
    if len(folders) == 1:
        raise InputError(
            f"{folders[0]} is a folder, but the other input is not. Give two masks or two folders; "
            "if the truth is a data set, add --split."
        )
    predictions, truths = map(_masks_in, folders)
    if unpaired := sorted(predictions.keys() ^ truths.keys()):
        raise InputError(f"These cases are in only one of {folders[0]} and {folders[1]}: {listing(unpaired, 20)}.")
    return {case: (predictions[case], truths[case]) for case in truths}


def _masks_in(folder: Path) -> dict[str, Path]:
    masks = {case: path for case, path in files_by_case(folder).items() if path.is_file()}
    if not masks:
        raise InputError(f"{folder} holds no NIfTI, NRRD or MHA mask. If it is the data set of the truth, add --split.")
    return masks


def _of_data_set(
    folder: Path,
    dataset: Path,
    split: str,
    recipe: str | Path | None,
    scoring: Scoring,
    by_index: bool,
    outputs: list[Path],
) -> Iterator[Score]:
    from cavum.training.dataset import all_cases
    from cavum.training.held_out import merged
    from cavum.training.recipe import load_recipe

    loaded, predictions = load_recipe(recipe or "auto"), _masks_in(folder)
    known = all_cases(dataset, loaded.validation_share, loaded.seed)
    present = {case.split for case in known}
    asked = present if split == "all" else {part.strip() for part in split.split(",")}
    if absent := sorted(asked - present):
        raise SettingsError(
            f"{dataset} has no case of the split {absent[0]}. Choose {listing(sorted(present))} or all."
        )
    cases = [case for case in known if case.split in asked]
    if missing := [case.name for case in cases if case.name not in predictions]:
        raise InputError(f"{folder} has no mask for {listing(missing, 20)}. Segment every case of the split.")
    tables = [dataset, *dataset.glob("*.*")]
    refuse_overwrite(outputs, [*tables, *predictions.values(), *(path for c in known for path in (c.image, c.mask))])
    for case in cases:
        corrections = replace(loaded.corrections, align_by_index=(case.name,)) if by_index else loaded.corrections
        wanted = case.read_as_stored(corrections)[1]
        found = with_255_as_1(read_mask(predictions[case.name], wanted.grid))
        if loaded.merge_labels:
            found, wanted = merged(found), merged(wanted)
        own = replace(scoring, boxes=scoring.boxes or case.boxes_only)
        yield from score_case(case.name, found, wanted, own)
