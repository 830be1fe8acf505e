"""cv2.ORB, cv2.SIFT and cv2.xfeatures2d.SURF."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import (
    Algorithm,
    as_grey,
    check_no_output,
    method_or_opencv,
    opencv,
    refuse,
    shared,
)

Keypoints: TypeAlias = tuple[Any, ...]
Described: TypeAlias = tuple[Keypoints, NDArray[Any] | None]


def _accessors(parameter: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    def get(self: "Feature2D") -> Any:
        return self._parameters[parameter]

    def change(self: "Feature2D", value: Any) -> None:
        self.__dict__ = vars(type(self)(**self._parameters | {parameter: value}))

    return get, change


class Feature2D(Algorithm):
    def _detector(self, **changes: Any) -> Any:
        raise NotImplementedError

    def _keypoints(self, rows: NDArray[np.void]) -> Keypoints:
        return tuple(opencv.KeyPoint(*row[:-1]) for row in rows.tolist())

    def _rows_of(self, features: saccade.Features) -> NDArray[Any]:
        return features.descriptors

    def _describe(self, image: Any, keypoints: Sequence[Any]) -> Described:
        raise NotImplementedError

    @method_or_opencv
    def detect(self, image: Any, mask: Any = None) -> Keypoints:
        if isinstance(image, list | tuple):
            masks = [None] * len(image) if mask is None else mask
            return tuple(self.detect(*pair) for pair in zip(image, masks, strict=True))
        return self.detectAndCompute(image, mask)[0]

    @method_or_opencv
    def compute(self, image: Any, keypoints: Sequence[Any], descriptors: None = None) -> Any:
        if isinstance(image, list | tuple):
            each = [self.compute(*pair, descriptors) for pair in zip(image, keypoints, strict=True)]
            return tuple(pair[0] for pair in each), tuple(pair[1] for pair in each)
        check_no_output(descriptors=descriptors)
        return self._describe(as_grey(image), keypoints) if len(keypoints) else ((), None)

    @method_or_opencv
    def detectAndCompute(
        self, image: Any, mask: Any, descriptors: None = None, useProvidedKeypoints: bool = False
    ) -> Described:
        check_no_output(descriptors=descriptors)
        if useProvidedKeypoints:
            refuse("useProvidedKeypoints", True)
        features = self._detector().detect(as_grey(image), as_grey(mask))
        return self._keypoints(features.keypoints), self._rows_of(features) if features else None

    def empty(self) -> bool:
        return False


def _rows(keypoints: Sequence[Any]) -> NDArray[np.void]:
    rows = [(*k.pt, k.size, k.angle, k.response, k.octave, 0) for k in keypoints]
    return np.array(rows, saccade.keypoint_dtype)


def _described(features: saccade.Features) -> NDArray[np.intp]:
    return np.delete(np.arange(len(features)), features.undescribed)


class ORB(Feature2D):
    @method_or_opencv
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
            refuse("scoreType", scoreType)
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

    def _describe(self, image: Any, keypoints: Sequence[Any]) -> Described:
        # OpenCV groups them by level, and builds as many levels as they need.
        keypoints = sorted(keypoints, key=lambda keypoint: keypoint.octave)
        levels = max(self.getNLevels(), keypoints[-1].octave + 1)
        features = self._detector(levels=levels).describe(image, _rows(keypoints))
        kept = _described(features)
        descriptors = features.descriptors[kept] if kept.size else None
        return tuple(keypoints[index] for index in kept), descriptors


class SIFT(Feature2D):
    @method_or_opencv
    def __init__(
        self,
        nfeatures: int = 0,
        nOctaveLayers: int = 3,
        contrastThreshold: float = 0.04,
        edgeThreshold: float = 10,
        sigma: float = 1.6,
        descriptorType: int = opencv.CV_32F,
        enable_precise_upscale: bool = False,
    ) -> None:
        self._parameters = {name: value for name, value in locals().items() if name != "self"}
        if descriptorType is True or descriptorType is False:  # OpenCV has a form without the type.
            self._parameters["descriptorType"] = opencv.CV_32F
            self._parameters["enable_precise_upscale"] = descriptorType
        if self.descriptorType() not in (opencv.CV_32F, opencv.CV_8U):
            refuse("descriptorType", descriptorType)
        self._detector()

    getNFeatures, setNFeatures = _accessors("nfeatures")
    getNOctaveLayers, setNOctaveLayers = _accessors("nOctaveLayers")
    getContrastThreshold, setContrastThreshold = _accessors("contrastThreshold")
    getEdgeThreshold, setEdgeThreshold = _accessors("edgeThreshold")
    getSigma, setSigma = _accessors("sigma")

    def descriptorSize(self) -> int:
        return 128

    def descriptorType(self) -> Any:
        return self._parameters["descriptorType"]

    def defaultNorm(self) -> Any:
        return opencv.NORM_L2

    def _detector(self, **changes: Any) -> Any:
        return shared(
            saccade.Sift,
            max_features=self.getNFeatures(),
            layers=self.getNOctaveLayers(),
            contrast_threshold=self.getContrastThreshold(),
            edge_threshold=self.getEdgeThreshold(),
            sigma=self.getSigma(),
            precise_upscale=bool(self._parameters["enable_precise_upscale"]),
        )

    def _rows_of(self, features: saccade.Features) -> NDArray[Any]:
        dtype = np.uint8 if self.descriptorType() == opencv.CV_8U else np.float32
        return features.descriptors.astype(dtype, copy=False)

    def _describe(self, image: Any, keypoints: Sequence[Any]) -> Described:
        features = self._detector().describe(image, _rows(keypoints))
        if len(features.undescribed):
            refuse("the number of keypoints out of range", len(features.undescribed))
        return tuple(keypoints), self._rows_of(features)


class SURF(Feature2D):
    @method_or_opencv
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

    def _opencv_factory(self) -> Any:
        return opencv.xfeatures2d.SURF_create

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
