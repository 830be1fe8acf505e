"""OpenCV's own names. Where one takes a detector or a matcher, OpenCV's stands in for ours."""

import functools
import re
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import Any

from saccade.cv2._common import Algorithm, warn_once

# OpenCV's docstrings start with the signature.
_TAKES_AN_ALGORITHM = re.compile(
    r"\w+\(.*\b(\w*[Ff]inder|backend|\w*[Dd]etector|\w*matcher|\w*extractor)\b"
)


def _with_twins(function: Callable[..., Any]) -> Callable[..., Any]:
    def twin_of(value: Any) -> Any:
        if not isinstance(value, Algorithm):
            return value
        warn_once(function.__name__, "", f"it needs its own {type(value).__name__}")
        return value._as_opencv()

    @functools.wraps(function, updated=())
    def wrapper(*positional: Any, **keywords: Any) -> Any:
        named = {name: twin_of(value) for name, value in keywords.items()}
        return function(*map(twin_of, positional), **named)

    return wrapper


def _takes_an_algorithm(function: object) -> bool:
    is_builtin = isinstance(function, BuiltinFunctionType)
    return is_builtin and _TAKES_AN_ALGORITHM.match(function.__doc__ or "") is not None


class _SameInstances(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.__bases__)


@functools.cache
def with_create(original: type, create: Callable[..., Any]) -> type:
    """OpenCV's class, with another factory."""
    return _SameInstances(original.__name__, (original,), {"create": staticmethod(create)})


@functools.cache
def _adapted(value: Any) -> Any:
    if isinstance(value, ModuleType):
        module = ModuleType(value.__name__, value.__doc__)
        vars(module).update(
            __getattr__=lambda name: passed_on(getattr(value, name)), __dir__=lambda: dir(value)
        )
        return module
    if _takes_an_algorithm(value) or value.__name__ == "BOWImgDescriptorExtractor":
        return _with_twins(value)
    if _takes_an_algorithm(getattr(value, "create", None)):
        return with_create(value, _with_twins(value.create))
    return value


def passed_on(value: Any) -> Any:
    return _adapted(value) if isinstance(value, ModuleType | BuiltinFunctionType | type) else value
