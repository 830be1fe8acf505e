import json

import cv2
import numpy as np
import pytest
import stills

VIEWS = stills.TwoViews()


def save(path, rows, header=""):
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


def assert_pose(outcome, pose, tolerance):
    assert outcome.status == 0
    found = np.c_[outcome.json["rotation"], outcome.json["translation"]]
    assert found == pytest.approx(pose[:3], abs=tolerance)


def test_matches_give_the_motion_and_points_from_which_the_first_camera_is_found(saccade, tmp_path):
    points = tmp_path / "points.csv"
    outcome = saccade.run(
        "pose",
        save(tmp_path / "m.csv", VIEWS.matches),
        "--camera",
        VIEWS.camera,
        "-o",
        points,
        "--json",
    )
    assert_pose(outcome, VIEWS.pose, 0.005)
    assert outcome.json["mask"] == list(VIEWS.is_right)
    assert np.loadtxt(points, delimiter=",", skiprows=1)[:, 2:] == pytest.approx(
        VIEWS.points[VIEWS.is_right], abs=0.2
    )
    assert_pose(saccade.run("pose", points, "--camera", VIEWS.camera, "--json"), np.eye(4), 0.002)


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ("x,y,X,Y,Z", [0, 1, 2, 3, 4]),
        ("X,Y,Z,x,y", [2, 3, 4, 0, 1]),
        ("# x (m),y (m),z (m),u,v", [2, 3, 4, 0, 1]),
    ],
)
def test_sightings_are_read_by_their_headings(saccade, tmp_path, header, order):
    rows = np.c_[VIEWS.matches[:, 2:], 1000 * VIEWS.points][:, order]
    outcome = saccade.run(
        "pose", save(tmp_path / "p.csv", rows, header), "--camera", VIEWS.camera, "--json"
    )
    assert outcome.json["inliers"] == 150
    assert outcome.json["translation"] == pytest.approx(1000 * VIEWS.pose[:3, 3], abs=2)


def test_the_fundamental_matrix_needs_no_camera(saccade, tmp_path):
    outcome = saccade.run(
        "pose", save(tmp_path / "m.csv", VIEWS.matches), "--fundamental", "--json"
    )
    first = np.ascontiguousarray(VIEWS.matches[VIEWS.is_right, :2])
    lines = cv2.computeCorrespondEpilines(first, 1, np.array(outcome.json["fundamental"])).reshape(
        -1, 3
    )
    assert (
        np.abs((lines[:, :2] * VIEWS.matches[VIEWS.is_right, 2:]).sum(1) + lines[:, 2]).max() < 0.6
    )


def test_a_pure_rotation_has_no_translation(saccade, tmp_path):
    views = stills.TwoViews(baseline=0)
    outcome = saccade.run(
        "pose", save(tmp_path / "m.csv", views.matches), "--camera", views.camera, "--json"
    )
    assert (outcome.status, outcome.json["translation"]) == (1, None)
    assert outcome.json["reason"].startswith("pure rotation")
    assert outcome.json["rotation"] == pytest.approx(views.pose[:3, :3], abs=0.001)


def test_two_images_give_the_motion_unless_the_scene_is_flat(saccade, tmp_path):
    scene = stills.texture(460, 300)
    a = stills.save(tmp_path / "a.png", scene[:, :400])
    bands = [
        band[:, shift:][:, :400]
        for band, shift in zip(np.vsplit(scene, 5), (12, 40, 20, 55, 30), strict=True)
    ]
    b = stills.save(tmp_path / "b.png", np.vstack(bands))
    sideways = np.eye(4)
    sideways[0, 3] = -1
    assert_pose(saccade.run("pose", a, b, "--camera", "400,400,200,150", "--json"), sideways, 0.01)

    flat = stills.save(tmp_path / "flat.png", cv2.warpPerspective(scene, stills.TRUTH, (400, 300)))
    outcome = saccade.run("pose", a, flat, "--camera", "400,400,200,150", "--json")
    assert (outcome.status, outcome.json["rotation"], outcome.json["translation"]) == (
        1,
        None,
        None,
    )
    assert outcome.json["reason"].startswith("flat scene")


def test_bad_requests_name_their_cause(saccade, tmp_path):
    matches = save(tmp_path / "m.csv", VIEWS.matches)
    image = stills.save(tmp_path / "a.png", stills.texture())
    small = tmp_path / "camera.json"
    small.write_text(
        json.dumps(
            {"width": 320, "height": 240, "intrinsic_matrix": [250, 0, 0, 0, 250, 0, 160, 120, 1]}
        )
    )
    for arguments, status, words in (
        ([matches], 2, "--camera"),
        ([matches, "--camera", small], 2, "another size"),
        ([image, image, "--camera", small], 2, "another size"),
        ([image, image, "--camera", "1400,1400,960,540"], 2, "another size"),
        ([image, "--camera", VIEWS.camera], 2, "one image"),
        ([save(tmp_path / "few.csv", VIEWS.matches[:4]), "--camera", VIEWS.camera], 1, "too few"),
        ([matches, "--camera", VIEWS.camera, "-o", matches], 2, "also an input"),
    ):
        outcome = saccade.run("pose", *arguments)
        assert outcome.status == status
        assert words in outcome.stderr
