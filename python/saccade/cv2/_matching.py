"""cv2.BFMatcher, FlannBasedMatcher and DescriptorMatcher_create."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import Algorithm, method_or_opencv, opencv, or_opencv, refuse, shared

_METRICS = {
    opencv.NORM_L2: "l2",
    opencv.NORM_L2SQR: "l2",
    opencv.NORM_HAMMING: "hamming",
    opencv.NORM_HAMMING2: "hamming2",
}


# FLANN's index of binary descriptors.
_LOCALITY_SENSITIVE_HASHING = 6
# By OpenCV's name and its constant. None is FLANN.
_NORMS_OF_MATCHERS = {
    name: norm
    for norm, names in {
        None: ("FlannBased", opencv.DescriptorMatcher_FLANNBASED),
        opencv.NORM_L2: ("BruteForce", opencv.DescriptorMatcher_BRUTEFORCE),
        opencv.NORM_L2SQR: ("BruteForce-SL2", opencv.DescriptorMatcher_BRUTEFORCE_SL2),
        opencv.NORM_HAMMING: ("BruteForce-Hamming", opencv.DescriptorMatcher_BRUTEFORCE_HAMMING),
        opencv.NORM_HAMMING2: ("BruteForce-Hamming(2)",),
    }.items()
    for name in names
}


class _Matcher(Algorithm):
    _norm: int
    _cross_check = False

    @method_or_opencv
    def match(
        self, queryDescriptors: Any, trainDescriptors: Any, mask: None = None
    ) -> tuple[Any, ...]:
        if queryDescriptors is None:
            return ()
        found = self._search(queryDescriptors, trainDescriptors, mask)
        return tuple(self._objects(found.query, found.train, found.distance))

    @method_or_opencv
    def knnMatch(
        self,
        queryDescriptors: Any,
        trainDescriptors: Any,
        k: int,
        mask: None = None,
        compactResult: bool = False,
    ) -> tuple[tuple[Any, ...], ...]:
        if k not in ((1,) if self._cross_check else (1, 2)):
            refuse("k", k)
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
            refuse("mask", mask)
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


class BFMatcher(_Matcher):
    @method_or_opencv
    def __init__(self, normType: int = opencv.NORM_L2, crossCheck: bool = False) -> None:
        if normType not in _METRICS:
            refuse("normType", normType)
        self._parameters = {"normType": normType, "crossCheck": crossCheck}
        self._norm = normType
        self._cross_check = crossCheck


class FlannBasedMatcher(_Matcher):
    """Its search is exact, so of the parameters only the kind of index counts."""

    @method_or_opencv
    def __init__(self, indexParams: Any = None, searchParams: Any = None) -> None:
        given = {"indexParams": indexParams, "searchParams": searchParams}
        self._parameters = {name: value for name, value in given.items() if value is not None}
        is_binary = dict(indexParams or {}).get("algorithm") == _LOCALITY_SENSITIVE_HASHING
        self._norm = opencv.NORM_HAMMING if is_binary else opencv.NORM_L2

    def _opencv_factory(self) -> Any:
        return opencv.FlannBasedMatcher


@or_opencv
def DescriptorMatcher_create(descriptorMatcherType: str | int) -> BFMatcher | FlannBasedMatcher:
    if descriptorMatcherType not in _NORMS_OF_MATCHERS:
        refuse("the matcher's type", descriptorMatcherType)
    norm = _NORMS_OF_MATCHERS[descriptorMatcherType]
    return FlannBasedMatcher() if norm is None else BFMatcher(norm)


def _as_floats(rows: Any) -> Any:
    """OpenCV takes the Euclidean distance of bytes too."""
    is_bytes = isinstance(rows, np.ndarray) and rows.dtype == np.uint8
    return rows.astype(np.float32) if is_bytes else rows
