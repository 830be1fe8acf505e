"""Oclgrind calls itself a GPU and takes any limits, so it stands in for one that is too small."""

import os
from pathlib import Path

import pytest

DRIVERS = list(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"))


@pytest.mark.skipif(
    not DRIVERS or Path("/dev/nvidiactl").exists(), reason="needs Oclgrind, and no real GPU"
)
@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"OCLGRIND_MAX_WGSIZE": "32"}, "allows 32 work-items"),
        ({"OCLGRIND_LOCAL_MEM_SIZE": "4096"}, "has 4096 bytes of local memory"),
    ],
)
def test_auto_passes_over_a_gpu_that_would_fail_and_says_why(saccade, tmp_path, limit, cause):
    variables = os.environ | limit | {"OCL_ICD_VENDORS": str(DRIVERS[0])}
    variables |= {"SACCADE_CACHE_DIR": str(tmp_path)}
    outcome = saccade.run("devices", "--json", env=variables)
    assert outcome.json["backend"] == "cpu"
    (line,) = outcome.stderr.splitlines()
    assert "is not used with" in line
    assert cause in line
