"""What a call from Python costs. It times calls with nothing to compute, so each figure is an upper
bound: it includes the library's own checks and set-up.

PYTHONPATH=build/release/python python benchmarks/python_overhead.py
"""

import statistics
import timeit
from collections.abc import Callable

import numpy as np

import saccade

CALLS = 2000


def calls() -> dict[str, Callable[[], object]]:
    device = saccade.Device(backend="cpu", threads=1)
    pixel = np.zeros((1, 1), np.uint8)
    orb = saccade.Orb(device, levels=1)
    features = orb.detect(pixel)
    matcher = saccade.Matcher(device)
    rows = np.zeros((1, 32), np.uint8)
    estimator = saccade.HomographyEstimator(device)
    matches = np.zeros((3, 4), np.float32)
    registration = saccade.Registration(device)
    identity = np.eye(3)
    return {
        "Orb.detect, 1x1": lambda: orb.detect(pixel),
        "Matcher.match, no features": lambda: matcher.match(features, features),
        "Matcher.match, 1 by 1": lambda: matcher.match(rows, rows),
        "HomographyEstimator.estimate, 3 matches": lambda: estimator.estimate(matches),
        "Registration.warp, 1x1": lambda: registration.warp(pixel, identity, 1, 1),
    }


def main() -> None:
    print(f"{'call':<42}microseconds")
    for name, call in calls().items():
        seconds = statistics.median(timeit.repeat(call, number=CALLS, repeat=21)) / CALLS
        print(f"{name:<42}{1e6 * seconds:12.2f}")


if __name__ == "__main__":
    main()
