"""What all subcommands of version 0.1.0 share: the syntax, common flags and exit statuses."""

import json
import signal
import subprocess

import pytest
import recordings
from released_json import COMMON, ERROR, SLAM, check

SUBCOMMANDS = "slam features match homography register flow needles demo bench devices"


@pytest.mark.parametrize("subcommand", SUBCOMMANDS.split())
def test_each_subcommand_has_help_and_the_common_flags(saccade, subcommand):
    assert subcommand in saccade.run("--help").stdout
    for flag in ("-h", "--help"):
        outcome = saccade.run(subcommand, "--backend=cpu", "--device=0", "--threads=1", flag)
        assert outcome.status == 0
        assert "--json" in outcome.stdout


def test_the_command_alone(saccade):
    assert saccade.run("-h").status == 0
    assert saccade.run().status == 2
    version = saccade.run("--version")
    assert (version.status, version.stdout.split()[0]) == (0, "saccade")


@pytest.mark.parametrize(
    "line",
    [
        "devices --backend cpu --device 0 --threads 1 --json",
        "--backend cpu --device 0 --threads 1 --json devices",
        "--json --threads=1 devices --backend=CPU --device=0",
        "devices --backend cuda --backend cpu --device 99 --device 0 --json --json",
        "--json --backend cuda --device 99 devices --backend cpu --device 0",
        "--threads 9999 devices --json --backend cpu --threads 1",
        "devices --backend cpu --json=true",
    ],
)
def test_common_flags_go_anywhere_and_the_last_wins(saccade, line):
    outcome = saccade.run(*line.split())
    assert outcome.status == 0, outcome.stderr
    device = {"backend": str, "index": int, "name": str, "usable": bool, "note": str}
    check(outcome.json, COMMON | {"devices": [device]})


@pytest.mark.parametrize("backend", ["auto", "cuda", "opencl", "cpu", "Auto", "OpenCL"])
def test_a_back_end_runs_or_fails_as_a_device(saccade, backend):
    outcome = saccade.run("devices", "--json", "--backend", backend)
    if outcome.status == 0:
        assert backend.lower() in ("auto", outcome.json["backend"])
    else:
        assert (outcome.status, backend.lower() in ("cuda", "opencl")) == (3, True)


def test_the_forms_of_flags_and_values(run, views, tmp_path):
    image = views[0]
    assert run("features --max-features 7", image)["count"] == 7
    assert run("features", image, "--max-features=7")["count"] == 7
    assert run("features", image, "--max-features 9 --max-features 7")["count"] == 7
    assert run("features", image, "--max-features 010")["count"] == 10
    assert run("features", image, "--max-features 1e1 --scale-factor 12e-1")["count"] == 10
    run("features", image, "--octaves 2 --features surf")
    run("features", image, "-o a.csv -o b.csv")
    run("features", image, "-oc.csv --spread --spread")
    run("features", image, "--output=d=.csv --spread=true")
    run("features", image, "--output e.csv --spread=false")
    tables = {path.stem: path.read_bytes() for path in tmp_path.glob("*.csv")}
    assert tables.keys() == {"b", "c", "d=", "e"}
    assert tables["b"] == tables["e"] != tables["c"] == tables["d="]
    image.rename(tmp_path / "-a.png")
    run("features -- -a.png")


def test_without_json_a_summary_is_printed(saccade, blank):
    for flags in ([], ["--json=false"]):
        outcome = saccade.run("features", blank, "--backend=cpu", *flags)
        assert (outcome.status, outcome.stdout.split()[0]) == (0, "features")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("features", 2),
        ("features absent.png", 2),
        ("features blank.png blank.png", 2),
        ("features blank.png --no-such-flag", 2),
        ("features blank.png --max-features", 2),
        ("features blank.png --max-features many", 2),
        ("features blank.png --max-features -1", 2),
        ("features blank.png --features no-such-kind", 2),
        ("features blank.png --upright", 2),
        ("features blank.png --features surf --spread", 2),
        ("features blank.png --repeat 0", 2),
        ("features blank.png --threads 9999", 2),
        ("features blank.png --backend no-such-back-end", 2),
        ("features blank.png --device 99", 3),
        ("slam frames", 2),
        ("no-such-subcommand", 2),
    ],
)
def test_a_job_that_never_began_gives_an_error_and_its_status(run, blank, line, status):
    check(run(line, status=status), ERROR)


def test_an_interrupt_gives_128_plus_its_signal(saccade):
    size = f"--frame-size={recordings.WIDTH}x{recordings.HEIGHT}"
    flags = [recordings.camera_flag(), size, "--backend=cpu", "--print-poses", "--json"]
    command = [saccade.binary, *saccade.slam_arguments("-", *flags)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write((1000 * recordings.depth_in_metres(0)).astype("<u2").tobytes())
        process.stdin.flush()
        process.stdout.readline()  # The first pose, so the scan has begun.
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
        check(json.loads(process.stdout.read()), COMMON | SLAM | ERROR | {"written": True})
