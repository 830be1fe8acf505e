"""Turns a depth recording into a mesh and the camera's path.

python examples/scan_room.py RECORDING -o room [--view]

The live view needs an extra: pip install 'saccade[rerun]'.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade

FRAMES_BETWEEN_MESHES = 50


class View:
    """Shows the scan in Rerun: live, or later from a file."""

    def __init__(self, camera: saccade.Camera, file: Path | None) -> None:
        import rerun

        self.rerun = rerun
        rerun.init("saccade", spawn=file is None)
        if file is not None:
            rerun.save(file)
        rerun.log("/", rerun.ViewCoordinates.RDF, static=True)
        lens = rerun.Pinhole(
            focal_length=[camera.fx, camera.fy],
            principal_point=[camera.cx, camera.cy],
            resolution=[camera.width, camera.height],
        )
        rerun.log("camera/lens", lens, static=True)

    def show_frame(self, frame: saccade.SequenceFrame, pose: NDArray[Any]) -> None:
        rerun = self.rerun
        rerun.set_time("frame", sequence=frame.index)
        rerun.log("camera", rerun.Transform3D(mat3x3=pose[:3, :3], translation=pose[:3, 3]))
        rerun.log("camera/lens/depth", rerun.DepthImage(frame.depth, meter=frame.depth_scale))

    def show_mesh(self, mesh: saccade.Mesh) -> None:
        shape = self.rerun.Mesh3D(
            vertex_positions=mesh.vertices,
            vertex_normals=mesh.normals,
            triangle_indices=mesh.triangles,
        )
        self.rerun.log("mesh", shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("-o", "--output", type=Path, default=Path("room"))
    parser.add_argument("--voxel-size", type=float, default=0.01, help="in metres")
    parser.add_argument("--view", action="store_true", help="watch the scan in Rerun")
    parser.add_argument("--save-view", type=Path, metavar="FILE.rrd", help="record that view")
    arguments = parser.parse_args()

    device = saccade.Device()
    sequence = saccade.open_sequence(arguments.recording, device=device, color=True)
    for warning in sequence.warnings:
        print("warning:", warning, file=sys.stderr)
    slam = saccade.Slam(device, sequence.camera, voxel_size=arguments.voxel_size)
    wants_view = arguments.view or arguments.save_view
    view = View(sequence.camera, arguments.save_view) if wants_view else None

    timestamps, results = [], []
    for frame in sequence:
        result = slam.process(frame)
        if result.status != saccade.TrackingStatus.tracked:
            print(f"frame {frame.index} is {result.status}: {result.reason}", file=sys.stderr)
            continue
        timestamps.append(frame.timestamp)
        results.append(result)
        if view:
            view.show_frame(frame, result.world_from_camera)
            if len(results) % FRAMES_BETWEEN_MESHES == 0:
                view.show_mesh(slam.mesh())

    slam.finish()  # Closing a loop moves earlier poses.
    poses = [slam.corrected_pose(result) for result in results]
    mesh = slam.mesh()
    if view:
        view.show_mesh(mesh)
    trajectory = saccade.Trajectory(np.array(timestamps), np.array(poses))
    arguments.output.mkdir(parents=True, exist_ok=True)
    saccade.write_ply(arguments.output / "mesh.ply", mesh)
    saccade.write_trajectory(arguments.output / "trajectory.txt", trajectory)
    print(f"{arguments.output}: {len(trajectory)} poses, {len(mesh.triangles)} triangles")
    if error := saccade.absolute_trajectory_error(trajectory, sequence.ground_truth()):
        print(f"trajectory error: {100 * error.rmse:.2f} cm")


if __name__ == "__main__":
    main()
