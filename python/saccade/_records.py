"""The Python side of the classes that saccade._core defines: their bases, and what makes them."""

import copy
import dataclasses
import enum
import functools
import os
import sys
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

if sys.version_info >= (3, 11):
    StrEnum = enum.StrEnum
else:

    class StrEnum(str, enum.Enum):
        def __str__(self) -> str:
            return str(self.value)


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Array: TypeAlias = ArrayLike | SupportsDLPack
PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_DEVICE_PREFIX = "device_"


@dataclasses.dataclass
class Field:
    name: str
    doc: str
    type: str
    argument_type: str
    on_device: bool
    default: Any = dataclasses.field(default_factory=lambda: dataclasses.MISSING)


class Record:
    """Options or a result. It compares by value, and pickles as its fields."""

    # _source is the C++ result, where some fields are fetched from it at their first use.
    __slots__ = ("_source",)
    _fields: tuple[Field, ...] = ()

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in self._fields if not field.on_device)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record) or type(other) is not type(self):
            return NotImplemented
        return all(map(_equal, self._values(), other._values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values()

    # Hidden, or a type checker would accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            field = next((field for field in self._fields if field.name == name), None)
            if field and hasattr(self, "_source"):
                value = self._fetch(self._source, name)
                if not field.on_device:
                    setattr(self, name, value)
                return value
            if field and field.on_device:
                return getattr(self, name.removeprefix(_DEVICE_PREFIX))
            raise AttributeError(f"{type(self).__name__} has no {name!r}", name=name, obj=self)


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind == "f")
    return bool(np.all(a == b))


class Counted(Record):
    """Its length is that of its first field."""

    __slots__ = ()

    def __len__(self) -> int:
        return len(getattr(self, self._fields[0].name))


class Fitted(Record):
    """It is true if its first field is not None."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return getattr(self, self._fields[0].name) is not None


class Verdict(Record):
    """It is true if its first field, a status or a reason, says that something was found."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return bool(getattr(self, self._fields[0].name) in ("found", "none"))


class ArrayRecord(Record):
    """It stands for its first field: in host memory for NumPy, and where it lies for DLPack."""

    __slots__ = ()

    def _array_for(self, cuda: bool) -> Any:
        return getattr(self, (_DEVICE_PREFIX if cuda else "") + self._fields[0].name)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array_for(cuda=False), dtype, copy=copy)

    def __dlpack__(self, **keywords: Any) -> Any:
        return self._array_for(cuda=True).__dlpack__(**keywords)

    def __dlpack_device__(self) -> tuple[int, int]:
        return cast(tuple[int, int], self._array_for(cuda=True).__dlpack_device__())

    def copy_to(self, out: NDArray[Any]) -> None:
        """Fills a NumPy array of the same shape and dtype."""
        values = self._array_for(cuda=False)
        wanted = f"give an array of {values.dtype} {values.shape}"
        if not isinstance(out, np.ndarray) or out.dtype != values.dtype:
            raise TypeError(f"out is {getattr(out, 'dtype', type(out).__name__)}; {wanted}")
        if out.shape != values.shape:
            raise ValueError(f"out has the shape {out.shape}; {wanted}")
        np.copyto(out, values)


def make_record(name: str, base: type[Record], doc: str, fields: list[Field]) -> type:
    def declare(field: Field) -> tuple[str, str, Any]:
        if field.default is dataclasses.MISSING or isinstance(field.default, Hashable):
            return field.name, field.type, dataclasses.field(default=field.default)
        factory = functools.partial(copy.deepcopy, field.default)
        return field.name, field.type, dataclasses.field(default_factory=factory)

    lines = "".join(f"\n    {field.name}: {field.doc}" for field in fields)
    record = dataclasses.make_dataclass(
        name,
        [declare(field) for field in fields if not field.on_device],
        bases=(base,),
        namespace={"__doc__": f"{doc}\n\nAttributes:{lines}", "_fields": tuple(fields)},
        eq=False,
        slots=True,
    )
    record.__module__ = "saccade"
    return record


def make_enum(name: str, doc: str, members: dict[str, str]) -> Any:
    made = cast(Any, StrEnum)(name, members, module="saccade")
    made.__doc__ = doc
    return made


def refuse_pickling(self: object) -> NoReturn:
    raise TypeError(f"a {type(self).__name__} does not pickle; send its options, and make it there")


# Results may use a Device's stream for as long as they live, so none is ever let go.
_streams: dict[int, object] = {}
_CUDA_DEFAULT_STREAM = 1


def stream_handle(stream: Any) -> int | None:
    """The cudaStream_t of another library's stream, or None if it is no stream."""
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    elif hasattr(stream, "synchronize"):  # Older versions of PyTorch and CuPy.
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", None))
    else:
        handle = None
    if handle is None:
        return None
    _streams.setdefault(handle, stream)
    return int(handle) or _CUDA_DEFAULT_STREAM
