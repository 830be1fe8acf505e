"""The lint of includes refuses each kind that points the wrong way."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_includes.py"
HEADERS = ["src/core/a.hpp", "src/match/a.hpp", "src/slam/backend/a.hpp", "cli/common/a.hpp"]


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("src/registration/x.cpp", '"match/a.hpp"', ""),
        ("src/registration/x.cpp", '"core/a.hpp"', ""),
        ("cli/commands/x.cpp", '"common/a.hpp"', ""),
        ("src/robust/x.cpp", '"match/a.hpp"', "src/robust must not depend on src/match"),
        ("src/robust/x.cpp", '"../match/a.hpp"', "src/robust must not depend on src/match"),
        ("src/slam/frontend/x.cpp", '"slam/backend/a.hpp"', "must not depend on src/slam/backend"),
        ("include/saccade/x.hpp", '"core/a.hpp"', "must not depend on src/core"),
        ("cli/commands/x.cpp", '"core/a.hpp"', "public headers only"),
        ("cli/common/x.hpp", '"core/a.hpp"', "public headers only"),
        ("src/slam/x.cpp", '"saccade/io.hpp"', "must not depend on saccade::io"),
        ("src/core/x.hpp", "<Eigen/Core>", "keep it out of headers"),
        ("src/io/text/x.cpp", "<unistd.h>", "belongs in src/platform"),
        ("src/new/x.cpp", "<vector>", "give its folder a row"),
    ],
)
def test_an_include_is_judged(file, header, fault, tmp_path):
    for name in (*HEADERS, file):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#include {header}\n")
    command = [sys.executable, SCRIPT, file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(fault)
    assert fault in done.stderr
