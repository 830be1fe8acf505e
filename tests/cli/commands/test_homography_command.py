import numpy as np
import pytest
import stills
from real_data import find_real


@pytest.fixture
def fit(saccade, tmp_path):
    def run(rows, *flags, **format_options):
        np.savetxt(tmp_path / "התאמות 1.csv", rows, **{"delimiter": ",", **format_options})
        return saccade.run(
            "homography", tmp_path / "התאמות 1.csv", "--backend", saccade.backend, *flags
        )

    return run


def planted(matrix=stills.TRUTH, inliers=60, outliers=40):
    random = np.random.default_rng(1)
    points = random.uniform(0, 300, (inliers + outliers, 2))
    partners = stills.transform(matrix, points)
    partners[inliers:] += random.uniform(20, 200, (outliers, 2))
    return np.hstack([points, partners])


@pytest.mark.parametrize("method", ["auto", "ransac", "lmeds"])
def test_the_planted_model_and_its_mask_are_found(fit, backend, method):
    rows = planted()
    rows[-1] = np.nan
    report = fit(rows, "--json", "--method", method).json

    assert stills.corner_error(report["homography"]) < 0.01
    assert (report["matches"], report["inliers"]) == (100, 60)
    assert report["mask"] == [1] * 60 + [0] * 40
    assert "reason" not in report


def test_columns_are_found_by_name_and_the_summary_has_the_matrix(fit):
    rows = np.column_stack([np.arange(100), planted()[:, [2, 3, 0, 1]], np.arange(100)])
    outcome = fit(rows, delimiter=";", header="id;x2;y2;x1;y1;distance", comments="")

    lines = outcome.stdout.splitlines()
    assert stills.corner_error(np.float64([line.split()[-3:] for line in lines[:3]])) < 0.01
    assert "60 of 100" in lines[3]


def test_the_model_and_the_threshold_are_those_asked_for(fit):
    similarity = [[0.6, -0.8, 5], [0.8, 0.6, 7], [0, 0, 1]]
    rows = planted(similarity, inliers=3, outliers=0)
    report = fit(rows, "--json", "--model", "similarity", "--threshold", 0.5).json

    np.testing.assert_allclose(report["homography"], similarity, atol=1e-4)
    assert report["threshold"] == 0.5


def test_no_model_is_status_1_with_a_reason(fit, backend):
    for rows in (planted()[:3], np.random.default_rng(0).uniform(0, 480, (200, 4))):
        outcome = fit(rows, "--json")
        assert (outcome.status, outcome.json["homography"]) == (1, None)
        assert outcome.json["reason"] in outcome.stderr
        assert outcome.json["mask"] == [0] * len(rows)


def test_too_few_iterations_name_the_flag(fit):
    outcome = fit(planted(inliers=20, outliers=180), "--max-iterations", 1, "--seed", 3)
    assert outcome.status == 1
    assert "raise --max-iterations" in outcome.stderr


def test_bad_requests_name_their_cause(fit):
    for rows, flags, cause in [
        (planted()[:, :3], [], "line 1: y2 is missing"),
        (planted(), ["--method", "best"], "give auto|ransac|lmeds"),
        (planted(), ["--threshold", "0"], "threshold"),
        (planted(), ["--threshold", "1,5"], "not a number"),
        (planted(), ["--seed", "-1"], "give 0 to 4294967295"),
    ]:
        outcome = fit(rows, *flags)
        assert (outcome.status, outcome.stdout) == (2, ""), flags
        assert cause in outcome.stderr


def test_a_small_object_is_found_at_any_looser_threshold(saccade):
    matches = find_real("../cases/images/box42.csv")
    for threshold in (4, 5, 10, 30):
        report = saccade.run("homography", matches, "--threshold", threshold, "--json").json
        assert report["inliers"] == 40
