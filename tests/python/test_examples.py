"""Runs each program in examples/ on generated input."""

import itertools
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import recordings
import stills

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_video_loses_its_shake_and_keeps_its_pan(tmp_path):
    def steps(path):
        video = cv2.VideoCapture(path)
        frames = [np.float32(stills.grey(video.read()[1])) for _ in range(24)]
        pairs = itertools.pairwise(frames[6:-6])
        window = cv2.createHanningWindow((320, 240), cv2.CV_32F)
        return np.array([cv2.phaseCorrelate(a * window, b * window)[0] for a, b in pairs])

    scene = stills.texture()
    shaky, steady = tmp_path / "shaky.avi", tmp_path / "steady.mp4"
    writer = cv2.VideoWriter(shaky, cv2.VideoWriter.fourcc(*"MJPG"), 30, (320, 240))
    for frame, (x, y) in enumerate(np.random.default_rng(0).integers(9, size=(24, 2))):
        writer.write(scene[y : y + 240, x + 2 * frame :][:, :320])
    writer.release()
    run("stabilise.py", shaky, "-o", steady)
    assert steps(steady).std(axis=0).max() < 0.25 * steps(shaky).std(axis=0).min()
    assert steps(steady).mean(axis=0) == pytest.approx((-2, 0), abs=0.3)


def test_the_room_is_scanned(room, tmp_path):
    assert "8 poses" in run("scan_room.py", room, "-o", tmp_path / "out", "--voxel-size", "0.02")
    vertices = recordings.read_ply(tmp_path / "out/mesh.ply")[0]
    in_world = vertices @ recordings.rotation(0).T + recordings.position(0)
    assert np.median(recordings.distance_to_surface(in_world)) < 0.003


def test_the_scan_is_shown_in_rerun(room, tmp_path):
    pytest.importorskip("rerun", reason="Rerun is too large for CI: pip install rerun-sdk")
    run("scan_room.py", room, "-o", tmp_path, "--save-view", tmp_path / "view.rrd")
    assert (tmp_path / "view.rrd").stat().st_size > 100_000
