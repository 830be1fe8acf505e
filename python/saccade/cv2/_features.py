"""cv2.ORB and cv2.xfeatures2d.SURF."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import Algorithm, like_opencv, opencv, refuse, shared

Keypoints: TypeAlias = tuple[Any, ...]
Described: TypeAlias = tuple[Keypoints, NDArray[Any] | None]


def _grey(image: Any) -> Any:
    if not isinstance(image, np.ndarray) or image.ndim != 3:
        return image
    if image.shape[2] in (3, 4):
        return opencv.cvtColor(image, opencv.COLOR_BGR2GRAY)
    return image[..., 0] if image.shape[2] == 1 else image


def _accessors(parameter: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    def get(self: "Feature2D") -> Any:
        return self._parameters[parameter]

    def change(self: "Feature2D", value: Any) -> None:
        self._parameters = self.create(**self._parameters | {parameter: value})._parameters

    return get, change


class Feature2D(Algorithm):
    _parameters: dict[str, Any]

    def _detector(self, **changes: Any) -> Any:
        raise NotImplementedError

    def _keypoints(self, rows: NDArray[np.void]) -> Keypoints:
        raise NotImplementedError

    def _describe(self, image: Any, keypoints: Sequence[Any]) -> Described:
        raise NotImplementedError

    @like_opencv
    def detect(self, image: Any, mask: Any = None) -> Keypoints:
        if isinstance(image, list | tuple):
            masks = [None] * len(image) if mask is None else mask
            return tuple(self.detect(*pair) for pair in zip(image, masks, strict=True))
        return self.detectAndCompute(image, mask)[0]

    @like_opencv
    def compute(self, image: Any, keypoints: Sequence[Any], descriptors: None = None) -> Any:
        if isinstance(image, list | tuple):
            each = [self.compute(*pair, descriptors) for pair in zip(image, keypoints, strict=True)]
            return tuple(pair[0] for pair in each), tuple(pair[1] for pair in each)
        _check_no_output(descriptors)
        return self._describe(_grey(image), keypoints) if len(keypoints) else ((), None)

    @like_opencv
    def detectAndCompute(
        self, image: Any, mask: Any, descriptors: None = None, useProvidedKeypoints: bool = False
    ) -> Described:
        _check_no_output(descriptors)
        if useProvidedKeypoints:
            refuse("useProvidedKeypoints", True, "call compute")
        features = self._detector().detect(_grey(image), _grey(mask))
        return self._keypoints(features.keypoints), features.descriptors if features else None

    def empty(self) -> bool:
        return False


def _check_no_output(descriptors: object) -> None:
    if descriptors is not None:
        refuse("descriptors", descriptors, "give None, and take what the call returns")


def _rows(keypoints: Sequence[Any]) -> NDArray[np.void]:
    rows = [(*k.pt, k.size, k.angle, k.response, k.octave, 0) for k in keypoints]
    return np.array(rows, saccade.keypoint_dtype)


def _described(features: saccade.Features) -> NDArray[np.intp]:
    return np.delete(np.arange(len(features)), features.undescribed)


class ORB(Feature2D):
    @like_opencv
    def __init__(
        self,
        nfeatures: int = 500,
        scaleFactor: float = 1.2,
        nlevels: int = 8,
        edgeThreshold: int = 31,
        firstLevel: int = 0,
        WTA_K: int = 2,
        scoreType: int = opencv.ORB_HARRIS_SCORE,
        patchSize: int = 31,
        fastThreshold: int = 20,
    ) -> None:
        self._parameters = {name: value for name, value in locals().items() if name != "self"}
        if scoreType not in (opencv.ORB_HARRIS_SCORE, opencv.ORB_FAST_SCORE):
            refuse("scoreType", scoreType, "give ORB_HARRIS_SCORE or ORB_FAST_SCORE")
        self._detector()

    getMaxFeatures, setMaxFeatures = _accessors("nfeatures")
    getScaleFactor, setScaleFactor = _accessors("scaleFactor")
    getNLevels, setNLevels = _accessors("nlevels")
    getEdgeThreshold, setEdgeThreshold = _accessors("edgeThreshold")
    getFirstLevel, setFirstLevel = _accessors("firstLevel")
    getWTA_K, setWTA_K = _accessors("WTA_K")
    getScoreType, setScoreType = _accessors("scoreType")
    getPatchSize, setPatchSize = _accessors("patchSize")
    getFastThreshold, setFastThreshold = _accessors("fastThreshold")

    def descriptorSize(self) -> int:
        return 32

    def descriptorType(self) -> Any:
        return opencv.CV_8U

    def defaultNorm(self) -> Any:
        return opencv.NORM_HAMMING if self.getWTA_K() == 2 else opencv.NORM_HAMMING2

    def _detector(self, **changes: Any) -> Any:
        options = {
            "max_features": self.getMaxFeatures(),
            "scale_factor": self.getScaleFactor(),
            "levels": self.getNLevels(),
            "edge": self.getEdgeThreshold(),
            "first_level": self.getFirstLevel(),
            "wta_k": self.getWTA_K(),
            "score": "fast" if self.getScoreType() == opencv.ORB_FAST_SCORE else "harris",
            "patch_size": self.getPatchSize(),
            "fast_threshold": self.getFastThreshold(),
        }
        return shared(saccade.Orb, **options | changes)

    def _keypoints(self, rows: NDArray[np.void]) -> Keypoints:
        return tuple(opencv.KeyPoint(*row[:-1]) for row in rows.tolist())

    def _describe(self, image: Any, keypoints: Sequence[Any]) -> Described:
        # OpenCV groups them by level, and builds as many levels as they need.
        keypoints = sorted(keypoints, key=lambda keypoint: keypoint.octave)
        levels = max(self.getNLevels(), keypoints[-1].octave + 1)
        features = self._detector(levels=levels).describe(image, _rows(keypoints))
        kept = _described(features)
        descriptors = features.descriptors[kept] if kept.size else None
        return tuple(keypoints[index] for index in kept), descriptors


class SURF(Feature2D):
    @like_opencv
    def __init__(
        self,
        hessianThreshold: float = 100,
        nOctaves: int = 4,
        nOctaveLayers: int = 3,
        extended: bool = False,
        upright: bool = False,
    ) -> None:
        self._parameters = {name: value for name, value in locals().items() if name != "self"}
        self._detector()

    getHessianThreshold, setHessianThreshold = _accessors("hessianThreshold")
    getNOctaves, setNOctaves = _accessors("nOctaves")
    getNOctaveLayers, setNOctaveLayers = _accessors("nOctaveLayers")
    getExtended, setExtended = _accessors("extended")
    getUpright, setUpright = _accessors("upright")

    def descriptorSize(self) -> int:
        return 128 if self.getExtended() else 64

    def descriptorType(self) -> Any:
        return opencv.CV_32F

    def defaultNorm(self) -> Any:
        return opencv.NORM_L2

    def _detector(self, **changes: Any) -> Any:
        return shared(
            saccade.Surf,
            hessian_threshold=self.getHessianThreshold(),
            octaves=self.getNOctaves(),
            layers=self.getNOctaveLayers(),
            extended=self.getExtended(),
            upright=self.getUpright(),
        )

    def _keypoints(self, rows: NDArray[np.void]) -> Keypoints:
        # The sign goes in class_id, as in OpenCV.
        return tuple(opencv.KeyPoint(*row) for row in rows.tolist())

    def _describe(self, image: Any, keypoints: Sequence[Any]) -> Described:
        features = self._detector().describe(image, _rows(keypoints))
        kept = _described(features)
        rows = features.keypoints[kept]
        rows["sign"] = [keypoints[index].class_id for index in kept]
        return self._keypoints(rows), features.descriptors[kept] if kept.size else None
