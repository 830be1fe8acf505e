"""What the stand-ins for OpenCV share: the device, its objects, and the way back to OpenCV."""

import functools
import os
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

import numpy as np

import saccade

if TYPE_CHECKING:
    from typing_extensions import Self

try:
    import cv2 as opencv
except ModuleNotFoundError as missing:
    missing.msg += "; saccade.cv2 needs OpenCV: pip install opencv-python-headless"
    raise

__all__ = ["opencv"]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class ArgumentError(opencv.error, TypeError, ValueError):  # type: ignore[misc]
    """An argument that neither Saccade nor OpenCV can work with. It is a cv2.error too."""


class UnansweredError(ValueError):
    """Sends a call to OpenCV. A function warns once for each kind."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


def refuse(name: str, value: object) -> NoReturn:
    shown = value if isinstance(value, int | float | tuple) else f"a {type(value).__name__}"
    raise UnansweredError(name, f"{name} is {shown}, which Saccade does not honour")


def check_no_output(**outputs: object) -> None:
    for name, value in outputs.items():
        if value is not None:
            refuse(name, value)


def as_grey(image: Any) -> Any:
    if not isinstance(image, np.ndarray) or image.ndim != 3:
        return image
    if image.shape[2] in (3, 4):
        return opencv.cvtColor(image, opencv.COLOR_BGR2GRAY)
    return image[..., 0] if image.shape[2] == 1 else image


_warned: set[tuple[str, str]] = set()


def warn_once(name: str, kind: str, reason: str) -> None:
    if (name, kind) not in _warned:
        _warned.add((name, kind))
        warnings.warn(f"OpenCV answers {name}: {reason}", RuntimeWarning, stacklevel=4)


def _hand_over(name: str, refusal: Exception, call: Callable[[], Any]) -> Any:
    try:
        result = call()
    except (opencv.error, AttributeError, TypeError) as error:
        raise ArgumentError(f"{refusal}. OpenCV refuses the call too: {error}") from None
    warn_once(name, getattr(refusal, "kind", ""), str(refusal))
    return result


def or_opencv(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Sends what the function refuses to OpenCV's of the same name."""

    @functools.wraps(function)
    def wrapper(*positional: Any, **keywords: Any) -> Any:
        try:
            return function(*positional, **keywords)
        except (TypeError, ValueError) as refusal:
            name = function.__name__
            return _hand_over(name, refusal, lambda: getattr(opencv, name)(*positional, **keywords))

    return wrapper


def method_or_opencv(method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """The same for an Algorithm. After its constructor or a setter, all of its calls go there."""

    @functools.wraps(method)
    def wrapper(*positional: Any, **keywords: Any) -> Any:
        self, *rest = positional
        name = method.__name__

        def call_opencv() -> Any:
            if name == "__init__":
                self._twin = self._opencv_factory()(*rest, **keywords)
                return None
            twin = self._as_opencv()
            result = getattr(twin, name)(*rest, **keywords)
            if name.startswith("set"):
                self._twin = twin
            return result

        try:
            return method(*positional, **keywords)
        except (TypeError, ValueError) as refusal:
            owner = type(self).__name__
            return _hand_over(
                owner if name == "__init__" else f"{owner}.{name}", refusal, call_opencv
            )

    return wrapper


_chosen: saccade.Device | None = None


def use_device(device: saccade.Device | None) -> None:
    """Chooses where later calls run. None, as at the start and after a fork, is the best device."""
    global _chosen
    _chosen = device
    _device.cache_clear()
    shared.cache_clear()
    _warned.clear()


@functools.cache
def _device() -> saccade.Device:
    return _chosen or saccade.Device()


@functools.lru_cache(maxsize=16)
def shared(job: Callable[..., Any], **options: Any) -> Any:
    """Scripts often make an object for each image, and Saccade's speed comes from keeping one."""
    return job(_device(), **options)


os.register_at_fork(after_in_child=lambda: use_device(None))


class Algorithm:
    """It stands in for OpenCV's class of the same name, whose arguments are `_parameters`."""

    _parameters: dict[str, Any]
    #: OpenCV's own object, once it has been given a state that Saccade cannot follow.
    _twin: Any = None

    @classmethod
    def create(cls, *positional: Any, **keywords: Any) -> "Self":
        return cls(*positional, **keywords)

    def _opencv_factory(self) -> Any:
        return getattr(opencv, type(self).__name__).create

    def _as_opencv(self) -> Any:
        return self._twin or self._opencv_factory()(**self._parameters)

    def __getattribute__(self, name: str) -> Any:
        is_forwarded = not name.startswith("_") and self._twin is not None
        return getattr(self._twin, name) if is_forwarded else super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        """OpenCV's other methods. Those that may change the object make it OpenCV's for good."""
        missing = AttributeError(f"{type(self).__name__} has no {name}", name=name, obj=self)
        if name.startswith("_"):
            raise missing
        try:
            twin = self._as_opencv()
        except opencv.error:
            raise missing from None
        method = getattr(twin, name)

        def call(*positional: Any, **keywords: Any) -> Any:
            getter = getattr(twin, f"g{name[1:]}", None) if name.startswith("set") else None
            if name.startswith(("get", "empty")) or (getter and positional == (getter(),)):
                return method(*positional, **keywords)
            refusal = UnansweredError(name, "Saccade has no such method")
            result = _hand_over(
                f"{type(self).__name__}.{name}", refusal, lambda: method(*positional, **keywords)
            )
            if name.startswith(("set", "add", "read")):
                self._twin = twin
            return result

        return call
