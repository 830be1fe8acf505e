"""cv2.goodFeaturesToTrack and cv2.calcOpticalFlowPyrLK."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import as_grey, check_no_output, opencv, or_opencv, refuse, shared

# Saccade's patch has one size, which stands in for windows with these sides.
_PATCH_SIDE = 16
_WINDOW_SIDES = range(9, 34)
_MAX_LEVELS = 8
_MAX_EIGENVALUE_THRESHOLD = 1e-3


@or_opencv
def goodFeaturesToTrack(
    image: Any,
    maxCorners: int,
    qualityLevel: float,
    minDistance: float,
    corners: None = None,
    mask: Any = None,
    blockSize: int = 3,
    useHarrisDetector: bool = False,
    k: float = 0.04,
    *,
    gradientSize: int = 3,
) -> NDArray[np.float32] | None:
    check_no_output(corners=corners)
    if gradientSize != 3:
        refuse("gradientSize", gradientSize)
    tracker: saccade.PointTracker = shared(
        saccade.PointTracker,
        max_points=max(maxCorners, 0),
        quality=qualityLevel,
        spacing=minDistance,
        score="harris" if useHarrisDetector else "shi_tomasi",
        block_size=blockSize,
        harris_k=k,
    )
    found = tracker.detect(image, mask)
    return found.reshape(-1, 1, 2).copy() if len(found) else None


@or_opencv
def calcOpticalFlowPyrLK(
    prevImg: Any,
    nextImg: Any,
    prevPts: Any,
    nextPts: Any,
    status: None = None,
    err: None = None,
    winSize: tuple[int, int] = (21, 21),
    maxLevel: int = 3,
    criteria: Any = None,
    flags: int = 0,
    minEigThreshold: float = 1e-4,
) -> tuple[Any, Any, Any]:
    """Saccade's own patch and stopping rule stand in for winSize and criteria."""
    check_no_output(status=status, err=err)
    if any(side not in _WINDOW_SIDES for side in winSize):
        refuse("winSize", winSize)
    if flags not in (0, opencv.OPTFLOW_USE_INITIAL_FLOW):
        refuse("flags", flags)
    if minEigThreshold > _MAX_EIGENVALUE_THRESHOLD:
        refuse("minEigThreshold", minEigThreshold)
    if not isinstance(prevPts, np.ndarray) or prevPts.shape[-1:] != (2,):
        refuse("prevPts", prevPts)
    if prevPts.size == 0:
        return None, None, None

    # One more level gives the smaller patch as much reach.
    levels = min(maxLevel + 1 + (max(winSize) > _PATCH_SIDE), _MAX_LEVELS)
    tracker: saccade.PointTracker = shared(saccade.PointTracker, levels=levels)
    guesses = np.reshape(nextPts, (-1, 2)) if flags else None
    tracks = tracker.track(as_grey(prevImg), as_grey(nextImg), prevPts.reshape(-1, 2), guesses)
    is_output = isinstance(nextPts, np.ndarray) and nextPts.shape == prevPts.shape
    ends = nextPts if is_output else np.empty(prevPts.shape, np.float32)
    ends[...] = tracks.second.reshape(prevPts.shape)
    return ends, tracks.tracked.astype(np.uint8)[:, None], tracks.errors[:, None].copy()
