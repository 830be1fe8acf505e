"""write_stub.py FILE writes the type stub of the saccade._core that lies beside FILE.

nanobind's own generator knows neither dataclasses nor the comments of their fields.
"""

import dataclasses
import enum
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The sources beside this script have no module to import.
sys.path[0] = str(Path(sys.argv[1]).parents[1])
from saccade import _core, _records  # noqa: E402

HEADER = """\
import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from saccade._records import Array, PathLike
from saccade import _records

__version__: str
keypoint_dtype: np.dtype[np.void]
"""


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def docstring(doc: str | None) -> str:
    return f'"""{doc}"""' if doc else "..."


def function(bound: Any) -> str:
    ((signature, doc, _),) = bound.__nb_signature__
    return f"{signature}:\n{indent(docstring(doc))}"


def record_members(record: type[_records.Record]) -> Iterator[str]:
    parameters = ["self"]
    for field in record._fields:
        if field.on_device:
            yield f"@property\ndef {field.name}(self) -> Any:\n{indent(docstring(field.doc))}"
            continue
        yield f"{field.name}: {field.type}\n{docstring(field.doc)}"
        if field.default is dataclasses.MISSING:
            parameters.append(f"{field.name}: {field.type}")
        else:
            parameters.append(f"{field.name}: {field.argument_type} = ...")
    yield f"def __init__({', '.join(parameters)}) -> None: ..."


def object_members(bound: type) -> Iterator[str]:
    for member in vars(bound).values():
        if isinstance(member, property):
            yield "@property\n" + function(member.fget)
        elif hasattr(member, "__nb_signature__"):
            yield function(member)


def definition(value: type) -> str:
    name = value.__name__
    bases = ", ".join(base.__name__ for base in value.__bases__)
    if issubclass(value, _records.Record):
        head = f"@dataclasses.dataclass(init=False)\nclass {name}(_records.{bases})"
        members = list(record_members(value))
    elif issubclass(value, enum.Enum):
        head = f"class {name}(_records.{bases})"
        members = [f"{member.name} = {member.value!r}" for member in value]
    else:
        head = f"class {name}({bases})"
        members = list(object_members(value))
    return f"{head}:\n" + indent("\n".join([docstring(value.__doc__), *members]))


def main() -> None:
    parts = [HEADER]
    for value in vars(_core).values():
        if isinstance(value, type):
            parts.append(definition(value))
        elif hasattr(value, "__nb_signature__"):
            parts.append(function(value))
    Path(sys.argv[1]).write_text("\n\n".join(parts) + "\n")


if __name__ == "__main__":
    main()
