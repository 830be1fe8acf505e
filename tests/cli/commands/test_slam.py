"""`saccade slam` on recordings that it can work with."""

import os
import pty
import subprocess

import cv2
import numpy as np
import pytest
import recordings
from recordings import HEIGHT, WIDTH, depth_in_metres, write_depth

BLANK = np.zeros((HEIGHT, WIDTH))


def test_a_recording_becomes_a_trajectory_a_mesh_and_a_preview(saccade, room, backend):
    recordings.write_poses(room / "groundtruth.txt")
    outcome = saccade.slam(room, "--no-color")
    report = outcome.json
    assert (outcome.status, outcome.stderr) == (0, "")
    assert (report["backend"], report["layout"]) == (backend, "folder")
    assert (report["frames"], report["tracked"], report["ate_pairs"]) == (8, 8, 8)
    assert report["ate_rmse"] < 0.003
    assert report["milliseconds"] > 0
    assert report["frames_per_second"] == pytest.approx(8 / report["seconds"]["frames"])
    assert sorted(os.listdir(saccade.output)) == [
        "frames.csv",
        "mesh.ply",
        "preview.png",
        "trajectory.txt",
    ]

    assert saccade.trajectory()[0].tolist() == [0, 0, 0, 0, 0, 0, 0, 1]
    points, normals, triangles = saccade.mesh()
    assert (len(points), len(triangles)) == (report["vertices"], report["triangles"])
    in_room = points @ recordings.rotation(0).T + recordings.position(0)
    assert np.median(recordings.distance_to_surface(in_room)) < 0.003
    assert np.allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-3)
    assert cv2.imread(str(saccade.output / "preview.png")).std() > 10


def test_the_truth_does_not_change_the_result(saccade, room):
    assert "ate_rmse" not in saccade.slam(room).json
    without_truth = saccade.trajectory()
    recordings.write_poses(room / "groundtruth.txt")
    assert "ate_rmse" in saccade.slam(room).json
    assert np.array_equal(saccade.trajectory(), without_truth)


def test_the_summary_gives_the_layout_the_counts_and_the_stages(saccade, room):
    recordings.write_poses(room / "groundtruth.txt")
    text = saccade.run(*saccade.slam_arguments(room, "--stage-times")).stdout
    for part in ["folder layout", "8 of 8 tracked", "ATE", "raycast", str(saccade.output)]:
        assert part in text
    stages = saccade.slam(room, "--stage-times").json["stage_milliseconds"]
    assert list(stages) == ["preprocess", "track", "integrate", "raycast"]
    assert min(stages.values()) > 0


def test_progress_shows_on_a_terminal(saccade, room):
    screen, terminal = pty.openpty()
    subprocess.run([saccade.binary, *saccade.slam_arguments(room)], stderr=terminal, check=True)
    assert b"1/8 frames" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_frames_are_taken_in_numeric_order(saccade, tmp_path):
    folder = recordings.write_folder(tmp_path / "frames", frames=4)
    (folder / "3.png").rename(folder / "10.png")
    assert saccade.slam(folder).status == 0
    trajectory = saccade.trajectory()
    assert trajectory[:, 0].tolist() == [0, 1, 2, 10]
    assert (np.diff(np.linalg.norm(trajectory[:, 1:4], axis=1)) > 0.005).all()


@pytest.mark.parametrize(
    ("text", "frames"), [("2:5", [2, 3, 4]), ("::3", [0, 3, 6]), ("6:", [6, 7]), ("1:99:4", [1, 5])]
)
def test_a_range_of_frames_is_a_python_slice(saccade, room, text, frames):
    assert saccade.slam(room, "--frames", text).json["frames"] == len(frames)
    assert saccade.trajectory()[:, 0].tolist() == frames


def test_blank_frames_are_reported_in_runs_and_the_scan_goes_on(saccade, room, backend):
    for frame in [0, 3, 4]:
        write_depth(room / f"{frame}.png", BLANK)
    outcome = saccade.slam(room)
    assert (outcome.status, outcome.json["tracked"], outcome.json["lost"]) == (0, 5, 3)
    assert outcome.stderr.splitlines() == [
        "saccade: warning: frame 0 (0.png): lost: too few depth readings in range",
        "saccade: warning: frames 3 to 4 (from 3.png): lost: too few depth readings in range",
    ]
    assert saccade.trajectory()[:, 0].tolist() == [1, 2, 5, 6, 7]


