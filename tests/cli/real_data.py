"""Finds the real recordings and photographs, which are not in the repository."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("SACCADE_DATA", Path(__file__).resolve().parents[3] / "shared/data"))


def find_real(pattern):
    """The first match. With none the test skips, or fails if $SACCADE_REQUIRE_DATA is set."""
    path = next(FOLDER.glob(pattern), None)
    if path is None:
        give_up = pytest.fail if "SACCADE_REQUIRE_DATA" in os.environ else pytest.skip
        give_up(f"no {pattern} in {FOLDER}; set $SACCADE_DATA")
    return path
