import os
from pathlib import Path

import cv2
import numpy as np
import pytest


def test_the_demo_maps_the_room_within_3_mm_and_leaves_its_files_elsewhere(saccade, tmp_path):
    here = tmp_path / "here"
    here.mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    outcome = saccade.run("demo", "--json", cwd=here, env=environment)

    assert outcome.status == 0, outcome.stderr
    slam = outcome.json["slam"]
    assert slam["tracked"] == slam["frames"]
    assert 0 < slam["ate_rmse"] < 0.003
    assert 0 < slam["surface_error"] < 0.003
    assert outcome.json["features"]["count"] > 400
    assert outcome.json["surf"]["count"] > 100
    assert outcome.json["sift"]["count"] > 100
    assert outcome.json["stitch"]["placed"] == 4
    assert outcome.json["track"]["tracked"] > 0.7 * outcome.json["track"]["points"] > 100
    assert outcome.json["pose"]["direction_error"] < 1
    assert (
        outcome.json["stabilize"]["shake_after"] < 0.1 * outcome.json["stabilize"]["shake_before"]
    )
    assert outcome.json["stereo"]["bad_share"] < 0.2
    assert 0 < outcome.json["odometry"]["ate_rmse"] < 0.01 * outcome.json["odometry"]["length"]
    assert outcome.json["stitch"]["residual"] < 0.5
    assert 0 < outcome.json["homography"]["corner_error"] < 1
    assert 0 < outcome.json["register"]["corner_error"] < 0.2
    assert 0 < outcome.json["flow"]["endpoint_error"] < 0.5 < outcome.json["flow"]["mean_magnitude"]
    loop = outcome.json["loop"]
    assert 0 < loop["ate_rmse"] < loop["open_ate_rmse"] / 3
    assert 0 < loop["final_pass_ate_rmse"] < loop["first_pass_ate_rmse"] / 3
    assert loop["relocalized_in_saved_map"]
    people = outcome.json["people"]
    assert people["tracked"] == people["frames"] == 2 * people["localized"]
    assert 0 < people["ate_rmse"] < 0.003
    assert 0 < people["surface_error"] < 0.003
    jobs = [job for job in outcome.json.values() if isinstance(job, dict)]
    assert outcome.json["milliseconds"] == pytest.approx(sum(job["milliseconds"] for job in jobs))

    assert list(here.iterdir()) == []
    saccade.output = Path(outcome.json["output"])
    assert saccade.output.parent == tmp_path
    truth = np.loadtxt(saccade.output / "groundtruth.txt")
    np.testing.assert_array_equal(saccade.trajectory()[:, 0], truth[:, 0])
    assert len(saccade.mesh()[2]) > 100_000
    for picture in (
        "preview.png",
        "renders.png",
        "room.png",
        "keypoints.png",
        "matches.png",
        "warped.png",
        "panorama.png",
    ):
        assert cv2.imread(str(saccade.output / picture)).std() > 20
    assert cv2.imread(str(saccade.output / "trajectory.png")).std() > 5
    for picture in ("needles.png", "flow.png"):
        assert cv2.imread(str(saccade.output / picture)).std() > 20


def test_an_output_folder_that_cannot_be_made_is_named(saccade, tmp_path):
    (tmp_path / "file").touch()
    outcome = saccade.run("demo", "-o", tmp_path / "file" / "out")
    assert outcome.status == 2
    assert "file/out: the output folder cannot be made" in outcome.stderr
