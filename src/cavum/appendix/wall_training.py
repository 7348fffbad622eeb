"""Makes the weights of `wall_model` from made-up abdomens alone: `python -m cavum.appendix.wall_training`."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import ndimage

from cavum.appendix.minimal_path import minimal_path
from cavum.appendix.sampling import along_rays, first_crossing
from cavum.appendix.wall_model import ANGLES, DISTANCES_MM, WEIGHTS, Layers, activations, ray_features
from cavum.errors import UnsuitableError
from cavum.io.output import writing
from cavum.simulate.appendix import KINDS, SimulatedAppendix, draw_anatomy, grow_appendix
from cavum.simulate.appendix_abdomen import Abdomen, make_abdomen
from cavum.simulate.appendix_course import wander
from cavum.simulate.appendix_tube import Curve, unit
from cavum.simulate.scanner import sharpen
from cavum.volume import Grid, Scan
from cavum.volume.images import Image

Rays = tuple[np.ndarray, np.ndarray]
"""Features as signed bytes, and the distance to the wall: NaN for a ray that starts in no tube."""


def simulate_rays(abdomens: int, rng: np.random.Generator) -> Rays:
    batches: list[Rays] = []
    for _ in range(abdomens):
        abdomen = make_abdomen(
            rng,
            size_mm=96,
            pixel_mm=rng.uniform(0.6, 1.05),
            slice_mm=rng.choice([0.7, 0.8, 1, 1.25, 1.5, 2, 2.5, 2.5, 3, 4, 5, 5]),
            noise_hu=1 + 52 * rng.random() ** 1.5,
            loops=int(rng.integers(2, 9)),
        )
        batches += _rays_in_no_tube(abdomen, rng)
        for kind in rng.choice(3, 12, p=[0.55, 0.3, 0.15]):
            with suppress(UnsuitableError):  # A crowded abdomen has no room for the largest.
                batches += _rays_in_appendix(_grow(abdomen, kind, rng), rng)
    features, distances = zip(*batches, strict=True)
    return np.concatenate(features), np.concatenate(distances)


def _grow(abdomen: Abdomen, kind: int, rng: np.random.Generator) -> SimulatedAppendix:
    anatomy = draw_anatomy(KINDS[kind], rng)
    scale = rng.uniform(1, 1.45) if kind and rng.random() < 0.25 else rng.uniform(0.85, 1.05)
    anatomy = replace(anatomy, width_mm=scale * anatomy.width_mm, length_mm=rng.uniform(35, 55))
    # Some run through whatever lies in their way, as in a patient with little fat.
    course = _any_course(rng) if rng.random() < 0.12 else None
    return grow_appendix(abdomen.scan, anatomy, rng, course=course, imaging=abdomen.imaging)


def _any_course(rng: np.random.Generator) -> Curve:
    start = rng.uniform(-30, 30, (1, 3))
    return Curve.through(wander(start, unit(rng.normal(0, 10, 3) - start), 21, 0.03, rng)[0], 1.0, 2.0)


def _rays_in_appendix(case: SimulatedAppendix, rng: np.random.Generator) -> Iterator[Rays]:
    curve, radius_mm = case.tube.curve, case.anatomy.width_mm / 2
    low, high = curve.points_mm.min(axis=0) - radius_mm - 5, curve.points_mm.max(axis=0) + radius_mm + 5
    grid = Grid.build((high - low)[::-1] / 0.7, 0.7, low)
    near = case.tube.surroundings(grid, 1.5)
    depth = Image(np.full(grid.shape, -1.5, np.float32), grid)
    depth.array[near.voxels] = near.depth_mm
    scan = case.scan.crop(case.scan.grid.box_around([low, high], 12))
    if rng.random() < 0.35:
        scan = sharpen(scan, rng.uniform(0.1, 0.7), np.array([0, 1.0, 1.0]))
    centre = curve.at(np.arange(1, curve.length_mm + radius_mm + 2))
    for astray in (0.05, 0.1, 0.15, 0.25, 0.4):
        drift = ndimage.gaussian_filter1d(rng.normal(size=(len(centre) + 60, 3)), 4 + 10 * astray, axis=0)
        guess = Curve.through(centre + drift[30:-30] * (astray * (radius_mm + 1) / drift.std()))
        depths = along_rays(depth, guess.points_mm, guess.spokes(ANGLES), DISTANCES_MM)
        distances = first_crossing(depths, DISTANCES_MM, 0.0)
        yield _some(scan, guess, np.where(distances > 0, distances, np.nan), rng.random(distances.shape) < 0.4, rng)


def _rays_in_no_tube(abdomen: Abdomen, rng: np.random.Generator) -> Iterator[Rays]:
    for n in range(16):
        curve = _any_course(rng)
        if n >= 5:  # A minimal path finds whatever looks most like a tube, above all in the caecum.
            clicks = curve.points_mm[[0, -1]] if n % 2 else abdomen.caecum_mm + rng.normal([-10, -3, 10], 12, (2, 3))
            clicks = np.clip(clicks, -42, 42)
            path = minimal_path(abdomen.scan.crop(abdomen.scan.grid.box_around(clicks, 5)), clicks)
            if path is None or len(path) < 8:
                continue
            curve = Curve.through(path, 1.0, 2.0)
        free = np.ones(len(curve.points_mm), bool)
        for tube in abdomen.tubes:
            distance = np.linalg.norm(curve.points_mm[:, None] - tube.curve.points_mm, axis=2).min(axis=1)
            free &= distance > 0.75 * tube.radii_mm[0, 0]
        chosen = free[:, None] & (rng.random((len(free), len(ANGLES))) < (0.4 if n < 5 else 1))
        yield _some(abdomen.scan, curve, np.full(chosen.shape, np.nan), chosen, rng)


def _some(scan: Scan, curve: Curve, distances: np.ndarray, chosen: np.ndarray, rng: np.random.Generator) -> Rays:
    scan = replace(scan, array=scan.array * np.float32(rng.uniform(0.9, 1.1)) + np.float32(rng.normal(0, 7)))
    return np.rint(127 * ray_features(scan, curve)[chosen]).astype(np.int8), distances[chosen].astype(np.float32)


def fit_layers(rays: Rays, steps: int, rng: np.random.Generator, hidden: tuple[int, ...] = (256, 192, 128)) -> Layers:
    """Cross-entropy, by Adam with weight decay."""
    features, distances = rays
    bins = np.arange(len(DISTANCES_MM), dtype=np.float32)
    places = np.interp(distances, DISTANCES_MM, bins).astype(np.float32)
    sizes = itertools.pairwise((features.shape[1], *hidden, len(bins) + 1))
    layers = [rng.standard_normal((m + 1, n), dtype=np.float32) * np.float32((2 / m) ** 0.5) for m, n in sizes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(steps):
        batch = rng.integers(len(features), size=512)
        target = np.nan_to_num(np.maximum(1 - np.abs(places[batch, None] - bins), 0))
        *inputs, probability = activations(layers, features[batch] / np.float32(127))
        error = (probability - np.column_stack([target, 1 - target.sum(axis=1)])) / len(batch)
        rate = 2.5e-3 * min((step + 1) / 300, 1 - step / steps)
        for n in reversed(range(len(layers))):
            gradient = np.vstack([inputs[n].T @ error, error.sum(axis=0)]) + np.float32(1e-12)
            if n:
                error = (error @ layers[n][:-1].T) * (inputs[n] > 0)
            means[n] += 0.1 * (gradient - means[n])
            squares[n] += 0.02 * (gradient**2 - squares[n])
            layers[n] -= rate * (means[n] / (np.sqrt(squares[n]) + 1e-8) + 0.08 * layers[n])
    return layers


def save_layers(layers: Layers) -> None:
    with writing(WEIGHTS) as partial:
        np.savez_compressed(partial, *(layer.astype(np.float16) for layer in layers))


if __name__ == "__main__":
    save_layers(fit_layers(simulate_rays(70, np.random.default_rng(1)), 20_000, np.random.default_rng(2)))
