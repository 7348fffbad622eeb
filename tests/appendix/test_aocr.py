import pytest

from cavum.errors import InputError
from cavum.io.volumes import write_image
from tests.appendix.phantom import appendix, tube_mask

pytest.importorskip("pydantic")

from cavum.training.dataset import find_cases
from cavum.training.recipe import Corrections

IDS = [f"Zx{number:048X}" for number in (0xAB, 0xCD, 0xEF)]


def download(folder, images, masks, ending):
    scan = appendix(10)
    for name in IDS[:2]:
        write_image(scan, folder / images / f"{name}{ending}")
        write_image(tube_mask(10), folder / masks / f"{name}_label{ending}")
    (folder / "3_Test1_Image").mkdir()
    (folder / "3_Test1_Image" / f"{IDS[2]}{ending}").write_text("never read")
    (folder / "TrainValid_split.csv").write_bytes(
        f"id,scan-level label,group\r\n{IDS[0]},1,Train\r\n{IDS[1]},1,Valid\r\n".encode()
    )


@pytest.mark.parametrize(
    "layout",
    [
        ("1_Train,Valid_Image", "2_Train,Valid_Mask", ".nii.gz"),
        ("TrainValid_Image/train_data", "TrainValid_Mask/2_Train,Valid_Mask", ".nii"),
    ],
)
def test_each_copys_layout_gives_the_published_split(tmp_path, layout):
    download(tmp_path / "archive", *layout)
    cases = find_cases(tmp_path, 0.9, 0)
    assert [(case.name, case.split) for case in cases] == [(IDS[0], "train"), (IDS[1], "validation")]
    assert cases[0].read(Corrections())[1].array.sum() == tube_mask(10).array.sum()


def test_a_case_without_its_mask_is_named(tmp_path):
    download(tmp_path, "1_Train,Valid_Image", "2_Train,Valid_Mask", ".nii")
    next(tmp_path.rglob(f"{IDS[1]}_label.nii")).unlink()
    with pytest.raises(InputError, match=IDS[1]):
        find_cases(tmp_path, 0.1, 0)
