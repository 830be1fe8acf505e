"""cv2.findHomography."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import like_opencv, opencv, refuse, shared

_LEAST_SQUARES = 0
_METHODS = {opencv.RANSAC: "ransac", opencv.LMEDS: "lmeds"} | dict.fromkeys(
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
# How sure the estimator is when it stops.
_CONFIDENCE = 0.999


def _points(name: str, given: Any) -> NDArray[Any]:
    points = np.asarray(given)
    shape = points.shape
    if points.ndim == 3 and 1 in shape[:2]:
        points = points.reshape(-1, shape[2])
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 4:
        raise ValueError(f"{name} has the shape {shape}; give 4 or more points of (x, y)")
    return points if points.shape[1] == 2 else points[:, :2] / points[:, 2:]


@like_opencv
def findHomography(
    srcPoints: Any,
    dstPoints: Any,
    method: int = _LEAST_SQUARES,
    ransacReprojThreshold: float = 3,
    mask: NDArray[np.uint8] | None = None,
    maxIters: int | None = None,
    confidence: float = 0.995,
) -> tuple[NDArray[np.float64] | None, NDArray[np.uint8]]:
    """Method 0, plain least squares, is left to OpenCV. maxIters defaults to Saccade's own."""
    if method == _LEAST_SQUARES:
        plain: tuple[Any, Any] = opencv.findHomography(
            srcPoints, dstPoints, method, ransacReprojThreshold, mask
        )
        return plain
    if method not in _METHODS:
        refuse("method", method, "give 0, RANSAC, LMEDS, RHO or a USAC method for homographies")
    if not 0 < confidence <= _CONFIDENCE:
        refuse("confidence", confidence, f"give up to {_CONFIDENCE}, which the search reaches")
    first, second = _points("srcPoints", srcPoints), _points("dstPoints", dstPoints)
    if len(first) != len(second):
        raise ValueError(f"there are {len(first)} srcPoints and {len(second)} dstPoints")
    if mask is None:
        mask = np.empty((len(first), 1), np.uint8)
    elif not isinstance(mask, np.ndarray) or mask.dtype != np.uint8 or mask.size != len(first):
        refuse("mask", mask, f"give None, or {len(first)} uint8 for the call to fill")

    estimator = shared(
        saccade.HomographyEstimator,
        method=_METHODS[method],
        threshold=3 if ransacReprojThreshold <= 0 else ransacReprojThreshold,
        **({} if maxIters is None else {"max_iterations": maxIters}),
    )
    fit = estimator.estimate(np.hstack([first, second]))
    mask[...] = fit.mask.reshape(mask.shape) if fit else 0
    return fit.homography, mask
