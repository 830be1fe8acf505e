"""`saccade slam` as a user of SLAMBench's KFusion runs it."""

import re
import shutil

import cv2
import numpy as np
import pytest
import recordings

BOX = ["--volume-size", "4", "--volume-resolution", "200", "--init-pose", "0.5,0.5,0.25"]
START = np.array([2, 2, 1])


@pytest.fixture
def run(saccade, room):
    common = ["slam", "--input-file", room, "-o", saccade.output, "--json"]
    return lambda *flags: saccade.run(*common, "--backend", saccade.backend, *flags)


def true_position(frame):
    return recordings.rotation(0).T @ (recordings.position(frame) - recordings.position(0))


def read_log(path):
    header, *rows = path.read_text().splitlines()
    columns = np.array([row.split("\t") for row in rows], float).T
    return dict(zip(header.split("\t"), columns, strict=True))


def test_the_preset_writes_slambenchs_log(saccade, backend, run):
    outcome = run(*BOX, "--preset", "kfusion", "--no-gui", "--rendering-rate", "4")

    assert outcome.status == 0, outcome.stderr
    truth = np.array([true_position(frame) for frame in range(8)])
    assert saccade.trajectory()[:, 1:4] == pytest.approx(START + truth, abs=0.004)
    path = saccade.output / "benchmark.log"
    assert re.fullmatch(r"7(\t[0-9.]+){8}(\t[-0-9.]+){3}\t1\t0", path.read_text().splitlines()[-1])
    log = read_log(path)
    assert list(log["frame"]) == list(range(8))
    assert list(log["integrated"]) == [1, 0] * 4
    assert list(log["integration"] > 0) == [True, False] * 4
    assert outcome.json["stage_milliseconds"]["integrate"] > 0
    stages = sum(log[name] for name in ["preprocessing", "tracking", "integration", "raycasting"])
    assert log["computation"] == pytest.approx(stages, abs=3e-6)
    assert log["total"] == pytest.approx(stages + log["acquisition"] + log["rendering"], abs=4e-6)
    assert log["rendering"].min() > 0
    positions = np.c_[log["X"], log["Y"], log["Z"]]
    assert positions == pytest.approx(np.r_[[[0, 0, 0]], truth[:-1]], abs=0.004)


def test_each_setting_changes_the_trajectory_and_a_short_list_repeats(saccade, run):
    def trajectory(*flags):
        assert run("--preset", "kfusion", "--frames", ":4", *flags).status == 0
        return saccade.trajectory().tobytes()

    changes = [
        [],
        ["--mu", "0.06"],
        ["--compute-size-ratio", "2"],
        ["--pyramid-levels", "2"],
        ["--icp-threshold", "0.01"],
        ["--tracking-rate", "2"],
        ["--integration-rate", "1"],
    ]
    results = [trajectory(*BOX, *change) for change in changes]
    assert len(set(results)) == len(changes)
    in_full = ["--volume-size", "4,4,4", "--volume-resolution", "200,200,200", *BOX[4:]]
    assert trajectory(*in_full, "--pyramid-levels", "2,2,2") == results[3]


def test_skipped_frames_are_counted_without_a_warning(run, tmp_path):
    report = run("--tracking-rate", "3", "--log-file", tmp_path / "log").json

    assert (report["frames"], report["tracked"], report["skipped"]) == (8, 3, 5)
    assert report["warnings"] == []
    assert list(read_log(tmp_path / "log")["tracked"]) == [1, 0, 0, 1, 0, 0, 1, 0]


def test_frames_that_the_clock_has_passed_are_skipped(run):
    report = run("--fps", "1e9").json

    assert (report["frames"], report["tracked"], report["skipped"]) == (8, 1, 7)


def test_the_dump_changes_sign_at_the_rooms_surface(backend, run, tmp_path):
    flags = ["--volume-size", "4", "--volume-resolution", "100,80,200", *BOX[4:], "--mu", "0.1"]
    assert run(*flags, "--dump-volume", tmp_path / "dump").status == 0

    grid = np.fromfile(tmp_path / "dump", "<i2").reshape(200, 80, 100)
    assert grid[0, 0, 0] == grid.max() == 32766
    centres = (np.argwhere(np.abs(grid) < 1500)[:, ::-1] + 0.5) * 4 / [100, 80, 200]
    in_room = (centres - START) @ recordings.rotation(0).T + recordings.position(0)
    assert len(in_room) > 300
    assert np.percentile(recordings.distance_to_surface(in_room), 90) < 0.01


