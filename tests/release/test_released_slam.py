"""The flags and JSON of version 0.1.0's slam."""

from pathlib import Path

import layouts
import numpy as np
import pytest
import recordings
import stills
from recordings import HEIGHT, WIDTH, camera_flag
from released_flags import check_flags
from released_json import CAMERA, COMMON, ERROR, SLAM, STAGES, check

ATE = {"ate_rmse": float, "ate_pairs": int, "true_poses_skipped": int}
FILES = ("trajectory.txt", "mesh.ply", "preview.png")


@pytest.fixture
def scan(run, room):
    """Scans four frames, and returns the files that show what the flags did."""

    def scan_with(flags):
        check(run("slam", room, "-o out --frames :4", flags), COMMON | SLAM | {"written": True})
        return [Path("out", name).read_bytes() for name in FILES]

    return scan_with


def test_the_flags_of_a_scan(scan):
    defaults = (
        f"{camera_flag()} --distortion 0 --depth-scale 1000 --min-depth 0.2 --max-depth 4 "
        "--memory-budget 2048 --frames 0:4:1 --pyramid-levels 4,5,10 --tracking-rate 1 "
        "--integration-rate 1 --rendering-rate 1 --fps 0 --reduction-shape 0,0 --no-gui"
    )
    changes = [
        "--camera 130,130,80,60",
        "--distortion -0.1,0.01",
        "--depth-scale 1100",
        "--min-depth 1.2",
        "--max-depth 1.7",
        "--frames 1:4",
        "--frames ::3",
        "--frames 5:",
        "--voxel-size 0.04",
        "--mu 0.2",
        "--compute-size-ratio 2",
        "--pyramid-levels 2",
        "--pyramid-levels 2,2,2,1,1",
        "--icp-threshold 0.1",
        "--tracking-rate 2",
        "--integration-rate 2",
        "--volume-size 4",
        "--init-pose 0.5,0.5,0.1",
    ]
    check_flags(scan, "--voxel-size 0.03", defaults, changes)
    check_flags(scan, "--frames :1", "--voxel-size 0.01", ["--memory-budget 1"])


def test_kfusions_preset(scan):
    defaults = (
        "--volume-size 2,2,2 --init-pose 0.5,0.5,0 --mu 0.1 --compute-size-ratio 1 "
        "--pyramid-levels 10,5,4 --icp-threshold 1e-5 --tracking-rate 1 --integration-rate 2 "
        "--min-depth 0.4 --max-depth 4 --reduction-shape 8,64"
    )
    changes = ["--volume-resolution 32,32,48", "--volume-size 3,2", "--integration-rate 1"]
    check_flags(scan, "--preset kfusion --volume-resolution 64", defaults, changes)
    assert Path("out/benchmark.log").is_file()


def test_kfusions_outputs(scan):
    box = "--volume-size 2 --volume-resolution 64"
    scan(f"{box} --log-file log --dump-volume dump --video run.mp4 --renders a --rendering-rate 2")
    assert len(Path("log").read_text().splitlines()) == 5
    assert Path("dump").stat().st_size == 2 * 64**3
    assert Path("run.mp4").stat().st_size > 0
    assert [len(list(Path("a").glob(f"{kind}-*"))) for kind in ("model", "depth")] == [2, 4]

    def model(flags):
        scan(flags)
        return Path("b/model-000000.png").read_bytes()

    changes = ["--viewpoint -0.1,1,0", "--viewpoint 1,1,0,0,0.1,0,1"]
    check_flags(model, f"{box} --frames :1 --renders b", "", changes)


def test_a_clock_skips_frames(run, room):
    assert run("slam", room, "-o out --voxel-size 0.03 --fps 1e6")["skipped"] > 0


def test_every_output_and_key(run, tmp_path):
    recording = layouts.tum(tmp_path / "tum", layouts.generated(4))
    report = run(
        "slam --input-file tum --output out --distortion 0.01,0,0,0,0.01 --voxel-size 0.03",
        camera_flag(),
        "--trajectory poses.log --point-cloud cloud.ply --plot plot.svg --save-map saved.map",
        "--stage-times --no-loop-closure",
    )
    lens = CAMERA | {"distortion": (0.01, 0.0, 0.0, 0.0, 0.01)}
    color = {"camera": CAMERA, "registered": True, "frames_without": int}
    check(report, COMMON | SLAM | ATE | STAGES | {"layout": "tum", "camera": lens, "color": color})
    for name in ("poses.log", "cloud.ply", "plot.svg", "saved.map", *(f"out/{n}" for n in FILES)):
        assert Path(name).stat().st_size > 0

    again = ["slam", recording, "-o out", camera_flag()]
    loaded = run(*again, "--load-map saved.map --frames 3: --plot plot.png --unregistered-color")
    assert loaded["map_bytes"] < 2 * report["map_bytes"]  # It has the map's coarse voxels.
    assert not loaded["color"]["registered"]
    assert stills.load(Path("plot.png")).size > 0
    assert "color" not in run(*again, "--voxel-size 0.03 --no-color")


def test_given_poses(run, room, tmp_path):
    recordings.write_poses(tmp_path / "poses.txt", frames=4)
    common = ["slam", room, "-o out --voxel-size 0.03 --camera", room / "camera-intrinsics.txt"]
    check(run(*common, "--truth poses.txt"), SLAM | ATE | {"tracked": 8, "ate_pairs": 4})
    report = run(*common, "--poses poses.txt --mu 0.1")
    check(report, COMMON | SLAM | {"tracked": 4, "skipped": 4, "warnings": [str]})


def test_a_pipe_in_and_poses_out(saccade):
    pixels = b"".join(depth.astype("<u2").tobytes() for depth in layouts.generated(3).millimetres)
    # The frame's size builds on the camera, wherever that is given.
    flags = [f"--frame-size={WIDTH}x{HEIGHT}", camera_flag(), "--print-poses", "--backend=cpu"]
    outcome = saccade.run(*saccade.slam_arguments("-", *flags), input=pixels)
    assert outcome.status == 0, outcome.stderr
    assert np.loadtxt(outcome.stdout.splitlines()).shape == (3, 8)


def test_a_scan_that_fails_still_reports(run, room):
    (room / "3.png").write_bytes(b"damaged")
    report = run("slam", room, "-o out --voxel-size 0.03", status=2)
    check(report, COMMON | SLAM | ERROR | {"tracked": 3, "written": True})

    recordings.write_depth(room / "0.png", np.zeros((HEIGHT, WIDTH)))
    report = run("slam", room, "-o out --frames :1", status=1)
    check(report, COMMON | SLAM | ERROR | {"lost": 1, "written": False, "warnings": [str]})
