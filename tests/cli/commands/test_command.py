"""What all subcommands share: flags, JSON and exit statuses."""

import os

import pytest


def test_help_and_version_succeed(saccade):
    assert "slam" in saccade.run("--help").stdout
    assert "--depth-scale" in saccade.run("slam", "--help").stdout
    assert saccade.run("--version").stdout.startswith("saccade 0.")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "slam"),
        (["slim"], "slim"),
        (["slam", "recording"], "--output"),
        (["devices", "--backend", "metal"], "metal"),
        (["devices", "--threads", "-3"], "-3"),
        (["devices", "--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_fault(saccade, arguments, named):
    outcome = saccade.run(*arguments)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert named in outcome.stderr


def test_an_error_is_a_json_object_too(saccade):
    assert "metal" in saccade.run("devices", "--backend", "metal", "--json").json["error"]


def test_devices_lists_every_back_end(saccade):
    report = saccade.run("devices", "--json").json
    assert {device["backend"] for device in report["devices"]} == {"cuda", "opencl", "cpu"}
    taken = next(device for device in report["devices"] if not device["note"])
    assert (report["backend"], report["device"]) == (taken["backend"], taken["name"])
    assert report["milliseconds"] >= 0
    assert taken["name"] in saccade.run("devices").stdout


def test_common_flags_may_come_before_the_subcommand(saccade):
    assert saccade.run("--backend", "cpu", "--json", "devices").json["backend"] == "cpu"


@pytest.mark.parametrize("name", ["cuda", "opencl"])
def test_a_named_back_end_that_is_absent_exits_with_3(saccade, room, tmp_path, name):
    hidden = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    outcome = saccade.slam(room, "--backend", name, env=os.environ | hidden)
    assert outcome.status == 3
    assert name in outcome.stderr.lower()
    assert not saccade.output.exists()
