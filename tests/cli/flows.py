"""Frames with a known flow, and flow files as other programs read and write them."""

import subprocess

import cv2
import numpy as np
import stills

#: From each frame to the next, in pixels.
SHIFT = np.array([3, -2])


def frames(count, width=161, height=121):
    scene = stills.grey(stills.texture())
    corners = [(100, 50) - number * SHIFT for number in range(count)]
    return [scene[y : y + height, x : x + width] for x, y in corners]


def error_from_shift(field):
    return np.linalg.norm(field[8:-8, 8:-8] - SHIFT, axis=2).mean()


def save_flo(path, field):
    assert cv2.writeOpticalFlow(str(path), np.float32(field))
    return path


def load_flo(path):
    return cv2.readOpticalFlow(str(path))


def load_kitti(path):
    known, v, u = np.moveaxis(stills.load(path).astype(float), 2, 0)
    assert (known == 1).all()
    return (np.dstack([u, v]) - 32768) / 64


def save_video(path, images):
    """Losslessly, at 12 frames a second."""
    height, width = images[0].shape
    source = f"-f rawvideo -pix_fmt gray -s {width}x{height} -r 12 -i pipe:0 -c:v ffv1".split()
    pixels = np.array(images).tobytes()
    subprocess.run(["ffmpeg", "-v", "error", *source, f"file:{path}"], input=pixels, check=True)
    return path


def describe_video(path):
    entries = "stream=width,height,r_frame_rate,nb_read_frames"
    flags = ["-v", "error", "-count_frames", "-show_entries", entries, "-of", "csv=p=0"]
    return subprocess.check_output(["ffprobe", *flags, path], text=True).strip()