def test_the_renders_are_written_at_their_rates(backend, run, tmp_path):
    flags = ["--rendering-rate", "4", "--compute-size-ratio", "2", "--renders"]
    assert run(*flags, tmp_path / "near").status == 0
    assert run(*flags, tmp_path / "far", "--viewpoint", "0,0,-6,0,0,0,1").status == 0

    names = sorted(path.name for path in (tmp_path / "near").iterdir())
    assert len(names) == 18
    assert [name for name in names if "model" in name] == ["model-000000.png", "model-000004.png"]
    tracking = cv2.imread(str(tmp_path / "near/tracking-000007.png"))
    assert tracking.shape == (60, 80, 3)
    assert (tracking == 128).all(axis=2).mean() > 0.7
    near, far = (cv2.imread(str(tmp_path / view / "model-000004.png")) for view in ["near", "far"])
    assert (near > 0).mean() > 0.8
    assert 0.01 < (far > 0).mean() < 0.1


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_video_has_the_three_side_by_side(run, tmp_path):
    assert run("--video", tmp_path / "run.mp4", "--rendering-rate", "4").status == 0

    video = cv2.VideoCapture(str(tmp_path / "run.mp4"))
    frames = [video.read()[1] for _ in range(9)]
    assert frames[8] is None
    model, depth, tracking = np.split(frames[7].astype(int), 3, axis=1)
    assert model.shape == (120, 160, 3)
    assert np.median(np.ptp(model, axis=2)) < 10 < 100 < np.median(model)
    assert np.median(np.ptp(depth, axis=2)) > 200
    assert np.median(tracking) == pytest.approx(128, abs=4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--preset fast", "--preset is 'fast'"),
        ("--volume-size 1,2,3,4", "up to 3 numbers"),
        ("--volume-size 0", "box"),
        ("--volume-resolution 25.5", "whole numbers"),
        ("--volume-resolution 64 --voxel-size 0.02", "give one"),
        ("--mu 0", "above 0"),
        ("--mu 100", "(mu) is 100 m"),
        ("--compute-size-ratio 3", "1, 2, 4 or 8"),
        ("--pyramid-levels 0", "not all 0"),
        ("--tracking-rate 0", "1 or more"),
        ("--icp-threshold nan", "a number"),
        ("--dump-volume dump", "needs a box"),
        ("--preset kfusion --volume-resolution 2000 --dump-volume dump", "limit"),
        ("--viewpoint 0,0,0", "--renders or --video"),
        ("--viewpoint 0,0,0,0,0,0,0", "quaternion"),
        ("--log-file /nowhere/log", "/nowhere/log"),
        ("--preset kfusion --log-file same --dump-volume same", "another output"),
        ("--poses poses.txt --tracking-rate 2", "--poses does not"),
    ],
)
def test_a_bad_setting_is_refused_by_name(run, flags, cause):
    outcome = run(*flags.split())

    assert outcome.status == 2
    assert cause in outcome.stderr


def test_the_benchmark_has_the_preset_the_mesh_and_the_sweep(saccade, backend, room):
    recordings.write_poses(room / "groundtruth.txt")
    flags = ["--no-room", "--frames", 6, "--backend", backend, "--json"]
    rows = saccade.run("bench", room, "--jobs", "kfusion,mesh,reduction", *flags).json["rows"]

    fine, coarse, mesh, *sweep = rows
    assert fine["map_bytes"] > coarse["map_bytes"]
    assert max(fine["ate_rmse"], coarse["ate_rmse"]) < 0.003
    assert mesh["triangles"] > mesh["vertices"] > 10_000
    assert len(sweep) == (0 if backend == "cpu" else 26)
    assert all(row["tracked"] == 6 and row["groups"] > 0 for row in sweep)
