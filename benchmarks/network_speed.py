"""Segmenting and training beside MONAI, on the same networks, in one run. CPU seconds; use one thread.

    OMP_NUM_THREADS=1 CAVUM_THREADS=1 python benchmarks/network_speed.py NASALSEG SCAN

MONAI runs twice: as its tutorials have it on a CPU, and tuned as Cavum trains, with bfloat16 and channels last.
Nearly untrained weights take as long as trained ones.
"""

import sys
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from monai import data, transforms
from monai.inferers import sliding_window_inference

from cavum import api
from cavum.io.scans import read_scan
from cavum.segment.model import Model
from cavum.segment.position import POSITION_STRIDE
from cavum.segment.prepare import prepared
from cavum.segment.tiles import voxel_labels
from cavum.training.batches import Batch, training_batch
from cavum.training.dataset import find_cases
from cavum.training.hardware import Worker
from cavum.training.loop import Trainer
from cavum.training.networks.lean_layers import LeanDropout, LeanPReLU
from cavum.training.recipe import load_recipe
from cavum.training.run import train_cases
from cavum.training.target import Target
from cavum.training.weights import trained_network
from cavum.training.workspace import Workspace

SINUS = load_recipe("sinus")
DATA = {"labels": SINUS.labels, "corrections": asdict(SINUS.corrections), "augmentation.scanner_share": 0}
AUGMENTED = "+flip+intensity+affine"
WINDOW, CASES = (96, 96, 96), 8
CPU = Worker(torch.device("cpu"))


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def no_position(hu):
    return torch.zeros(len(hu), *(np.array(hu.shape[1:]) // POSITION_STRIDE), 3)


def report(what, ours, plain, tuned=None):
    others = [f"{time:.2f} ({time / ours:.1f}x)" if time else "" for time in (plain, tuned)]
    print(f"| {what} | {ours:.2f} | {' | '.join(others)} |", flush=True)


@torch.no_grad()
def monai_segment(scan, network, tuned):
    """MONAI's default overlap of a quarter, on a scan that needs no resampling."""

    def logits(window):
        hu = window[:, 0]
        if hasattr(network, "body"):
            return network._logits(hu)
        inside, label = network(hu, no_position(hu))
        return torch.cat([inside[:, None], label.repeat_interleave(2, 2).repeat_interleave(2, 3).movedim(-1, 1)], 1)

    network.to(memory_format=torch.channels_last_3d if tuned else torch.contiguous_format)
    with torch.autocast("cpu", torch.bfloat16, enabled=tuned):
        found = sliding_window_inference(torch.from_numpy(scan.array.astype(np.float32))[None, None], WINDOW, 1, logits)
    best, index = found[0].max(dim=0) if hasattr(network, "body") else (found[0, 0], found[0, 1:].max(dim=0)[1])
    return voxel_labels(index.numpy() + 1, None) * (best > 0).numpy()


def segmenting(name, settings, cases, scan, folder):
    """From a scan in memory to its mask. Cavum's time includes compiling the network; MONAI's no imports."""
    recipe = load_recipe(name, **DATA | settings, spacing_mm=scan.grid.spacing_mm.tolist(), steps=1, frozen_share=0)
    model = Model.load(train_cases(cases[:1], recipe, folder, "cpu", lambda *_: None).folder)
    network = trained_network(model)
    ours = seconds(lambda: api.segment(scan, model=model))
    report(
        f"Segmenting, `{name}`", ours, *(seconds(lambda t=t: monai_segment(scan, network, t)) for t in (False, True))
    )


def monai_loader(cached, recipe):
    """The same resampled cases, held in memory, and the same chances and ranges of each augmentation."""
    keys, augmentation = ("image", "label"), recipe.augmentation
    low, high = recipe.windows_hu[0]
    steps = [transforms.EnsureTyped(keys, track_meta=False)]
    if not recipe.size:
        share = recipe.foreground_share
        steps += [
            transforms.SpatialPadd(keys, recipe.patch),
            transforms.FgBgToIndicesd("label"),
            transforms.RandCropByPosNegLabeld(
                keys,
                "label",
                recipe.patch,
                pos=share,
                neg=1 - share,
                fg_indices_key="label_fg_indices",
                bg_indices_key="label_bg_indices",
            ),
        ]
    steps += [
        transforms.RandFlipd(keys, 0.5, spatial_axis=2),
        transforms.RandShiftIntensityd(
            "image", augmentation.intensity * (high - low), prob=augmentation.intensity_share
        ),
        transforms.RandAffined(
            keys,
            recipe.patch,
            augmentation.move_share,
            rotate_range=[np.radians(augmentation.rotation_degrees)] * 3,
            scale_range=[augmentation.scale] * 3,
            mode=("bilinear", "nearest"),
            cache_grid=True,
        ),
    ]
    items = [{"image": case["hu"][None].astype(np.float32), "label": case["labels"][None].copy()} for case in cached]
    dataset = data.CacheDataset(items, transforms.Compose(steps).set_random_state(0), progress=False, copy_cache=False)
    return data.DataLoader(dataset, batch_size=recipe.batch, shuffle=True)


def training(name, settings, cases, folder, epochs=2):
    """An epoch has one sample of each case. Network, loss and optimiser are the same on all sides.

    MONAI's side has torch's own dropout and PReLU.
    """
    work = Workspace(folder, cases, load_recipe(name + AUGMENTED, **DATA | settings))
    work.prepare(1)
    recipe, cached = work.planned(), work.cached("train")
    loader, steps = monai_loader(cached, recipe), len(cached) // recipe.batch

    def our_batches(count):
        return (training_batch(cached, recipe, number, False) for number in range(count * steps))

    def monai_batches(count):
        for batch in (batch for _ in range(count) for batch in loader):
            hu, labels = torch.as_tensor(batch["image"])[:, 0], np.asarray(batch["label"], np.uint8)[:, 0]
            yield Batch(hu, no_position(hu), [[Target(label > 0, label, np.ones_like(label)) for label in labels]])

    def epoch(batches, tuned):
        trainer = Trainer(replace(recipe, mixed_precision=tuned), CPU, folder / "none")
        for layer in trainer.network.modules():
            if batches is monai_batches and isinstance(layer, LeanDropout | LeanPReLU):
                layer.__class__ = type(layer).__base__
        if not tuned:
            trainer.network.to(memory_format=torch.contiguous_format)
        trainer._step(next(batches(1)), 1)
        return seconds(lambda: [trainer._step(batch, 1) for batch in batches(epochs)]) / epochs

    what = f"Epoch, `{name}`, {' x '.join(map(str, recipe.patch))}"
    report(what, epoch(our_batches, True), epoch(monai_batches, False), epoch(monai_batches, True))
    report("Its samples alone", *(seconds(lambda b=b: [0 for _ in b(8)]) / 8 for b in (our_batches, monai_batches)))


def main(nasalseg, scan_path):
    cases, scan = find_cases(nasalseg, 0, 0)[:CASES], prepared(read_scan(scan_path))
    print("| Task | Cavum | MONAI | MONAI, tuned |")
    with tempfile.TemporaryDirectory() as folder:
        training("sinus-unet-3d", {"batch": 2}, cases[:4], Path(folder, "full"), epochs=1)
        training("sinus-unet-3d", {"size": [40, 80, 64]}, cases, Path(folder, "a"))
        training("auto", {}, cases, Path(folder, "b"))
        segmenting("sinus-unet-3d", {"size": [], "patch": [32, 32, 32], "batch": 2}, cases, scan, Path(folder, "c"))
        segmenting("auto", {"patch": [32, 32, 32]}, cases, scan, Path(folder, "d"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
