import itertools
import json
import subprocess

import cv2
import numpy as np
import pytest
import stills

WIDTH, HEIGHT = 240, 180


def ffmpeg(*arguments, **keywords):
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)],
        check=True,
        stdout=subprocess.PIPE,
        **keywords,
    ).stdout


def probe(path, entries, streams):
    command = [
        "ffprobe",
        "-v",
        "error",
        "-select_streams",
        streams,
        "-show_entries",
        entries,
        "-of",
        "json",
        path,
    ]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def shaky_frames(count, seed=0):
    """The camera pans by 2 pixels a frame, and shakes."""
    scene = stills.texture(seed=seed)
    shakes = np.random.default_rng(seed).integers(9, size=(count, 2))
    return [scene[y:, x + 2 * frame :][:HEIGHT, :WIDTH] for frame, (x, y) in enumerate(shakes)]


def write_video(path, frames, *options):
    size = "{1}x{0}".format(*frames[0].shape)
    ffmpeg(
        "-f",
        "rawvideo",
        "-pix_fmt",
        "bgr24",
        "-s",
        size,
        "-r",
        30,
        "-i",
        "-",
        *options,
        path,
        input=np.array(frames).tobytes(),
    )
    return path


def read_frames(path):
    video = cv2.VideoCapture(str(path))
    return [
        *itertools.takewhile(lambda frame: frame is not None, (video.read()[1] for _ in range(999)))
    ]


def steps_of(frames):
    window = cv2.createHanningWindow(frames[0].shape[1::-1], cv2.CV_32F)
    greys = [np.float32(stills.grey(frame)) * window for frame in frames]
    return np.array([cv2.phaseCorrelate(a, b)[0] for a, b in itertools.pairwise(greys)])


def test_each_shot_loses_its_shake_to_its_ends_and_keeps_its_pan(saccade, tmp_path):
    shaky = write_video(
        tmp_path / "-רועד 1.mp4", shaky_frames(30) + shaky_frames(25, seed=1), "-pix_fmt", "yuv420p"
    )
    outcome = saccade.run("stabilize", shaky, "-o", tmp_path / "steady.mp4", "--json")
    frames = read_frames(tmp_path / "steady.mp4")

    assert (outcome.json["frames"], outcome.json["cuts"], len(frames)) == (55, [30], 55)
    assert frames[0].shape == (HEIGHT, WIDTH, 3)
    assert 0 < outcome.json["crop"] < 0.08
    for shot in (frames[:30], frames[30:]):
        assert np.abs(steps_of(shot) - [-2.1, 0]).max() < 0.6
    assert {path.name for path in tmp_path.iterdir() if path.suffix != ""} == {
        shaky.name,
        "steady.mp4",
    }


def test_the_crop_is_bounded_and_shows_nothing_outside_the_frames(saccade, tmp_path):
    bright = [frame // 2 + 120 for frame in shaky_frames(20)]
    shaky = write_video(tmp_path / "shaky.mkv", bright, "-c:v", "ffv1")
    outcome = saccade.run(
        "stabilize", shaky, "-o", tmp_path / "steady.mkv", "--max-crop", "0.02", "--json"
    )
    frames = np.array(read_frames(tmp_path / "steady.mkv"))
    assert outcome.json["crop"] == pytest.approx(0.02, abs=1e-6)
    assert frames.min() > 80
    assert frames.mean((0, 1, 2)) == pytest.approx(np.mean(bright, (0, 1, 2)), abs=3)


@pytest.mark.parametrize("name", ["steady.mp4", "steady.mkv"])
def test_the_sound_uneven_times_and_rotation_are_kept(saccade, tmp_path, name):
    uneven = (
        "-vf",
        "settb=1/1000,setpts=200+30*N+N*N",
        "-vsync",
        "vfr",
        "-enc_time_base:v",
        "1/1000",
    )
    plain = write_video(
        tmp_path / "plain.mp4",
        shaky_frames(12),
        "-f",
        "lavfi",
        "-i",
        "sine=d=1",
        *uneven,
        "-pix_fmt",
        "yuv420p",
    )
    # ffmpeg's ways to set a rotation differ between versions, so the track's matrix is patched.
    one, zero = (1 << 16).to_bytes(4, "big"), bytes(4)
    head, tail = plain.read_bytes().split(b"tkhd", 1)
    turn = zero + one + zero + (-1 << 16).to_bytes(4, "big", signed=True) + zero
    shaky = tmp_path / "shaky.mp4"
    shaky.write_bytes(head + b"tkhd" + tail.replace(one + 3 * zero + one, turn, 1))
    assert saccade.run("stabilize", shaky, "-o", tmp_path / name).status == 0

    def times(path):
        sound, pictures = (probe(path, "packet=pts_time,flags", kind)["packets"] for kind in "av")
        # ffmpeg 7 marks the last frame of this input as one to discard, so no player shows it.
        pictures = [packet for packet in pictures if path != shaky or "D" not in packet["flags"]]
        return np.sort([float(packet["pts_time"]) for packet in pictures]) - float(
            sound[1]["pts_time"]
        )

    def sound(path):
        return ffmpeg("-i", path, "-vn", "-c:a", "copy", "-f", "adts", "-")

    assert times(tmp_path / name) == pytest.approx(times(shaky), abs=0.0011)
    assert sound(tmp_path / name) == sound(shaky)
    shown = [
        ffmpeg("-i", path, "-frames:v", 1, "-f", "image2pipe", "-c:v", "ppm", "-")[:11]
        for path in (shaky, tmp_path / name)
    ]
    assert shown == [b"P6\n180 240\n"] * 2


@pytest.mark.parametrize("name", ["steady.webm", "steady.avi", "steady.mov"])
def test_odd_blank_and_short_videos_go_to_any_format(saccade, tmp_path, name):
    for frames in ([np.full((33, 47, 3), 90, np.uint8)] * 3, shaky_frames(1)):
        shaky = write_video(tmp_path / "shaky.mkv", frames, "-c:v", "ffv1")
        outcome = saccade.run("stabilize", shaky, "-o", tmp_path / name, "--json")
        assert (outcome.status, outcome.json["cuts"], outcome.json["crop"]) == (0, [], 0)
        assert len(read_frames(tmp_path / name)) == len(frames)


def test_bad_requests_name_their_cause_and_spare_the_files(saccade, tmp_path):
    shaky = write_video(tmp_path / "shaky.mp4", shaky_frames(40), "-movflags", "faststart")
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(shaky.read_bytes()[: shaky.stat().st_size * 3 // 4])
    output = tmp_path / "steady.mp4"
    output.write_text("an earlier result")
    for arguments, words in (
        ([shaky, "-o", shaky], "also an input"),
        ([tmp_path, "-o", output], "this is a folder"),
        ([cut, "-o", output], "cut short"),
        ([tmp_path / "absent.mp4", "-o", output], "no such file"),
        ([shaky, "-o", tmp_path / "steady.txt"], "end the name in .mp4"),
        ([shaky, "-o", output, "--max-crop", "10"], "0 to 0.5"),
    ):
        outcome = saccade.run("stabilize", *arguments)
        assert outcome.status == 2
        assert words in outcome.stderr
    assert output.read_text() == "an earlier result"
