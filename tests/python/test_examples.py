"""Runs each program in examples/ on generated input."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import recordings

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_room_is_scanned(room, tmp_path):
    assert "8 poses" in run("scan_room.py", room, "-o", tmp_path / "out", "--voxel-size", "0.02")
    vertices = recordings.read_ply(tmp_path / "out/mesh.ply")[0]
    in_world = vertices @ recordings.rotation(0).T + recordings.position(0)
    assert np.median(recordings.distance_to_surface(in_world)) < 0.003


def test_the_scan_is_shown_in_rerun(room, tmp_path):
    pytest.importorskip("rerun", reason="Rerun is too large for CI: pip install rerun-sdk")
    run("scan_room.py", room, "-o", tmp_path, "--save-view", tmp_path / "view.rrd")
    assert (tmp_path / "view.rrd").stat().st_size > 100_000
