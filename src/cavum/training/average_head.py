"""Makes the demo's scan: an average of healthy training heads, with simulated disease on the right side.

python -m cavum.training.average_head DATASET src/cavum/sinus/sample.nii.gz
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from cavum.io.volumes import write_image
from cavum.segment.locate import locate
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.simulate.fields import blur, smooth_noise
from cavum.simulate.scanner import sharpen
from cavum.simulate.sinus_disease import paint
from cavum.training import sinus_targets
from cavum.training.cavity_labels import ETHMOID, MAXILLARY, UNSURE
from cavum.training.dataset import find_cases
from cavum.training.recipe import load_recipe
from cavum.volume import PADDING_HU, Grid, Scan
from cavum.volume.itk import to_itk
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import coordinates

_GRID = Grid.build((74, 150, 128), (1.0, 0.75, 0.75), (-47.625, -56, -30))
_HEADS = 16


def average_head(dataset: Path, model: Model) -> Scan:
    """The healthy heads that are most in view are warped onto one, averaged, and warped back to their mean shape."""
    assert model.atlas is not None
    recipe, rng = load_recipe("sinus"), np.random.default_rng(0)
    diseased = {name for names in recipe.corrections.no_cavity.values() for name in names}
    heads = []
    for case in find_cases(dataset, 0, 0):
        if case.name not in diseased:
            scan, _ = case.read(recipe.corrections)
            pose = locate(scan, model.atlas).pose
            scan = sinus_targets.with_eyes(scan, sinus_targets.blanked_orbits(scan, pose), pose, rng)
            heads.append(replace(resample_scan(scan, _GRID.moved(pose)), grid=_GRID))
    heads = sorted(heads, key=lambda head: -head.in_view.mean())[:_HEADS]
    rough = sum(head.array * head.in_view for head in heads) / np.maximum(sum(head.in_view for head in heads), 1)
    images = [to_itk(np.where(head.in_view, head.array, rough).astype(np.float32), _GRID) for head in heads]
    fields = [_warp(images[0], image) for image in images]
    warped = [sitk.GetArrayFromImage(_warped(image, field)) for image, field in zip(images, fields, strict=True)]
    # Where some heads have air and others bone, a mean would look like mucus.
    middle = to_itk(np.median(warped, axis=0), _GRID)
    mean_field = sitk.GetImageFromArray(np.mean([sitk.GetArrayFromImage(field) for field in fields], axis=0))
    mean_field.CopyInformation(images[0])
    middle = _warped(middle, sitk.InvertDisplacementField(mean_field, enforceBoundaryCondition=False))
    # Averaging and interpolating blur; this brings the walls back to a soft kernel's sharpness.
    return sharpen(Scan(sitk.GetArrayFromImage(middle), _GRID), 1.2, 1.0)


def _warp(fixed: sitk.Image, moving: sitk.Image) -> sitk.Image:
    """Thirion's demons, coarse to fine."""
    demons = sitk.FastSymmetricForcesDemonsRegistrationFilter()
    demons.SetStandardDeviations(0.9)
    field = sitk.Image(fixed.GetSize(), sitk.sitkVectorFloat64)
    field.CopyInformation(fixed)
    for shrink, iterations in ((4, 40), (2, 40), (1, 8)):
        pair = [sitk.BinShrink(sitk.Clamp(image, upperBound=700), [shrink] * 3) for image in (fixed, moving)]
        demons.SetNumberOfIterations(iterations)
        field = demons.Execute(*pair, sitk.Resample(field, pair[0], useNearestNeighborExtrapolator=True))
    return field


def _warped(image: sitk.Image, field: sitk.Image) -> sitk.Image:
    transform = sitk.DisplacementFieldTransform(sitk.Image(field))
    return sitk.Resample(image, transform, useNearestNeighborExtrapolator=True)


def with_demo_disease(head: Scan, model: Model) -> Scan:
    """A blocked right ostium: mucosa and fluid in the maxillary sinus, and part of the anterior ethmoid filled."""
    prediction = predict(head, model)
    assert prediction.pose is not None
    layers = sinus_targets.layers(head, prediction.labels("labels", head.grid), prediction.pose, [])
    territory, depth_mm = layers["territory"], layers["depth"] * sinus_targets.DEPTH_UNIT_MM
    x, y, z = coordinates(head.grid)
    rough = smooth_noise(head.grid, 7, np.random.default_rng(1))
    diseased = (territory == MAXILLARY) & ((depth_mm < 2.2 + 0.7 * rough) | (y + 3 * np.exp(-depth_mm / 2) > 3))
    diseased |= np.isin(territory, (ETHMOID, UNSURE)) & (x < 0) & (y < -9) & (z + 3 * rough < 27)
    diseased |= (territory > 0) & (np.sqrt((x + 14) ** 2 + (y + 15) ** 2 + (z - 12) ** 2) < 5)
    painted = paint(head, blur(diseased, head.grid, 0.6), 35 + 5 * rough, 200)
    hu = np.where(painted.in_view, np.rint(painted.array / 8) * 8, PADDING_HU)
    return replace(painted, array=hu.astype(np.int16))


if __name__ == "__main__":
    shipped = Model.load("sinus")
    write_image(with_demo_disease(average_head(Path(sys.argv[1]), shipped), shipped), Path(sys.argv[2]))
