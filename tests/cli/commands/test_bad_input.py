"""Bad input gets an error that names the cause, and no work is lost."""

import os
import resource
import signal
import struct
import subprocess
import zlib

import numpy as np
import pytest
import recordings
from recordings import HEIGHT, WIDTH, depth_in_metres, write_depth


def claim_huge_size(path):
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "8-bit": lambda path: write_depth(path, 100 * depth_in_metres(0), np.uint8),
    "limit for depth is 4096": claim_huge_size,
    "80x60": lambda path: write_depth(path, 1000 * depth_in_metres(0, 80, 60)),
}


def leave_earlier_results(saccade):
    saccade.output.mkdir(parents=True)
    for name in ["trajectory.txt", "mesh.ply", "preview.png"]:
        (saccade.output / name).write_text("earlier")


def output_files(saccade):
    return [path.read_bytes() for path in sorted(saccade.output.iterdir())]


def assert_saved(saccade, frames):
    assert saccade.trajectory()[:, 0].tolist() == list(range(frames))
    assert len(saccade.mesh()[2]) > 1000
    assert (saccade.output / "preview.png").exists()


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_frame_ends_the_run_and_the_work_so_far_is_saved(saccade, room, cause):
    DAMAGE[cause](room / "5.png")
    outcome = saccade.slam(room)
    assert outcome.status == 2
    assert str(room / "5.png") in outcome.stderr
    assert cause in outcome.stderr
    assert cause in outcome.json["error"]
    assert_saved(saccade, 5)


