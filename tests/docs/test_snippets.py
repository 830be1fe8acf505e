"""Runs the code blocks of README.md and docs/ on the CPU, against the build that has $SACCADE_BIN.

Each block stands alone, but a page's run in order in one folder, which starts with the files of
`inputs`. C++ blocks may use what given.hpp declares.
"""

import ast
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import flows
import layouts
import numpy as np
import pytest
import recordings
import rigs
import stills
from manual import CHECKOUT, MANUAL, blocks, name_of

COMMAND = Path(os.environ.get("SACCADE_BIN", CHECKOUT / "build/release/bin/saccade")).absolute()
BUILD = COMMAND.parents[1]
BLOCKS = [block for page in MANUAL for block in blocks(page)]
RUNNABLE = [b for b in BLOCKS if not b.skipped and b.language in ("cpp", "python", "sh")]


def run(*command, what="", **options):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == 0, f"{what}\n{done.stdout[-5000:]}{done.stderr[-5000:]}"
    return done


def as_one_program(cpp_blocks):
    """Its argument chooses the block. The compiler's errors name the page and its line."""
    includes, functions, calls = ['#include "given.hpp"'], [], []
    for number, block in enumerate(cpp_blocks):
        # Include guards then make nothing of those within a function.
        includes += re.findall(r"^#include .*", block.code, re.MULTILINE)
        code = f'#line {block.line} "{block.page}"\n{block.code}'
        if block.language == "c":  # A kernel file, for the C++ that launches it.
            functions.append(code.replace("#pragma once", ""))
        elif block.skipped:
            # An inline function that is never called is checked, but not linked.
            functions.append(f"namespace saccade::detail {{ inline void f{number}() {{\n{code}}}}}")
        else:
            functions.append(f"void f{number}() {{\n{code}}}")
            calls.append(f'if (name == "{block}") return f{number}(), 0;')
    main = ["int main(int, char** argv) {", "const std::string name = argv[1];", *calls]
    return "\n".join([*includes, *functions, *main, "return 1;", "}"])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snippets")
    source = as_one_program(block for block in BLOCKS if block.language in ("c", "cpp"))
    (folder / "snippets.cpp").write_text(source)
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    variables = f"-DSACCADE_BUILD={BUILD}", f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}"
    run("cmake", "-S", Path(__file__).parent, "-B", folder, "-G", "Ninja", *variables)
    run("cmake", "--build", folder)
    return folder / "snippets"


def write_stills(folder):
    first = stills.texture()
    second = cv2.warpPerspective(first, stills.TRUTH, (400, 300))
    for name, image in [("a", first), ("b", second)]:
        for path in (f"{name}.png", f"{name}.jpg", f"photos/{name}.jpg"):
            stills.save(folder / path, image)
    np.savetxt(folder / "two_views.csv", stills.TwoViews().matches, delimiter=",")
    frames = flows.frames(3)
    for number, frame in enumerate(frames):
        stills.save(folder / f"frames/{number}.png", frame)
    flows.save_video(folder / "clip.mov", frames)
    flows.save_flo(folder / "truth.flo", np.broadcast_to(flows.SHIFT, (300, 400, 2)))


def write_recordings(folder, count=3, size=(640, 480)):
    depths = [np.round(1000 * recordings.depth_in_metres(i, *size)) for i in range(count)]
    poses = [recordings.pose_matrix(i) for i in range(count)]
    frames = layouts.Frames(depths, poses, recordings.camera(*size))
    layouts.open3d(folder / "recording", frames)
    layouts.tum(folder / "rgbd_dataset_freiburg1_xyz", frames)
    layouts.folder(folder / "my_frames", frames)
    recordings.write_poses(folder / "odometry.txt", count)

    raw = layouts.slambench_raw(folder, frames).rename(folder / "living_room_traj2.raw")
    (folder / "truth.gt.freiburg").rename(folder / "livingRoom2.gt.freiburg")
    (folder / "scene.raw.gz").write_bytes(gzip.compress(raw.read_bytes(), 1))
    run("ffmpeg", "-i", "my_frames/%d.png", "-c:v", "ffv1", "depth.mkv", cwd=folder)


def write_capture(folder, size=(848, 480)):
    """In place of a RealSense."""
    camera = dict(zip(["fx", "fy", "cx", "cy"], recordings.camera(*size), strict=True))
    (folder / "camera.json").write_text(json.dumps(camera))
    line = "depth {} {}\n".format(*size).encode()
    depths = (1000 * recordings.depth_in_metres(i, *size) for i in range(3))
    (folder / "captured").write_bytes(b"".join(line + d.astype("<u2").tobytes() for d in depths))
    (folder / "capture.py").write_text(
        "import sys; sys.stdout.buffer.write(open('captured', 'rb').read())"
    )


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_stills(folder)
    write_recordings(folder)
    write_capture(folder)
    rigs.write_kitti(folder / "drive")
    for name, image in zip(("left.png", "right.png"), rigs.pair_at(0), strict=True):
        stills.save(folder / name, image)
    # The real one would install and build first.
    (folder / "scripts").mkdir()
    (folder / "scripts/run").symlink_to(COMMAND)
    return folder


@pytest.fixture
def environment(tmp_path):
    programs = [str(COMMAND.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    no_gpu = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(tmp_path / "no drivers")}
    paths = {"PATH": os.pathsep.join(programs), "PYTHONPATH": str(BUILD / "python")}
    return os.environ | no_gpu | paths


@pytest.mark.parametrize("page", dict.fromkeys(block.page for block in RUNNABLE), ids=name_of)
def test_the_blocks_run(page, program, inputs, environment, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "page", symlinks=True)
    for block in filter(lambda block: block.page == page, RUNNABLE):
        command = {
            "cpp": [program, str(block)],
            "python": [sys.executable, "-c", block.code],
            "sh": ["bash", "-euxo", "pipefail", "-c", block.code],
        }[block.language]
        done = run(*command, what=block, cwd=folder, env=environment)
        assert "warning:" not in done.stderr, str(block)
        assert done.stdout or "print(" not in block.code, str(block)

        lines = enumerate(block.code.splitlines(), block.line)
        uses = {f"reached line {number}" for number, line in lines if re.search(r"\buse\(", line)}
        assert uses <= set(done.stdout.splitlines()), str(block)


@pytest.mark.parametrize(
    "block", [b for b in BLOCKS if b.skipped and b.language in ("python", "sh")], ids=str
)
def test_a_skipped_block_parses(block):
    if block.language == "python":
        assert ast.parse(block.code, str(block)).body
    else:
        assert run("bash", "-n", "-c", block.code).stderr == ""


def test_no_block_escapes_by_its_label():
    known = ("c", "cpp", "python", "sh", "text", "")
    assert [f"{block} {block.language}" for block in BLOCKS if block.language not in known] == []
