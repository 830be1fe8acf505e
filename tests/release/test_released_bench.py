"""The flags and JSON of version 0.1.0's bench and demo, in as few runs as reach every key."""

import json
from pathlib import Path

import layouts
import released_json as shapes
from released_json import COMMON, ERROR, check, floats, ints

ROW = COMMON | {"job": str, "input": str, "input_index": int, "threads": int}
TIMED = {"p99_milliseconds": float, "runs": int}
SLAM_ROW = (
    shapes.FRAME_COUNTS
    | floats("p99_milliseconds mean_milliseconds most_milliseconds ate_rmse")
    | ints("untimed_frames map_bytes")
)
ROWS = {
    "slam": SLAM_ROW,
    "color": SLAM_ROW,
    "kfusion": SLAM_ROW,
    "mesh": TIMED | {"first_milliseconds": float} | ints("vertices triangles map_bytes"),
    "scan": floats("per_second frames_per_second ate_rmse") | ints("frames tracked"),
    "orb": TIMED | {"per_second": float, "features": int},
    "surf": TIMED | {"per_second": float, "features": int},
    "match": TIMED | ints("matches inliers"),
    "homography": TIMED | ints("matches inliers iterations") | {"corner_error": float},
    "register": TIMED | ints("matches inliers"),
    "needles": TIMED | {"arrows": int},
    "flow": TIMED,
}
TRUTH = {"homography": (float,) * 9}
# What --save-inputs adds to each job's first input.
SETTINGS = {
    "slam": ints("width height") | floats("depth_scale voxel_size min_depth max_depth"),
    "orb": {"max_features": int},
    "surf": {"max_features": int},
    "match": {"length": int, "metric": "hamming"},
    "homography": floats("threshold width height") | TRUTH,
    "register": ints("max_features width height") | {"threshold": float},
    "flow": {"preset": "fast"},
}


def bench(run, *flags):
    """Checks the keys that each job always has. Returns the rows and the inputs, by job."""
    report = run("bench --save-inputs saved", *flags)
    check(report, COMMON | {"rows": [ROW], "inputs": [{"job": str, "name": str}]})
    check(report, {"not_measured": ()})
    rows, inputs = {}, {}
    for row in report["rows"]:
        check(row, ROWS[row["job"]], row["job"])
        rows.setdefault(row["job"], []).append(row)
    for entry in report["inputs"]:
        inputs.setdefault(entry["job"], entry)
    for job, entry in inputs.items():
        check(entry, SETTINGS.get(job, {}), job)
    assert any(Path("saved").iterdir())
    return rows, inputs


def test_bench_on_recordings(run, tmp_path):
    for name in "ab":
        layouts.open3d(tmp_path / name, layouts.generated(7))
    flags = "--jobs slam,color a --frames 6 --jobs=kfusion,mesh,reduction --no-room --stage-times"
    rows, inputs = bench(run, flags, "--threads 2 -o out b")
    assert rows.keys() == inputs.keys() - {"reduction"} == {"slam", "color", "kfusion", "mesh"}
    common = shapes.STAGES | {"frames": 6, "threads": 2}
    check(rows["slam"], (common | {"input": "a"}, common | {"input": "b"}))
    assert json.loads(Path("out/bench.json").read_text()).keys() >= {"rows", "inputs"}
    assert Path("out/bench.md").is_file()


def test_bench_on_images(run, frames):
    flags = "--jobs orb --jobs surf,needles --no-room --output out"
    rows, _ = bench(run, "--images", *frames[:2], flags, "--images", *frames[1:])
    assert rows.keys() == {"orb", "surf", "needles"}
    assert [row["input"].split()[0] for row in rows["needles"]] == ["0.png", "1.png"]
    assert Path("out/bench.md").is_file()


def test_bench_on_generated_inputs(run):
    rows, inputs = bench(run, "--jobs slam,scan,match,homography,register,flow --frames 6")
    assert rows.keys() == {"slam", "scan", "match", "homography", "register", "flow"}
    check(rows["slam"][0], {"surface_error": float})
    check(rows["homography"][-1], {"per_second": float})
    check(rows["register"][0], {"corner_error": float})
    check(rows["flow"], [{"endpoint_error": float}])
    check([inputs["register"], inputs["flow"]], [TRUTH])


def test_bench_names_the_back_ends_that_it_leaves_out(saccade, frames):
    flags = ["--json", "--no-room", "--jobs", "needles", "--images", *frames[:2]]
    assert saccade.run("--backend", "cpu", "bench", *flags).json["not_measured"] == []
    report = saccade.run("bench", *flags).json
    for entry in report["not_measured"]:
        check(entry, {"backend": str, "reason": str})
    named = {entry["backend"] for entry in report["rows"] + report["not_measured"]}
    assert named >= {"cuda", "opencl", "cpu"}


def test_demo(run, blank):
    timed = {"milliseconds": float}
    slam = timed | shapes.FRAME_COUNTS | {"ate_rmse": float}
    fit = timed | {"corner_error": float}
    jobs = {
        "slam": slam | {"surface_error": float},
        "features": timed | shapes.FEATURES,
        "surf": timed | shapes.FEATURES,
        "match": timed | shapes.MATCH,
        "homography": fit | shapes.HOMOGRAPHY,
        "register": fit | shapes.REGISTER,
        "flow": timed | shapes.FLOW | shapes.FLOW_ERROR | {"arrows": int},
        "loop": slam | {"open_ate_rmse": float, "relocalized_in_saved_map": bool},
    }
    check(run("demo -o out"), COMMON | jobs | {"output": "out"})
    # A folder that cannot be made shows that the long form is read, without a second run.
    report = run("demo --output blank.png/out", status=2)
    check(report, ERROR)
    assert "blank.png/out" in report["error"]
