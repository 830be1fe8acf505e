import compare
import numpy as np
import pytest


def test_a_peers_ate_ignores_its_world_and_frames_with_no_partner(tmp_path):
    square = np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]])
    truth = tmp_path / "groundtruth.txt"
    rows = [f"{frame} {x} {y} {z} 0 0 0 1\n" for frame, (x, y, z) in enumerate([*square, [9] * 3])]
    truth.write_text("# a comment\n" + "".join(rows))
    other_world = np.array([[0, 0, 1, 5], [1, 0, 0, 6], [0, 1, 0, 7], [0, 0, 0, 1.0]])
    poses = {7: np.identity(4)}
    for frame, corner in enumerate(square):
        pose = np.identity(4)
        pose[:3, 3] = corner + np.array([0, 0, 0.01 * (-1) ** frame])  # No rigid fit undoes it.
        poses[frame] = other_world @ pose

    assert compare.trajectory_error(poses, truth) == pytest.approx(0.01)
    assert compare.trajectory_error({0: poses[0]}, truth) is None


def test_a_name_stays_text_in_the_table():
    table = compare.to_markdown([{"input": "a|b <i>_c_ d_e\n", "speed_up": 12.34}])
    assert table.splitlines()[2].startswith(r"| a\|b \<i\>\_c\_ d_e\\n |")
    assert "| 12.3x |" in table


def test_each_job_has_a_table_of_its_own_columns():
    rows = [{"job": "slam", "frames": 8}, {"job": "orb", "features": 9}]
    assert [table.splitlines()[0] for table in compare.to_markdown(rows).split("\n\n")] == [
        "| job | frames |",
        "| job | features |",
    ]


def test_the_peers_are_scored_against_the_saved_truth(tmp_path):
    points = np.random.default_rng(0).uniform(0, 100, (30, 2))
    np.savetxt(tmp_path / "matches.csv", np.hstack([points, points + 5]), delimiter=",", header="x")
    three_pixels_off = [1, 0, 5, 0, 1, 8, 0, 0, 1]
    settings = {"job": "homography", "threshold": 3, "width": 100, "height": 100}
    rows = compare.measure_peers(
        tmp_path,
        {**settings, "homography": three_pixels_off},
        {"job": "homography", "input": "shift", "input_index": 0, "threads": 1},
    )

    assert [row["program"].split()[0] for row in rows] == ["OpenCV", "PoseLib"]
    assert [row["inliers"] for row in rows] == [30, 30]
    assert [row["corner_error"] for row in rows] == pytest.approx([3, 3], abs=0.001)
