import cv2
import numpy as np
import pytest
import stills
from real_data import find_real

import saccade as library


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


@pytest.fixture
def pair(tmp_path):
    scene = stills.texture()
    return stills.save(tmp_path / "a.png", scene[10:250, 10:330]), stills.save(
        tmp_path / "b.png", scene[14:254, 3:323]
    )


def test_corners_are_followed_within_a_mask(saccade, pair, tmp_path):
    mask = stills.save(tmp_path / "mask.png", np.tri(240, 320, dtype=np.uint8))
    output = tmp_path / "tracks.csv"
    outcome = saccade.run(
        "track", *pair, "--mask", mask, "-o", output, "--draw", tmp_path / "t.png", "--json"
    )
    rows = read_table(output)
    assert outcome.json["points"] >= outcome.json["tracked"] == len(rows) > 100
    assert (rows["x1"] <= rows["y1"]).all()
    assert np.abs([rows["x2"] - rows["x1"] - 7, rows["y2"] - rows["y1"] + 4]).max() < 0.3


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n100.5,80\nnan,3\n900,20\n200,150\n",
        "100.5 80\nnan 3\n900 20\n200 150",
        "\ufeffid;Y (px);X (px)\r\n0;80;100,5\r\n1;3;nan\r\n2;20;900\r\n3;150;200\r\n",
        "# u, v\n1.005e2,80\nnan,3\n900,20\n200,150\n",
    ],
)
def test_given_points_are_read_as_users_save_them_and_stay_in_line(saccade, pair, tmp_path, text):
    (tmp_path / "points.csv").write_bytes(text.encode())
    outcome = saccade.run(
        "track", *pair, "--points", tmp_path / "points.csv", "-o", tmp_path / "out.csv", "--json"
    )
    assert outcome.json["mask"] == [1, 0, 0, 1]
    assert read_table(tmp_path / "out.csv")["x2"] == pytest.approx([107.5, 207], abs=0.1)


def test_no_points_and_a_blank_frame_give_an_empty_table(saccade, pair, tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n")
    blank = stills.save(tmp_path / "blank.png", np.zeros((240, 320), np.uint8))
    for arguments in (
        [*pair, "--points", tmp_path / "points.csv"],
        [blank, pair[1]],
        [pair[0], blank],
    ):
        outcome = saccade.run("track", *arguments, "-o", tmp_path / "out.csv", "--json")
        assert (outcome.status, outcome.json["tracked"]) == (0, 0)
        assert (tmp_path / "out.csv").read_text() == "x1,y1,x2,y2\n"


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(200)])
def test_a_folders_points_keep_their_ids(saccade, tmp_path, scale):
    scene = stills.grey(stills.texture()) * scale
    for frame in range(6):
        stills.save(tmp_path / f"frames/{frame}.png", scene[:200, 9 * frame :][:, :300])
    outcome = saccade.run("track", tmp_path / "frames", "-o", tmp_path / "out.csv", "--json")
    rows = read_table(tmp_path / "out.csv")
    assert (outcome.json["frames"], outcome.json["points"]) == (6, len(set(rows["id"])))
    assert outcome.json["tracked"] == len(rows) - outcome.json["points"] > 1000
    assert (
        max(np.ptp((rows["x"] + 9 * rows["frame"])[rows["id"] == each]) for each in set(rows["id"]))
        < 0.5
    )


def test_bad_requests_name_their_cause(saccade, pair, tmp_path):
    other = stills.save(tmp_path / "other.png", stills.texture())
    (tmp_path / "points.csv").write_text("x,y\n1,2\n3,oops\n")
    for arguments, words in (
        ([pair[0]], "one image"),
        ([pair[0], other], "400x300"),
        ([*pair, "--points", tmp_path / "points.csv"], "line 3: y is 'oops'"),
        ([*pair, "--levels", "0"], "levels"),
        ([tmp_path, "--points", tmp_path / "points.csv"], "for two images"),
    ):
        outcome = saccade.run("track", *arguments)
        assert outcome.status == 2
        assert words in outcome.stderr


def test_real_pairs_get_as_many_right_tracks_as_from_opencv_and_under_half_as_many_wrong():
    tracker = library.PointTracker(library.Device(backend="cpu"), max_points=2000)
    counts = np.zeros((2, 2))
    for name in ("Grove2", "RubberWhale", "Urban2", "Venus", "cave_2", "kitti_45"):
        folder = find_real(f"flow/{name}")
        a, b = library.read_grey(folder / "a.png"), library.read_grey(folder / "b.png")
        points = tracker.detect(a)
        truth = library.read_flow(next(folder.glob("truth.*")))[tuple(points.astype(int).T[::-1])]
        tracks = tracker.track(a, b, points)
        theirs, status, _ = cv2.calcOpticalFlowPyrLK(a, b, points, None)
        for row, (ends, kept) in enumerate(
            [(tracks.second, tracks.tracked), (theirs, status.ravel() == 1)]
        ):
            errors = np.linalg.norm(
                (ends - points - truth)[kept & (np.abs(truth).max(1) < 1e8)], axis=1
            )
            counts[row] += (errors < 1).sum(), (errors >= 1).sum()
    assert counts[0, 0] >= counts[1, 0]
    assert counts[0, 1] < counts[1, 1] / 2