@pytest.mark.parametrize("cause", ["empty", "cut short", "limit for depth is 4096"])
def test_a_bad_first_frame_leaves_earlier_results_alone(saccade, room, cause):
    leave_earlier_results(saccade)
    DAMAGE[cause](room / "0.png")
    outcome = saccade.slam(room)
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert output_files(saccade) == [b"earlier"] * 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_the_work_so_far(saccade, room, number):
    # A pipe in place of a frame holds the run at a known point.
    frame = (room / "6.png").read_bytes()
    (room / "6.png").unlink()
    os.mkfifo(room / "6.png")
    command = [saccade.binary, *saccade.slam_arguments(room, "--threads=1")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        with open(room / "6.png", "wb") as pipe:
            process.send_signal(number)
            process.send_signal(number)
            pipe.write(frame)
        assert "interrupted" in process.communicate()[1]
    assert process.returncode == 128 + number
    saved = len(saccade.trajectory())
    assert 4 <= saved < 8
    assert_saved(saccade, saved)


def test_a_missing_camera_is_named(saccade, room):
    (room / "camera-intrinsics.txt").unlink()
    outcome = saccade.slam(room)
    assert outcome.status == 2
    assert str(room) in outcome.stderr
    assert "--camera" in outcome.stderr


@pytest.mark.parametrize(
    ("flag", "value", "named"),
    [
        ("--camera", "525,525,320", "fx,fy,cx,cy"),
        ("--camera", "0,525,320,240", "fx,fy,cx,cy"),
        ("--camera", "525,525,nan,240", "fx,fy,cx,cy"),
        ("--camera", "absent.json", "a camera's file"),
        ("--distortion", "0.1,0.2,0.3", "k1,k2,p1,p2,k3"),
        ("--distortion", "inf", "k1,k2,p1,p2,k3"),
        ("--truth", "absent.log", "absent.log"),
        ("--frames", "5", "FIRST:END"),
        ("--frames", "-3:", "FIRST:END"),
        ("--frames", "1:2:3:4", "FIRST:END"),
        ("--frames", "::0", "step"),
        ("--frames", "20:", "the recording has 8"),
        ("--depth-scale", "0", "depth scale"),
        ("--depth-scale", "0.001", "--depth-scale"),
        ("--voxel-size", "1cm", "not a number"),
        ("--voxel-size", "0,01", "not a number"),
        ("--voxel-size", "nan", "voxel"),
        ("--voxel-size", "10", "voxel"),
        ("--min-depth", "5", "depth"),
        ("--memory-budget", "-1", "--memory-budget"),
        ("--poses", "absent.txt", "absent.txt"),
    ],
)
def test_a_bad_value_is_named(saccade, room, flag, value, named):
    outcome = saccade.slam(room, f"{flag}={value}")
    assert outcome.status == 2
    assert named in outcome.stderr


def test_poses_on_another_clock_are_refused_with_both_ranges(saccade, room, tmp_path):
    (tmp_path / "poses.txt").write_text(recordings.pose_row(1305031102.5, 0))
    outcome = saccade.slam(room, "--poses", tmp_path / "poses.txt")
    assert outcome.status == 2
    assert "1305031102.5, and the frames' from 0 to 7" in outcome.stderr


def test_a_damaged_truth_costs_only_the_ate(saccade, room):
    (room / "groundtruth.txt").write_text("0 1 2\n")
    outcome = saccade.slam(room)
    assert (outcome.status, outcome.json["tracked"]) == (0, 8)
    assert "groundtruth.txt: line 1" in outcome.stderr


def test_an_output_that_cannot_be_written_is_found_before_the_run(saccade, room):
    (saccade.output / "mesh.ply").mkdir(parents=True)
    for output in [saccade.output, room / "0.png" / "out"]:
        outcome = saccade.slam(room, "-o", output)
        assert outcome.status == 2
        assert str(output) in outcome.stderr
        assert "frames" not in outcome.json


def test_a_mesh_that_does_not_fit_the_disk_leaves_no_half_written_file(saccade, room):
    assert saccade.slam(room, "--frames=:2").status == 0
    earlier_mesh = (saccade.output / "mesh.ply").read_bytes()
    outcome = saccade.slam(
        room,
        "--backend=cpu",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert outcome.status == 3
    assert "mesh.ply: cannot be written" in outcome.stderr
    assert len(saccade.trajectory()) == 2
    assert (saccade.output / "mesh.ply").read_bytes() == earlier_mesh
    assert len(output_files(saccade)) == 4


def test_a_strange_file_name_stays_text(saccade, room):
    (room / os.fsdecode(b"9\x1b[2J\xff.png")).write_bytes(b"")
    outcome = saccade.slam(room)
    assert "9\\x1b[2J" in outcome.stderr
    assert "9\x1b[2J" in outcome.json["error"]


def test_wrong_units_are_judged_on_the_first_frame_that_is_not_blank(saccade, tmp_path):
    folder = recordings.write_folder(tmp_path / "frames", scale=5000)
    write_depth(folder / "0.png", np.zeros((HEIGHT, WIDTH)))
    leave_earlier_results(saccade)
    outcome = saccade.slam(folder)
    assert outcome.status == 2
    assert f"1.png: the median depth is {5 * np.median(depth_in_metres(1)):.2f} m" in outcome.stderr
    assert "--depth-scale" in outcome.stderr
    assert output_files(saccade) == [b"earlier"] * 3
    assert saccade.slam(folder, "--depth-scale=5000").json["tracked"] == 7


@pytest.mark.parametrize(
    ("scale", "way_out"), [(3500, "--max-depth=8"), (100, "--min-depth=0.05")], ids=["far", "near"]
)
def test_a_real_scene_out_of_range_is_told_the_other_way_out(saccade, tmp_path, scale, way_out):
    folder = recordings.write_folder(tmp_path / "frames", frames=1, scale=scale)
    outcome = saccade.slam(folder)
    assert outcome.status == 2
    assert "--depth-scale" in outcome.stderr
    assert way_out.split("=")[0] in outcome.stderr
    assert "median" not in saccade.slam(folder, way_out).stderr


def test_millimetres_read_as_tum_units_get_a_warning(saccade, room):
    outcome = saccade.slam(room, "--depth-scale=5000", "--voxel-size=0.005", "--frames=:1")
    assert outcome.status == 0
    assert "--depth-scale" in outcome.stderr


@pytest.mark.parametrize("flag", ["--max-depth=1.3", "--min-depth=1.7"])
def test_a_range_narrowed_on_purpose_says_nothing_about_units(saccade, room, flag):
    outcome = saccade.slam(room, flag, "--frames=:1")
    assert (outcome.status, outcome.stderr) == (0, "")


def test_the_near_part_of_a_far_scene_can_be_scanned(saccade, tmp_path):
    folder = recordings.write_folder(tmp_path / "frames", frames=1, scale=2900)
    assert saccade.slam(folder).status == 2
    assert saccade.slam(folder, "--max-depth=3.9").status == 0
    # Where the layout gives the scale, a far scene needs no flag.
    (folder / "0.png").rename(folder / "frame-000000.depth.png")
    outcome = saccade.slam(folder)
    assert outcome.status == 0
    assert "--max-depth" in outcome.stderr
