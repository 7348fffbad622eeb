"""The regions as masks and surfaces, and the mesh files."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from scipy import ndimage

from cavum.io.meshes import ColouredMesh, write_glb, write_stl
from cavum.io.output import remove
from cavum.report.sinus.palette import OPACIFIED, air_colour
from cavum.report.viewer import Part
from cavum.sinus.regions import NASAL_AIR, title
from cavum.sinus.result import SinusResult
from cavum.volume import Box, LabelMap
from cavum.volume.images import Image
from cavum.volume.mesh import Mesh, surface

_AIR_OPACITY = 0.4


@dataclass(frozen=True)
class Shape:
    """A region whole, and as the parts that are drawn: its air and, if it has any, its opacified tissue."""

    name: str
    mask: Image
    mesh: Mesh
    parts: list[Part]


def shapes_of(result: SinusResult, pool: Executor) -> list[Shape]:
    shapes = [
        pool.submit(_shape, labels, value, box, opacified)
        for labels, first, opacified in ((result.cavities, 1, result.opacified), (result.air, NASAL_AIR, None))
        for value, box in enumerate(ndimage.find_objects(labels.array), start=1)
        if box is not None and value >= first
    ]
    return [shape.result() for shape in shapes]


def _shape(labels: LabelMap, value: int, tight: Box, opacified: LabelMap | None) -> Shape:
    box = tuple(slice(max(part.start - 1, 0), part.stop + 1) for part in tight)
    name, whole = labels.names[value], Image(labels.array[box] == value, labels.grid.crop(box))
    mesh = surface(whole)
    air, air_mesh, tissue_parts = whole, mesh, []
    if opacified is not None and (tissue := opacified.array[box] == value).any():
        filled, air = Image(tissue, whole.grid), Image(whole.array & ~tissue, whole.grid)
        tissue_parts = [Part(title(name), "opacified", filled, OPACIFIED, surface(filled))]
        # A speck of tissue leaves no dent that could be seen.
        air_mesh = surface(air) if tissue.sum() > 0.01 * whole.array.sum() else mesh
    return Shape(
        name, whole, mesh, [Part(title(name), "air", air, air_colour(name), air_mesh, _AIR_OPACITY), *tissue_parts]
    )


def coloured_meshes(shapes: list[Shape]) -> list[ColouredMesh]:
    return [
        ColouredMesh(f"{shape.name}_{part.name}", part.mesh, part.colour, part.opacity)
        for shape in shapes
        for part in shape.parts
        if part.mesh is not None and len(part.mesh.faces)
    ]


def write_meshes(shapes: list[Shape], names: list[str], folder: Path) -> None:
    """An STL per region and one glTF scene. An earlier run's STL of any of `names` must not pass for this patient's."""
    for name in names:
        remove(folder / f"{name}.stl")
    for shape in shapes:
        write_stl(shape.mesh, folder / f"{shape.name}.stl")
    write_glb(coloured_meshes(shapes), folder / "sinuses.glb")
