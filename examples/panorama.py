"""Stitches photographs that were taken from one place, each overlapping the one before.

python examples/panorama.py left.jpg middle.jpg right.jpg -o panorama.png
"""

import argparse
import itertools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade

# A flat picture grows without bound as the view nears 180 degrees.
MOST_PIXELS = 100_000_000


def chain(registration: saccade.Registration, paths: list[str]) -> list[NDArray[Any]]:
    """The homography from the middle photograph to each."""
    from_first = [np.eye(3)]
    for a, b in itertools.pairwise(paths):
        fit = registration.align(saccade.read_grey(a), saccade.read_grey(b))
        if fit.homography is None:
            sys.exit(f"{a} and {b} do not seem to overlap: {fit.reason}")
        from_first.append(fit.homography @ from_first[-1])
    first_from_middle = np.linalg.inv(from_first[len(paths) // 2])
    return [homography @ first_from_middle for homography in from_first]


def corners(image: NDArray[Any], image_from_middle: NDArray[Any]) -> NDArray[Any]:
    right, bottom = image.shape[1] - 1, image.shape[0] - 1
    own = [[0, right, 0, right], [0, 0, bottom, bottom], [1, 1, 1, 1]]
    x, y, w = np.linalg.solve(image_from_middle, own)
    if w.min() * w.max() <= 0:
        sys.exit("the photographs span too wide a view for a flat panorama")
    return np.column_stack([x / w, y / w])


def feather(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Weights that fade towards the border, to hide the seams."""
    y, x = (1 - abs(np.linspace(-1, 1, length)) for length in image.shape[:2])
    return np.maximum(255 * np.outer(y, x), 1).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", nargs="+")
    parser.add_argument("-o", "--output", default="panorama.png")
    arguments = parser.parse_args()

    registration = saccade.Registration(saccade.Device())
    homographies = chain(registration, arguments.photographs)
    images = [saccade.read_color(path) for path in arguments.photographs]

    points = np.vstack(list(map(corners, images, homographies)))
    left, top = points.min(axis=0).round()
    width, height = (int(side) + 1 for side in points.max(axis=0).round() - (left, top))
    if width * height > MOST_PIXELS:
        sys.exit(f"the panorama would be {width}x{height}; give fewer or smaller photographs")
    middle_from_canvas = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])

    sums = np.zeros((height, width, 3), np.float32)
    weights = np.zeros((height, width, 1), np.float32)
    for image, homography in zip(images, homographies, strict=True):
        planes = [feather(image), *np.moveaxis(image, 2, 0)]
        mapping = homography @ middle_from_canvas
        warped = np.dstack([registration.warp(plane, mapping, width, height) for plane in planes])
        weight = warped[..., :1].astype(np.float32)
        sums += weight * warped[..., 1:]
        weights += weight
    saccade.write_png(arguments.output, (sums / weights.clip(1)).round().astype(np.uint8))
    print(f"{arguments.output}: {width}x{height}")


if __name__ == "__main__":
    main()