def test_a_bare_wall_is_under_constrained(saccade, room, backend):
    for frame in range(8):
        write_depth(room / f"{frame}.png", BLANK + 1500)
    outcome = saccade.slam(room)
    assert outcome.json["under_constrained"] >= 7
    assert "under-constrained" in outcome.stderr
    assert np.abs(saccade.mesh()[0][:, 2] - 1.5).max() < 0.005


def test_nothing_but_blank_frames_is_no_answer(saccade, room):
    write_depth(room / "0.png", BLANK + 65535)
    outcome = saccade.slam(room, "--frames", ":1")
    assert (outcome.status, outcome.json["tracked"]) == (1, 0)
    assert "no frame was tracked" in outcome.stderr


def test_a_camera_for_another_size_gets_a_warning(saccade, tmp_path):
    folder = recordings.write_folder(tmp_path / "frames", frames=2, size=(211, 121))
    assert saccade.slam(folder).json["warnings"] == []
    outcome = saccade.slam(folder, recordings.camera_flag())
    assert outcome.status == 0
    assert "principal point (79.5, 59.5) is far off centre for 211x121" in outcome.stderr


def test_a_negative_focal_length_is_a_value_and_not_a_flag(saccade, room):
    outcome = saccade.slam(room, "--camera", "128, -128, 79.5, 59.5")
    assert (outcome.json["camera"]["fy"], outcome.json["tracked"]) == (-128, 8)


@pytest.mark.parametrize("known_poses", [False, True])
def test_a_full_map_is_reported_once_and_saved(saccade, tmp_path, backend, known_poses):
    folder = recordings.write_folder(tmp_path / "frames", frames=3, size=(320, 240))
    poses = ["--poses", recordings.write_poses(tmp_path / "poses.txt")] if known_poses else []
    outcome = saccade.slam(folder, "--voxel-size=0.003", "--memory-budget=16", *poses)
    assert (outcome.status, outcome.json["map_full"]) == (0, True)
    assert outcome.stderr.count("the map is full") == 1
    assert "--memory-budget" in outcome.stderr
    assert 0 < outcome.json["map_bytes"] <= 16 << 20
    assert len(saccade.mesh()[2]) > 10_000


def test_known_poses_put_the_mesh_in_their_world(saccade, room, tmp_path, backend):
    rows = [recordings.pose_row(frame, frame) for frame in range(7)]
    rows[3] = "3" + " -inf" * 7 + "\n"
    (tmp_path / "poses.txt").write_text("".join(rows))
    outcome = saccade.slam(room, "--poses", tmp_path / "poses.txt")
    assert (outcome.status, outcome.json["tracked"], outcome.json["skipped"]) == (0, 6, 2)
    assert "frame 3 (3.png): skipped" in outcome.stderr
    assert np.allclose(saccade.trajectory(), np.loadtxt(rows[:3] + rows[4:]), atol=2e-6)
    assert np.median(recordings.distance_to_surface(saccade.mesh()[0])) < 0.002


def test_a_lost_pose_in_a_recording_is_skipped_and_counted(saccade, tmp_path):
    folder = tmp_path / "seq-01"
    for frame in range(5):
        write_depth(folder / f"frame-{frame:06}.depth.png", 1000 * depth_in_metres(frame))
        pose = recordings.pose_matrix(frame)
        np.savetxt(folder / f"frame-{frame:06}.pose.txt", pose - (np.inf if frame == 2 else 0))
    report = saccade.slam(folder, recordings.camera_flag()).json
    assert (report["layout"], report["tracked"]) == ("7-scenes", 5)
    assert (report["ate_pairs"], report["true_poses_skipped"]) == (4, 1)
    report = saccade.slam(folder, recordings.camera_flag(), "--poses", folder).json
    assert (report["tracked"], report["skipped"]) == (4, 1)


def test_results_written_beside_the_frames_are_not_taken_for_frames(saccade, room):
    saccade.output = room
    for _ in range(2):
        outcome = saccade.slam(room)
        assert (outcome.status, outcome.json["frames"]) == (0, 8)
