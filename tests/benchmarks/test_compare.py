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
