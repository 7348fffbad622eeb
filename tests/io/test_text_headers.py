"""What the definitions of NRRD and MetaImage allow, beyond what ITK writes."""

import bz2
import gzip
import zlib

import numpy as np
import pytest
import SimpleITK as sitk

from cavum.errors import InputError
from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.io.volumes import read_volume, write_image
from cavum.volume import Grid, LabelMap
from cavum.volume.itk import grid_of

VALUES = np.arange(-300, 300, 25, dtype="<i2").reshape(4, 3, 2)
RAW = VALUES.tobytes()
TEXT = " ".join(map(str, VALUES.ravel())).encode()
GRID = Grid.build(VALUES.shape, (3, 2, 1), (10, 20, 30))
NRRD = {
    "type": "short",
    "dimension": 3,
    "sizes": "2 3 4",
    "endian": "little",
    "encoding": "raw",
    "space": "LPS",
    "space directions": "(1,0,0) (0,2,0) (0,0,3)",
    "space origin": "(10,20,30)",
}
MHA = {
    "NDims": 3,
    "DimSize": "2 3 4",
    "TransformMatrix": "1 0 0 0 1 0 0 0 1",
    "ElementSpacing": "1 2 3",
    "Offset": "10 20 30",
    "ElementType": "MET_SHORT",
}
UNORIENTED = dict.fromkeys(["space", "space directions", "space origin"])


def nrrd(folder, changes, data=RAW):
    lines = [f"{key}: {value}\n" for key, value in (NRRD | changes).items() if value is not None]
    (folder / "a.nrrd").write_bytes("".join(["NRRD0005\n# a comment\n", *lines, "\n"]).encode() + data)
    return folder / "a.nrrd"


def mha(folder, changes, data=RAW, source="LOCAL"):
    lines = [f"{key} = {value}\n" for key, value in (MHA | changes).items() if value is not None]
    (folder / "a.mha").write_bytes("".join([*lines, f"ElementDataFile = {source}\n"]).encode() + data)
    return folder / "a.mha"


def in_space(space, directions, origin, **others):
    return {"space": space, "space directions": directions, "space origin": origin} | others


