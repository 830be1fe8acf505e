"""What a batch does with one input. A job is its options: it travels to each worker as a pickle."""

import contextlib
import dataclasses
import json
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

import saccade

PathLike: TypeAlias = str | os.PathLike[str]

_WARNINGS = "warnings.json"


@dataclasses.dataclass
class Job:
    """By default the result is a record, kept as an .npz file of its fields."""

    options: Any

    paths: ClassVar[int | None] = 1  # How many make one input. None allows any number.
    suffix: ClassVar = ".npz"
    # Whether a worker takes several inputs at once, to decode some while it computes another.
    overlaps: ClassVar = True
    # Whether the job's function makes the result itself, at the path in its keyword `output`.
    writes: ClassVar = False
    result: ClassVar[Any]
    # It is part of each result's name. Changing it retires the results that a fault has spoiled.
    revision: ClassVar = ""

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        """Makes a worker's long-lived objects. Returns the function from paths to a result."""
        raise NotImplementedError

    def save(self, result: Any, path: Path) -> None:
        values = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        with path.open("wb") as file:
            np.savez(file, **{name: value for name, value in values.items() if value is not None})

    def load(self, path: Path) -> Any:
        with np.load(path) as saved:
            values = {name: array if array.ndim else array.item() for name, array in saved.items()}
        for field in dataclasses.fields(self.result):
            values.setdefault(field.name, None)
            if isinstance(values[field.name], str) and field.type != "str":
                values[field.name] = getattr(saccade, str(field.type))(values[field.name])
        return self.result(**values)

    def read_warnings(self, path: Path) -> list[str]:
        return []


class FolderJob(Job):
    """The result is a folder of files that other programs open, and of warnings."""

    suffix = ""
    overlaps = False  # Each input is large, and is decoded ahead or on several threads.

    def save(self, result: Any, path: Path) -> None:
        (path / _WARNINGS).write_text(json.dumps(result.warnings, indent=2) + "\n")

    def read_warnings(self, path: Path) -> list[str]:
        return list(json.loads((path / _WARNINGS).read_text()))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The warnings are kept with the result instead."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


class Features(Job):
    result = saccade.Features

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        others = {saccade.SurfOptions: saccade.Surf, saccade.SiftOptions: saccade.Sift}
        detector: Any = others.get(type(self.options), saccade.Orb)
        detect = detector(device, self.options).detect
        return lambda image: detect(saccade.read_grey(image))


class Register(Job):
    paths = 2
    result = saccade.Alignment

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        submit = saccade.Registration(device, self.options).submit

        def register(*paths: Path) -> Any:
            pair = saccade.read_grey_pair(*paths)
            return submit(pair.a, pair.b).wait()

        return register


class Flow(Job):
    paths = 2
    result = saccade.FlowField
    revision = "full depth, seeded"

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        submit = saccade.DenseFlow(device, self.options).submit

        def flow(*paths: Path) -> Any:
            a, b = map(saccade.read_grey_full_depth, paths)
            if a.dtype != b.dtype:  # Frames of two depths share no scale, but both fit 8 bits.
                a, b = map(saccade.read_grey, paths)
            return submit(a, b).wait()

        return flow


class Stereo(Job):
    paths = 2
    result = saccade.Disparity

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        match = saccade.StereoMatcher(device, self.options).match

        def stereo(*paths: Path) -> Any:
            pair = saccade.read_grey_pair(*paths)
            return match(pair.a, pair.b)

        return stereo


class Track(Job):
    paths = 2
    result = saccade.Tracks

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        tracker = saccade.PointTracker(device, self.options)

        def track(*paths: Path) -> Any:
            pair = saccade.read_grey_pair(*paths)
            return tracker.track(pair.a, pair.b, tracker.detect(pair.a))

        return track


