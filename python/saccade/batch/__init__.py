"""Runs a job over many inputs, on this machine or on a Ray cluster.

    outcomes = saccade.batch.features(Path("photos").glob("*.jpg"), "out")

Each input gets a result in the output folder. A bad input fails alone, and a run that is started
again skips what is done. It needs an extra: pip install 'saccade[batch]'.
"""

# A build may leave SLAM out.
from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import saccade
from saccade.batch import _jobs
from saccade.batch._jobs import PathLike
from saccade.batch._run import Outcome, Settings, run

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Outcome",
    "Settings",
    "features",
    "flow",
    "odometry",
    "pose",
    "register",
    "slam",
    "stabilize",
    "stereo",
    "stitch",
    "track",
]


def features(
    images: Iterable[PathLike],
    output: PathLike,
    options: saccade.OrbOptions | saccade.SurfOptions | saccade.SiftOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Writes each image's Features to an .npz file. The options choose ORB, SURF or SIFT."""
    return run(_jobs.Features(options or saccade.OrbOptions()), images, output, **settings)


def register(
    pairs: Iterable[tuple[PathLike, PathLike]],
    output: PathLike,
    options: saccade.RegistrationOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Writes each pair's Alignment to an .npz file. Finding no model is a result, not a failure."""
    return run(_jobs.Register(options or saccade.RegistrationOptions()), pairs, output, **settings)


def flow(
    pairs: Iterable[tuple[PathLike, PathLike]],
    output: PathLike,
    options: saccade.FlowOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Writes each pair's FlowField to an .npz file."""
    return run(_jobs.Flow(options or saccade.FlowOptions()), pairs, output, **settings)


def stereo(
    pairs: Iterable[tuple[PathLike, PathLike]],
    output: PathLike,
    options: saccade.StereoOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Writes each rectified pair's Disparity to an .npz file."""
    return run(_jobs.Stereo(options or saccade.StereoOptions()), pairs, output, **settings)


def track(
    pairs: Iterable[tuple[PathLike, PathLike]],
    output: PathLike,
    options: saccade.PointTrackerOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Follows the corners of each pair's first image, and writes the Tracks to an .npz file."""
    return run(_jobs.Track(options or saccade.PointTrackerOptions()), pairs, output, **settings)


def pose(
    pairs: Iterable[tuple[PathLike, PathLike]],
    output: PathLike,
    camera: saccade.Camera,
    options: saccade.PoseOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Writes the PoseFit between each pair of one camera's images to an .npz file.

    Finding no pose is a result, not a failure.
    """
    if camera.width <= 0 or camera.height <= 0:
        raise saccade.InvalidArgument("the camera has no size; give its width and height")
    return run(_jobs.Pose(options or saccade.PoseOptions(), camera), pairs, output, **settings)


def stitch(
    sets: Iterable[Iterable[PathLike]],
    output: PathLike,
    options: saccade.StitchOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Stitches each set of images, into a folder with mosaic.png."""
    return run(_jobs.Stitch(options or saccade.StitchOptions()), sets, output, **settings)


def stabilize(
    videos: Iterable[PathLike],
    output: PathLike,
    options: saccade.StabilizeOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Steadies each video, into a folder with steady.mp4."""
    return run(_jobs.Stabilize(options or saccade.StabilizeOptions()), videos, output, **settings)


def odometry(
    recordings: Iterable[PathLike],
    output: PathLike,
    options: saccade.StereoOdometryOptions | None = None,
    sequence_options: saccade.SequenceOptions | None = None,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Follows each stereo recording, into a folder with trajectory.txt and frames.csv."""
    run_options = saccade.OdometryRunOptions(
        odometry=options or saccade.StereoOdometryOptions(),
        sequence=sequence_options or saccade.SequenceOptions(),
    )
    return run(_jobs.Odometry(run_options), recordings, output, **settings)


def slam(
    recordings: Iterable[PathLike],
    output: PathLike,
    options: saccade.SlamOptions | None = None,
    sequence_options: saccade.SequenceOptions | None = None,
    *,
    color: bool = True,
    **settings: Unpack[Settings],
) -> list[Outcome]:
    """Scans each recording as saccade.scan does, into a folder with mesh.ply and trajectory.txt.

    With color=False, depth alone is used.
    """
    job = _jobs.Slam(
        options or saccade.SlamOptions(), sequence_options or saccade.SequenceOptions(), color
    )
    return run(job, recordings, output, **settings)
