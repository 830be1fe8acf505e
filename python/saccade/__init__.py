"""Tells how a camera and a scene moved, on CUDA, OpenCL and SIMD CPUs.

    device = saccade.Device()
    fit = saccade.Registration(device).align(saccade.read_grey("a.jpg"), saccade.read_grey("b.jpg"))

The names are those of the C++ API. saccade.cv2 has OpenCV's, and saccade.batch runs a job over many
inputs and machines.
"""

from saccade._core import *  # noqa: F403
from saccade._core import __version__ as __version__
