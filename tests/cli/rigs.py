"""A stereo rig inside a textured box, rendered through OpenCV's lens model."""

import functools

import cv2
import numpy as np

SIZE = 320, 240
FRAMES = 10
BASELINE = 0.15
K = np.array([[250, 0, 159.5], [0, 250, 119.5], [0, 0, 1]])
K_RIGHT = np.array([[254, 0, 163], [0, 253, 116], [0, 0, 1.0]])
LENS = np.array([-0.2, 0.05, 0.001, -0.001])
HALF_BOX = np.array([1.3, 0.9, 2.2])
TEXTURE = sum(
    cv2.resize(np.random.default_rng(side).random((side, side)), (1024, 1024), interpolation=kind)
    for side, kind in ((40, cv2.INTER_NEAREST), (130, cv2.INTER_CUBIC), (300, cv2.INTER_CUBIC))
).astype(np.float32)


def rigid(turn=(0, 0, 0), shift=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(np.array(turn, float))[0], shift
    return pose


RECTIFIED = rigid(shift=(-BASELINE, 0, 0))
ASKEW = rigid((0.02, -0.03, 0.015), (-BASELINE, 0.004, 0.006))


def pose_at(frame):
    return rigid((0.02 * np.sin(frame), 0.3 + 0.015 * frame, 0), (0.02 * frame, 0, 0.05 * frame))


def render(pose, matrix=K, lens=None):
    """Returns the image and its depth."""
    pixels = np.stack(np.meshgrid(*map(np.arange, SIZE)), -1).reshape(-1, 1, 2).astype(float)
    rays = np.c_[cv2.undistortPoints(pixels, matrix, lens)[:, 0], np.ones(len(pixels))]
    rays = rays @ pose[:3, :3].T + 1e-12
    depth = ((np.sign(rays) * HALF_BOX - pose[:3, 3]) / rays).min(1)
    x, y, z = (pose[:3, 3] + rays * depth[:, None]).T.reshape(3, *SIZE[::-1])
    maps = (np.float32(400 + 110 * each) for each in (x + z, y + 0.6 * z - 0.6 * x))
    grey = 85 * cv2.remap(TEXTURE, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.uint8(grey.clip(0, 255)), depth.reshape(grey.shape)


@functools.cache
def pair_at(frame, is_raw=False):
    pose, lens = pose_at(frame), LENS if is_raw else None
    right = pose @ np.linalg.inv(ASKEW if is_raw else RECTIFIED)
    return render(pose, K, lens)[0], render(right, K_RIGHT if is_raw else K, lens)[0]


def projection(shift):
    return np.c_[K, [K[0, 0] * shift, 0, 0]]


def row(values):
    return " ".join(f"{value:.9e}" for value in np.ravel(values))


def write_images(folder, names, stamp="{:06}".format, is_raw=False):
    for side, name in enumerate(names):
        (folder / name).mkdir(parents=True)
        for frame in range(FRAMES):
            cv2.imwrite(str(folder / name / f"{stamp(frame)}.png"), pair_at(frame, is_raw)[side])
    return folder


def write_kitti(folder, baseline=BASELINE):
    write_images(folder, ("image_0", "image_1"))
    rows = [f"P{side}: {row(projection(-side * baseline))}\r\n" for side in (0, 1)]
    (folder / "calib.txt").write_text("".join(rows))
    (folder / "times.txt").write_text("".join(f"{0.1 * frame:e}\n" for frame in range(FRAMES)))
    poses = [row(pose_at(frame)[:3]) + "\n" for frame in range(FRAMES)]
    (folder / "poses.txt").write_text("".join(poses))
    return folder
