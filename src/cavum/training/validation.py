"""Scoring the exported model on the cases that were held out, exactly as a user would run it."""

from collections.abc import Sequence

import numpy as np

from cavum.errors import UnsuitableError
from cavum.metrics.overlap import Overlap
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.training.dataset import Case
from cavum.training.recipe import Recipe


def mean_dice(model: Model, cases: Sequence[Case], recipe: Recipe) -> dict[str, float | None]:
    """Per label, over the cases in which either mask has it. A scan that the model refuses scores 0."""
    scores: dict[str, list[float]] = {name: [] for name in recipe.labels}
    for case in cases:
        scan, truth = case.read(recipe.corrections)
        try:
            predicted = predict(scan, model).labels("labels", truth.grid).array
        except UnsuitableError:
            predicted = np.zeros_like(truth.array)
        for value, name in enumerate(recipe.labels, start=1):
            if (dice := Overlap.of(predicted == value, truth.array == value).dice) is not None:
                scores[name].append(dice)
    return {name: float(np.mean(values)) if values else None for name, values in scores.items()}
