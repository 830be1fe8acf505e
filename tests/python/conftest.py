"""Tests the package that $PYTHONPATH leads to, which scripts/test sets to the build tree's."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import cv2
import numpy as np
import pytest
import recordings
import stills

import saccade


def open_device(backend):
    try:
        return saccade.Device(backend=backend)
    except saccade.DeviceFailure as failure:
        required = backend in os.environ.get("SACCADE_REQUIRE_BACKENDS", "")
        (pytest.fail if required else pytest.skip)(str(failure))


@pytest.fixture(scope="session", params=["cuda", "opencl", "cpu"])
def device(request):
    return open_device(request.param)


@pytest.fixture(scope="session")
def cpu():
    return open_device("cpu")


@pytest.fixture(scope="session")
def cuda():
    return open_device("cuda")


@pytest.fixture(scope="session")
def views():
    """Two grey images, which stills.TRUTH relates."""
    image = stills.grey(stills.texture())
    return image, cv2.warpPerspective(image, stills.TRUTH, (420, 310))


@pytest.fixture(scope="session")
def image(views):
    return views[0]


@pytest.fixture(scope="session")
def shifted(image):
    """Two frames whose flow is (3, -2)."""
    return image[10:130, 10:170], image[12:132, 7:167]


@pytest.fixture(scope="session")
def two_views():
    return stills.TwoViews()


@pytest.fixture
def camera():
    return saccade.Camera(*recordings.camera(), recordings.WIDTH, recordings.HEIGHT)


@pytest.fixture(scope="session")
def depths():
    return [recordings.depth_in_metres(frame).astype(np.float32) for frame in range(4)]


@pytest.fixture
def room(tmp_path):
    return recordings.write_folder(tmp_path / "חדר העבודה")


@pytest.fixture
def colored_room(room):
    """The room, painted with a pattern that is fixed to its surfaces."""
    (room / "depth").mkdir()
    fx, fy, cx, cy = recordings.camera()
    x, y = np.meshgrid(np.arange(recordings.WIDTH), np.arange(recordings.HEIGHT))
    rays = np.dstack([(x - cx) / fx, (y - cy) / fy, np.ones_like(x)])
    for frame in range(8):
        (room / f"{frame}.png").rename(room / f"depth/{frame}.png")
        points = rays * recordings.depth_in_metres(frame)[..., None]
        in_world = points @ recordings.rotation(frame).T + recordings.position(frame)
        stills.save(room / f"color/{frame}.png", np.uint8(128 + 100 * np.sin(30 * in_world)))
    return room


@pytest.fixture
def deep_pair(shifted, tmp_path):
    """16-bit files of the shifted frames. One hot pixel makes their maxima differ 16 times."""
    a, b = (frame.astype(np.uint16) * 16 for frame in shifted)
    b[0, 0] = 65535
    return stills.save(tmp_path / "deep_a.png", a), stills.save(tmp_path / "deep_b.png", b)


@pytest.fixture
def command():
    """Runs the command that $SACCADE_BIN names, on the CPU. It must succeed."""
    default = Path(__file__).resolve().parents[2] / "build/release/bin/saccade"
    binary = os.environ.get("SACCADE_BIN", default)
    return lambda *arguments: subprocess.run(
        [binary, *arguments, "--backend", "cpu"], check=True, capture_output=True
    )


@pytest.fixture
def run_python(tmp_path):
    """Runs a script in an interpreter of its own, which must end cleanly. Returns its output."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
