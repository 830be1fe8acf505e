"""Takes the shake out of a video, and keeps its slow pans. OpenCV reads and writes the files.

python examples/stabilise.py shaky.mp4 -o steady.mp4
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import saccade


def frames(path: str) -> Iterator[NDArray[np.uint8]]:
    video = cv2.VideoCapture(path)
    while (frame := video.read()[1]) is not None:
        yield frame


def camera_path(path: str) -> list[NDArray[Any]]:
    """The similarity from the first frame to each."""
    registration = saccade.Registration(saccade.Device(), model="similarity", tilted_views=False)
    from_first: list[NDArray[Any]] = []
    for frame in frames(path):
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        if not from_first:
            from_first.append(np.eye(3))
        else:
            # A cut or a blank frame gives no model, and counts as no motion.
            step = registration.align(grey).homography
            from_first.append(from_first[-1] if step is None else step @ from_first[-1])
        registration.set_reference(grey)
    return from_first


def correction(from_first: list[NDArray[Any]], index: int, radius: int) -> Any:
    """From a frame to the mean of its neighbours' views."""
    # As many on each side, so that a steady pan needs no correction.
    radius = min(radius, index, len(from_first) - 1 - index)
    mean = np.mean(from_first[index - radius : index + radius + 1], axis=0)
    return mean @ np.linalg.inv(from_first[index])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("-o", "--output", default="steady.mp4")
    parser.add_argument("--radius", type=int, default=15, help="frames to average on each side")
    arguments = parser.parse_args()
    if Path(arguments.output).resolve() == Path(arguments.video).resolve():
        sys.exit("the output would overwrite the video")

    from_first = camera_path(arguments.video)
    if not from_first:
        sys.exit(f"{arguments.video}: no frame could be read")
    size = next(frames(arguments.video)).shape[1::-1]
    rate = cv2.VideoCapture(arguments.video).get(cv2.CAP_PROP_FPS)
    writer = cv2.VideoWriter(arguments.output, cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
    if not writer.isOpened():
        sys.exit(f"{arguments.output}: it cannot be written")
    for index, frame in enumerate(frames(arguments.video)):
        steady_from_frame = correction(from_first, index, arguments.radius)[:2]
        writer.write(cv2.warpAffine(frame, steady_from_frame, size, borderMode=cv2.BORDER_REFLECT))
    writer.release()
    print(f"{arguments.output}: {len(from_first)} frames")


if __name__ == "__main__":
    main()
