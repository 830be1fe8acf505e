"""What a batch does with one input. A job is its options: it travels to each worker as a pickle."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

import saccade

PathLike: TypeAlias = str | os.PathLike[str]


@dataclasses.dataclass
class Job:
    """By default the result is a record, kept as an .npz file of its fields."""

    options: Any

    paths: ClassVar = 1  # How many make one input.
    suffix: ClassVar = ".npz"
    # Whether a worker takes several inputs at once, to decode some while it computes another.
    overlaps: ClassVar = True
    result: ClassVar[Any]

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
            if isinstance(values[field.name], str):
                values[field.name] = getattr(saccade, str(field.type))(values[field.name])
        return self.result(**values)


class Features(Job):
    result = saccade.Features

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        detector: Any = (
            saccade.Surf if isinstance(self.options, saccade.SurfOptions) else saccade.Orb
        )
        detect = detector(device, self.options).detect
        return lambda image: detect(saccade.read_grey(image))


class Register(Job):
    paths = 2
    result = saccade.Alignment

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        align = saccade.Registration(device, self.options).align
        return lambda a, b: align(saccade.read_grey(a), saccade.read_grey(b))


class Flow(Job):
    paths = 2
    result = saccade.FlowField

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        compute = saccade.DenseFlow(device, self.options).compute
        return lambda a, b: compute(saccade.read_grey(a), saccade.read_grey(b))


@dataclasses.dataclass
class Slam(Job):
    sequence_options: saccade.SequenceOptions

    suffix = ""
    overlaps = False  # A sequence decodes ahead by itself, and a map is large.

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        # Wrong options stop the run here, where they would otherwise fail every recording.
        saccade.Slam(device, saccade.Camera(64, 64, 32, 24, 64, 48), self.options)
        threads = self.sequence_options.threads or device.threads

        def scan(recording: Path) -> tuple[saccade.Trajectory, saccade.Mesh]:
            sequence = saccade.open_sequence(
                recording, self.sequence_options, device=device, threads=threads
            )
            slam = saccade.Slam(device, sequence.camera, self.options)
            timestamps, results = [], []
            for frame in sequence:
                result = slam.process(frame)
                if result.map_full:
                    raise saccade.LimitExceeded(
                        f"{recording}: the map is full at frame {frame.index}; raise "
                        "memory_budget or voxel_size"
                    )
                if result.status == saccade.TrackingStatus.tracked:
                    timestamps.append(frame.timestamp)
                    results.append(result)
            if not results:
                raise saccade.BadFile(f"{recording}: no frame was tracked: {result.reason}")
            slam.finish()
            poses = [slam.corrected_pose(result) for result in results]
            return saccade.Trajectory(np.array(timestamps), np.array(poses)), slam.mesh()

        return scan

    def save(self, result: Any, path: Path) -> None:
        trajectory, mesh = result
        path.mkdir()
        saccade.write_trajectory(path / "trajectory.txt", trajectory)
        saccade.write_ply(path / "mesh.ply", mesh)

    def load(self, path: Path) -> Any:
        return saccade.read_trajectory(path / "trajectory.txt")
