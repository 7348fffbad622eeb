import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.errors import InputError
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.training.check import require_sound
from cavum.training.dataset import find_cases
from cavum.training.faults.fingerprint import copies, fingerprint
from cavum.training.recipe import load_recipe
from cavum.volume import Grid, LabelMap
from tests.training.labelled import bodies, body, put


@pytest.fixture
def folder(tmp_path):
    (bodies(tmp_path) / "split.csv").write_text(
        "case,split\nc0,validation\nc1,test\n" + "".join(f"c{n},train\n" for n in range(2, 6))
    )
    return tmp_path


def faults(folder, **options):
    return [(fault.kind, *fault.cases, fault.stops) for fault in api.check(folder, **options).faults]


def name_labels(folder, *names):
    (folder / "dataset.json").write_text(json.dumps({"labels": dict(enumerate(["background", *names]))}))


def change(folder, number, new_array):
    labels = body(number)[1]
    put(folder, f"c{number}", labels=replace(labels, array=new_array(labels.array)))


def swapped(array):
    return np.uint8([0, 2, 1])[array]


def test_a_sound_data_set_has_no_fault(folder):
    assert faults(folder) == []


def test_nasalseg_has_its_known_faults_and_passes_with_the_sinus_recipe(data):
    sinus, plain = (api.check(data / "nasalseg", recipe=recipe) for recipe in ("sinus", "auto"))
    assert sinus.sound
    assert {fault.cases for fault in sinus.faults} <= {("P095",)}
    assert not plain.sound
    proposed, known = tomllib.loads(plain.corrections())["corrections"], sinus.recipe.corrections
    assert sorted(proposed["align_by_index"]) == sorted(known.align_by_index)
    assert proposed["relabel"] == {"P047": list(known.relabel["P047"])}


def test_the_recipe_that_the_command_prints_mends_the_faults(folder, cavum):
    name_labels(folder, "right ball", "left ball")
    put(folder, "c2", labels=replace(body(2)[1], grid=Grid.build((12, 32, 40), (5, 1, 1))))
    change(folder, 3, swapped)
    change(folder, 4, lambda array: array + 7 * (np.arange(array.size) == 0).reshape(array.shape))
    assert faults(folder) == [("misaligned", "c2", True), ("stray", "c4", True), ("swapped", "c3", True)]
    with pytest.raises(InputError, match=r"(?s)c2.*align_by_index.*c4.*c3.*cavum check"):
        require_sound(find_cases(folder, 0, 0), load_recipe("auto"))

    run = cavum("check", folder)
    assert run.returncode == 1
    (folder / "mended.toml").write_text(run.stdout[run.stdout.index("format_version") : run.stdout.rindex("]") + 1])
    assert faults(folder, recipe=folder / "mended.toml") == []


def test_unnamed_sides_only_warn_and_right_ones_can_be_confirmed(folder):
    change(folder, 3, swapped)
    assert ("swapped", "c3", False) in faults(folder)
    name_labels(folder, "Right", "Left")
    (folder / "r.toml").write_text('format_version = 1\nname = "r"\ncorrections.relabel.c3 = [0, 1, 2]')
    assert "swapped" not in {kind for kind, *_ in faults(folder, recipe=folder / "r.toml")}


def test_an_empty_mask_is_a_negative_unless_all_are(folder):
    change(folder, 2, np.zeros_like)
    with pytest.warns(UserWarning, match="c2: The mask is empty"):
        require_sound(find_cases(folder, 0, 0), load_recipe("auto"))
    for number in (3, 4, 5):
        change(folder, number, np.zeros_like)
    assert faults(folder) == [("empty", "c2", "c3", "c4", "c5", True)]


def test_a_mask_flipped_under_a_right_header_shows_in_its_tissue(folder):
    change(folder, 2, lambda array: np.roll(array, 14, axis=1))
    assert ("misaligned", "c2", False) in faults(folder)


def test_every_broken_case_is_named_and_a_test_case_stops_nothing(folder):
    for number in (1, 2):
        scan = body(number)[0]
        put(folder, f"c{number}", replace(scan, array=(scan.array / 2000 + 0.5).astype(np.float32)))
    (folder / "labels" / "c3.nii").write_bytes(b"not a mask")
    put(folder, "c4", labels=LabelMap(body(4)[0].array, body(4)[0].grid))
    assert faults(folder) == [
        ("not_hu", "c2", True),
        ("unreadable", "c3", True),
        ("stray", "c4", True),
        ("not_hu", "c1", False),
    ]


def test_segments_drawn_in_another_order_are_found_by_name(folder):
    for number in range(6):
        (folder / "labels" / f"c{number}.nii").unlink()
        names = {1: "fat", 2: "stone"} if number == 4 else {1: "stone", 2: "fat"}
        write_image(replace(body(number)[1], names=names), folder / "labels" / f"c{number}.seg.nrrd")
    assert set(faults(folder)) == {("names", "c4", True)}


def test_a_duplicate_stops_training_only_across_a_split(folder):
    put(folder, "c3", *body(2))
    assert faults(folder) == [("duplicate", "c2", "c3", False)]
    put(folder, "c3", *(image.transpose((2, 0, 1)) for image in body(1)))
    assert faults(folder) == [("duplicate", "c1", "c3", True)]


def test_a_crop_of_a_real_scan_is_its_duplicate(data):
    first, second = (read_scan(data / "nasalseg" / "images" / f"{name}_img.nrrd") for name in ("P001", "P002"))
    for seed in range(5):
        starts = np.random.default_rng(seed).integers(1, 20, 3)
        crop = first.crop(tuple(slice(None, start, -1) for start in starts))
        crop = replace(crop, array=crop.array.astype(np.float32))
        assert list(copies([fingerprint(scan) for scan in (first, second, crop)])) == [(0, 2)]
