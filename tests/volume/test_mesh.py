import numpy as np
import pytest
import trimesh

from cavum.volume import Grid
from cavum.volume.images import Image
from cavum.volume.mesh import simplified, surface
from cavum.volume.transforms import MIRROR, rotation

SPACING_MM = (1.5, 0.6, 0.6)


def every_pair_of_cubes():
    """All 4096 ways to fill two neighbouring cubes of the marching lattice, set apart from each other."""
    blocks = (np.arange(4096)[:, None] >> np.arange(12) & 1).astype(bool).reshape(16, 16, 16, 3, 2, 2)
    return np.pad(blocks, [(0, 0)] * 3 + [(0, 1)] * 3).transpose(0, 3, 1, 4, 2, 5).reshape(64, 48, 48)


MASKS = {
    "one voxel": np.ones((1, 1, 1), bool),
    "whole array": np.ones((5, 6, 7), np.uint8),
    "sheet": np.ones((1, 20, 20), bool),
    "thread": np.ones((30, 1, 1), bool),
    "hollow": np.pad(np.zeros((4, 4, 4), bool), 2, constant_values=True),
    "checkerboard": np.indices((8, 8, 8)).sum(axis=0) % 2,
    "noise": np.random.default_rng(0).random((16, 16, 16)) < 0.5,
    **{f"cube pairs {n}": np.moveaxis(every_pair_of_cubes(), 0, n) for n in range(3)},
}


def checked(mesh):
    return trimesh.Trimesh(mesh.vertices_mm, mesh.faces, process=False)


def ball(grid):
    points = grid.to_points(np.moveaxis(np.indices(grid.shape), 0, -1))
    return Image(np.linalg.norm(points - grid.centre_mm, axis=-1) <= 10, grid)


@pytest.mark.parametrize("name", MASKS)
def test_surface_is_watertight_and_encloses_the_voxels_volume(name):
    mask = Image(MASKS[name], Grid.build(MASKS[name].shape, SPACING_MM))
    mesh = checked(surface(mask))
    assert mesh.is_watertight
    assert mesh.is_winding_consistent
    assert mesh.volume / 1000 == pytest.approx(mask.array.sum() * mask.grid.voxel_ml, rel=0.02)


@pytest.mark.parametrize("transform", [np.eye(4), MIRROR, rotation((20, 30, -10))])
def test_ball_is_smooth_in_place_and_faces_outwards(transform):
    grid = Grid.build((20, 44, 44), SPACING_MM, (-70, 20, 300)).moved(transform)
    mesh = surface(ball(grid))
    outwards = mesh.vertices_mm - grid.centre_mm
    radii = np.linalg.norm(outwards, axis=1)
    assert np.abs(radii - 10).max() < 0.7
    cosines = (mesh.vertex_normals * outwards).sum(axis=1) / radii
    assert cosines.min() > 0.5
    rough = surface(ball(grid), smoothing=0)
    assert checked(mesh).area < 1.05 * 4 * np.pi * 10**2 < checked(rough).area


def test_empty_mask_has_an_empty_surface():
    mesh = surface(Image(np.zeros((3, 3, 3), bool), Grid.build((3, 3, 3))))
    assert mesh.faces.shape == mesh.vertex_normals.shape == simplified(mesh, 1).faces.shape == (0, 3)


def test_simplified_mesh_keeps_the_shape_with_fewer_faces():
    mesh = surface(ball(Grid.build((44, 44, 44), 0.5)))
    light = simplified(mesh, 1.5)
    assert len(light.faces) < len(mesh.faces) / 5
    assert checked(light).volume == pytest.approx(checked(mesh).volume, rel=0.03)
