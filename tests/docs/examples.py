"""Small made-up files, under the names that the manual gives to a reader's own."""

import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from cavum import api
from cavum.io.output import write_json
from cavum.io.rows import write_csv
from cavum.io.tables_workbook import write_workbook
from cavum.io.volumes import write_image
from cavum.sinus.sample import sample_scan
from cavum.volume import Grid
from cavum.volume.resample import resample_labels, resample_scan
from tests.appendix import phantom
from tests.docs.manual import ROOT, blocks
from tests.io.synthetic import save, slices_of
from tests.io.test_dicom_masks import STUDY, write_seg
from tests.study.cohort import QUICK, cohort
from tests.training.conftest import TINY

BASE, TIP = np.array([(-71, -171, -936), (-53, -140, -970)])


@cache
def abdomen():
    """A tube between the manual's two points, and its mask."""
    turn = Rotation.align_vectors([TIP - BASE], [np.subtract(phantom.TIP, phantom.BASE)])[0].as_matrix()
    pose = np.block([[turn, (BASE + TIP)[:, None] / 2], [np.zeros(3), 1]])
    grid = Grid.build((48, 64, 56), (1.25, 0.9, 0.9))
    grid = Grid.build(grid.shape, grid.spacing_mm, (BASE + TIP) / 2 - grid.centre_mm)
    scan = resample_scan(phantom.appendix(12).moved(pose), grid)
    scan = replace(scan, array=np.where(scan.in_view, scan.array, -100).astype(np.int16))
    return scan, resample_labels(phantom.tube_mask(12).moved(pose), grid)


def _slices(text):
    is_head = re.search(r"(?i)sinus|head|^(segment|explain|listen)\b(?!.*--model)", text)
    scan = sample_scan() if is_head else abdomen()[0]
    return slices_of(scan, SeriesNumber=3, SliceThickness=f"{scan.grid.spacing_mm[0]:g}", **STUDY)


def _patients():
    table = cohort(60, features=4).drop(columns="split").rename(columns={"wall": "fecalith"})
    return table.assign(complicated=(table.pathology == "complicated").astype(int))


def _table(path, text):
    table = _patients().drop(columns="pathology" if "--outcome complicated" in text else "complicated")
    if "--clinical" in text:
        is_feature = table.columns.str.startswith("original_")
        table = table.loc[:, (table.columns == "case") | (is_feature == (path.stem == "features"))]
    if "--label" in text:
        table = table.assign(label=1)
    rows = table.to_dict("records")
    write_workbook(path, {"patients": rows}) if path.suffix == ".xlsx" else write_csv(path, rows)


def _risk_model(path, text):
    """Of just the values that the command gives."""
    table, names = _patients(), re.findall(r"--value (\w+)=", text) or ["age"]
    table = table[["case", "complicated"]].assign(
        **{name: table[name] + table[name].std() * table.complicated for name in names}
    )
    write_json(path, api.study(table, "complicated", settings=QUICK).model.to_json())


def _data_set(path, _):
    scan, mask = (image.crop(np.s_[12:36, 16:48, 12:44]) for image in abdomen())
    for number in range(6):
        noise = np.random.default_rng(number).normal(0, 10, scan.grid.shape).astype(np.int16)
        write_image(replace(scan, array=scan.array + noise), path / "images" / f"P{number}.nii.gz")
        write_image(mask, path / "labels" / f"P{number}.nii.gz")


def _cases(path, text):
    save(_slices(text), path.parent / "P1")
    write_image(abdomen()[1], path.parent / "P1_mask.nii.gz")
    write_csv(path, [{"case": "P1", "Image": "P1", "Mask": "P1_mask.nii.gz"}])


def _pictures(path, _):
    path.mkdir()
    for number, pixels in enumerate(abdomen()[0].array[:5]):
        Image.fromarray(np.clip(pixels + 128, 0, 255).astype(np.uint8)).save(path / f"{number}.png")


def _segmentation(path, text):
    inside = abdomen()[1].array
    write_seg(path, _slices(text), np.stack([inside, (inside if "structures" in path.name else 0 * inside)], -1))


def _two_labels(path, _):
    mask = abdomen()[1]
    write_image(replace(mask, array=mask.array * np.uint8([1, 2]).repeat(24)[:, None, None]), path)


class Examples:
    """`kept` is a folder for what is too slow to make twice."""

    def __init__(self, kept):
        self._kept = kept
        self._makers = {
            "SCAN|EXPORT|(pacs-)?export|dicom|head": lambda path, text: save(_slices(text), path),
            "scans": lambda path, text: save(_slices(text), path / "P1"),
            r"(scan|new)\.(nii\.gz|nrrd)": lambda path, _: write_image(abdomen()[0], path),
            r"(mask|appendix)\.(nii\.gz|nrrd)": lambda path, _: write_image(abdomen()[1], path),
            "PREDICTED|TRUTH": lambda path, _: write_image(abdomen()[1], path / "P1.nii.gz"),
            r"tumour\.seg\.nrrd": _two_labels,
            r"(liver|structures)\.dcm": _segmentation,
            "slices": _pictures,
            r"cases\.csv": _cases,
            r"(patients|new_patients|features|clinical|results/results)\.(csv|xlsx)": _table,
            r"params\.yaml": lambda path, _: path.write_text(blocks(ROOT / "docs/radiomics.md", "yaml")[0], "utf-8"),
            r"study/model\.json": _risk_model,
            "DATASET|AOCR2024|cavum-dataset": _data_set,
            r"(A|B|search/best\.toml)": lambda path, _: path.write_text(TINY.replace("tiny", path.stem), "utf-8"),
            "EARLIER": lambda path, _: shutil.copytree(self._earlier(), path),
            "MODEL|model": lambda path, _: shutil.copytree(self._model(), path),
        }

    def _earlier(self):
        if not (self._kept / "earlier").exists():
            write_json(self._kept / "earlier/result.json", api.demo().findings.document())
        return self._kept / "earlier"

    def _model(self):
        if not (self._kept / "model").exists():
            _data_set(self._kept / "data", "")
            (self._kept / "tiny.toml").write_text(TINY, "utf-8")
            api.train(self._kept / "data", self._kept / "model", recipe=self._kept / "tiny.toml", steps=2)
        return self._kept / "model"

    def make(self, folder, names, text):
        """Those of `names` that stand for an input of the example `text`."""
        for name in dict.fromkeys(name.rstrip("/") for name in names):
            for pattern, maker in self._makers.items():
                if re.fullmatch(pattern, name) and not (path := Path(folder, name)).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    maker(path, text)

    def prepare(self, folder, words):
        """Make a command's inputs, and give its words with real points in place of `...`."""
        points = iter(f"--point={x},{y},{z}" for x, y, z in (BASE, TIP))
        words = [next(points) if word == "--point=..." else word for word in words]
        outputs = {words[words.index("-o") + 1]} if "-o" in words else set(words[2:3] if words[0] == "convert" else ())
        self.make(folder, [word for word in words[1:] if word not in outputs], " ".join(words))
        return words
