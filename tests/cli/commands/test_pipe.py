"""`saccade slam` fed by another program."""

import os
import signal
import subprocess

import layouts
import numpy as np
import pytest
from recordings import HEIGHT, WIDTH, camera_flag

FRAMES = layouts.generated(6)
BARE = [depth.astype("<u2").tobytes() for depth in FRAMES.millimetres]
ANNOUNCED = [f"depth {WIDTH} {HEIGHT}\n".encode() + pixels for pixels in BARE]


@pytest.fixture
def expected(saccade, tmp_path):
    saccade.slam(layouts.folder(tmp_path / "plain", FRAMES), camera_flag())
    return saccade.trajectory()


def start(saccade, source, *flags):
    command = [saccade.binary, *saccade.slam_arguments(source, camera_flag(), *flags)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (b"".join(ANNOUNCED), []),
        (b"".join(BARE), [f"--frame-size={WIDTH}x{HEIGHT}"]),
        (layouts.raw_records(FRAMES), []),
        (layouts.raw_records(FRAMES, color=False), []),
    ],
    ids=["announced", "bare", "raw", "light raw"],
)
def test_piped_frames_give_a_folders_result(saccade, expected, data, flags):
    outcome = saccade.slam("-", *flags, camera_flag(), input=data)
    assert (outcome.status, outcome.stderr, outcome.json["layout"]) == (0, "", "pipe")
    assert np.array_equal(saccade.trajectory(), expected)


def test_each_pose_comes_before_the_next_frame_is_sent(saccade, backend, expected, tmp_path):
    os.mkfifo(tmp_path / "camera")
    blank = ANNOUNCED[0].replace(BARE[0], bytes(len(BARE[0])))
    rows = []
    with start(saccade, tmp_path / "camera", "--print-poses") as process:
        with open(tmp_path / "camera", "wb") as camera:
            for frame in [*ANNOUNCED, blank]:
                camera.write(frame)
                camera.flush()
                rows.append(process.stdout.readline().decode())
        rows += process.communicate()[0].decode().splitlines()
    assert process.returncode == 0
    poses = np.loadtxt(rows)
    assert np.array_equal(poses[:-1], expected)
    assert poses[-1, 0] == 6
    assert np.isnan(poses[-1, 1:]).all()


def test_a_signal_ends_the_wait_for_a_silent_camera_and_the_work_is_saved(saccade):
    with start(saccade, "-", "--print-poses") as process:
        process.stdin.write(ANNOUNCED[0] + ANNOUNCED[1][:100])
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
    assert len(saccade.trajectory()) == 1


def test_known_poses_and_a_truth_pair_with_piped_frames(saccade, tmp_path):
    log = tmp_path / "poses.log"
    log.write_text(layouts.log_entries(FRAMES.poses[:5]))
    flags = [camera_flag(), "--poses", log, "--truth", log]
    report = saccade.slam("-", *flags, input=b"".join(ANNOUNCED)).json
    assert (report["tracked"], report["skipped"], report["ate_pairs"]) == (5, 1, 5)


@pytest.mark.parametrize(
    ("tail", "status", "cause"),
    [
        (ANNOUNCED[2][:-1], 0, "ended within frame 2"),
        (BARE[2], 2, "frame 2: expected a line of 'depth WIDTH HEIGHT"),
        (b"depth 80 60\n", 2, "frame 2: the frame is 80x60"),
        (b"depth 60000 60000\n", 2, "the limit is 4096"),
    ],
    ids=["cut", "unannounced", "resized", "huge"],
)
def test_a_stream_that_goes_wrong_is_named_and_the_work_is_saved(saccade, tail, status, cause):
    outcome = saccade.slam("-", camera_flag(), input=b"".join(ANNOUNCED[:2]) + tail)
    assert outcome.status == status
    assert cause in outcome.stderr
    assert len(saccade.trajectory()) == 2


@pytest.mark.parametrize(
    ("data", "flags", "cause"),
    [
        (b"", [camera_flag()], "ended after 0 whole frames"),
        (BARE[0], [camera_flag()], "--frame-size"),
        (ANNOUNCED[0], [], "--camera"),
        (BARE[0], [camera_flag(), "--frame-size=640"], "WIDTHxHEIGHT"),
    ],
    ids=["empty", "no size", "no camera", "half a size"],
)
def test_a_stream_that_cannot_start_is_named(saccade, data, flags, cause):
    outcome = saccade.slam("-", *flags, input=data)
    assert outcome.status == 2
    assert cause in outcome.stderr
