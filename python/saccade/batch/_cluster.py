"""Starting or joining Ray, and sharing out its GPUs and cores."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Iterator
from unittest import mock

import ray

import saccade

#: In Python 3.10's last Ray, actors fail to start once one has been shut down in the process.
CAN_RESTART = tuple(map(int, ray.__version__.split(".")[:2])) >= (2, 61)


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """A Ray that is started meanwhile stays on this machine.

    Left alone, Ray listens on every interface. It also starts a server for usage statistics, which
    queries the cloud providers' metadata services even when they are off. Neither has an argument.
    """
    # These names are private, so only a program that starts Ray itself depends on them.
    from ray._private import ray_constants

    with (
        mock.patch.dict(os.environ, {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextlib.contextmanager
def connect(address: str | None) -> Iterator[None]:
    if ray.is_initialized():
        if address is not None:
            raise ValueError(f"address is {address!r}, but Ray is already in use; give none")
        yield
    elif address in (None, "local"):
        with loopback_only():
            started = ray.init("local", include_dashboard=False, logging_level="warning")
            with started if CAN_RESTART else contextlib.nullcontext():
                yield
    else:
        with ray.init(address, logging_level="warning"):
            yield


@dataclasses.dataclass
class Place:
    """Where one worker goes."""

    node: str
    gpus: int
    cores: int


def plan_workers(backend: saccade.Backend, threads: int) -> list[Place]:
    """The GPUs' come first."""
    places = []
    for node in ray.nodes():
        if not node["Alive"]:
            continue
        cores = int(node["Resources"].get("CPU", 0))
        gpus = 0 if backend == saccade.Backend.cpu else int(node["Resources"].get("GPU", 0))
        if gpus == 0 and backend == saccade.Backend.cuda:
            continue
        count = gpus or math.ceil(cores / threads)
        places += [Place(node["NodeID"], min(gpus, 1), (cores + i) // count) for i in range(count)]
    if not places:
        needed = "GPU" if backend == saccade.Backend.cuda else "core"
        raise saccade.DeviceFailure(f"the {backend} back end cannot run: Ray has no {needed}")
    return sorted(places, key=lambda place: -place.gpus)
