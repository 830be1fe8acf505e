"""What `saccade slam` leaves for a planner and a viewer, read back by other programs."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import recordings
import trimesh
import yaml
from scipy import ndimage


@pytest.fixture
def xyz(real_recordings):
    return real_recordings / "rgbd_dataset_freiburg1_xyz"


def test_the_distance_field_is_scipys_and_lies_on_the_mesh(saccade, backend, room, tmp_path):
    outcome = saccade.slam(room, "--distance-field", tmp_path / "field.npy")

    assert outcome.status == 0, outcome.stderr
    field = np.load(tmp_path / "field.npy")
    origin, side = (outcome.json["distance_field"][key] for key in ("origin", "voxel_size"))
    seen = ~np.isnan(field)
    assert field.dtype == np.float32
    assert 0.05 < seen.mean() < 0.95
    expected = ndimage.distance_transform_edt(field != 0) * side
    np.testing.assert_allclose(field[seen], expected[seen], rtol=1e-6)
    cells = np.rint((saccade.mesh()[0] - origin) / side).astype(int)
    cells = cells.clip(0, np.array(field.shape[::-1]) - 1)
    assert (expected[tuple(cells.T[::-1])] < 1.5 * side).mean() > 0.99


def test_the_2d_map_is_level_and_reads_unseen_as_unknown(saccade, real_recordings, tmp_path):
    path = tmp_path / "kitchen: #1 'מפה'.yaml"
    outcome = saccade.slam(real_recordings / "redkitchen", "--no-color", "--occupancy", path)

    assert outcome.status == 0, outcome.stderr
    assert not any("floor" in warning for warning in outcome.json["warnings"])
    info = yaml.safe_load(path.read_text())
    grey = cv2.imdecode(np.fromfile(tmp_path / info["image"], np.uint8), cv2.IMREAD_UNCHANGED)
    assert set(np.unique(grey)) == {0, 205, 254}
    assert 1 / 255 < info["free_thresh"] < 50 / 255 < info["occupied_thresh"] < 1
    floor_from_world = np.array(outcome.json["floor_from_world"])
    x, y, height = (saccade.mesh()[0] @ floor_from_world[:3, :3].T + floor_from_world[:3, 3]).T
    assert (height < -0.05).mean() < 0.01
    assert (abs(height) < 0.03).mean() > 0.1
    columns = ((x - info["origin"][0]) / info["resolution"]).astype(int)
    rows = len(grey) - 1 - ((y - info["origin"][1]) / info["resolution"]).astype(int)
    in_band = (height > 0.2) & (height < 1.4)
    assert (grey[rows[in_band], columns[in_band]] == 0).mean() > 0.9


def test_the_model_is_small_upright_and_near_the_mesh(saccade, xyz, tmp_path):
    path = tmp_path / "desk.glb"
    outcome = saccade.slam(xyz, "--frames", ":60", "--textured", path, "--max-triangles", 5000)

    assert outcome.status == 0, outcome.stderr
    model = trimesh.load(path, force="mesh", process=False)
    assert 1000 < len(model.faces) <= 5000
    assert np.asarray(model.visual.material.baseColorTexture).std() > 30
    assert model.area_faces[model.face_normals[:, 1] > 0.97].sum() > 0.2 * model.area
    x, up, back = model.vertices.T
    in_world = (
        np.c_[x, -back, up, np.ones(len(x))] @ np.linalg.inv(outcome.json["floor_from_world"]).T
    )
    distances, _ = trimesh.PointCloud(saccade.mesh()[0]).kdtree.query(in_world[:, :3])
    assert distances.max() < 0.03


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--textured", "a.glb"], "the recording has none"),
        (["--textured", "a.glb", "--no-color"], "turned off"),
        (["--textured", "a.obj"], "in .glb"),
        (["--occupancy", "a.pgm"], "in .yaml"),
        (["--distance-field", "missing/a.npy"], "missing"),
        (["--max-triangles", "3"], "give 100 to"),
        (["--obstacle-heights", "1,0.5"], "the lesser first"),
        (["--localize"], "needs a map"),
        (["--localize", "--load-map", "a.map", "--save-map", "b.map"], "changes nothing"),
        (
            [
                "--distance-field",
                "a.npy",
                "--preset",
                "kfusion",
                "--volume-size",
                "60",
                "--volume-resolution",
                "2048",
            ],
            "the limit is",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_scan(saccade, room, tmp_path, flags, cause):
    outcome = saccade.run("slam", room, "-o", saccade.output, *flags, cwd=tmp_path)

    assert outcome.status == 2
    assert cause in outcome.stderr
    assert not (saccade.output / "trajectory.txt").exists()


def test_an_empty_map_fails_its_own_file_alone(saccade, tmp_path):
    room = recordings.write_folder(tmp_path / "room")
    flags = ["--preset", "kfusion", "--volume-size", "0.3", "--volume-resolution", "16"]
    files = ["--occupancy", tmp_path / "a.yaml", "--distance-field", tmp_path / "a.npy"]
    outcome = saccade.run("slam", room, "-o", saccade.output, *flags, *files)

    assert outcome.status != 0
    assert "the map is empty" in outcome.stderr
    assert (saccade.output / "trajectory.txt").exists()
    assert (tmp_path / "a.npy").exists()


def test_a_map_with_no_free_space_loads_and_says_so(saccade, room, tmp_path):
    old = Path(__file__).parents[2] / "slam/version1.map"
    outcome = saccade.slam(room, "--load-map", old, "--moving-objects")

    assert "saved without free space" in outcome.stderr


def test_the_second_half_is_found_in_the_first_halfs_map_and_no_other_scene_is(
    saccade, xyz, real_recordings, tmp_path
):
    saved = tmp_path / "desk.map"
    assert saccade.slam(xyz, "--frames", ":100", "--save-map", saved).status == 0
    first = saccade.mesh()[0]

    found = saccade.slam(xyz, "--frames", "200:240", "--load-map", saved, "--localize")
    assert found.json["tracked"] == 40
    assert found.json["ate_rmse"] < 0.03
    np.testing.assert_array_equal(saccade.mesh()[0], first)

    other = real_recordings / "redkitchen"
    lost = saccade.slam(other, "--frames", "::30", "--load-map", saved, "--localize")
    assert (lost.status, lost.json["tracked"]) == (1, 0)
