"""Turns a depth recording into a mesh and the camera's path.

python examples/scan_room.py RECORDING -o room [--view]

The live view needs an extra: pip install 'saccade[rerun]'.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import saccade

FRAMES_BETWEEN_MESHES = 10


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

    def show_changes(self, volume: saccade.TsdfVolume) -> None:
        """Sends only the tiles that have changed, so its cost does not grow with the map."""
        for tile in volume.changed_tiles():
            mesh = tile.mesh
            shape = self.rerun.Mesh3D(
                vertex_positions=mesh.vertices,
                vertex_normals=mesh.normals,
                vertex_colors=mesh.colors if len(mesh.colors) else None,
                triangle_indices=mesh.triangles,
            )
            name = "mesh/" + "_".join(map(str, tile.key))
            self.rerun.log(
                name, shape if len(mesh.triangles) else self.rerun.Clear(recursive=False)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("-o", "--output", type=Path, default=Path("room"))
    parser.add_argument("--voxel-size", type=float, default=0.01, help="in metres")
    parser.add_argument("--view", action="store_true", help="watch the scan in Rerun")
    parser.add_argument("--save-view", type=Path, metavar="FILE.rrd", help="record that view")
    arguments = parser.parse_args()

    # With nothing to show on the way, saccade.scan(recording, output) does all of this.
    scanner = saccade.Scanner(
        saccade.Device(),
        arguments.recording,
        output=arguments.output,
        voxel_size=arguments.voxel_size,
    )
    wants_view = arguments.view or arguments.save_view
    view = View(scanner.result.camera, arguments.save_view) if wants_view else None
    try:
        for step in scanner:
            if view and step.result.status == saccade.TrackingStatus.tracked:
                view.show_frame(step.frame, step.result.world_from_camera)
            if view and step.frames_done % FRAMES_BETWEEN_MESHES == 0:
                view.show_changes(scanner.volume)
    finally:
        result = scanner.finish()  # It saves the work so far, after Ctrl-C too.
    if not result.written:
        sys.exit("no frame was tracked, so nothing was written")

    if view:
        view.show_changes(scanner.volume)
    print(f"{arguments.output}: {result.tracked} poses, {len(result.mesh.triangles)} triangles")
    if result.ate:
        print(f"trajectory error: {100 * result.ate.rmse:.2f} cm")


if __name__ == "__main__":
    main()
