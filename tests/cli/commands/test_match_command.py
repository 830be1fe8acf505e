import cv2
import numpy as np
import stills


def test_the_matches_are_those_of_opencvs_matcher(saccade, backend, tmp_path):
    views = stills.save_views(tmp_path)
    flags = ["--backend", backend, "--max-features", 400, "--json"]
    tables = []
    for view in views:
        saccade.run("features", view, "-o", tmp_path / "features.csv", *flags)
        tables.append(stills.read_rows(tmp_path / "features.csv"))
    a, b = (np.uint8([list(bytes.fromhex(row["descriptor"])) for row in rows]) for rows in tables)

    def row_of(match):
        first, second = tables[0][match.queryIdx], tables[1][match.trainIdx]
        return [first["x"], first["y"], second["x"], second["y"], f"{match.distance:g}"]

    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(a, b, k=2)
    distinct = [best for best, second in nearest if 5 * best.distance < 4 * second.distance]
    mutual = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(a, b)
    for more_flags, expected in (([], distinct), (["--ratio", 1, "--mutual"], mutual)):
        report = saccade.run("match", *views, "-o", tmp_path / "m.csv", *flags, *more_flags).json
        rows = stills.read_rows(tmp_path / "m.csv")
        assert report["matches"] == len(rows) > 100
        assert [list(row.values()) for row in rows] == [row_of(match) for match in expected]


def test_the_table_feeds_homography(saccade, backend, tmp_path):
    table, picture = tmp_path / "m.csv", tmp_path / "m.png"
    flags = ["--backend", backend, "--json", "--repeat", 2]
    saccade.run("match", *stills.save_views(tmp_path), "-o", table, "--draw", picture, *flags)

    assert table.read_text().startswith("x1,y1,x2,y2,distance\n")
    assert stills.corner_error(saccade.run("homography", table, *flags).json["homography"]) < 1
    assert stills.load(picture).shape == (310, 400 + 8 + 420, 3)


def test_a_blank_image_has_no_matches_and_so_no_model(saccade, tmp_path):
    image, _ = stills.save_views(tmp_path)
    blank = stills.save(tmp_path / "blank.png", np.zeros((100, 100), np.uint8))
    outcome = saccade.run("match", image, blank, "-o", tmp_path / "m.csv", "--json")

    assert (outcome.status, outcome.json["matches"]) == (0, 0)
    assert saccade.run("homography", tmp_path / "m.csv").status == 1


def test_surfs_matches_are_those_of_opencvs_matcher_within_each_sign(saccade, backend, tmp_path):
    views = stills.save_views(tmp_path)
    flags = ["--backend", backend, "--features", "surf", "--hessian-threshold", 400, "--extended"]
    tables = []
    for view in views:
        saccade.run("features", view, "-o", tmp_path / "features.csv", *flags)
        tables.append(stills.read_rows(tmp_path / "features.csv"))
    a, b = (np.float32([row["descriptor"].split() for row in rows]) for rows in tables)
    signs = [[int(row["sign"]) for row in rows] for rows in tables]
    nearest = cv2.BFMatcher(cv2.NORM_L2).knnMatch(a, b, k=2, mask=np.uint8(np.outer(*signs) >= 0))
    expected = [
        [tables[0][best.queryIdx]["x"], tables[1][best.trainIdx]["x"]]
        for best, second in nearest
        if best.distance < 0.8 * second.distance
    ]

    saccade.run("match", *views, "-o", tmp_path / "m.csv", *flags)
    assert len(expected) > 100
    assert [[row["x1"], row["x2"]] for row in stills.read_rows(tmp_path / "m.csv")] == expected
