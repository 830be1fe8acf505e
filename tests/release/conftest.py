"""Lends the fixtures of the command's tests to this folder, and adds tiny inputs."""

import importlib.util
from pathlib import Path

import flows
import numpy as np
import pytest
import stills

# By its path, since this file has the same module name.
spec = importlib.util.spec_from_file_location(
    "command_fixtures", Path(__file__).parents[1] / "cli/conftest.py"
)
command_fixtures = importlib.util.module_from_spec(spec)
spec.loader.exec_module(command_fixtures)
saccade = command_fixtures.saccade
room = command_fixtures.room


@pytest.fixture
def run(saccade, tmp_path, monkeypatch):
    """Runs a job on the CPU in a scratch folder, checks its exit status and returns its JSON.

    Strings are split at spaces, and paths are passed whole.
    """
    monkeypatch.chdir(tmp_path)

    def run_job(*parts, status=0, **options):
        words = [w for part in parts for w in (part.split() if isinstance(part, str) else [part])]
        outcome = saccade.run(words[0], "--backend", "cpu", "--json", *words[1:], **options)
        assert outcome.status == status, (words, outcome.stderr)
        return outcome.json

    return run_job


@pytest.fixture
def views(tmp_path):
    """Two images that a homography relates."""
    return stills.save_views(tmp_path)


@pytest.fixture
def frames(tmp_path):
    """A folder's three frames, with a steady flow."""
    images = enumerate(flows.frames(3))
    return [stills.save(tmp_path / f"frames/{number}.png", image) for number, image in images]


@pytest.fixture
def blank(tmp_path):
    return stills.save(tmp_path / "blank.png", np.zeros((64, 64), np.uint8))
