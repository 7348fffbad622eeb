"""nnU-Net at its fastest setting: one fold, no mirroring, no worker processes. Run in nnU-Net's own environment.

nnunet_peer.py plan NASALSEG MODEL      plans a network for the training scans, and stores untrained weights
nnunet_peer.py predict MODEL SCAN OUT   untrained weights take as long as trained ones
"""

import csv
import json
import os
import shutil
import sys
from pathlib import Path


def plan(nasalseg, model):
    name = "Dataset001_NasalSeg"
    os.environ.update({f"nnUNet_{part}": str(model / part) for part in ("raw", "preprocessed", "results")})
    import torch
    from nnunetv2.experiment_planning.plan_and_preprocess_api import (
        extract_fingerprint_dataset,
        plan_experiment_dataset,
    )
    from nnunetv2.utilities.get_network_from_plans import get_network_from_plans

    raw = model / "raw" / name
    with (nasalseg / "split.csv").open() as file:
        cases = [row["case"] for row in csv.DictReader(file) if row["split"] == "train"]
    for folder, source, ending in (("imagesTr", "images/{}_img.nrrd", "_0000"), ("labelsTr", "labels/{}_seg.nrrd", "")):
        (raw / folder).mkdir(parents=True, exist_ok=True)
        for case in cases:
            shutil.copyfile(nasalseg / source.format(case), raw / folder / f"{case}{ending}.nrrd")
    labels = {"background": 0} | {str(value): value for value in range(1, 6)}
    dataset = {"channel_names": {"0": "CT"}, "labels": labels, "numTraining": len(cases), "file_ending": ".nrrd"}
    for folder in (raw, model):
        (folder / "dataset.json").write_text(json.dumps(dataset))
    extract_fingerprint_dataset(1, num_processes=1, verbose=False)
    plans, _ = plan_experiment_dataset(1)
    shutil.copyfile(model / "preprocessed" / name / "nnUNetPlans.json", model / "plans.json")

    design = plans["configurations"]["3d_fullres"]["architecture"]
    network = get_network_from_plans(
        design["network_class_name"], design["arch_kwargs"], design["_kw_requires_import"], 1, 6, deep_supervision=False
    )
    # A trained network labels little; random weights would label everything and slow the export down.
    network.decoder.seg_layers[-1].bias.data[0] = 100
    checkpoint = {"trainer_name": "nnUNetTrainer", "init_args": {"configuration": "3d_fullres"}}
    (model / "fold_0").mkdir(exist_ok=True)
    checkpoint |= {"inference_allowed_mirroring_axes": None, "network_weights": network.state_dict()}
    torch.save(checkpoint, model / "fold_0" / "checkpoint_final.pth")


def predict(model, scan, output):
    import torch
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    torch.set_num_threads(os.cpu_count())
    predictor = nnUNetPredictor(use_mirroring=False, device=torch.device("cpu"), perform_everything_on_device=False)
    predictor.initialize_from_trained_model_folder(str(model), use_folds=(0,))
    predictor.predict_from_files_sequential([[str(scan)]], [str(output)])


if __name__ == "__main__":
    {"plan": plan, "predict": predict}[sys.argv[1]](*map(Path, sys.argv[2:]))
