"""What the stand-ins for OpenCV's robust fits share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import UnansweredError, opencv, refuse

LEAST_SQUARES = 0
METHODS = {opencv.RANSAC: "ransac", opencv.LMEDS: "lmeds"} | dict.fromkeys(
    [
        opencv.RHO,
        opencv.USAC_DEFAULT,
        opencv.USAC_PARALLEL,
        opencv.USAC_FAST,
        opencv.USAC_ACCURATE,
        opencv.USAC_PROSAC,
        opencv.USAC_MAGSAC,
    ],
    "auto",
)
# How sure the estimators are when they stop.
_CONFIDENCE = 0.999


def check_search(method: object, confidence: float) -> None:
    if not isinstance(method, int) or method not in METHODS:
        refuse("method", method)
    if not 0 < confidence <= _CONFIDENCE:
        refuse("confidence", confidence)


def iteration_cap(given: int | None) -> dict[str, int]:
    """OpenCV's own defaults are low, to bound its time, so Saccade's stand unless one is given."""
    return {} if given is None else {"max_iterations": given}


def point_rows(given: Any, length: int = 2) -> NDArray[Any]:
    """Takes each of the shapes that OpenCV does, and homogeneous points too."""
    points = np.asarray(given)
    shape = points.shape
    if points.ndim == 3 and 1 in shape[:2]:
        points = points.reshape(-1, shape[2])
    if points.ndim != 2 or points.shape[1] not in (length, length + 1):
        raise ValueError(f"the points have the shape {shape}; give rows of {length} numbers")
    return points if points.shape[1] == length else points[:, :length] / points[:, length:]


def match_rows(first: Any, second: Any, at_least: int = 0) -> NDArray[Any]:
    first, second = point_rows(first), point_rows(second)
    if len(first) != len(second) or len(first) < at_least:
        raise ValueError(f"there are {len(first)} and {len(second)} points")
    return np.hstack([first, second])


def require_model(fit: saccade.HomographyFit | saccade.PoseFit) -> None:
    """Scripts count on a matrix where OpenCV always gives one."""
    if not fit:
        raise UnansweredError(
            fit.reason.name, f"Saccade finds no model ({fit.reason}), so distrust this"
        )


def filled_mask(mask: Any, inliers: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """As in OpenCV, a mask that is given is the output."""
    if not isinstance(mask, np.ndarray) or mask.dtype != np.uint8 or mask.size != len(inliers):
        return inliers.astype(np.uint8)[:, None]
    mask[...] = inliers.reshape(mask.shape)
    return mask