@dataclasses.dataclass
class Pose(Job):
    camera: saccade.Camera

    paths = 2
    result = saccade.PoseFit

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        # The features and matches are those of `saccade pose`.
        sift = saccade.Sift(
            device,
            max_features=8000,
            contrast_threshold=0.02,
            precise_upscale=True,
            root=True,
            keep_on_device=True,
        )
        matcher = saccade.Matcher(device, ratio=0.85, mutual=True)
        estimator = saccade.PoseEstimator(device, self.options)
        size = self.camera.width, self.camera.height

        def pose(*paths: Path) -> Any:
            pair = saccade.read_grey_pair(*paths)
            for path, (height, width) in zip(paths, (pair.a.shape, pair.b.shape), strict=True):
                if (width, height) != size:
                    raise saccade.BadFile(
                        f"{path}: the image is {width}x{height}, but the camera is for "
                        f"{size[0]}x{size[1]}"
                    )
            a, b = sift.detect_batch([pair.a, pair.b])
            matches = matcher.submit(a, b).wait()
            points = np.hstack([a.points[matches.query], b.points[matches.train]])
            return estimator.relative(points, self.camera)

        return pose


@dataclasses.dataclass
class _Panorama:
    image: Any
    warnings: list[str]


class Stitch(FolderJob):
    paths = None

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        stitcher = saccade.Stitcher(device, self.options)

        def stitch(*paths: Path) -> Any:
            mosaic = stitcher.stitch(saccade.read_color_set(list(paths)))
            if len(mosaic.placed) == 0:
                raise saccade.BadFile(f"{paths[0]}: no two images of its set overlap")
            left_out = [
                f"{paths[each.index]} is left out: {each.reason}" for each in mosaic.left_out
            ]
            return _Panorama(mosaic.image, left_out)

        return stitch

    def save(self, result: Any, path: Path) -> None:
        path.mkdir()
        saccade.write_png(path / "mosaic.png", result.image)
        super().save(result, path)

    def load(self, path: Path) -> Any:
        return saccade.read_color(path / "mosaic.png")


class Stabilize(FolderJob):
    writes = True

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        def stabilize(video: Path, output: Path) -> Any:
            output.mkdir()
            return saccade.stabilize(device, video, output / "steady.mp4", self.options)

        return stabilize

    def load(self, path: Path) -> Any:
        return path / "steady.mp4"


class Odometry(FolderJob):
    writes = True

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        def odometry(recording: Path, output: Path) -> Any:
            with _quietly():
                run = saccade.run_odometry(device, recording, self.options, output=output)
            if run.tracked == 0:
                raise saccade.BadFile(f"{recording}: no frame was tracked")
            return run

        return odometry

    def load(self, path: Path) -> Any:
        return saccade.read_trajectory(path / "trajectory.txt")


@dataclasses.dataclass
class Slam(FolderJob):
    sequence_options: saccade.SequenceOptions
    color: bool = True

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        # Wrong options stop the run here, where they would otherwise fail every recording.
        saccade.Slam(device, saccade.Camera(64, 64, 32, 24, 64, 48), self.options)
        options = saccade.ScanOptions(
            slam=self.options, sequence=self.sequence_options, color=self.color
        )

        def scan(recording: Path) -> Any:
            reason = saccade.TrackingReason.none

            def check(step: saccade.ScanStep) -> None:
                nonlocal reason
                reason = step.result.reason
                # Nobody watches a batch, so a map with surface left out must not pass for a result.
                if step.result.map_full:
                    raise saccade.LimitExceeded(
                        f"{recording}: the map is full at frame {step.frame.index}; raise "
                        "memory_budget or voxel_size"
                    )

            with _quietly():
                result = saccade.scan(recording, device=device, on_frame=check, options=options)
            if result.tracked == 0:
                raise saccade.BadFile(f"{recording}: no frame was tracked: {reason}")
            return result

        return scan

    def save(self, result: Any, path: Path) -> None:
        path.mkdir()
        saccade.write_trajectory(path / "trajectory.txt", result.trajectory)
        saccade.write_ply(path / "mesh.ply", result.mesh)
        for number, segment in enumerate(result.segments, 1):
            folder = path / f"segment-{number}"
            folder.mkdir()
            saccade.write_trajectory(folder / "trajectory.txt", segment.trajectory)
            saccade.write_ply(folder / "mesh.ply", segment.mesh)
        super().save(result, path)

    def load(self, path: Path) -> Any:
        return saccade.read_trajectory(path / "trajectory.txt")
