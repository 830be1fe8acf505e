"""What a batch does with one input. A job is its options: it travels to each worker as a pickle."""

import dataclasses
import json
import os
import warnings
from collections.abc import Callable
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

    paths: ClassVar = 1  # How many make one input.
    suffix: ClassVar = ".npz"
    # Whether a worker takes several inputs at once, to decode some while it computes another.
    overlaps: ClassVar = True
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
        align = saccade.Registration(device, self.options).align

        def register(*paths: Path) -> Any:
            pair = saccade.read_grey_pair(*paths)
            return align(pair.a, pair.b)

        return register


class Flow(Job):
    paths = 2
    result = saccade.FlowField
    revision = "full depth, seeded"

    def start(self, device: saccade.Device) -> Callable[..., Any]:
        compute = saccade.DenseFlow(device, self.options).compute

        def flow(*paths: Path) -> Any:
            a, b = map(saccade.read_grey_full_depth, paths)
            if a.dtype != b.dtype:  # Frames of two depths share no scale, but both fit 8 bits.
                a, b = map(saccade.read_grey, paths)
            return compute(a, b)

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


@dataclasses.dataclass
class Slam(Job):
    sequence_options: saccade.SequenceOptions
    color: bool = True

    suffix = ""
    overlaps = False  # A sequence decodes ahead by itself, and a map is large.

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

            # The warnings are kept with the result instead.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)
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
        (path / _WARNINGS).write_text(json.dumps(result.warnings, indent=2) + "\n")

    def read_warnings(self, path: Path) -> list[str]:
        return list(json.loads((path / _WARNINGS).read_text()))

    def load(self, path: Path) -> Any:
        return saccade.read_trajectory(path / "trajectory.txt")
