"""cv2.BFMatcher."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import Algorithm, like_opencv, opencv, refuse, shared

_METRICS = {
    opencv.NORM_L2: "l2",
    opencv.NORM_L2SQR: "l2",
    opencv.NORM_HAMMING: "hamming",
    opencv.NORM_HAMMING2: "hamming2",
}


class BFMatcher(Algorithm):
    @like_opencv
    def __init__(self, normType: int = opencv.NORM_L2, crossCheck: bool = False) -> None:
        if normType not in _METRICS:
            refuse("normType", normType, "give NORM_L2, NORM_L2SQR, NORM_HAMMING or NORM_HAMMING2")
        self._norm = normType
        self._cross_check = crossCheck

    @like_opencv
    def match(
        self, queryDescriptors: Any, trainDescriptors: Any, mask: None = None
    ) -> tuple[Any, ...]:
        if queryDescriptors is None:
            return ()
        found = self._search(queryDescriptors, trainDescriptors, mask)
        return tuple(self._objects(found.query, found.train, found.distance))

    @like_opencv
    def knnMatch(
        self,
        queryDescriptors: Any,
        trainDescriptors: Any,
        k: int,
        mask: None = None,
        compactResult: bool = False,
    ) -> tuple[tuple[Any, ...], ...]:
        if k not in ((1,) if self._cross_check else (1, 2)):
            refuse("k", k, "give 1, or without crossCheck 2")
        if queryDescriptors is None:
            return ()
        found = self._search(queryDescriptors, trainDescriptors, mask)
        nearest = self._objects(found.query, found.train, found.distance)
        second = self._objects(found.query, found.second_train, found.second_distance)
        rows: list[tuple[Any, ...]] = [()] * len(queryDescriptors)
        for best in nearest:
            runner_up = next(second) if k == 2 else None
            rows[best.queryIdx] = (
                (best, runner_up) if runner_up and runner_up.trainIdx >= 0 else (best,)
            )
        return tuple(filter(None, rows) if compactResult else rows)

    def isMaskSupported(self) -> bool:
        return False

    def _search(self, queries: Any, train: Any, mask: object) -> saccade.Matches:
        if mask is not None:
            refuse("mask", mask, "give None, and filter the matches")
        metric = _METRICS[self._norm]
        if metric == "l2":
            queries, train = _as_floats(queries), _as_floats(train)
        matcher: saccade.Matcher = shared(saccade.Matcher, mutual=self._cross_check)
        return matcher.match(queries, train, metric)

    def _objects(self, query: NDArray[Any], train: NDArray[Any], distance: NDArray[Any]) -> Any:
        if self._norm == opencv.NORM_L2SQR:
            distance = distance**2
        images = itertools.repeat(0)
        return map(opencv.DMatch, query.tolist(), train.tolist(), images, distance.tolist())


def _as_floats(rows: Any) -> Any:
    """OpenCV takes the Euclidean distance of bytes too."""
    is_bytes = isinstance(rows, np.ndarray) and rows.dtype == np.uint8
    return rows.astype(np.float32) if is_bytes else rows
