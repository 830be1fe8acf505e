"""Writes the same frames as each data set lays them out. Each writer returns what to open."""

import json
import struct
from dataclasses import dataclass

import cv2
import numpy as np
import recordings
from recordings import write_depth

MIRROR = np.diag([1.0, -1, 1, 1])


@dataclass
class Frames:
    millimetres: list
    poses: list  # 4x4, camera to world.
    camera: list

    @property
    def size(self):
        return self.millimetres[0].shape[::-1]

    @property
    def matrix(self):
        fx, fy, cx, cy = self.camera
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def __iter__(self):
        return zip(range(len(self.poses)), self.millimetres, self.poses, strict=True)


def generated(count=12):
    depths = [np.round(1000 * recordings.depth_in_metres(i)) for i in range(count)]
    return Frames(depths, [recordings.pose_matrix(i) for i in range(count)], recordings.camera())


def from_seven_scenes(folder, count=12):
    names = [f"{folder}/frame-{i:06}" for i in range(count)]
    depths = [cv2.imread(f"{name}.depth.png", cv2.IMREAD_UNCHANGED) % 65535.0 for name in names]
    poses = [np.loadtxt(f"{name}.pose.txt") for name in names]
    for pose in poses:  # They have drifted from being rotations.
        pose[:3, :3] = cv2.Rodrigues(cv2.Rodrigues(pose[:3, :3])[0])[0]
    return Frames(depths, poses, [585, 585, 320, 240])


def write_color(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, np.full((*size[::-1], 3), 90, np.uint8))[1])


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def rows(matrix):
    return "".join(" ".join(map(str, row)) + "\n" for row in matrix)


def tum_rows(stamped_poses):
    return "".join(recordings.tum_row(stamp, pose, decimals=9) for stamp, pose in stamped_poses)


def log_entries(poses):
    return "".join(f"{i} {i} {i + 1}\n{rows(pose)}" for i, pose in enumerate(poses))


def folder(root, frames):
    for i, depth, _ in frames:
        write_depth(root / f"{i}.png", depth)
    write_text(root / "groundtruth.txt", tum_rows(enumerate(frames.poses)))
    return root


def tum(root, frames):
    times = [1305031102.16 + i / 30 for i, _, _ in frames]
    for i, depth, _ in frames:
        write_depth(root / f"depth/{i}.png", 5 * depth)
        write_color(root / f"rgb/{i}.png", frames.size)
    for name, lag in [("depth", 0), ("rgb", 0.012)]:
        lines = [f"{time + lag:.6f} {name}/{i}.png\n" for i, time in enumerate(times)]
        write_text(root / f"{name}.txt", "# timestamp filename\n" + "".join(lines))
    write_text(root / "groundtruth.txt", tum_rows(zip(times, frames.poses, strict=True)))
    return root


def icl_nuim(root, frames):
    for i, depth, _ in frames:
        write_depth(root / f"depth/{i}.png", 5 * depth)
        write_color(root / f"rgb/{i}.png", frames.size)
    lines = [f"{i} depth/{i}.png {i} rgb/{i}.png\n" for i, _, _ in frames]
    write_text(root / "associations.txt", "".join(lines))
    truth = [(i, MIRROR @ pose @ MIRROR) for i, _, pose in frames]
    write_text(root / "livingRoom0.gt.freiburg", tum_rows(truth))
    return root


def icl_nuim_native(root, frames):
    fx, fy, cx, cy = frames.camera
    width, height = frames.size
    x, y = np.meshgrid((np.arange(width) - cx) / fx, (np.arange(height) - cy) / fy)
    for i, depth, pose in frames:
        name = root / f"scene_00_{i:04}"
        write_color(name.with_suffix(".png"), frames.size)
        lengths = depth / 1000 * np.sqrt(1 + x * x + y * y)
        lengths.tofile(name.with_suffix(".depth"), sep=" ", format="%.6g")
        right, up, ahead, position = (MIRROR @ pose @ MIRROR)[:3].T
        vectors = {"pos": position, "dir": 0.9 * ahead, "up": up, "right": 1.33 * right}
        lines = [f"cam_{key:<9}= {vector.tolist()}';\n" for key, vector in vectors.items()]
        write_text(name.with_suffix(".txt"), "".join(lines) + "cam_angle    = 90;\n")
    return root


def open3d(root, frames):
    for i, depth, _ in frames:
        write_depth(root / f"depth/{i:05}.png", depth)
        write_color(root / f"image/{i:05}.jpg", frames.size)
    width, height = frames.size
    columns = frames.matrix.T.ravel().tolist()
    camera = {"width": width, "height": height, "intrinsic_matrix": columns}
    write_text(root / "camera_intrinsic.json", json.dumps(camera, indent="\t"))
    write_text(root / "trajectory.log", log_entries(frames.poses))
    return root


def scannet(root, frames):
    for i, depth, pose in frames:
        write_depth(root / f"depth/{5 * i}.png", depth)
        write_color(root / f"color/{5 * i}.jpg", (1296, 968))
        write_text(root / f"pose/{5 * i}.txt", rows(pose))
    cameras = {"depth": frames.matrix, "color": [[1170, 0, 647.75], [0, 1170, 483.75], [0, 0, 1]]}
    for name, camera in cameras.items():
        matrix = np.eye(4)
        write_text(root / f"intrinsic/extrinsic_{name}.txt", rows(matrix))
        matrix[:3, :3] = camera
        write_text(root / f"intrinsic/intrinsic_{name}.txt", rows(matrix))
    return root


def replica(root, frames):
    for i, depth, _ in frames:
        write_depth(root / f"results/depth{i:06}.png", 6.5535 * depth)
        write_color(root / f"results/frame{i:06}.jpg", frames.size)
    write_text(root / "traj.txt", rows(pose.ravel() for pose in frames.poses))
    return root


def raw_records(frames, color=True):
    header = struct.pack("<II", *frames.size)
    picture = header + bytes([90]) * (3 * frames.millimetres[0].size) if color else b""
    return b"".join(header + depth.astype("<u2").tobytes() + picture for _, depth, _ in frames)


def slambench_raw(root, frames, color=True):
    write_text(root / "truth.gt.freiburg", tum_rows((i, MIRROR @ p @ MIRROR) for i, _, p in frames))
    (root / "scene.raw").write_bytes(raw_records(frames, color))
    return root / "scene.raw"


def light_raw(root, frames):
    return slambench_raw(root, frames, color=False)
