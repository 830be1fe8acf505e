"""OpenCV's names for Saccade's jobs: `import saccade.cv2 as cv2`.

ORB, SURF, BFMatcher, findHomography and DISOpticalFlow are Saccade's. Every other name is OpenCV's
own, so OpenCV must be installed: pip install opencv-python-headless.
"""

from types import SimpleNamespace
from typing import Any

from saccade.cv2._common import ArgumentError as ArgumentError
from saccade.cv2._common import opencv
from saccade.cv2._common import use_device as use_device
from saccade.cv2._features import ORB as ORB
from saccade.cv2._features import SURF as SURF
from saccade.cv2._flow import DISOpticalFlow as DISOpticalFlow
from saccade.cv2._homography import findHomography as findHomography
from saccade.cv2._matching import BFMatcher as BFMatcher

ORB_create = ORB
SURF_create = SURF
BFMatcher_create = BFMatcher
DISOpticalFlow_create = DISOpticalFlow

# Only OpenCV's contrib builds have this module.
xfeatures2d = SimpleNamespace(**vars(getattr(opencv, "xfeatures2d", SimpleNamespace())))
xfeatures2d.SURF = xfeatures2d.SURF_create = SURF


def __getattr__(name: str) -> Any:
    return getattr(opencv, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *dir(opencv)})
