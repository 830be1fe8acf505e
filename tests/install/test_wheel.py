"""One `pip install` from git, whose wheel is then made self-contained. Both run real jobs."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import stills

CHECKOUT = Path(__file__).resolve().parents[2]

JOB = """
import json, sys, saccade
assert saccade.__file__.startswith(sys.prefix)
a, b = map(saccade.read_grey, sys.argv[1:])
fit = saccade.Registration(saccade.Device()).align(a, b)
libraries = {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}
print(json.dumps([fit.homography.tolist(), list(libraries)]))
"""


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def make_venv(folder):
    run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
    return folder / "bin"


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("install")


@pytest.fixture(scope="module")
def from_git(work):
    """The programs of a venv. The repository holds the checkout's files, committed or not."""
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    source = work / "source"
    listing = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in filter(lambda name: (CHECKOUT / name).is_file(), listing.split("\0")):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Test"]):
        run(*git, *step, cwd=source)
    commit = run("git", "rev-parse", "HEAD", cwd=source).strip()

    programs = make_venv(work / "from-git")
    # With the preset's folder, compiler and flags, ccache already has the library. A named commit
    # makes pip keep the wheel.
    preset = os.environ.get("SACCADE_PRESET", "release")
    run(
        *(
            programs / "pip",
            "install",
            "--cache-dir",
            work / "cache",
            f"git+file://{source}@{commit}",
        ),
        cwd=work,
        SKBUILD_BUILD_DIR=f"build/{preset}",
        CXX=os.environ.get("CXX", "c++"),
        CMAKE_ARGS=f"-DSACCADE_CUDA_ARCHITECTURES=90 -DSACCADE_WERROR={int(preset == 'dev')}",
        CMAKE_CXX_COMPILER_LAUNCHER=shutil.which("ccache") or "",
        CCACHE_BASEDIR=str(work),
        TMPDIR=str(work),
    )
    return programs


@pytest.fixture(scope="module")
def wheel(work, from_git):
    (built,) = (work / "cache").rglob("saccade-*.whl")
    # Some of conda-forge's libraries claim instructions that they only use where there are any.
    flags = "--disable-isa-ext-check", "--wheel-dir", work
    run(sys.executable, "-m", "auditwheel", "repair", *flags, built, cwd=work)
    (repaired,) = work.glob("saccade-*manylinux*.whl")
    # With conda's compiler runtime, the tag may be for a later system than this one.
    return repaired.rename(work / built.name)


def run_jobs(programs, folder):
    """Returns the shared libraries that Python loaded."""
    views = stills.save_views(folder)
    report = json.loads(run(programs / "saccade", "register", *views, "--json", cwd=folder))
    matrix, libraries = json.loads(run(programs / "python", "-c", JOB, *views, cwd=folder))
    assert stills.corner_error(report["homography"]) < 0.3
    assert stills.corner_error(matrix) < 0.3
    return libraries


def test_pip_installs_from_git(from_git, tmp_path):
    run_jobs(from_git, tmp_path)


def test_the_wheel_is_self_contained(wheel, tmp_path, monkeypatch):
    # A wheel leaves the C++ runtime to the system, whose own may be older than conda's compiler.
    compiler = os.environ.get("CXX", "c++")
    runtime = run(compiler, "-print-file-name=libstdc++.so.6", cwd=tmp_path).strip()
    monkeypatch.setenv("LD_PRELOAD", runtime)
    programs = make_venv(tmp_path / "venv")
    run(programs / "pip", "install", wheel, cwd=tmp_path)
    libraries = run_jobs(programs, tmp_path)
    for name in ("libtbb-", "libhwy", "libpng", "libtiff", "libjpeg"):
        loaded = [path for path in libraries if name in path]
        assert loaded
        assert all("/saccade.libs/" in path for path in loaded)
    names = zipfile.ZipFile(wheel).namelist()
    assert {"saccade/_core.pyi", "saccade/py.typed", "saccade/cv2/__init__.py"} <= set(names)
    assert not any(name.endswith((".a", ".hpp")) for name in names)
