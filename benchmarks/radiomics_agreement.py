"""Compares Cavum with PyRadiomics on random parts of a head CT, random masks and random settings.

    python benchmarks/radiomics_agreement.py [CASES]      # after `radiomics.py install`

Prints each case in which a value differs by more than a relative 1e-6 plus 1e-7, or which only one program refuses.
"""

import json
import logging
import os
import subprocess
import sys
from pathlib import Path

sys.path.pop(0)  # `radiomics.py` beside this file would hide the peer of that name.

import numpy as np
import SimpleITK as sitk

HERE = Path(__file__).resolve().parent
HEAD = HERE.parents[1] / "shared/data/radiomics/pyradiomics_reference/inputs/head_P005_image.nrrd"
PEER = HERE / ".peers" / "pyradiomics" / ("Scripts" if os.name == "nt" else "bin") / "python"
SETTINGS = [  # Each with its chance.
    (0.5, [{"binWidth": width} for width in (10, 7.3, 50, 100)]),
    (0.2, [{"binCount": count} for count in (8, 32, 64)]),
    (0.15, [{"normalize": True, "normalizeScale": 300, **more} for more in ({}, {"removeOutliers": 2.5})]),
    (0.35, [{"resampledPixelSpacing": spacing} for spacing in ([1, 1, 1], [2, 2, 2], [1, 1, 0], [0.8, 0.8, 0.8])]),
    (0.4, [{"interpolator": f"sitk{name}"} for name in ("Linear", "NearestNeighbor", "LanczosWindowedSinc")]),
    (0.3, [{"padDistance": 0}, {"padDistance": 10}, {"preCrop": True}]),
    (0.2, [{"distances": distances} for distances in ([2], [1, 2], [1, 3])]),
    (0.25, [{"force2D": True, "force2Ddimension": axis} for axis in range(3)]),
    (0.2, [{"weightingNorm": norm} for norm in ("manhattan", "euclidean", "infinity", "no_weighting")]),
    (0.5, [{"symmetricalGLCM": False}, {"gldm_a": 2}, {"voxelArrayShift": 1000}, {"minimumROIDimensions": 1}]),
    (0.1, [{"resegmentRange": [-500, 400]}, {"resegmentRange": [0], "resegmentShape": True}]),
    (
        0.1,
        [{"resegmentRange": [-2, 1], "resegmentMode": "sigma"}, {"resegmentRange": [0.2], "resegmentMode": "relative"}],
    ),
]
FILTERS = [
    {},
    {"Wavelet": {}},
    {"Wavelet": {"wavelet": "haar", "start_level": 1, "binWidth": 60}},
    {"Wavelet": {"wavelet": "sym4", "level": 2, "binWidth": 90}},
    {"LoG": {"sigma": [1, 2.5]}},
    {"Square": {}, "SquareRoot": {}, "Logarithm": {}, "Exponential": {}, "Gradient": {}},
]


def case(head, seed):
    random = np.random.RandomState(seed)  # The one generator that is the same in every NumPy.

    def pick(*options):
        return options[random.randint(len(options))]

    def block(outer, shape):
        starts = [pick(0, n - size, *random.randint(n - size + 1, size=2)) for n, size in zip(outer, shape)]  # noqa: B905
        return tuple(slice(starts[axis], starts[axis] + shape[axis]) for axis in range(3))

    image = head[block(head.shape, random.randint([8, 20, 20], [40, 130, 130]))].astype(pick("i2", "i2", "f4", "f8"))
    extent = random.randint(1, np.minimum(image.shape, pick(6, 14, 30)) + 1)
    mask = np.zeros(image.shape, np.uint8)
    mask[block(image.shape, extent)] = random.rand(*extent) < pick(0.2, 0.6, 1)
    spacing = pick([1, 1, 1], [0.7, 0.7, 2.5], [0.5, 0.5, 3], [1, 1, 5], random.uniform(0.4, 2, 3).tolist())
    origin, sign = random.uniform(-200, 200, 3).round(2).tolist(), pick(1, -1)
    images = sitk.GetImageFromArray(image), sitk.GetImageFromArray(mask)
    for one in images:
        one.SetSpacing(spacing)
        one.SetOrigin(origin)
        one.SetDirection([sign, 0, 0, 0, sign, 0, 0, 0, 1])
    setting = {"additionalInfo": False}
    for chance, options in SETTINGS:
        setting.update(pick(*options) if random.rand() < chance else {})
    classes = dict.fromkeys(["shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm"])
    return images, {"setting": setting, "imageType": {"Original": {}, **pick(*FILTERS)}, "featureClass": classes}


def results(extractor_class, count):
    logging.disable(logging.CRITICAL)
    head = sitk.GetArrayFromImage(sitk.ReadImage(str(HEAD)))
    for seed in range(count):
        images, params = case(head, seed)
        try:
            found = {name: float(np.real(value)) for name, value in extractor_class(params).execute(*images).items()}
        except Exception as error:
            found = {"refused": str(error)}
        yield found, f"{sitk.GetArrayViewFromImage(images[1]).sum()} voxels, {params['setting']}"


def main(count="200", role="cavum"):
    if role == "peer":
        from radiomics.featureextractor import RadiomicsFeatureExtractor

        json.dump([found for found, _ in results(RadiomicsFeatureExtractor, int(count))], sys.stdout)
        return
    from cavum.radiomics import RadiomicsFeatureExtractor

    theirs = json.loads(subprocess.check_output([PEER, "-W", "ignore", __file__, count, "peer"]))
    compared = differing = 0
    for seed, (ours, title) in enumerate(results(RadiomicsFeatureExtractor, int(count))):
        if list(ours) != list(theirs[seed]):
            print(f"{seed}: {title}\n  other keys: {ours.get('refused')}; {theirs[seed].get('refused')}")
        elif "refused" not in ours:
            a, b = np.array([*ours.values()]), np.array([*theirs[seed].values()])
            apart = np.flatnonzero(~np.isclose(a, b, rtol=1e-6, atol=1e-7, equal_nan=True))
            compared, differing = compared + len(a), differing + len(apart)
            if len(apart):
                shown = "; ".join(f"{list(ours)[n]} {a[n]:.7g} against {b[n]:.7g}" for n in apart[:3])
                print(f"{seed}: {title}\n  {len(apart)} values: {shown}")
    print(f"{differing} of {compared:,} values differ.")


if __name__ == "__main__":
    main(*sys.argv[1:])
