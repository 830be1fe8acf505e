"""The package has all that the public headers declare, with types and docstrings."""

import ast
import re
from pathlib import Path

import pytest

import saccade

HEADERS = sorted((Path(__file__).resolve().parents[2] / "include/saccade").glob("*.hpp"))

#: What Python spells in its own way: as arrays, tuples, slices, len(), str() and the like.
SPELT_OTHERWISE = {
    *(
        "Correspondence",
        "DepthView",
        "DescriptorView",
        "FieldSample",
        "FitProblem",
        "FlowVector",
        "Frame",
    ),
    *("FrameRange", "Image", "ImageView", "Keypoint", "Match", "Memory", "Pose", "Rgb"),
    *("StampedPose", "Vec3", "get", "inverse", "save_map", "to_string"),
    *("Features.empty", "Features.size", "Matches.begin", "Matches.empty", "Matches.end"),
    *("Matches.pairs", "Matches.size", "Sequence.begin", "Sequence.end", "Sequence.size"),
    *("FlowField.device_view", "FlowField.empty", "FlowField.view"),
    *("Sequence.Iterator", "SequenceFrame.storage", "SequenceOptions.stop_waiting"),
    *("ScanOptions.on_warning", "ScanOptions.should_skip", "ScanOptions.should_stop"),
    *("AlignmentHints", "Scanner.next", "view_of"),
    *("Point2", "Sighting", "StabilizeOptions.on_progress"),
    *("Disparity.storage", "StereoDepth.storage", "StereoPair.storage"),
    "OdometryRunOptions.on_progress",
    *("DistanceSample", "OccupancyGrid.size", "OccupancyGrid.kFree", "OccupancyGrid.kUnseen"),
    *("OccupancyGrid.kOccupied", "Pending"),
}


def declared_names(header):
    """Yields NAME and TYPE.MEMBER. It relies on the layout that clang-format gives."""
    text = re.sub(r"//.*|\[\[nodiscard\]\] ", "", header.read_text())
    text = re.sub(r"(?s)namespace detail {.*?\n}", "", text)
    for name, members in re.findall(r"(?s)\nenum class (\w+) {(.*?)}", text):
        yield from (f"{name}.{member}" for member in re.findall(r"\w+", members))
    for name, body in re.findall(r"(?s)\n(?:struct|class) (\w+)[^;{]*{(.*?)\n};", text):
        yield name
        public = body.split("\n private:")[0]
        members = re.findall(
            r"(?m)^  (?!friend|using|explicit)\w[^=(\n]*? (\w+)(?:[({;]| [={])", public
        )
        yield from (f"{name}.{member}" for member in members if member != "operator")
    yield from re.findall(r"(?m)^(?!using|template|inline)\w[^=(\n]*? (\w+)\(", text)


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
def test_every_name_in_a_header_is_bound(header):
    def is_bound(name):
        owner, _, member = name.partition(".")
        if {name, owner} & SPELT_OTHERWISE:
            return True
        bound = getattr(saccade, owner, None)
        fields = [field.name for field in getattr(bound, "_fields", [])]
        return bound is not None and (not member or member in fields or hasattr(bound, member))

    assert [name for name in declared_names(header) if not is_bound(name)] == []


def test_the_stub_has_every_name_with_a_docstring():
    stub = ast.parse(Path(saccade.__file__).with_name("_core.pyi").read_text())
    defined = {n.name: n for n in stub.body if isinstance(n, ast.ClassDef | ast.FunctionDef)}
    public = {name for name, value in vars(saccade).items() if callable(value)}
    assert defined.keys() == public
    assert all(map(ast.get_docstring, defined.values()))
    assert "max_features: int = ..." in saccade.Orb.__init__.__doc__
