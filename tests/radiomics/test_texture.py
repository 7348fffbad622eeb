"""The kernels against slow twins that follow the definitions word for word."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from cavum.radiomics import catalogue
from tests.radiomics.phantoms import SPACING_MM, blob, family, measure, tissue

REGIONS = {
    "solid": lambda: (tissue(1), blob(1, share=0.8), 25),
    "wide": lambda: (tissue(2, (5, 12, 150)), blob(2, (5, 12, 150), 0.9, margin=0), 25),
    "scattered": lambda: (tissue(3), (np.random.default_rng(3).random((14, 30, 32)) < 0.06).astype(np.uint8), 60),
    "many levels with gaps": lambda: (tissue(4) // 6 * 6, blob(4, share=0.2), 3),
    "two levels": lambda: (tissue(5) - 30, blob(5), 1000),
}


@pytest.fixture(params=REGIONS)
def region(request):
    image, mask, width = REGIONS[request.param]()
    levels = image // width - image[mask > 0].min() // width + 1
    return image, mask, width, {tuple(at): int(levels[tuple(at)]) for at in np.argwhere(mask).tolist()}


def steps(distances=(1,)):
    every = itertools.product(range(-max(distances), max(distances) + 1), repeat=3)
    return [step for step in every if step > (0, 0, 0) and max(map(abs, step)) in distances]


def moved(at, step, times=1):
    return at[0] + times * step[0], at[1] + times * step[1], at[2] + times * step[2]


def entropy(p):
    return -(p[p > 0] * np.log2(p[p > 0])).sum()


def mean_of(results):
    return {name: np.mean([one[name] for one in results]) for name in results[0]}


def pairs(levels, step):
    matrix = np.zeros((max(levels.values()),) * 2)
    for at, level in levels.items():
        if other := levels.get(moved(at, step)):
            matrix[level - 1, other - 1] += 1
    return matrix


def glcm(matrix):
    p = matrix / matrix.sum()
    i, j = np.indices(p.shape) + 1
    px, py, apart, top = p.sum(1), p.sum(0), np.abs(i - j), len(p)
    mx, my = (p * i).sum(), (p * j).sum()
    vx, vy = (p * (i - mx) ** 2).sum(), (p * (j - my) ** 2).sum()
    information = entropy(px) + entropy(py) - entropy(p)
    scaled = p[px > 0][:, py > 0] / np.sqrt(np.outer(px[px > 0], py[py > 0]))
    weights = {
        "Autocorrelation": i * j,
        "ClusterProminence": (i + j - mx - my) ** 4,
        "ClusterShade": (i + j - mx - my) ** 3,
        "ClusterTendency": (i + j - mx - my) ** 2,
        "Contrast": apart**2,
        "Correlation": (i - mx) * (j - my) / np.sqrt(vx * vy),
        "DifferenceAverage": apart,
        "DifferenceVariance": (apart - (p * apart).sum()) ** 2,
        "Id": 1 / (1 + apart),
        "Idm": 1 / (1 + apart**2),
        "Idmn": 1 / (1 + (apart / top) ** 2),
        "Idn": 1 / (1 + apart / top),
        "InverseVariance": (apart > 0) / np.maximum(apart, 1) ** 2,
        "JointAverage": i,
        "JointEnergy": p,
        "SumAverage": i + j,
    }
    return {name: (p * weight).sum() for name, weight in weights.items()} | {
        "DifferenceEntropy": entropy(np.bincount(apart.ravel(), p.ravel())),
        "SumEntropy": entropy(np.bincount((i + j).ravel(), p.ravel())),
        "JointEntropy": entropy(p),
        "Imc1": -information / max(entropy(px), entropy(py)),
        "Imc2": np.sqrt(1 - np.exp(-2 * information)),
        "MCC": np.linalg.svd(scaled, compute_uv=False)[1],
        "MaximumProbability": p.max(),
        "SumSquares": vx,
    }


def emphases(names, items, voxels):
    """`items` has one (level, size) for each run, zone or voxel."""
    i, j = np.array(items, float).T
    by_level, by_size = (sum(n * n for n in Counter(column).values()) / len(i) for column in (i, j))
    means = [np.mean(x) for x in (j**-2, j**2, i**-2, i**2, (i * j) ** -2, (i / j) ** 2, (j / i) ** 2, (i * j) ** 2)]
    rest = by_level, by_size, i.var(), j.var(), by_level / len(i), by_size / len(i), len(i) / voxels
    return dict(zip(names, [*means, *rest, entropy(np.array([*Counter(items).values()]) / len(i))], strict=True))


def runs(levels, step):
    return [
        (level, next(n for n in itertools.count(1) if levels.get(moved(at, step, n)) != level))
        for at, level in levels.items()
        if levels.get(moved(at, step, -1)) != level
    ]


@pytest.mark.parametrize("symmetric", [True, False])
def test_glcm(region, symmetric):
    image, mask, width, levels = region
    matrices = [pairs(levels, step) for step in steps()]
    expected = mean_of([glcm(matrix + symmetric * matrix.T) for matrix in matrices])
    found = measure(image, mask, binWidth=width, symmetricalGLCM=symmetric)
    assert family(found, "glcm") == pytest.approx(expected, rel=1e-7, abs=1e-10)


def test_weighted_glcm_merges_the_shells_of_all_distances(region):
    image, mask, width, levels = region
    merged = sum(
        pairs(levels, step) * np.exp(-np.square(np.multiply(step, SPACING_MM)).sum()) for step in steps((1, 2))
    )
    found = measure(image, mask, classes=["glcm"], binWidth=width, distances=[1, 2], weightingNorm="euclidean")
    assert family(found, "glcm") == pytest.approx(glcm(merged + merged.T), rel=1e-6)


def test_glrlm_averaged_and_merged(region):
    image, mask, width, levels = region
    every = [runs(levels, step) for step in steps()]
    averaged = mean_of([emphases(catalogue.GLRLM, one, len(levels)) for one in every])
    merged = emphases(catalogue.GLRLM, list(itertools.chain(*every)), 13 * len(levels))
    assert family(measure(image, mask, binWidth=width), "glrlm") == pytest.approx(averaged)
    assert family(measure(image, mask, binWidth=width, weightingNorm="no_weighting"), "glrlm") == pytest.approx(merged)


@pytest.mark.parametrize("flat_axis", [None, 0, 2])
def test_zones_by_size_and_by_distance(region, flat_axis):
    image, mask, width, levels = region
    touching, faces = np.ones((3, 3, 3)), ndimage.generate_binary_structure(3, 1)
    if flat_axis is not None:
        np.moveaxis(touching, flat_axis, 0)[::2] = np.moveaxis(faces, flat_axis, 0)[::2] = 0
    depth, left = np.zeros(mask.shape, int), mask > 0
    while left.any():
        depth += left
        left = ndimage.binary_erosion(left, faces)
    volume = np.zeros(mask.shape, int)
    volume[mask > 0] = list(levels.values())
    sizes, depths = [], []
    for level in set(levels.values()):
        zones, _ = ndimage.label(volume == level, touching)
        for zone in ndimage.value_indices(zones, ignore_value=0).values():
            sizes.append((level, len(zone[0])))
            depths.append((level, depth[zone].min()))
    flat = {} if flat_axis is None else {"force2D": True, "force2Ddimension": flat_axis}
    found = measure(image, mask, classes=["glszm", "gldzm"], binWidth=width, **flat)
    assert family(found, "glszm") == pytest.approx(emphases(catalogue.GLSZM, sizes, len(levels)))
    assert family(found, "gldzm") == pytest.approx(emphases(catalogue.GLDZM, depths, len(levels)))


@pytest.mark.parametrize(("distances", "tolerance"), [((1,), 0), ((2,), 3)])
def test_gldm_and_ngtdm(region, distances, tolerance):
    image, mask, width, levels = region
    shell = steps(distances)
    items, s = [], Counter()
    for at, level in levels.items():
        around = [levels[near] for step in shell for sign in (1, -1) if (near := moved(at, step, sign)) in levels]
        items.append((level, 1 + sum(abs(other - level) <= tolerance for other in around)))
        s[level] += abs(level - sum(around) / len(around)) if around else 0
    grey, counts = np.unique(list(levels.values()), return_counts=True)
    p, s, apart = counts / len(levels), np.array([s[level] for level in grey]), np.abs(grey[:, None] - grey)
    ngtdm = {
        "Coarseness": 1 / (p @ s),
        "Contrast": (np.outer(p, p) * apart**2).sum() / len(p) / (len(p) - 1) * s.sum() / len(levels),
        "Busyness": p @ s / np.abs(np.subtract.outer(grey * p, grey * p)).sum(),
        "Complexity": (apart * np.add.outer(p * s, p * s) / np.add.outer(p, p)).sum() / len(levels),
        "Strength": (np.add.outer(p, p) * apart**2).sum() / s.sum(),
    }
    found = measure(image, mask, classes=["gldm", "ngtdm"], binWidth=width, distances=distances, gldm_a=tolerance)
    gldm = emphases(catalogue.GLDM, items, len(levels))
    assert family(found, "gldm") == pytest.approx({name: gldm[name] for name in family(found, "gldm")})
    assert family(found, "ngtdm") == pytest.approx(ngtdm)


def test_mcc_is_one_for_alternating_levels_whose_eigenvalue_is_negative():
    image = np.tile(np.array([0, 100, 25, 125, 50, 100, 0, 125], np.int16), (1, 1, 9))
    found = measure(image, np.ones(image.shape, np.uint8), minimumROIDimensions=1)
    assert found["original_glcm_MCC"] == pytest.approx(1)


def test_a_constant_region_has_the_stated_values_and_no_nan():
    found = measure(np.full((14, 30, 32), 40, np.int16), blob(0))
    assert not np.isnan(list(found.values())).any()
    stated = {"glcm_MCC": 1, "glcm_Correlation": 1, "glcm_Imc1": 0, "ngtdm_Coarseness": 1e6, "firstorder_Kurtosis": 0}
    assert {name: found[f"original_{name}"] for name in stated} == stated


def test_voxels_without_neighbours_count_in_the_ngtdm_of_pyradiomics_only():
    image, mask = tissue(0), blob(0, margin=5)
    image[0, 0, 0] = np.median(image[mask > 0])
    more = mask.copy()
    more[0, 0, 0] = 1
    for convention, same in (("ibsi", True), ("pyradiomics", False)):
        one, other = (family(measure(image, region, convention=convention), "ngtdm") for region in (mask, more))
        assert (one == other) is same
