"""Folders as their owners left them: other formats of depth, other names, and Stray Scanner's."""

import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import recordings
import stills
from PIL import Image

import saccade

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FX, FY, CX, CY = recordings.camera()
MATRIX = f"{FX} 0 {CX}\n0 {FY} {CY}\n0 0 1\n"


def write_exr(path, metres):
    source = ["-f", "rawvideo", "-pix_fmt", "gbrpf32le", "-s", "160x120", "-i", "-"]
    command = ["ffmpeg", "-v", "error", *source, "-f", "image2pipe", "-c:v", "exr", "-"]
    done = subprocess.run(command, input=metres.tobytes() * 3, capture_output=True, check=True)
    path.write_bytes(done.stdout)


WRITERS = {
    "a.tif": lambda path, mm: stills.save(path, mm),
    "b.tiff": lambda path, mm: Image.fromarray(np.int32(mm)).save(path),
    "c.tif": lambda path, mm: stills.save(path, mm / np.float32(1000)),
    "d.pgm": lambda path, mm: path.write_bytes(b"P5 160 120 9000\n" + mm.astype(">u2").tobytes()),
    "e.npy": lambda path, mm: np.save(path, mm.astype(">i8")[..., None]),
    "f.npy": lambda path, mm: np.save(path, np.asfortranarray(mm / 1000)),
    "g.pfm": lambda path, mm: stills.save(path, mm / np.float32(1000)),
    "h.exr": lambda path, mm: write_exr(path, mm / np.float32(1000)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_depth_in_any_format_is_tracked(cpu, name, tmp_path):
    folder = recordings.write_folder(tmp_path, frames=0)
    depths = [np.uint16(1000 * recordings.depth_in_metres(frame)) for frame in range(3)]
    for frame, depth in enumerate(depths):
        # A picture of the depth lies beside it.
        recordings.write_depth(folder / f"depth/{frame}.png", depth / 20, np.uint8)
        WRITERS[name](folder / f"depth/{frame}{name[1:]}", depth)
    for frame, depth in zip(saccade.open_sequence(folder), depths, strict=True):
        assert frame.depth / frame.depth_scale == pytest.approx(depth / 1000, abs=1e-6)
    truth = recordings.write_poses(folder / "groundtruth.txt")
    result = saccade.scan(folder, device=cpu, voxel_size=0.02, truth=truth)
    assert (result.tracked, result.ate.rmse) == (3, pytest.approx(0, abs=0.003))


def test_floats_in_millimetres_are_noticed_and_can_be_scaled_and_masked(cpu, tmp_path):
    folder = recordings.write_folder(tmp_path, frames=0)
    np.save(folder / "0.npy", 1000 * recordings.depth_in_metres(0))
    with pytest.raises(saccade.InvalidArgument, match="give --depth-scale"):
        saccade.scan(folder, device=cpu)
    mask = np.arange(160) >= np.full((120, 1), 30)
    path = stills.save(tmp_path / "masks/0.png", np.uint8(mask))
    (frame,) = saccade.open_sequence(folder, depth_scale=1000, mask=path)
    assert frame.depth == pytest.approx(recordings.depth_in_metres(0) * mask, abs=1e-6)


def write_frames(folder, depth_names, color_names, color_size=(120, 160)):
    for name in depth_names:
        recordings.write_depth(folder / name, np.full((120, 160), 1000))
    for name in color_names:
        stills.save(folder / name, np.zeros((*color_size, 3), np.uint8))
    (folder / "K.txt").write_text(MATRIX)
    sequence = saccade.open_sequence(folder, color=True)
    return sequence, [Path(frame.color_path).stem for frame in sequence]


def test_colour_that_starts_late_is_paired_by_its_time(tmp_path):
    times = [f"{1305031102 + frame / 30:.6f}" for frame in range(6)]
    depth, color = [f"depth/{t}.png" for t in times[:4]], [f"rgb/{t}.png" for t in times[2:]]
    assert write_frames(tmp_path, depth, color)[1] == ["", "", *times[2:4]]


@pytest.mark.parametrize(
    ("color", "paired"), [([1, 2, 3, 5, 6], [1, 2, 3, 5, 6]), ([0, 1, 3, 4, 5], [0, 1, "", 4, 5])]
)
def test_equal_counts_are_paired_by_position_only_if_no_frame_is_lost(color, paired, tmp_path):
    depth = [f"depth/{number}.png" for number in (0, 1, 2, 4, 5)]
    found = write_frames(tmp_path, depth, [f"rgb/{number}.png" for number in color])[1]
    assert found == list(map(str, paired))


def test_other_names_are_found_and_colour_that_is_passed_over_is_named(tmp_path):
    depth = ["Depth_Images/7.png"]
    sequence, found = write_frames(tmp_path / "a", depth, ["RGB_Images/7.bmp", "masks/7.png"])
    assert (found, sequence.warnings) == (["7"], [])
    sequence, found = write_frames(tmp_path / "b", depth, ["left/7.jpg"])
    assert found == [""]
    assert "left: this looks like colour, but is not used" in sequence.warnings[0]
    with pytest.raises(saccade.BadFile, match="may each hold the depth"):
        write_frames(tmp_path / "c", [*depth, "raw_depth/7.png"], [])


def test_colour_of_another_shape_is_not_taken_to_be_registered(tmp_path):
    sequence, _ = write_frames(tmp_path, ["depth/0.png"], ["rgb/0.jpg"], (108, 192))
    assert not sequence.color().registered
    assert "192x108 and the depth 160x120" in sequence.warnings[0]


def test_a_camera_is_found_among_other_files(room):
    (room / "camera-intrinsics.txt").unlink()
    (room / "settings.yaml").write_text("voxel: 3\n")
    named = {"fx": FX, "fy": FY, "cx": CX, "cy": CY}
    text = "".join(f"Camera.{key}: {value}\n" for key, value in named.items())
    (room / "TUM3.yaml").write_text(f"%YAML:1.0\n{text}RGBD.DepthMapFactor: 5000\n")
    sequence = saccade.open_sequence(room)
    assert (sequence.camera.fx, sequence.depth_scale, sequence.warnings) == (FX, 5000, [])

    (room / "calibration.txt").write_text("150 150 80 60\n")
    with pytest.raises(saccade.InvalidArgument, match=r"TUM3.yaml.*calibration.txt.*--camera"):
        saccade.open_sequence(room)
    (room / "calibration.txt").rename(room / "depth_intrinsics.txt")
    sequence = saccade.open_sequence(room)
    assert sequence.camera.fx == 150
    assert "TUM3.yaml: this camera is not used" in sequence.warnings[0]


def test_another_camera_under_7_scenes_names_is_the_colours_too(tmp_path):
    (tmp_path / "camera-intrinsics.txt").write_text("143 0 80\n0 143 60\n0 0 1\n")
    sequence, _ = write_frames(tmp_path, ["frame-0.depth.png"], ["frame-0.color.png"])
    assert (sequence.color().camera.fx, sequence.color().registered) == (143, True)


def test_icl_nuims_truth_is_the_same_in_its_folder_and_given(colored_room):
    rows = [recordings.pose_matrix(frame)[:3] for frame in range(1, 8)]
    np.savetxt(colored_room / "a.gt.sim", np.vstack(rows))
    sequence = saccade.open_sequence(colored_room)
    assert list(sequence.ground_truth().timestamps) == list(range(1, 8))
    assert sequence.read_poses(colored_room / "a.gt.sim") == sequence.ground_truth()


def test_stray_scanners_video_is_its_colour_in_every_pass(colored_room):
    (colored_room / "camera-intrinsics.txt").unlink()
    (colored_room / "camera_matrix.csv").write_text("1536, 0, 959.5\n0, 1536, 719.5\n0, 0, 1\n")
    rows = [recordings.pose_row(frame, frame).split()[1:] for frame in range(8)]
    lines = [", ".join([f"{900 + n / 60}", f"{n:06}", *row]) for n, row in enumerate(rows)]
    heading = "timestamp, frame, x, y, z, qx, qy, qz, qw"
    (colored_room / "odometry.csv").write_text("\n".join([heading, *lines]))
    for path in (colored_room / "color").iterdir():
        path.unlink()
    video = saccade.VideoWriter(colored_room / "rgb.mp4", 320, 240, 60)
    for frame in range(7):
        video.write(np.full((240, 320, 3), [30 * frame, 0, 99], np.uint8))
    video.finish()
    (colored_room / "color").rmdir()
    (colored_room / "depth/2.png").unlink()

    sequence = saccade.open_sequence(colored_room, color=True, threads=4)
    assert (sequence.layout, sequence.camera.fx, sequence.camera.cx) == ("stray", FX, CX)
    assert list(sequence.odometry().timestamps) == list(range(8))
    for _ in range(2):
        *frames, last = sequence
        assert [round(cv2.mean(frame.color_image)[0] / 30) for frame in frames] == [
            0,
            1,
            3,
            4,
            5,
            6,
        ]
        assert "the video ends after 7 frames" in last.color_fault
