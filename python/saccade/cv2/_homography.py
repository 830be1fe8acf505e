"""cv2.findHomography, estimateAffine2D and estimateAffinePartial2D."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import opencv, or_opencv, shared
from saccade.cv2._fitting import (
    LEAST_SQUARES,
    METHODS,
    check_search,
    filled_mask,
    iteration_cap,
    match_rows,
    require_model,
)

Fit = tuple[NDArray[np.float64] | None, NDArray[np.uint8]]


def _fit(
    model: str, matches: NDArray[Any], method: int, threshold: float, iterations: int | None
) -> saccade.HomographyFit:
    estimator: saccade.HomographyEstimator = shared(
        saccade.HomographyEstimator,
        model=model,
        method=METHODS[method],
        threshold=3 if threshold <= 0 else threshold,
        **iteration_cap(iterations),
    )
    return estimator.estimate(matches)


@or_opencv
def findHomography(
    srcPoints: Any,
    dstPoints: Any,
    method: int = LEAST_SQUARES,
    ransacReprojThreshold: float = 3,
    mask: NDArray[np.uint8] | None = None,
    maxIters: int | None = None,
    confidence: float = 0.995,
) -> Fit:
    """Method 0, plain least squares, is left to OpenCV."""
    if method == LEAST_SQUARES:
        plain: Fit = opencv.findHomography(
            srcPoints, dstPoints, method, ransacReprojThreshold, mask
        )
        return plain
    check_search(method, confidence)
    matches = match_rows(srcPoints, dstPoints, 4)
    fit = _fit("homography", matches, method, ransacReprojThreshold, maxIters)
    return fit.homography, filled_mask(mask, fit.mask)


def _affine_estimator(name: str, model: str) -> Any:
    def estimate(
        from_: Any,
        to: Any,
        inliers: NDArray[np.uint8] | None = None,
        method: int = opencv.RANSAC,
        ransacReprojThreshold: float = 3,
        maxIters: int | None = None,
        confidence: float = 0.99,
        refineIters: int = 10,
    ) -> Fit:
        """The result is always refined."""
        check_search(method, confidence)
        fit = _fit(model, match_rows(from_, to), method, ransacReprojThreshold, maxIters)
        require_model(fit)
        return np.array(fit.homography)[:2], filled_mask(inliers, fit.mask)

    estimate.__name__ = estimate.__qualname__ = name
    return or_opencv(estimate)


estimateAffine2D = _affine_estimator("estimateAffine2D", "affine")
estimateAffinePartial2D = _affine_estimator("estimateAffinePartial2D", "similarity")
