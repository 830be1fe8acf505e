"""Scans real recordings, and prints one table of accuracy, robustness and time.

FOLDER has a folder for each recording that scans.json lists. A reference trajectory is its
groundtruth.txt, or else REFERENCES/NAME.txt, in TUM's format. Only this script reads it. Flags
that it does not know go to `saccade slam`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade

RECORDINGS = json.loads(Path(__file__).with_name("scans.json").read_text())
#: A step between two reported poses is a slip if it is this wrong.
SLIP_METRES, SLIP_DEGREES = 0.1, 10
#: The flags of each way to play a recording. The reference may be the device's own odometry.
VARIANTS = {
    "colour": ["--no-odometry"],
    "depth": ["--no-odometry", "--no-color"],
    "thirds": ["--no-odometry", "--frames=::3"],
    "depth-thirds": ["--no-odometry", "--no-color", "--frames=::3"],
    "backwards": ["--no-odometry"],
    "depth-backwards": ["--no-odometry", "--no-color"],
    "odometry": [],
}


def slip_times(estimate: saccade.Trajectory, reference: saccade.Trajectory) -> list[float]:
    """The timestamps of the poses whose step from the pose before is a slip."""
    truth = saccade.poses_at(reference, estimate.timestamps)
    known = np.isfinite(truth).all(axis=(1, 2))
    ours, theirs = estimate.world_from_camera[known], truth[known]
    errors = np.linalg.inv(theirs[1:]) @ theirs[:-1] @ np.linalg.inv(ours[:-1]) @ ours[1:]
    cosines = (np.trace(errors[:, :3, :3], axis1=1, axis2=2) - 1) / 2
    metres = np.linalg.norm(errors[:, :3, 3], axis=1)
    slipped = (metres > SLIP_METRES) | (cosines < np.cos(np.radians(SLIP_DEGREES)))
    return [float(time) for time in estimate.timestamps[known][1:][slipped]]


def read_mesh(path: Path, vertices: int) -> tuple[NDArray[Any], NDArray[Any]]:
    header, _, body = path.read_bytes().partition(b"end_header\n")
    vertex = np.dtype([("position", "<f4", 3), ("rest", "V15" if b" red" in header else "V12")])
    face = np.dtype([("count", "u1"), ("indices", "<i4", 3)])
    points = np.frombuffer(body, vertex, vertices)
    return points["position"], np.frombuffer(body, face, offset=points.nbytes)["indices"]


def roughness(points: NDArray[Any], triangles: NDArray[Any]) -> float:
    """The median angle in degrees between two triangles that share an edge."""
    a, b, c = points[triangles].astype(float).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    # The triangle across an edge runs along it the other way.
    starts, ends = triangles.astype(np.int64).ravel(), np.roll(triangles, -1, axis=1).ravel()
    forwards, backwards = starts * len(points) + ends, ends.astype(np.int64) * len(points) + starts
    _, one, other = np.intersect1d(forwards, backwards, return_indices=True)
    cosines = np.einsum("ij,ij->i", normals[one // 3], normals[other // 3])
    return float(np.degrees(np.arccos(min(np.median(cosines), 1))))


def write_backwards(recording: Path, flags: list[str], folder: Path) -> list[str]:
    """Lists the frames last first, with their times negated. Returns the flags that this needs."""
    given = [flag.partition("=")[2] for flag in flags if flag.startswith("--camera=")]
    fx, fy, cx, cy = map(float, given[0].split(",")) if given else (0, 0, 0, 0)
    camera = saccade.Camera(fx, fy, cx, cy) if given else None
    sequence = saccade.open_sequence(recording, camera=camera, color=True)
    depth_rows, color_rows = [], []
    for frame in sequence:
        # The copy has had the confidence maps applied.
        saccade.write_png(folder / f"{frame.index}.png", frame.depth)
        depth_rows.append(f"{-frame.timestamp:.6f} {frame.index}.png\n")
        if frame.color_path:
            color_rows.append(f"{-frame.timestamp:.6f} {Path(frame.color_path).absolute()}\n")
    (folder / "depth.txt").write_text("".join(reversed(depth_rows)))
    if color_rows:
        (folder / "rgb.txt").write_text("".join(reversed(color_rows)))
    used, lens = sequence.camera, sequence.camera.distortion
    return [
        f"--camera={used.fx},{used.fy},{used.cx},{used.cy}",
        f"--distortion={lens.k1},{lens.k2},{lens.p1},{lens.p2},{lens.k3}",
        f"--depth-scale={sequence.depth_scale}",
    ]


def measure(recording: Path, reference: Path, variant: str, flags: list[str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        output, is_backwards = Path(scratch, "out"), variant.endswith("backwards")
        if is_backwards:
            flags = flags + write_backwards(recording, flags, Path(scratch))
            recording = Path(scratch)
        program = os.environ.get("SACCADE_BIN", "saccade")
        command = [program, "slam", str(recording), "-o", str(output), "--json"]
        done = subprocess.run(command + VARIANTS[variant] + flags, capture_output=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr.decode(errors="replace"))
        report = json.loads(done.stdout)
        estimate = saccade.read_trajectory(output / "trajectory.txt")
        mesh = read_mesh(output / "mesh.ply", report["vertices"])

    error, slips = None, None
    if reference.exists():
        if is_backwards:
            estimate = saccade.Trajectory(-estimate.timestamps, estimate.world_from_camera)
        truth = saccade.read_trajectory(reference)
        error = saccade.absolute_trajectory_error(estimate, truth)
        slips = len(slip_times(estimate, truth))
    return {
        "placed": f"{report['tracked']} of {report['frames']}",
        "segments": str(report.get("segments", 0)),
        "ATE cm": f"{100 * error.rmse:.2f}" if error else "",
        "slips": "" if slips is None else str(slips),
        "roughness, degrees": f"{roughness(*mesh):.1f}",
        "ms a frame": f"{report['milliseconds']:.2f}",
        "seconds": f"{sum(report['seconds'].values()):.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("references", type=Path, metavar="REFERENCES")
    parser.add_argument("--only", help="names with commas; by default those that are not held out")
    parser.add_argument("--held-out", action="store_true", help="never tune on these")
    parser.add_argument("--variants", default="colour,depth", help=f"of {','.join(VARIANTS)}")
    arguments, flags = parser.parse_known_args()
    usual = [name for name, each in RECORDINGS.items() if each["held_out"] == arguments.held_out]
    has_heading = False
    for name in arguments.only.split(",") if arguments.only else usual:
        recording = arguments.folder / name
        own = recording / "groundtruth.txt"
        reference = own if own.exists() else arguments.references / f"{name}.txt"
        own_flags = RECORDINGS.get(name, {}).get("flags", [])
        for variant in arguments.variants.split(","):
            row = {"recording": name, "played": variant}
            row |= measure(recording, reference, variant, own_flags + flags)
            if not has_heading:
                print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
                has_heading = True
            print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
