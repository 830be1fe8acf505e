"""Lists the Python package's public names. As a script it prints them, to freeze a release.

An entry has one of these forms, and lines that carry it on are indented:

    name                    an attribute
    name(a, b=1, *, c=...)  a call, or a record's fields; ... is a default that is not compared
    name == [...]           an enum's members or a dtype's fields, in order
    name < A, B             a class's bases
"""

import ast
import contextlib
import dataclasses
import enum
import inspect
import textwrap

import numpy as np

import saccade
import saccade.batch
import saccade.cv2

PROTOCOLS = {"__array__", "__bool__", "__dlpack__", "__dlpack_device__", "__getitem__"}
PROTOCOLS |= {"__iter__", "__len__", "__next__", "__enter__", "__exit__"}


def plain(value):
    """A default as source text. A record's own entry has its fields, which may grow."""
    if isinstance(value, enum.Enum):
        return repr(value.value)
    if isinstance(value, np.ndarray):
        if np.array_equal(value, np.eye(4)):
            return "eye(4)"
        return repr(value.tolist()) if value.any() else f"zeros({value.shape})"
    if dataclasses.is_dataclass(value):
        with contextlib.suppress(TypeError):  # It may have no defaults.
            if value == type(value)():
                return f"{type(value).__name__}()"
    is_literal = isinstance(value, int | float | str | tuple | slice | None)
    return repr(value) if is_literal else "..."


def record_parameters(record):
    for field in dataclasses.fields(record):
        if field.name.startswith("_"):
            continue
        has_factory = field.default_factory is not dataclasses.MISSING
        default = field.default_factory() if has_factory else field.default
        yield field.name if default is dataclasses.MISSING else f"{field.name}={plain(default)}"


class Source(str):
    __repr__ = str.__str__


def without_objects(parameter):
    """A parameter that prints as source text."""
    default = parameter.default
    default = default if default is parameter.empty else Source(plain(default))
    return parameter.replace(default=default, annotation=parameter.empty)


def parameters(function):
    """The text between a function's brackets, without annotations and self."""
    if hasattr(function, "__nb_signature__"):
        source = function.__nb_signature__[0][0]
    else:
        signature = inspect.signature(function)
        bare = [without_objects(parameter) for parameter in signature.parameters.values()]
        source = f"def f{inspect.Signature(bare)}"
    arguments = ast.parse(source + ": ...").body[0].args
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    for group in (arguments.posonlyargs, arguments.args):
        group[:] = [argument for argument in group if argument.arg != "self"]
    return ast.unparse(arguments)


def class_entries(name, cls):
    if issubclass(cls, enum.Enum):
        members = [(key, member.value) for key, member in cls.__members__.items()]
        yield f"{name} == {members}"
        yield f"{name} < {cls.__base__.__name__}"
        return
    if issubclass(cls, Exception):
        yield f"{name} < {', '.join(base.__name__ for base in cls.__mro__[1:-2])}"
        return
    if issubclass(cls, dict):  # A TypedDict.
        keys = [key + "=..." * (key in cls.__optional_keys__) for key in cls.__annotations__]
        yield f"{name}(*, {', '.join(keys)})"
        return

    fields = set()
    if dataclasses.is_dataclass(cls):
        fields = {field.name for field in dataclasses.fields(cls)}
        yield f"{name}({', '.join(record_parameters(cls))})"
    elif inspect.isfunction(cls.__init__) or hasattr(cls.__init__, "__nb_signature__"):
        yield f"{name}({parameters(cls.__init__)})"
    # Fields that stay on the device are not the dataclass's.
    members = {*dir(cls), *(field.name for field in getattr(cls, "_fields", ()))} - fields
    for member in sorted(members):
        if member in PROTOCOLS:
            yield f"{name}.{member}"
        elif not member.startswith("_"):
            yield from entries_of(f"{name}.{member}", getattr(cls, member, None))


def entries_of(name, value):
    if isinstance(value, type):
        yield from class_entries(name, value)
    elif isinstance(value, np.dtype):
        yield f"{name} == {value.descr}"
    else:
        yield f"{name}({parameters(value)})" if callable(value) else name


def entries():
    yield "saccade.__version__"
    for module in (saccade, saccade.batch, saccade.cv2):
        for name in sorted(vars(module).get("__all__", vars(module))):
            value = getattr(module, name)
            # The module also holds what it has imported.
            is_foreign = inspect.ismodule(value) or name in ("Any", "SimpleNamespace")
            if name.startswith("_") or is_foreign:
                continue
            found = list(entries_of(f"{module.__name__}.{name}", value))
            is_alias = getattr(value, "__name__", name) != name
            yield from found[:1] if is_alias else found
    for name in ("SURF", "SURF_create"):
        alias = getattr(saccade.cv2.xfeatures2d, name)
        yield next(entries_of(f"saccade.cv2.xfeatures2d.{name}", alias))


if __name__ == "__main__":
    for entry in entries():
        print(textwrap.fill(entry, 100, subsequent_indent="    ", break_on_hyphens=False))
