"""Each stated limit, through each command, in a process that has little memory and little processor time."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nibabel
import numpy as np
import pytest

from cavum.io.limits import MAX_FILES
from cavum.io.rows import write_csv
from cavum.io.tables import MAX_BYTES
from cavum.io.volumes import write_image
from tests.appendix.phantom import appendix, tube_mask
from tests.cli.brought_scans import past_the_limits
from tests.io.synthetic import ct_slice, save

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

ROOT = Path(__file__).parents[2]
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
from tests.cli.commands import cavum
print(json.dumps([cavum(*line).printed for line in json.load(sys.stdin)]))
"""
OF_A_SCAN = [
    "info {}",
    "convert {} out.nii",
    "segment {} -o out.nii",
    "sinus {} -o out",
    "appendix {} --mask mask.nii -o out",
    "features {} mask.nii -o out.csv",
]
OF_A_MASK = ["appendix scan.nii --mask {} -o out", "features scan.nii {} -o out.csv", "evaluate mask.nii {} -o out.csv"]
OF_A_TABLE = [
    "study {} --outcome ill -o out",
    "predict {model} {} -o out.csv",
    "features {} -o out.csv",
    "batch sinus {} -o out",
    "check {}",
]


def trials(folder):
    """Commands, the input for them, and the words of the refusal."""
    scans = past_the_limits(folder)
    yield from ((OF_A_SCAN, name, words) for name, words in scans.items())
    yield from ((OF_A_MASK, name, words) for name, words in scans.items() if name.startswith(("huge", "frames")))
    write_csv(folder / "cases.csv", ({"case": n, "Image": name, "Mask": "mask.nii"} for n, name in enumerate(scans)))
    yield from ((["check {}"], "cases.csv", words) for words in set(scans.values()))

    with zipfile.ZipFile(folder / "many.zip", "w") as archive:
        for number in range(MAX_FILES + 1):
            archive.writestr(str(number), b"")
    yield ["convert {} out.nii"], "many.zip", "more than 200,000 files"

    with (folder / "long.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with zipfile.ZipFile(folder / "bomb.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", b"x")
        archive.infolist()[0].file_size = MAX_BYTES + 1
    yield from ((OF_A_TABLE, name, "limit of 1024 MB") for name in ("long.csv", "bomb.xlsx"))

    for name, setting, words in (
        ("fine.yaml", "resampledPixelSpacing: [0.02, 0.02, 0.02]", "268,435,456"),
        ("narrow.yaml", "binWidth: 0.001", "8192"),
    ):
        (folder / name).write_text(f"setting: {{{setting}}}", encoding="utf-8")
        yield ["features scan.nii mask.nii --params {} -o out.csv"], name, words

    # Within the limit, and so allocated. That this fails shows that the cap is in force.
    header = nibabel.Nifti1Header()
    header.set_data_shape((1000, 1000, 1000))
    (folder / "large.nii").write_bytes(header.binaryblock + bytes(8))
    yield OF_A_SCAN, "large.nii", "too little free memory"
    save(
        [ct_slice(np.zeros((2, 2), np.int16), (0, 0, z), Rows=20000, Columns=20000) for z in range(3)], folder / "large"
    )
    yield OF_A_SCAN[1:], "large", "too little free memory"


def test_what_is_past_a_limit_is_refused_within_a_gigabyte(tmp_path):
    write_image(appendix(12), tmp_path / "scan.nii")
    write_image(tube_mask(12), tmp_path / "mask.nii")
    model = ROOT / "tests/study/model_v1.json"
    asked = [
        ([part.format(name, model=model) for part in command.split()], words)
        for commands, name, words in trials(tmp_path)
        for command in commands
    ]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps([line for line, _ in asked]),
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), *sys.path])), "OPENBLAS_NUM_THREADS": "1"},
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    answers = zip(asked, json.loads(done.stdout), strict=True)
    assert [
        (line, printed) for (line, words), printed in answers if "Error" not in printed or words not in printed
    ] == []
    assert not list(tmp_path.glob("out*"))
