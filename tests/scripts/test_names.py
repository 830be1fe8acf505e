"""The library's private code shares one namespace, in which the linker merges what has one name."""

import collections
import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
ANONYMOUS = re.compile(r"(?s)\nnamespace \{.*?\n\}  // namespace\n")
TYPE = re.compile(r"(?m)^(?:struct|class|enum class) (\w+)(?: [^;\n]*)? \{|^\} (\w+);")


def test_no_two_files_define_a_type_of_one_name():
    files = collections.defaultdict(set)
    for path in SOURCE.rglob("*.[hc]*"):
        if "scene" not in path.relative_to(SOURCE).parts:
            for match in TYPE.finditer(ANONYMOUS.sub("\n", path.read_text())):
                files[match[1] or match[2]].add(path.relative_to(SOURCE))
    assert "PointTrackerBackend" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
