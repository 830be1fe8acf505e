"""cv2.DISOpticalFlow and cv2.calcOpticalFlowFarneback."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import Algorithm, method_or_opencv, opencv, or_opencv, refuse, shared

# By OpenCV's finest scale: the number of times that the frames are halved.
_PRESETS = {0: "fine", 1: "balanced", 2: "fast"}
_FINEST_SCALES = {
    opencv.DISOPTICAL_FLOW_PRESET_ULTRAFAST: 2,
    opencv.DISOPTICAL_FLOW_PRESET_FAST: 2,
    opencv.DISOPTICAL_FLOW_PRESET_MEDIUM: 1,
}


class DISOpticalFlow(Algorithm):
    @method_or_opencv
    def __init__(self, preset: int = opencv.DISOPTICAL_FLOW_PRESET_FAST) -> None:
        if preset not in _FINEST_SCALES:
            refuse("preset", preset)
        self._parameters = {"preset": preset}
        self._finest_scale = _FINEST_SCALES[preset]

    @method_or_opencv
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

    @method_or_opencv
    def setFinestScale(self, val: int) -> None:
        if val not in _PRESETS:
            refuse("the finest scale", val)
        self._finest_scale = val

    def collectGarbage(self) -> None:
        shared.cache_clear()

    def _as_opencv(self) -> Any:
        twin = super()._as_opencv()
        if self._twin is None:
            twin.setFinestScale(self._finest_scale)
        return twin


_farneback_preset: str | None = None


def use_dense_flow(preset: str | None = "balanced") -> None:
    """Has DenseFlow answer calcOpticalFlowFarneback with that preset. None restores OpenCV."""
    global _farneback_preset
    _farneback_preset = preset and saccade.FlowPreset(preset)


@or_opencv
def calcOpticalFlowFarneback(
    prev: Any,
    next: Any,
    flow: Any,
    pyr_scale: float,
    levels: int,
    winsize: int,
    iterations: int,
    poly_n: int,
    poly_sigma: float,
    flags: int,
) -> Any:
    """It is OpenCV's own until use_dense_flow is called, since the values differ."""
    if _farneback_preset is None:
        settings = (pyr_scale, levels, winsize, iterations, poly_n, poly_sigma, flags)
        return opencv.calcOpticalFlowFarneback(prev, next, flow, *settings)
    job: saccade.DenseFlow = shared(saccade.DenseFlow, preset=_farneback_preset)
    field = job.compute(prev, next, flow if flags & opencv.OPTFLOW_USE_INITIAL_FLOW else None)
    if np.shape(flow) != (*np.shape(prev), 2):
        return field.vectors
    field.copy_to(flow)
    return flow
