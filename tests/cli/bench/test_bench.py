import json
import os
import re

import pytest
import recordings
import stills


@pytest.fixture
def recording(room):
    recordings.write_poses(room / "groundtruth.txt")
    return room


def test_a_row_has_times_beside_the_accuracy_that_slam_gives(saccade, backend, recording):
    flags = ["--backend", backend, "--threads", 1, "--json"]
    outcome = saccade.run("bench", recording, "--no-room", "--stage-times", *flags)

    assert outcome.status == 0, outcome.stderr
    (row,) = outcome.json["rows"]
    assert (row["input"], row["backend"], row["threads"]) == (recording.name, backend, 1)
    assert (row["frames"], row["tracked"], row["lost"]) == (8, 8, 0)
    assert 0 < row["milliseconds"] <= row["p99_milliseconds"]
    assert ("pageable_milliseconds" in row) == (backend != "cpu")
    assert min(row["stage_milliseconds"].values()) > 0
    slam = saccade.run("slam", recording, "-o", saccade.output, *flags).json
    assert row["ate_rmse"] == pytest.approx(slam["ate_rmse"])
    assert row["map_bytes"] == slam["map_bytes"]


def test_the_room_comes_first_and_saved_inputs_give_the_same_run(saccade, recording, tmp_path):
    saved = tmp_path / "saved"
    flags = ["--backend", "cpu", "--json"]
    report = saccade.run("bench", recording, "--frames", 7, "--save-inputs", saved, *flags).json

    assert [row["input"] for row in report["rows"]] == ["generated room", recording.name]
    assert ["surface_error" in row for row in report["rows"]] == [True, False]
    for index, (row, source) in enumerate(zip(report["rows"], report["inputs"], strict=True)):
        scale = ["--depth-scale", source["depth_scale"]]
        again = saccade.run("slam", saved / str(index), "-o", saccade.output, *scale, *flags).json
        assert again["frames"] == row["frames"] == 7
        assert again["ate_rmse"] == pytest.approx(row["ate_rmse"])


def test_the_whole_command_is_timed_from_files_that_it_removes(saccade, tmp_path):
    flags = ["--jobs", "scan", "--backend", "cpu", "--json"]
    (row,) = saccade.run("bench", *flags, env={**os.environ, "TMPDIR": str(tmp_path)}).json["rows"]
    assert row["tracked"] == row["frames"]
    assert row["ate_rmse"] < 0.005
    assert 0 < row["per_second"] < row["frames_per_second"]
    assert list(tmp_path.iterdir()) == []


def test_every_back_end_is_measured_or_its_absence_explained(saccade, recording):
    report = saccade.run("bench", recording, "--no-room", "--json").json
    named = {entry["backend"] for entry in report["rows"] + report["not_measured"]}
    assert named == {"cuda", "opencl", "cpu"}


def test_a_name_stays_text_in_the_table_and_both_forms_are_written(saccade, recording, tmp_path):
    odd = recording.rename(tmp_path / "a|b <i>_c_ d_e\n")
    outcome = saccade.run("bench", f"{odd}/", "--no-room", "--backend", "cpu", "-o", saccade.output)

    headings, _, cells = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)]
        for line in outcome.stdout.splitlines()
    )
    shown = dict(zip(headings, cells, strict=True))
    assert shown["input"] == r"a\|b \<i\>\_c\_ d_e\\x0a"
    assert (saccade.output / "bench.md").read_text() == outcome.stdout
    (row,) = json.loads((saccade.output / "bench.json").read_text())["rows"]
    assert float(shown["ATE cm"]) == pytest.approx(100 * row["ate_rmse"], abs=0.001)


def test_bad_requests_name_their_cause(saccade, recording, tmp_path):
    short = recordings.write_folder(tmp_path / "short", frames=5)
    for arguments, cause in [
        (["--no-room"], "nothing to measure"),
        (["--jobs", "slam,brisk"], "brisk"),
        (["--jobs", "match", recording], "only slam reads recordings"),
        (["--jobs", "slam", "--images", "a.png", "b.png"], "reads --images"),
        (["--images", "a.png", "b.png"], "a.png"),
        (["--frames", 5], "--frames"),
        (["--frames", -1], "--frames"),
        ([short], "short: it has 5 frames"),
        ([tmp_path / "absent"], "absent"),
        (["--save-inputs", recording], "needs an empty folder"),
    ]:
        outcome = saccade.run("bench", *arguments)
        assert (outcome.status, outcome.stdout) == (2, ""), arguments
        assert cause in outcome.stderr


def test_named_images_choose_the_jobs_that_read_them(saccade, tmp_path):
    a, b = stills.save_views(tmp_path)
    report = saccade.run("bench", "--images", a, b, "--no-room", "--backend", "cpu", "--json").json

    assert "slam" not in {row["job"] for row in report["rows"]}
    orb = next(row for row in report["rows"] if row["job"] == "orb")
    assert orb["input"].startswith(f"{a.name} 400x300")
    assert 0 < orb["milliseconds"] <= orb["p99_milliseconds"]
