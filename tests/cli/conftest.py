"""Runs the built command, which $SACCADE_BIN names.

Tests that take the `backend` fixture run on each back end. The rest run on $SACCADE_BACKEND, or
else on the one that the command picks.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import recordings
from real_data import find_real

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout, parse_constant=pytest.fail)


class Command:
    def __init__(self, output):
        self.binary = os.environ.get("SACCADE_BIN", CHECKOUT / "build/release/bin/saccade")
        self.backend = os.environ.get("SACCADE_BACKEND", "auto")
        self.output = output

    def run(self, *arguments, **options):
        done = subprocess.run(
            [self.binary, *map(str, arguments)], capture_output=True, timeout=600, **options
        )
        return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))

    def slam_arguments(self, recording, *flags):
        common = ["-o", self.output, "--backend", self.backend, "--voxel-size", "0.02"]
        return ["slam", recording, *common, *flags]

    def slam(self, recording, *flags, **options):
        return self.run(*self.slam_arguments(recording, "--json", *flags), **options)

    def trajectory(self):
        return np.loadtxt(self.output / "trajectory.txt", ndmin=2)

    def mesh(self):
        return recordings.read_ply(self.output / "mesh.ply")


@pytest.fixture
def saccade(tmp_path):
    return Command(tmp_path / "התוצאה שלי" / "out")


@pytest.fixture(params=["cuda", "opencl", "cpu"])
def backend(request, saccade):
    probe = saccade.run("devices", "--backend", request.param)
    if probe.status != 0:
        required = request.param in os.environ.get("SACCADE_REQUIRE_BACKENDS", "")
        (pytest.fail if required else pytest.skip)(probe.stderr)
    saccade.backend = request.param
    return request.param


@pytest.fixture
def room(tmp_path):
    """Eight frames, on a path with spaces and Hebrew letters."""
    return recordings.write_folder(tmp_path / "חדר העבודה 1")


@pytest.fixture
def real_recordings():
    return find_real("rgbd")
