"""The robust fit beside OpenCV's MAGSAC++ and PoseLib, from the same matches."""

import itertools

import cv2
import numpy as np
import poselib
import pytest
from real_data import find_real

CORNERS = np.array([[0, 0], [1000, 0], [1000, 1000], [0, 1000]], np.float32)


@pytest.fixture
def data():
    return find_real("matches").parent


@pytest.fixture
def ours(saccade, backend, tmp_path):
    def fit(matches):
        path = tmp_path / "matches.csv"
        np.savetxt(path, matches, delimiter=",")
        return saccade.run("homography", path, "--backend", backend, "--json").json["homography"]

    return fit


def magsac(matches):
    return cv2.findHomography(matches[:, :2].copy(), matches[:, 2:].copy(), cv2.USAC_MAGSAC, 3)[0]


def pose_lib(matches):
    options = {"max_reproj_error": 3.0}
    return poselib.estimate_homography(matches[:, :2].copy(), matches[:, 2:].copy(), options)[0]


def transform(matrix, points):
    return cv2.perspectiveTransform(points[None].astype(float), np.reshape(matrix, (3, 3)))[0]


def error(matrix, true_pairs):
    assert matrix is not None
    return np.linalg.norm(transform(matrix, true_pairs[:, :2]) - true_pairs[:, 2:4], axis=1).mean()


def mean_error(fit, problems):
    return np.mean([error(fit(matches), true_pairs) for matches, true_pairs in problems])


def read(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def test_generated_matches_fit_as_well_as_by_the_better_peer(ours):
    random = np.random.default_rng(0)
    problems = []
    for _ in range(20):
        moved = (CORNERS + random.uniform(-150, 150, (4, 2))).astype(np.float32)
        matches = random.uniform(0, 1000, (2000, 4))
        landed = transform(cv2.getPerspectiveTransform(CORNERS, moved), matches[:500, :2])
        matches[:500, 2:] = landed + random.normal(0, 1, (500, 2))
        problems.append((random.permutation(matches), np.c_[CORNERS, moved]))
    # MAGSAC++ is at the limit that the noise sets, so twenty problems can only show a tie.
    best_peer = min(mean_error(peer, problems) for peer in (magsac, pose_lib))
    assert mean_error(ours, problems) < 1.05 * best_peer


def test_real_matches_fit_better_than_by_either_peer(ours, data):
    problems = [
        (read(check.with_name(check.name.replace(".check", ""))), read(check))
        for check in sorted(data.glob("matches/*.check.csv"))
    ]
    best_peer = min(mean_error(peer, problems) for peer in (magsac, pose_lib))
    assert mean_error(ours, problems) < best_peer


def test_every_extreme_view_is_solved(ours, data):
    paths = sorted(data.glob("matches/evd-*.csv"))
    assert paths
    for path in paths:
        rows = read(path)
        assert error(ours(rows[:, :4]), rows[rows[:, 4] == 1]) < 5, path.name


def test_orb_matches_of_unrelated_photographs_have_no_model(ours, data):
    features = [
        cv2.ORB_create(1000).detectAndCompute(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), None)
        for path in sorted(data.glob("oxford/*/img1.png"))
    ]
    assert len(features) > 1
    for (points, rows), (partners, partner_rows) in itertools.permutations(features, 2):
        nearest = cv2.BFMatcher(cv2.NORM_HAMMING).match(rows, partner_rows)
        assert ours([points[m.queryIdx].pt + partners[m.trainIdx].pt for m in nearest]) is None


def test_the_benchmark_scores_the_matches_that_it_saves_for_peers(saccade, tmp_path):
    flags = ["--backend", "cpu", "--json"]
    report = saccade.run("bench", "--jobs", "homography", "--save-inputs", tmp_path, *flags).json

    assert [row["corner_error"] < 1 for row in report["rows"]] == [True] * 4
    again = saccade.run("homography", tmp_path / "1/matches.csv", *flags).json["homography"]
    true_pairs = np.c_[CORNERS, transform(report["inputs"][1]["homography"], CORNERS)]
    assert error(again, true_pairs) == pytest.approx(report["rows"][1]["corner_error"], abs=0.01)
