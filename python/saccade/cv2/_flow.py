"""cv2.DISOpticalFlow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import Algorithm, like_opencv, opencv, refuse, shared

# By OpenCV's finest scale: the number of times that the frames are halved.
_PRESETS = {0: "fine", 1: "balanced", 2: "fast"}
_FINEST_SCALES = {
    opencv.DISOPTICAL_FLOW_PRESET_ULTRAFAST: 2,
    opencv.DISOPTICAL_FLOW_PRESET_FAST: 2,
    opencv.DISOPTICAL_FLOW_PRESET_MEDIUM: 1,
}


class DISOpticalFlow(Algorithm):
    @like_opencv
    def __init__(self, preset: int = opencv.DISOPTICAL_FLOW_PRESET_FAST) -> None:
        if preset not in _FINEST_SCALES:
            refuse("preset", preset, "give DISOPTICAL_FLOW_PRESET_ULTRAFAST, _FAST or _MEDIUM")
        self._finest_scale = _FINEST_SCALES[preset]

    @like_opencv
    def calc(self, I0: Any, I1: Any, flow: NDArray[np.float32] | None) -> NDArray[np.float32]:
        """As in OpenCV, a flow that is given is both the first guess and the output."""
        job: saccade.DenseFlow = shared(saccade.DenseFlow, preset=_PRESETS[self._finest_scale])
        field = job.compute(I0, I1, flow)
        if flow is None:
            return field.vectors
        field.copy_to(flow)
        return flow

    def getFinestScale(self) -> int:
        return self._finest_scale

    def setFinestScale(self, val: int) -> None:
        if val not in _PRESETS:
            refuse("the finest scale", val, "give 0, 1 or 2")
        self._finest_scale = val

    def collectGarbage(self) -> None:
        shared.cache_clear()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("set") and hasattr(opencv.DISOpticalFlow, name):
            return lambda val: refuse(f"{name}'s value", val, "choose a preset or a finest scale")
        raise AttributeError(f"Saccade's DISOpticalFlow has no {name}", name=name, obj=self)
