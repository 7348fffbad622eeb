"""One engine in a process of its own, timed on request by `radiomics.py`. It runs under each peer's Python, from 3.9.

Each line of input is a workload as JSON; each line of output is its seconds and its number of features.
"""

import itertools
import json
import sys
import time

sys.path.pop(0)  # `radiomics.py` beside this file would hide the peer of that name.

import numpy as np


def simpleitk_images(image, mask, spacing_mm):
    import SimpleITK as sitk

    images = sitk.GetImageFromArray(image), sitk.GetImageFromArray(mask)
    for one in images:
        one.SetSpacing(spacing_mm[::-1])
    return images


def through_extractor(extractor, image, mask, workload):
    """Cavum and PyRadiomics take the same calls."""
    if workload["wavelets"]:
        extractor.enableImageTypeByName("Wavelet")
    images = simpleitk_images(image, mask, workload["spacing_mm"])
    return lambda: extractor.execute(*images), lambda result: sum(not key.startswith("diagnostics") for key in result)


def cavum(image, mask, workload):
    from cavum.radiomics import RadiomicsFeatureExtractor

    extractor = RadiomicsFeatureExtractor(binWidth=workload["bin_width"], threads=workload["threads"])
    return through_extractor(extractor, image, mask, workload)


def pyradiomics(image, mask, workload):
    import radiomics.featureextractor

    radiomics.setVerbosity(40)
    fastest = {"preCrop": True, "additionalInfo": False}
    extractor = radiomics.featureextractor.RadiomicsFeatureExtractor(binWidth=workload["bin_width"], **fastest)
    return through_extractor(extractor, image, mask, workload)


def pictologics(image, mask, workload):
    """Only the families that PyRadiomics has too, on arrays that are already in the type that it works in."""
    from pictologics import Image, RadiomicsPipeline

    images = [Image(array, tuple(workload["spacing_mm"]), (0.0, 0.0, 0.0)) for array in (image.astype(float), mask)]
    filters = {"original": []}
    for band in map("".join, itertools.product("LH", repeat=3)) if workload["wavelets"] else ():
        filters[band] = [{"step": "filter", "params": {"type": "wavelet", "wavelet": "coif1", "decomposition": band}}]
    # It has to be told where the bins start. Finding each image's minimum is not counted against it.
    probe, pipeline = RadiomicsPipeline(load_standard=False), RadiomicsPipeline(load_standard=False)
    for name, steps in filters.items():
        probe.add_config(name, [*steps, {"step": "extract_features", "params": {"families": ["intensity"]}}])
    for name, found in probe.run(*images).items():
        width = workload["bin_width"]
        bins = {"method": "FBS", "bin_width": width, "min_val": found.filter(like="1GSF").iloc[0] // width * width}
        families = ["intensity", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"] + ["morphology"] * (name == "original")
        steps = [{"step": "discretise", "params": bins}, {"step": "extract_features", "params": {"families": families}}]
        pipeline.add_config(name, filters[name] + steps)

    def run():
        sys.modules["pictologics"].set_num_threads(workload["threads"])
        return pipeline.run(*images)

    return run, lambda result: sum(int(series.notna().sum()) for series in result.values())


def main(engine):
    ready = {}
    for line in sys.stdin:
        workload = json.loads(line)
        if line not in ready:
            with np.load(workload["arrays"]) as arrays:
                ready = {key: one for key, one in ready.items() if json.loads(key)["arrays"] == workload["arrays"]}
                ready[line] = globals()[engine](arrays["image"], arrays["mask"], workload)
        run, count = ready[line]
        best = float("inf")
        for _ in range(workload["calls"]):
            start = time.perf_counter()
            result = run()
            best = min(best, time.perf_counter() - start)
        print(json.dumps([best, count(result)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
