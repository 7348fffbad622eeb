"""Scoring a network on the cases that were held out."""

from collections.abc import Iterable, Sequence

import numpy as np

from cavum.errors import UnsuitableError
from cavum.metrics.overlap import Overlap
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.segment.tiles import voxel_labels
from cavum.training.batches import Batch
from cavum.training.cache import read_case
from cavum.training.dataset import Case
from cavum.training.networks.base import Network
from cavum.training.recipe import Recipe


def patch_dice(network: Network, batches: Iterable[Batch]) -> float | None:
    """For the curve during a run: the mean over the labels of their Dice in all patches together."""
    counts = np.zeros((3, 256))
    for batch in batches:
        insides, labels = (part.float().cpu().numpy() for part in network(batch.hu, batch.position)[:2])
        for inside, label, target in zip(insides, labels, batch.targets[0], strict=True):
            predicted = voxel_labels(label, inside) * ((inside > 0) & target.known)
            for row, values in zip(
                counts, (predicted, target.label, predicted[predicted == target.label]), strict=True
            ):
                row += np.bincount(values[values > 0], minlength=256)
    scores = [dice for column in counts.T if (dice := Overlap(*column).dice) is not None]
    return float(np.mean(scores)) if scores else None


def mean_dice(model: Model, cases: Sequence[Case], recipe: Recipe) -> dict[str, float | None]:
    """Of the exported model on whole scans, exactly as a user would run it.

    Per label, over the cases in which either mask has it. A scan that the model refuses scores 0.
    """
    scores: dict[str, list[float]] = {name: [] for name in recipe.labels}
    for case in cases:
        scan, truth = read_case(case, recipe)
        try:
            predicted = predict(scan, model).labels("labels", truth.grid).array
        except UnsuitableError:
            predicted = np.zeros_like(truth.array)
        for value, name in enumerate(recipe.labels, start=1):
            if (dice := Overlap.of(predicted == value, truth.array == value).dice) is not None:
                scores[name].append(dice)
    return {name: float(np.mean(values)) if values else None for name, values in scores.items()}
