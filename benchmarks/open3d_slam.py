"""Open3D's dense SLAM on the CPU, driven as its own example does, but with depth alone."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import open3d as o3d
from numpy.typing import NDArray

NAME = f"Open3D {o3d.__version__}"

# As in Open3D's example, but with blocks of 8 voxels for its 16: up to 10% faster on recordings.
BLOCK_RESOLUTION = 8
BLOCK_COUNT = 40_000
DEPTH_DIFFERENCE = 0.07
# The example's band is 4.6 cm, with smaller voxels.
TRUNCATION_VOXELS = 5.0


@dataclass(frozen=True)
class Settings:
    """What must equal Saccade's. Lengths are in metres."""

    depth_scale: float
    voxel_size: float
    min_depth: float
    max_depth: float
    threads: int


@dataclass(frozen=True)
class Run:
    milliseconds: list[float]
    #: world_from_camera by frame number; lost frames are absent.
    poses: dict[int, NDArray[np.float64]]
    #: Processor time over wall time, which shows whether the limit on threads held.
    busy_cores: float


def run(folder: Path, settings: Settings) -> Run:
    """Tracks, fuses and raycasts each frame that `saccade bench --save-inputs` left in a folder."""
    o3d.utility.set_max_threads(settings.threads)
    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)  # It warns of no colour.
    slam = o3d.t.pipelines.slam
    device = o3d.core.Device("CPU:0")
    frames = [o3d.t.io.read_image(str(path)) for path in sorted((folder / "depth").iterdir())]
    camera = o3d.core.Tensor(np.loadtxt(folder / "camera-intrinsics.txt"))
    pose = o3d.core.Tensor(np.identity(4))
    model = slam.Model(settings.voxel_size, BLOCK_RESOLUTION, BLOCK_COUNT, pose, device)
    seen = slam.Frame(frames[0].rows, frames[0].columns, camera, device)
    # An empty image spares it the fusing of colour; with none at all it throws.
    seen.set_data("color", o3d.core.Tensor(np.zeros((0, 0, 3), np.uint8)))
    expected = slam.Frame(frames[0].rows, frames[0].columns, camera, device)
    scale, near, far = settings.depth_scale, settings.min_depth, settings.max_depth

    poses: dict[int, NDArray[np.float64]] = {}
    processor_start = time.process_time()
    stamps = [time.perf_counter()]
    for number, depth in enumerate(frames):
        seen.set_data_from_image("depth", depth)
        try:
            if poses:
                step = model.track_frame_to_model(seen, expected, scale, far, DEPTH_DIFFERENCE)
                pose = pose @ step.transformation
            model.update_frame_pose(len(poses), pose)
            model.integrate(seen, scale, far, TRUNCATION_VOXELS)
            model.synthesize_model_frame(expected, scale, near, far, TRUNCATION_VOXELS, False)
            poses[number] = pose.numpy().copy()
        except RuntimeError:
            pass  # How Open3D reports a singular system or a blank frame: the frame is lost.
        stamps.append(time.perf_counter())
    busy_cores = (time.process_time() - processor_start) / (stamps[-1] - stamps[0])
    return Run((1000 * np.diff(stamps)).tolist(), poses, busy_cores)