AS_ITK_READS_IT = {
    "RAS": (nrrd, in_space("right-anterior-superior", "(-1,0,0) (0,-2,0) (0,0,3)", "(-10,-20,30)"), RAW),
    "LAS": (nrrd, in_space("LAS", "(1,0,0) (0,-2,0) (0,0,3)", "(10,-20,30)"), RAW),
    "big endian": (nrrd, {"endian": "big"}, VALUES.byteswap().tobytes()),
    "text": (nrrd, {"encoding": "ASCII", "endian": None}, TEXT),
    "skips": (nrrd, {"line skip": 2, "byte skip": 3}, b"a\nb\nxyz" + RAW),
    "last bytes": (nrrd, {"byteskip": -1}, b"anything" + RAW),
    "skip after unpacking": (nrrd, {"encoding": "gz", "byte skip": 3}, gzip.compress(b"xyz" + RAW)),
    "MSB": (mha, {"ElementByteOrderMSB": True}, VALUES.byteswap().tobytes()),
    "MHA text": (mha, {"BinaryData": False}, TEXT + b"\n"),
    "32-bit long": (mha, {"ElementType": "MET_LONG"}, VALUES.astype("<i4").tobytes()),
    "synonyms": (mha, {"Offset": None, "Position": "10 20 30", "ElementSpacing": None, "ElementSize": "1 2 3"}, RAW),
}
BEYOND_ITK = {
    "RAS with time": (
        nrrd,
        in_space("RAST", "(-1,0,0,0) (0,-2,0,0) (0,0,3,0) (0,0,0,1)", "(-10,-20,30,5)", dimension=4, sizes="2 3 4 1"),
        RAW,
    ),
    "a first axis of 1": (
        nrrd,
        in_space("LPS", "none (1,0,0) (0,2,0) (0,0,3)", "(10,20,30)", dimension=4, sizes="1 2 3 4"),
        RAW,
    ),
    "cm": (nrrd, in_space("LPS", "(.1,0,0) (0,.2,0) (0,0,.3)", "(1,2,3)") | {"space units": '"cm" ' * 3}, RAW),
    "bzip2": (nrrd, {"encoding": "bzip2"}, bz2.compress(RAW)),
    "MHA cm": (mha, {"DistanceUnits": "cm", "ElementSpacing": ".1 .2 .3", "Offset": "1 2 3"}, RAW),
    "MHA scaled": (
        mha,
        {"ElementToIntensityFunctionSlope": 5, "ElementToIntensityFunctionOffset": -1000},
        ((VALUES + 1000) // 5).tobytes(),
    ),
}


@pytest.mark.parametrize("name", AS_ITK_READS_IT | BEYOND_ITK)
def test_every_spelling_gives_the_same_voxels_in_the_same_place(tmp_path, name):
    write, changes, data = (AS_ITK_READS_IT | BEYOND_ITK)[name]
    scan = read_scan(path := write(tmp_path, changes, data))
    assert np.array_equal(scan.array, VALUES)
    assert scan.grid.matches(GRID)
    assert scan.warnings == ()
    if name in AS_ITK_READS_IT:
        assert np.array_equal(sitk.GetArrayFromImage(peer := sitk.ReadImage(path)), VALUES)
        assert grid_of(peer).matches(GRID)


@pytest.mark.parametrize(
    ("write", "changes", "warnings"),
    [
        (nrrd, {"space": "3D-right-handed"}, ["no orientation"]),
        (nrrd, {"space": "scanner-xyz"}, ["no orientation"]),
        (nrrd, UNORIENTED | {"spacings": "1 2 3", "axis mins": "4 5 6"}, ["no orientation"]),
        (nrrd, {"space directions": None, "space origin": None}, ["no orientation", "no voxel size"]),
        (mha, {"TransformMatrix": None}, ["no orientation"]),
        (mha, {"ElementSpacing": None}, ["no voxel size"]),
    ],
)
def test_geometry_that_is_not_stated_is_assumed_as_in_itk_and_reported(tmp_path, write, changes, warnings):
    scan = read_scan(path := write(tmp_path, changes))
    assert all(part in warning for part, warning in zip(warnings, scan.warnings, strict=True))
    assert scan.grid.matches(grid_of(sitk.ReadImage(path)))


@pytest.mark.parametrize(
    ("write", "changes", "data", "message"),
    [
        (mha, {"CompressedData": True}, zlib.compress(RAW, 0).replace(RAW[4:8], bytes(4)), "damaged"),
        (mha, {"CompressedData": True}, zlib.compress(RAW[:30]), "truncated"),
        (mha, {"DimSize": "2 3"}, RAW, "damaged"),
        (mha, {"ElementSpacing": "1 0 1"}, RAW, "cannot be placed"),
        (nrrd, {"encoding": "gzip"}, gzip.compress(RAW, 0).replace(RAW[4:8], bytes(4)), "damaged"),
        (nrrd, {"encoding": "text"}, TEXT[:30], "truncated"),
        (nrrd, {"encoding": "hex"}, RAW.hex().encode(), "encoded as hex"),
        (nrrd, {"endian": None}, RAW, "damaged"),
        (nrrd, {"sizes": "2 3 -4"}, RAW, "damaged"),
        (nrrd, {"space units": '"px" "px" "px"'}, RAW, "'px', which is no known length"),
        (nrrd, {"data file": "gone.raw"}, b"", r"gone\.raw, which is missing"),
        (nrrd, {"data file": "slice%03d.raw 1 4 1"}, b"", "several files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_right_is_refused(tmp_path, write, changes, data, message):
    with pytest.raises(InputError, match=rf"a\.(nrrd|mha) .*{message}"):
        read_scan(write(tmp_path, changes, data))


def test_a_detached_header_reaches_only_into_its_own_folder(tmp_path):
    (folder := tmp_path / "scan").mkdir()
    for place in (tmp_path, folder):
        (place / "Schädel 1.raw").write_bytes(RAW)
    for write in (lambda name: nrrd(folder, {"data file": name}, b""), lambda name: mha(folder, {}, b"", name)):
        assert np.array_equal(read_scan(write("./Schädel 1.raw")).array, VALUES)
        for outside in ("../Schädel 1.raw", tmp_path / "Schädel 1.raw"):
            with pytest.raises(InputError, match="outside its folder"):
                read_scan(write(outside))


@pytest.mark.parametrize("ending", [".nrrd", ".mha"])
def test_a_flat_picture_becomes_one_slice_as_in_itk(tmp_path, ending):
    image = sitk.GetImageFromArray(VALUES[0])
    image.SetSpacing((0.5, 2))
    image.SetOrigin((3, 4))
    image.SetDirection((0, 1, 1, 0))
    sitk.WriteImage(image, tmp_path / f"a{ending}")
    volume = read_volume(tmp_path / f"a{ending}")
    assert volume.flat
    assert np.array_equal(volume.layers[0, 0], VALUES[0])
    assert np.allclose(volume.grid.affine, grid_of(sitk.JoinSeries([image])).affine)


def test_a_name_with_a_line_break_or_a_backslash_stays_a_name(tmp_path):
    names = {1: "left\nsizes: 9 9 9", 2: r"a\n: b:=c"}
    write_image(LabelMap((VALUES % 3).astype(np.uint8), GRID, names), tmp_path / "a.nrrd")
    assert read_mask(tmp_path / "a.nrrd").names == names
    assert sitk.ReadImage(tmp_path / "a.nrrd").GetMetaData("Segment0_Name") == names[1]
