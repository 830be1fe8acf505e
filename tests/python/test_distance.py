"""Free space and distances from Python."""

import numpy as np
import pytest
from scipy import ndimage

import saccade


def test_a_grid_of_ones_own_gives_scipys_distances(device):
    cells = np.random.default_rng(1).choice([-1, 0, 1], (9, 20, 33), p=[0.9, 0.09, 0.01])
    field = saccade.DistanceField(device)
    field.compute(saccade.OccupancyGrid(origin=(1, 2, 3), cell_size=0.1, cells=cells))

    expected = np.where(cells == 0, np.nan, 0.1 * ndimage.distance_transform_edt(cells < 1))
    np.testing.assert_allclose(field.distances(), expected, rtol=1e-6)
    assert field.device_distances().shape == cells.shape
    samples = field.sample([[1.7, 2.5, 3.4], [0, 0, 0]])
    np.testing.assert_allclose(samples.distance, [expected[4, 5, 7], np.nan], atol=1e-5)


@pytest.mark.parametrize(
    ("cells", "cause"), [(np.ones((2, 2), int), "z, y and x"), (np.ones((2, 2, 2), bool), "signed")]
)
def test_a_grid_that_could_be_misread_is_refused(device, cells, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        saccade.DistanceField(device).compute(saccade.OccupancyGrid(cell_size=1, cells=cells))


def test_a_volume_gives_its_free_space_and_its_tiles(device):
    volume = saccade.TsdfVolume(device, voxel_size=0.02, free_space=True)
    camera = saccade.Camera(60, 60, 39.5, 29.5, 80, 60)
    volume.integrate(np.full((60, 80), 1.02, np.float32), camera, np.eye(4))

    grid = volume.occupancy(saccade.Box((0, 0, 0.8), (0.05, 0.05, 1.15)))
    assert grid.cells.tolist() == [[[state]] for state in (-1, -1, -1, -1, 1, 0, 0)]
    triangles = sum(len(tile.mesh.triangles) for tile in volume.changed_tiles())
    assert triangles == len(volume.mesh().triangles) > 0
    assert volume.changed_tiles() == []
