"""False headers under a cap on memory, and outputs on a disk that fills."""

import os
import resource
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pytest
import stills

CPU = ["--backend=cpu", "--threads=1"]
SLAM = ["slam", "-o", "out", "--camera=525,525,320,240"]


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def png(side, colour_type=2):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">II5B", side, side, 16, colour_type, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(bytes(99)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def jpeg(side, progressive=False):
    options = [cv2.IMWRITE_JPEG_PROGRESSIVE, int(progressive)]
    data = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8), options)[1].tobytes()
    at = data.index(b"\xff\xc2" if progressive else b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", side, side) + data[at + 4 :]


def tiff(side, compression=8, tile=None):
    """16-bit RGB, in one block of eight bytes."""
    tags = {256: side, 257: side, 258: 16, 259: compression, 262: 2, 277: 3}
    tags |= {322: tile, 323: tile, 324: 8, 325: 8} if tile else {273: 8, 278: side, 279: 8}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I8xH", 16, len(tags)) + entries + bytes(4)


def saved_map(blocks=0, keyframes=0, side=0):
    body = struct.pack("<ff??I?iI", 0.01, 0, False, False, blocks, True, 0, keyframes)
    body += bytes(96 + 48 + 4 + 16) + struct.pack("<ii", side, side) + bytes(99)
    return b"\x89SACMAP\n" + struct.pack("<IQ", 1, 20 + len(body)) + body


def sides(side):
    return struct.pack("<II", side, side)


def y4m(side):
    return f"YUV4MPEG2 W{side} H{side} F30:1 C420\nFRAME\n".encode()


STILL = (["features", "claim"], "claim")
FIELD = (["needles", "claim"], "claim")
DEPTH = ([*SLAM, "."], "0.png")
RAW = ([*SLAM, "claim.raw"], "claim.raw")
PIPE = ([*SLAM, "-"], "standard input")
MAP = ([*SLAM, "frames", "--load-map", "claim"], "claim")
VIDEO = (["flow", "claim.y4m"], "claim.y4m")

CLAIMS = {
    "huge PNG": (STILL, png(2**31 - 1), "limits"),
    "empty PNG": (STILL, png(16384), "cannot hold 16384x16384"),
    "huge JPEG": (STILL, jpeg(65000), "limits"),
    "empty JPEG": (STILL, jpeg(16384), "cannot hold 16384x16384"),
    "empty progressive JPEG": (STILL, jpeg(16384, True), "cannot hold 16384x16384"),
    "huge TIFF": (STILL, tiff(10**6), "limits"),
    "empty TIFF": (STILL, tiff(16384), "cannot hold 16384x16384"),
    "empty TIFF tile": (STILL, tiff(16, tile=16384), "cannot hold 16384x16384"),
    "huge flo": (FIELD, b"PIEH" + sides(2**31 - 1), "limits"),
    "empty flo": (FIELD, b"PIEH" + sides(16384), "cut short"),
    "huge KITTI": (FIELD, png(40000), "limits"),
    "empty KITTI": (FIELD, png(16384), "cannot hold 16384x16384"),
    "huge depth": (DEPTH, png(40000, 0), "limit for depth"),
    "empty depth": (DEPTH, png(4096, 0), "cannot hold 4096x4096"),
    "huge raw": (RAW, sides(32767), "limit for depth"),
    "empty raw": (RAW, sides(4096), "cut short"),
    "huge piped raw": (PIPE, sides(32767), "the limit is 4096"),
    "empty piped raw": (PIPE, sides(4096), "ended after 0"),
    "huge piped depth": (PIPE, b"depth 1e9 1e9\n", "the limit is 4096"),
    "empty piped depth": (PIPE, b"depth 4096 4096\n", "ended after 0"),
    "huge piped colour": (PIPE, b"color 32767 32767\n", "the limit is 4096"),
    "empty piped colour": (PIPE, b"color 4096 4096\n", "ended after 0"),
    "map's blocks": (MAP, saved_map(blocks=2**32 - 1), "a count runs past its end"),
    "map's keyframes": (MAP, saved_map(keyframes=2**32 - 1), "a count runs past its end"),
    "map's image": (MAP, saved_map(keyframes=1, side=2**31 - 1), "a count runs past its end"),
    "huge video": (VIDEO, y4m(40000), "not a video"),
    "empty video": (VIDEO, y4m(16000), "this has none"),
}


def run_in_a_gigabyte(saccade, folder, arguments, **options):
    cap = limit(resource.RLIMIT_DATA, 10**9)
    return saccade.run(*arguments, *CPU, cwd=folder, preexec_fn=cap, **options)


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_false_header_is_refused_by_name_within_a_gigabyte(saccade, tmp_path, claim):
    (arguments, name), data, cause = CLAIMS[claim]
    (tmp_path / name).write_bytes(data)
    stills.save(tmp_path / "frames/0.png", np.ones((2, 2), np.uint16))
    outcome = run_in_a_gigabyte(saccade, tmp_path, arguments, input=data)
    assert outcome.status == 2, outcome.stderr
    assert f"{name}: " in outcome.stderr
    assert cause in outcome.stderr


def test_a_header_that_may_be_true_is_named_when_memory_runs_out(saccade, tmp_path):
    (tmp_path / "claim").write_bytes(tiff(16384, compression=34925))  # LZMA
    outcome = run_in_a_gigabyte(saccade, tmp_path, STILL[0])
    assert outcome.status == 3
    assert "claim: out of memory: its header calls for 1536 MB" in outcome.stderr


def test_native_depth_must_back_the_size_of_its_colour(saccade, tmp_path):
    stills.save(tmp_path / "scene_00_0000.png", np.zeros((4096, 4096), np.uint8))
    (tmp_path / "scene_00_0000.depth").write_text("1 2 3")
    outcome = run_in_a_gigabyte(saccade, tmp_path, DEPTH[0])
    assert outcome.status == 2
    assert "0000.depth: there are 3 numbers" in outcome.stderr


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("features in/0.png -o a.csv", "a.csv"),
        ("match in/0.png in/1.png --draw a.png", "a.png"),
        ("register in/0.png in/1.png -o a.png", "a.png"),
        ("flow in/0.png in/1.png --needles a.svg", "a.svg"),
        ("flow in -o fields", "fields/000000.flo"),
        ("flow in --color pictures", "pictures/000000.png"),
        ("flow in --needles a.mp4", "a.mp4"),
    ],
)
def test_a_full_disk_leaves_every_file_as_it_was(saccade, tmp_path, arguments, output):
    for frame in range(2):
        stills.save(tmp_path / f"in/{frame}.png", np.roll(stills.texture(200, 150), frame, 0))
    (tmp_path / output).parent.mkdir(exist_ok=True)
    (tmp_path / output).write_text("earlier")
    before = files_under(tmp_path)
    full = limit(resource.RLIMIT_FSIZE, 300)
    outcome = saccade.run(*arguments.split(), *CPU, cwd=tmp_path, preexec_fn=full)
    assert outcome.status == 3
    assert f"{output}: cannot be written" in outcome.stderr
    assert "File too large" in outcome.stderr
    assert files_under(tmp_path) == before


def test_a_scan_whose_files_do_not_fit_keeps_the_earlier_ones(saccade, room, tmp_path):
    names = {"--save-map": "a.map", "--video": "a.avi", "--dump-volume": "a.raw"}
    for name in names.values():
        (tmp_path / name).write_text("earlier")
    flags = [f"{flag}={name}" for flag, name in names.items()]
    box = ["--volume-size=4", "--volume-resolution=64"]
    full = limit(resource.RLIMIT_FSIZE, 5000)
    arguments = ["slam", room, "-o", saccade.output, *flags, *box, *CPU]
    outcome = saccade.run(*arguments, cwd=tmp_path, preexec_fn=full)
    assert outcome.status == 3
    assert "a.map: cannot be written" in outcome.stderr
    assert [(tmp_path / name).read_text() for name in names.values()] == ["earlier"] * 3
    assert len(saccade.trajectory()) > 0
    assert not list(tmp_path.rglob(".saccade-*"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_poses_that_cannot_be_printed_are_still_saved(saccade, room):
    command = [saccade.binary, *saccade.slam_arguments(room, "--print-poses", *CPU)]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3
    assert "cannot write to standard output" in done.stderr
    assert len(saccade.trajectory()) == 1
