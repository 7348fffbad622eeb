from pathlib import Path

from cavum.errors import InputError, UnsuitableError
from cavum.io.cases import case_name, files_by_case
from cavum.io.masks import read_mask, with_255_as_1
from cavum.io.output import refuse_overwrite
from cavum.io.rows import write_csv
from cavum.metrics.scores import Score, score_case
from cavum.volume import LabelMap

Mask = str | Path | LabelMap


def evaluate(
    predicted: Mask, truth: Mask, output: str | Path | None = None, *, align_by_index: bool = False
) -> list[Score]:
    """Score masks against the truth, per case and label, and write the CSV file `output`.

    Two folders are paired by case name. Every prediction needs its truth; truths without one are an error too, so
    that a failed case cannot drop out of a mean unseen.
    """
    pairs = _pairs(predicted, truth)
    if output is not None:
        refuse_overwrite([Path(output)], [mask for pair in pairs.values() for mask in pair])
    scores = []
    for case, (prediction, reference) in pairs.items():
        found, wanted = read_mask(prediction), read_mask(reference)
        if align_by_index or found.grid.shape == wanted.grid.shape:
            wanted = read_mask(reference, found.grid, by_index=align_by_index)
        else:
            read_mask(prediction, wanted.grid)  # Raises if the two lie apart in patient space.
        scores += score_case(case, with_255_as_1(found), with_255_as_1(wanted))
    if all(score.status == "empty" for score in scores):
        raise UnsuitableError("There is no label in any mask, so there is nothing to score.")
    if output is not None:
        write_csv(Path(output), (score.row() for score in scores))
    return scores


def _pairs(predicted: Mask, truth: Mask) -> dict[str, tuple[Mask, Mask]]:
    folders = [Path(side) for side in (predicted, truth) if not isinstance(side, LabelMap) and Path(side).is_dir()]
    if not folders:
        return {"" if isinstance(truth, LabelMap) else case_name(Path(truth)): (predicted, truth)}
    if len(folders) == 1:
        raise InputError(f"{folders[0]} is a folder, but the other input is not. Give two masks or two folders.")
    predictions, truths = map(files_by_case, folders)
    if unpaired := sorted(predictions.keys() ^ truths.keys()):
        raise InputError(f"These cases are in only one of {folders[0]} and {folders[1]}: {', '.join(unpaired)}.")
    return {case: (predictions[case], truths[case]) for case in truths}
