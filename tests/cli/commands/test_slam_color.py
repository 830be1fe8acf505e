"""What the command does with a recording's colour, and saved maps."""

import cv2
import layouts
import numpy as np
import pytest
import recordings
from recordings import camera_flag


@pytest.fixture
def xyz(real_recordings):
    return real_recordings / "rgbd_dataset_freiburg1_xyz"


def vertices(path):
    return recordings.read_ply_records(path)[0]


@pytest.mark.parametrize("known_poses", [False, True])
def test_the_mesh_has_the_recordings_colour_unless_told_not_to(saccade, tmp_path, known_poses):
    path = layouts.tum(tmp_path / "tum", layouts.generated(4))
    blue_green_red = np.full((recordings.HEIGHT, recordings.WIDTH, 3), [10, 90, 200], np.uint8)
    for image in (path / "rgb").iterdir():
        cv2.imwrite(str(image), blue_green_red)
    flags = [camera_flag(), *["--poses", path] * known_poses]

    assert saccade.slam(path, *flags).status == 0
    colors = vertices(saccade.output / "mesh.ply")["color"]
    assert np.mean((colors == [200, 90, 10]).all(axis=1)) > 0.98

    saccade.slam(path, *flags, "--no-color")
    assert "color" not in vertices(saccade.output / "mesh.ply").dtype.names


def test_colour_that_is_said_to_be_unregistered_does_not_move_the_tracker(saccade, xyz):
    def positions(*flags):
        report = saccade.slam(xyz, "--frames=:12", "--distortion=0", *flags).json
        return saccade.trajectory()[:, 1:4], report.get("color", {}).get("registered")

    by_depth, _ = positions("--no-color")
    by_color, registered = positions()
    assert registered
    assert np.abs(by_color - by_depth).max() > 1e-3
    told, registered = positions("--unregistered-color")
    assert not registered
    assert np.abs(told - by_depth).max() < 1e-4


def test_a_damaged_colour_image_costs_only_its_own_colour(saccade, tmp_path):
    path = layouts.tum(tmp_path / "tum", layouts.generated(4))
    (path / "rgb/2.png").write_bytes(b"")
    outcome = saccade.slam(path, camera_flag())
    assert (outcome.status, outcome.json["tracked"]) == (0, 4)
    assert "frame 2 goes without colour" in outcome.stderr
    assert "color" in vertices(saccade.output / "mesh.ply").dtype.names


def test_a_saved_map_is_found_again_from_elsewhere_in_a_real_recording(saccade, xyz, tmp_path):
    saved = tmp_path / "המפה שלי.map"
    saccade.slam(xyz, "--frames=:90:2", "--save-map", saved)
    first = saccade.trajectory()

    report = saccade.slam(xyz, "--frames=20:40:2", "--load-map", saved, "--save-map", saved).json
    assert (report["tracked"], report["relocalized"]) == (10, 1)
    assert np.abs(saccade.trajectory()[:, 1:4] - first[10:20, 1:4]).max() < 0.02


def test_a_saved_map_is_not_found_in_another_scene(saccade, xyz, tmp_path):
    saved = tmp_path / "desk.map"
    saccade.slam(xyz, "--frames=:40:2", "--save-map", saved)
    before = saved.read_bytes()
    flags = ["--frames=::20", "--load-map", saved, "--save-map", saved]
    outcome = saccade.slam(xyz.with_name("redkitchen"), *flags)
    assert (outcome.status, outcome.json["tracked"]) == (1, 0)
    assert saved.read_bytes() == before


def test_a_cut_map_and_a_map_that_cannot_be_written_are_named_before_the_run(saccade, room):
    saved = room.parent / "room.map"
    assert saccade.slam(room, "--save-map", saved).status == 0
    assert saccade.slam(room, "--frames=7:", "--load-map", saved).json["tracked"] == 1
    saved.write_bytes(saved.read_bytes()[:-100])
    for flags, cause in [
        (["--load-map", saved], "room.map: the map is cut short"),
        (["--save-map", room / "absent/room.map"], "cannot be written"),
        (["--save-map", saved, "--poses", room], "--poses does not track"),
    ]:
        outcome = saccade.slam(room, *flags)
        assert (outcome.status, list(outcome.json)) == (2, ["error"])
        assert cause in outcome.stderr
