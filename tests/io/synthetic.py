"""Small scans with known contents, written by libraries other than the readers under test."""

import itertools

import imagecodecs
import nibabel
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate

from cavum.volume import Grid, Scan

ORIENTATIONS = [
    np.eye(3)[:, order] * signs
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
]
GRADIENT = np.array([3.0, -5.0, 7.0])


def rotation(degrees, axis):
    turn = np.eye(3)
    a, b = (axis + 1) % 3, (axis + 2) % 3
    turn[a, a] = turn[b, b] = np.cos(np.radians(degrees))
    turn[b, a] = np.sin(np.radians(degrees))
    turn[a, b] = -turn[b, a]
    return turn


def points_of(grid):
    return grid.to_points(np.moveaxis(np.indices(grid.shape), 0, -1))


def ramp(grid):
    """A scan whose every value tells where it lies, so that any misplacement shows."""
    return Scan(np.rint(points_of(grid) @ GRADIENT).astype(np.int16), grid)


def ramp_error(scan):
    """The largest difference between the scan's values and the ramp, wherever it has data."""
    return np.abs(scan.array - points_of(scan.grid) @ GRADIENT)[scan.in_view].max()


def random_grid(seed, direction):
    random = np.random.default_rng(seed)
    shape = random.permutation([4, 5, 6])
    return Grid.build(shape, random.uniform(0.6, 3, 3).round(2), random.uniform(-30, 30, 3).round(2), direction)


def head(shape=(24, 32, 32)):
    """Air, soft tissue, fat and a shell of bone, with noise."""
    radius = np.linalg.norm(np.indices(shape).T / (np.array(shape) - 1) * 2 - 1, axis=-1).T
    hu = np.select([radius < 0.7, radius < 0.76, radius < 0.86], [35, 400 + (radius - 0.7) * 20000, -90], -1000)
    return np.clip(hu + np.random.default_rng(0).normal(0, 10, shape), -1024, None).astype(np.int16)


def decimals(values):
    return [f"{value:.6f}" for value in np.ravel(values)]


def ct_slice(pixels, position, direction=None, pixel_mm=(1, 1), **tags):
    """`pixels` are stored values. The columns of `direction` are as in a grid."""
    direction = Grid.build((1, 1, 1)).direction if direction is None else direction
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    defaults = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": "1.2.3",
        "FrameOfReferenceUID": "1.2.4",
        "SeriesInstanceUID": f"1.2.3.{tags.get('SeriesNumber', 2)}",
        "SeriesNumber": 2,
        "PatientName": "Müller^Jörg",
        "PatientID": "P4711",
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "ImagePositionPatient": decimals(position),
        "ImageOrientationPatient": decimals([direction[:, 2], direction[:, 1]]),
        "PixelSpacing": decimals(pixel_mm),
        "Rows": pixels.shape[0],
        "Columns": pixels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": tags.get("BitsStored", 16) - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "RescaleSlope": 1,
        "RescaleIntercept": 0,
        "PixelData": pixels.tobytes(),
    }
    for keyword, value in (defaults | tags).items():
        if value is not None:
            setattr(dataset, keyword, value)
    return dataset


def slices_of(scan, **tags):
    grid = scan.grid
    return [
        ct_slice(pixels, grid.to_points([index, 0, 0]), grid.direction, grid.spacing_mm[1:], **tags)
        for index, pixels in enumerate(scan.array)
    ]


def ramp_slices(positions, direction=None, shape=(12, 10), **tags):
    """Slices of the ramp at any positions, or at any heights."""
    direction = Grid.build((1, 1, 1)).direction if direction is None else direction
    positions = [(0, 0, position) if np.isscalar(position) else position for position in positions]
    planes = [Grid.build((1, *shape), 1, position, direction) for position in positions]
    return [dataset for plane in planes for dataset in slices_of(ramp(plane), **tags)]


def save(datasets, folder, prefix="IM"):
    """Neither the names nor the instance numbers are in the slices' order."""
    folder.mkdir(parents=True, exist_ok=True)
    for dataset, number in zip(datasets, np.random.default_rng(1).permutation(len(datasets)), strict=True):
        dataset.InstanceNumber = dataset.get("InstanceNumber", int(number))
        pydicom.dcmwrite(folder / f"{prefix}{number}", dataset, enforce_file_format=True)
    return folder


def encoded(dataset, syntax):
    pixels = dataset.pixel_array
    if syntax == uid.RLELossless:
        dataset.compress(syntax, encoding_plugin="pydicom")
    elif syntax.is_compressed:
        unsigned = pixels.view(np.uint16)
        frame = {
            uid.JPEGLosslessSV1: lambda: imagecodecs.jpeg8_encode(unsigned, lossless=True, bitspersample=16),
            uid.JPEGLSLossless: lambda: imagecodecs.jpegls_encode(unsigned),
            uid.JPEG2000Lossless: lambda: imagecodecs.jpeg2k_encode(pixels, codecformat="J2K", reversible=True),
        }[syntax]()
        dataset.PixelData = encapsulate([bytes(frame)])
    elif not syntax.is_little_endian:
        dataset.PixelData = pixels.byteswap().tobytes()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def enhanced(slices):
    """The slices as one multi-frame object, last slice first."""
    slices, first = slices[::-1], slices[0]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=first.ImageOrientationPatient)],
        PixelMeasuresSequence=[item(PixelSpacing=first.PixelSpacing)],
    )
    frames = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=one.ImagePositionPatient)],
            PixelValueTransformationSequence=[
                item(RescaleSlope=one.RescaleSlope, RescaleIntercept=one.RescaleIntercept)
            ],
            FrameContentSequence=[item(FrameAcquisitionNumber=one.get("AcquisitionNumber", 1))],
        )
        for one in slices
    ]
    return ct_slice(
        first.pixel_array,
        (0, 0, 0),
        **dict.fromkeys(["ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "RescaleIntercept"]),
        SOPClassUID=uid.EnhancedCTImageStorage,
        NumberOfFrames=len(slices),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=frames,
        PixelData=b"".join(one.PixelData for one in slices),
    )


def write_nifti(path, array, sform=None, qform=None, kind=nibabel.Nifti1Image, codes=(1, 1), order="<"):
    """`sform` and `qform` are grids. Axes of `array` before the last three become NIfTI's fourth and so on."""
    image = kind(array.T, None, kind.header_class(endianness=order), dtype=array.dtype)
    for setter, grid, code in zip((image.set_qform, image.set_sform), (qform, sform), codes, strict=True):
        if grid:
            setter((np.diag([-1, -1, 1, 1]) @ grid.affine)[:, [2, 1, 0, 3]], code)
    image.to_filename(path)
    return path


def write_huge_headers(folder):
    """The names of files that promise just over 2^31 voxels."""
    header = nibabel.Nifti1Header()
    header.set_data_shape((1291, 1291, 1291))
    headers = {
        "huge.nii": header.binaryblock + bytes(8),
        "huge.nrrd": b"NRRD0004\ntype: short\ndimension: 3\nsizes: 1291 1291 1291\nendian: little\nencoding: raw\n\n0",
        "huge.mha": b"NDims = 3\nDimSize = 1291 1291 1291\nElementType = MET_SHORT\nElementDataFile = LOCAL\n00",
    }
    for name, content in headers.items():
        (folder / name).write_bytes(content)
    return list(headers)
