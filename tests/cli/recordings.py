"""Small generated recordings: a corner of a room, with balls in it, seen by a moving camera."""

import cv2
import numpy as np

WIDTH, HEIGHT = 160, 120
ROOM = np.array([1.2, 0.9, 1.8])  # Half of each side, in metres.
BALLS = [((0.5, 0.5, 1.3), 0.35), ((-0.4, 0.2, 1.4), 0.25), ((0.9, -0.2, 1.2), 0.2)]


def camera(width=WIDTH, height=HEIGHT):
    return [0.8 * width, 0.8 * width, (width - 1) / 2, (height - 1) / 2]


def camera_flag(intrinsics=None):
    return "--camera=" + ",".join(map(str, intrinsics or camera()))


def rotation_vector(frame):
    return np.array([-0.2, 0.3, 0.05]) + frame * np.array([0.002, -0.004, 0.003])


def position(frame):
    return np.array([0.008 * frame, 0.02 * np.sin(frame / 3), 0.004 * frame])


def rotation(frame):
    return cv2.Rodrigues(rotation_vector(frame))[0]


def pose_matrix(frame):
    pose = np.eye(4)
    pose[:3] = np.c_[rotation(frame), position(frame)]
    return pose


def tum_row(timestamp, pose, decimals=6):
    vector = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    angle = np.linalg.norm(vector)
    numbers = [timestamp, *pose[:3, 3], *(vector / angle * np.sin(angle / 2)), np.cos(angle / 2)]
    return " ".join(f"{number:.{decimals}f}" for number in numbers) + "\n"


def pose_row(timestamp, frame):
    """The frame's pose as a line of a TUM trajectory."""
    return tum_row(timestamp, pose_matrix(frame))


def depth_in_metres(frame, width=WIDTH, height=HEIGHT):
    fx, fy, cx, cy = camera(width, height)
    x, y = np.meshgrid((np.arange(width) - cx) / fx, (np.arange(height) - cy) / fy)
    rays = np.dstack([x, y, np.ones_like(x)]) @ rotation(frame).T
    origin = position(frame)
    depth = ((np.sign(rays) * ROOM - origin) / rays).min(axis=2)
    squares = (rays**2).sum(axis=2)
    for centre, radius in BALLS:
        offset = np.array(centre) - origin
        middle = rays @ offset / squares
        gap = middle**2 - (offset @ offset - radius**2) / squares
        depth = np.where(gap > 0, np.minimum(depth, middle - np.sqrt(np.abs(gap))), depth)
    return depth


def distance_to_surface(points):
    distances = [np.abs((np.abs(points) - ROOM).max(axis=1))]
    distances += [np.abs(np.linalg.norm(points - at, axis=1) - radius) for at, radius in BALLS]
    return np.min(distances, axis=0)


def write_depth(path, values, dtype=np.uint16):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", np.round(values).astype(dtype))[1].tobytes())


def write_folder(folder, frames=8, scale=1000, size=(WIDTH, HEIGHT)):
    """A plain folder of frames 0.png, 1.png and so on, with its camera."""
    for frame in range(frames):
        write_depth(folder / f"{frame}.png", scale * depth_in_metres(frame, *size))
    fx, fy, cx, cy = camera(*size)
    (folder / "camera-intrinsics.txt").write_text(f"{fx} 0 {cx}\n0 {fy} {cy}\n0 0 1\n")
    return folder


def write_poses(path, frames=8):
    path.write_text("".join(pose_row(frame, frame) for frame in range(frames)))
    return path


def read_ply(path):
    """The positions, normals and triangles of a mesh that Saccade wrote."""
    vertices, triangles = read_ply_records(path)
    return vertices["position"], vertices["normal"], triangles


def read_ply_records(path):
    header, body = path.read_bytes().split(b"end_header\n", 1)
    vertices, _ = (int(line.split()[2]) for line in header.splitlines() if b"element" in line)
    fields = [("position", "<f4", 3), ("normal", "<f4", 3)]
    points = np.frombuffer(body, fields + [("color", "u1", 3)] * (b"red" in header), vertices)
    faces = np.frombuffer(body, [("corners", "u1"), ("indices", "<i4", 3)], offset=points.nbytes)
    return points, faces["indices"]
