"""OpenCV's DIS and DeepFlow, on what `saccade bench` has saved."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from image_peers import OPENCV, Row, read_grey, time_job


def peer_of(preset: str) -> tuple[str, Any]:
    """The method whose accuracy a preset must reach, and its name."""
    if preset == "fast":
        return "DIS fast", cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    if preset == "balanced":
        return "DIS medium", cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return "DeepFlow", cv2.optflow.createOptFlow_DeepFlow()


def endpoint_error(field: Any, homography: list[float]) -> float:
    """The mean over the pixels that the true homography keeps in the frame."""
    height, width = field.shape[:2]
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float64)
    true = cv2.perspectiveTransform(pixels, np.reshape(homography, (3, 3)))
    kept = ((true >= 0) & (true <= [width - 1, height - 1])).all(axis=2)
    return float(np.linalg.norm(pixels + field - true, axis=2)[kept].mean())


def measure(folder: Path, settings: Row, threads: int) -> list[Row]:
    cv2.setNumThreads(threads)
    cv2.ocl.setUseOpenCL(False)
    a, b = read_grey(folder / "a.png"), read_grey(folder / "b.png")
    name, method = peer_of(settings["preset"])
    # Given an array to fill, DIS would start from it.
    times, field = time_job(lambda: method.calc(a, b, None))
    row = {"program": f"{OPENCV} {name}", **times}
    if "homography" in settings:
        row["endpoint_error"] = endpoint_error(field, settings["homography"])
    return [row]
