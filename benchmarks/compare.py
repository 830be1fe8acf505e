"""Runs `saccade bench`, then each peer on the same input and threads, and prints the tables.

Other arguments, such as recordings, --images, --jobs and --threads, go to `saccade bench`.
"""

import argparse
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from evo.core.geometry import umeyama_alignment
from numpy.typing import NDArray

Row = dict[str, Any]

#: The heading, the row's key and how a value is shown.
COLUMNS = (
    ("job", "job", "{}"),
    ("input", "input", "{}"),
    ("program", "program", "{}"),
    ("back end", "backend", "{}"),
    ("device", "device", "{}"),
    ("threads", "threads", "{}"),
    ("median ms", "milliseconds", "{:.3f}"),
    ("p99 ms", "p99_milliseconds", "{:.3f}"),
    ("speed-up", "speed_up", "{:.1f}x"),
    ("features", "features", "{}"),
    ("matches", "matches", "{}"),
    ("inliers", "inliers", "{}"),
    ("error px", "corner_error", "{:.3f}"),
    ("end-point px", "endpoint_error", "{:.3f}"),
    ("bad pixels", "bad_share", "{:.1%}"),
    ("ATE m", "ate_rmse", "{:.5f}"),
    ("frames", "frames", "{}"),
    ("tracked", "tracked", "{}"),
)


def trajectory_error(poses: dict[int, NDArray[np.float64]], truth_file: Path) -> float | None:
    """TUM's ATE, against a truth that is stamped with frame numbers."""
    rows = [line.split() for line in truth_file.read_text().splitlines() if line[0] != "#"]
    truth = {round(float(row[0])): [float(value) for value in row[1:4]] for row in rows}
    frames = sorted(truth.keys() & poses.keys())
    if len(frames) < 3:
        return None
    estimated = np.array([poses[frame][:3, 3] for frame in frames]).T
    true = np.array([truth[frame] for frame in frames]).T
    rotation, translation, _ = umeyama_alignment(estimated, true)
    errors = rotation @ estimated + translation[:, None] - true
    return float(np.sqrt(np.mean(np.sum(errors**2, axis=0))))


def measure_open3d(folder: Path, settings: Row, ours: Row) -> Row:
    import open3d_slam  # Not before Saccade has been timed: Open3D starts threads as it loads.

    run = open3d_slam.run(
        folder,
        open3d_slam.Settings(
            depth_scale=settings["depth_scale"],
            voxel_size=settings["voxel_size"],
            min_depth=settings["min_depth"],
            max_depth=settings["max_depth"],
            threads=ours["threads"],
        ),
    )
    if run.busy_cores > 1.1 * ours["threads"]:
        sys.exit(f"Open3D kept {run.busy_cores:.1f} cores busy, over its {ours['threads']} threads")
    times = [run.milliseconds[frame] for frame in run.poses if frame >= ours["untimed_frames"]]
    if not times:
        sys.exit(f"Open3D tracked nothing in {ours['input']!r}")
    return {
        "program": open3d_slam.NAME,
        "frames": ours["frames"],
        "milliseconds": statistics.median_low(times),
        "p99_milliseconds": float(np.percentile(times, 99, method="inverted_cdf")),
        "ate_rmse": trajectory_error(run.poses, folder / "groundtruth.txt"),
        "tracked": len(run.poses),
        "busy_cores": run.busy_cores,
    }


def measure_peers(folder: Path, settings: Row, ours: Row) -> list[Row]:
    if not folder.is_dir():  # No peer does this job.
        return []
    if settings["job"] == "slam":
        peers = [measure_open3d(folder, settings, ours)]
    elif settings["job"] == "flow":
        import flow_peers  # Not before Saccade has been timed, as above.

        peers = flow_peers.measure(folder, settings, ours["threads"])
    else:
        import image_peers  # Not before Saccade has been timed, as above.

        peers = image_peers.measure(folder, settings, ours["threads"])
    shared = {key: ours[key] for key in ("job", "input", "input_index", "threads")}
    return [{**shared, "backend": "cpu", **peer} for peer in peers]


def to_markdown(rows: list[Row]) -> str:
    """A table for each job."""
    jobs = itertools.groupby(rows, lambda row: row.get("job"))
    return "\n".join(to_table(list(group)) for _, group in jobs)


def to_table(rows: list[Row]) -> str:
    def cell(value: object, form: str) -> str:
        text = "" if value is None else form.format(value)
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    columns = [column for column in COLUMNS if any(column[1] in row for row in rows)]
    lines = [[heading for heading, _, _ in columns], ["---"] * len(columns)]
    lines += [[cell(row.get(key), form) for _, key, form in columns] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def compare(command: str, bench_arguments: list[str]) -> list[Row]:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as inputs:
        bench = subprocess.run(
            [command, "bench", "--json", "--save-inputs", inputs, *bench_arguments],
            stdout=subprocess.PIPE,
            check=False,
        )
        if bench.returncode != 0:
            sys.exit(bench.returncode)  # It has said why.
        report = json.loads(bench.stdout)
        for index, settings in enumerate(report["inputs"]):
            ours = [row for row in report["rows"] if row["input_index"] == index]
            peers = measure_peers(Path(inputs, str(index)), settings, ours[0])
            for row in ours:
                row["program"] = "Saccade"
                if peers:
                    fastest = min(peer["milliseconds"] for peer in peers)
                    row["speed_up"] = fastest / row["milliseconds"]
            rows += ours + peers
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print JSON in place of Markdown")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="also write compare.md and compare.json"
    )
    options, bench_arguments = parser.parse_known_args()
    if options.output:
        options.output.mkdir(parents=True, exist_ok=True)
    rows = compare(os.environ.get("SACCADE_BIN", "saccade"), bench_arguments)
    table, as_json = to_markdown(rows), json.dumps({"rows": rows}, indent=2) + "\n"
    print(as_json if options.json else table, end="")
    if options.output:
        (options.output / "compare.md").write_text(table, encoding="utf-8")
        (options.output / "compare.json").write_text(as_json, encoding="utf-8")


if __name__ == "__main__":
    main()
