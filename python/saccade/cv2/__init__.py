"""OpenCV's names for Saccade's jobs: `import saccade.cv2 as cv2`.

The names below are Saccade's. A call that it cannot answer goes to OpenCV, with one warning. Every
other name is OpenCV's own, so OpenCV must be installed: pip install opencv-python-headless.
"""

from types import SimpleNamespace
from typing import Any

from saccade.cv2._common import ArgumentError as ArgumentError
from saccade.cv2._common import opencv
from saccade.cv2._common import use_device as use_device
from saccade.cv2._features import ORB as ORB
from saccade.cv2._features import SIFT as SIFT
from saccade.cv2._features import SURF as SURF
from saccade.cv2._flow import DISOpticalFlow as DISOpticalFlow
from saccade.cv2._flow import calcOpticalFlowFarneback as calcOpticalFlowFarneback
from saccade.cv2._flow import use_dense_flow as use_dense_flow
from saccade.cv2._homography import estimateAffine2D as estimateAffine2D
from saccade.cv2._homography import estimateAffinePartial2D as estimateAffinePartial2D
from saccade.cv2._homography import findHomography as findHomography
from saccade.cv2._matching import BFMatcher as BFMatcher
from saccade.cv2._matching import DescriptorMatcher_create as DescriptorMatcher_create
from saccade.cv2._matching import FlannBasedMatcher as FlannBasedMatcher
from saccade.cv2._passing import passed_on as _passed_on
from saccade.cv2._passing import with_create as _with_create
from saccade.cv2._pose import findEssentialMat as findEssentialMat
from saccade.cv2._pose import findFundamentalMat as findFundamentalMat
from saccade.cv2._pose import recoverPose as recoverPose
from saccade.cv2._pose import solvePnPRansac as solvePnPRansac
from saccade.cv2._tracks import calcOpticalFlowPyrLK as calcOpticalFlowPyrLK
from saccade.cv2._tracks import goodFeaturesToTrack as goodFeaturesToTrack

ORB_create = ORB
SIFT_create = SIFT
SURF_create = SURF
BFMatcher_create = BFMatcher
FlannBasedMatcher_create = FlannBasedMatcher
DISOpticalFlow_create = DISOpticalFlow

# Only OpenCV's contrib builds have this module.
_contrib = getattr(opencv, "xfeatures2d", SimpleNamespace())
xfeatures2d = SimpleNamespace(**{name: _passed_on(value) for name, value in vars(_contrib).items()})
xfeatures2d.SURF = xfeatures2d.SURF_create = SURF
xfeatures2d.SIFT_create = SIFT


def __getattr__(name: str) -> Any:
    value = getattr(opencv, name)
    if name == "DescriptorMatcher":
        return _with_create(value, DescriptorMatcher_create)
    return value if name.startswith("_") else _passed_on(value)


def __dir__() -> list[str]:
    return sorted({*globals(), *dir(opencv)})
