"""What the stand-ins for OpenCV share: the device, the objects that run on it, and errors."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

import saccade

if TYPE_CHECKING:
    from typing_extensions import Self

try:
    import cv2 as opencv
except ModuleNotFoundError as missing:
    missing.msg += "; saccade.cv2 needs OpenCV: pip install opencv-python-headless"
    raise

__all__ = ["Algorithm", "ArgumentError", "like_opencv", "opencv", "refuse", "shared", "use_device"]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class ArgumentError(opencv.error, TypeError, ValueError):  # type: ignore[misc]
    """An argument that is wrong, or that Saccade does not honour. It is a cv2.error too."""


def refuse(name: str, value: object, way_out: str) -> NoReturn:
    shown = value if isinstance(value, int | float) else f"a {type(value).__name__}"
    raise ArgumentError(f"{name} is {shown}, which Saccade does not honour; {way_out}")


def like_opencv(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Lets `except cv2.error` catch what the function refuses."""

    @functools.wraps(function)
    def wrapper(*positional: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            return function(*positional, **keywords)
        except (TypeError, ValueError) as error:
            raise ArgumentError(str(error)).with_traceback(error.__traceback__) from None

    return wrapper


_chosen: saccade.Device | None = None


def use_device(device: saccade.Device | None) -> None:
    """Chooses where later calls run. None, as at the start and after a fork, is the best device."""
    global _chosen
    _chosen = device
    _device.cache_clear()
    shared.cache_clear()


@functools.cache
def _device() -> saccade.Device:
    return _chosen or saccade.Device()


@functools.lru_cache(maxsize=16)
def shared(job: Callable[..., Any], **options: Any) -> Any:
    """Scripts often make an object for each image, and Saccade's speed comes from keeping one."""
    return job(_device(), **options)


os.register_at_fork(after_in_child=lambda: use_device(None))


class Algorithm:
    @classmethod
    def create(cls, *positional: Any, **keywords: Any) -> "Self":
        return cls(*positional, **keywords)
