import struct

import cv2
import numpy as np
import pytest
import stills


@pytest.fixture
def features(saccade, tmp_path):
    def run(image, *flags):
        table = tmp_path / "features.csv"
        outcome = saccade.run(
            "features", image, "-o", table, "--json", "--backend", saccade.backend, *flags
        )
        assert outcome.status == 0, outcome.stderr
        rows = stills.read_rows(table)
        assert outcome.json["count"] == len(rows)
        return rows

    return run


def with_orientation(jpeg, code):
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, code, 0)
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]


@pytest.mark.parametrize(
    ("flags", "parameters"),
    [
        ("--features orb", {}),
        (
            "--max-features 300 --scale-factor 1.3 --levels 4 --first-level 1 --edge 25 "
            "--patch-size 21 --wta-k 3 --fast-threshold 30",
            {"nfeatures": 300, "scaleFactor": 1.3, "nlevels": 4, "firstLevel": 1}
            | {"edgeThreshold": 25, "patchSize": 21, "WTA_K": 3, "fastThreshold": 30},
        ),
    ],
)
def test_the_table_holds_opencvs_features(features, backend, tmp_path, flags, parameters):
    image = stills.texture()
    rows = features(stills.save(tmp_path / "a.png", image), *flags.split())

    assert ",".join(rows[0]) == "x,y,size,angle,response,octave,sign,descriptor"
    ours = {(*np.float32([row["x"], row["y"]]), int(row["octave"])): row for row in rows}
    keypoints, descriptors = cv2.ORB.create(**parameters).detectAndCompute(stills.grey(image), None)
    wrong_bits = []
    for keypoint, descriptor in zip(keypoints, descriptors, strict=True):
        if row := ours.get((*keypoint.pt, keypoint.octave)):
            assert [float(row[key]) for key in ("size", "angle", "response")] == pytest.approx(
                [keypoint.size, keypoint.angle, keypoint.response], rel=1e-3
            )
            wrong_bits.append(
                (int(row["descriptor"], 16) ^ int.from_bytes(descriptor, "big")).bit_count()
            )
    assert len(wrong_bits) >= 0.99 * len(keypoints) > 200
    assert np.mean(wrong_bits) < 0.3


def test_surf_keeps_every_keypoint_and_obeys_its_flags(features, backend, tmp_path):
    image = stills.save(tmp_path / "a.png", stills.texture())
    rows = features(image, "--features", "surf")
    assert len(rows) > 500
    assert {row["sign"] for row in rows} == {"1", "-1"}
    values = np.array([row["descriptor"].split() for row in rows], float)
    assert values.shape[1] == 64
    np.testing.assert_allclose(np.linalg.norm(values, axis=1), 1, atol=1e-5)
    assert features(image, "--max-features", 30, "--features", "surf") == rows[:30]

    flags = ["--hessian-threshold", 2000, "--extended", "--upright", "--features", "surf"]
    strong = features(image, *flags)
    assert [row["x"] for row in strong] == [r["x"] for r in rows if float(r["response"]) > 2000]
    assert {(row["angle"], len(row["descriptor"].split())) for row in strong} == {("270", 128)}


def test_every_form_of_an_image_gives_the_same_features(features, tmp_path):
    image = stills.texture()
    grey = stills.grey(image)
    expected = features(stills.save(tmp_path / "grey.png", grey))
    for name, pixels in {
        "תמונה צבעונית.png": image,
        "color.tif": image,
        "alpha.png": np.dstack([image, grey]),
        "12 bits.png": grey.astype(np.uint16) * 16,
        "12 bits.tif": grey.astype(np.uint16) * 16,
        "16 bits.tif": image.astype(np.uint16) * 257,
    }.items():
        assert features(stills.save(tmp_path / name, pixels)) == expected, name


def test_a_jpeg_is_turned_and_its_mask_too(features, tmp_path):
    stored = stills.save(tmp_path / "stored.jpg", stills.texture())
    turned = tmp_path / "turned.jpg"
    turned.write_bytes(with_orientation(stored.read_bytes(), 6))
    upright = stills.save(tmp_path / "upright.png", np.rot90(stills.load(stored), -1))
    mask = np.zeros((300, 400), np.uint8)
    mask[:, :150] = 1
    as_stored = stills.save(tmp_path / "mask.png", mask)
    as_shown = stills.save(tmp_path / "shown.png", np.rot90(mask, -1))

    expected = features(upright, "--mask", as_shown)
    assert 100 < max(float(row["y"]) for row in expected) < 150
    assert features(turned, "--mask", as_stored) == expected
    assert features(turned, "--mask", as_shown) == expected


def test_a_mask_that_fits_both_ways_gets_a_warning(saccade, tmp_path):
    image = stills.save(tmp_path / "a.jpg", stills.texture())
    image.write_bytes(with_orientation(image.read_bytes(), 3))
    mask = stills.save(tmp_path / "mask.png", np.ones((300, 400), np.uint8))
    outcome = saccade.run("features", image, "--mask", mask)
    assert outcome.status == 0
    assert "fit it as shown" in outcome.stderr


def test_an_image_with_no_features_gives_an_empty_table(features, backend, tmp_path):
    image = stills.save(tmp_path / "dot.png", np.zeros((1, 1), np.uint8))
    assert features(image, "--draw", tmp_path / "out.png", "--repeat", 3) == []
    assert stills.load(tmp_path / "out.png").shape == (1, 1, 3)


def test_the_picture_marks_each_keypoint(features, tmp_path):
    image = stills.save(tmp_path / "a.png", stills.texture())
    rows = features(image, "--max-features", 30, "--draw", tmp_path / "out.png")
    colored = np.ptp(stills.load(tmp_path / "out.png"), axis=2) > 0
    assert 0 < colored.mean() < 0.1
    assert all(colored[round(float(row["y"])), round(float(row["x"]))] for row in rows)


def test_bad_requests_name_their_cause_and_spare_the_files(saccade, tmp_path):
    image = stills.save(tmp_path / "a.png", stills.texture())
    half = stills.save(tmp_path / "half.jpg", stills.texture())
    half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])
    stills.save(tmp_path / "small.png", np.ones((2, 3), np.uint8))
    stills.save(tmp_path / "long.png", np.ones((1, 40_000), np.uint8))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, cause in [
        ([], "IMAGE is required"),
        (["absent.png"], "absent.png"),
        ([half, "-o", "out.csv"], "half.jpg: the file is cut short"),
        (["long.png"], "40000x1; the limits"),
        ([image, "--mask", "small.png"], "the mask is 3x2, but the image is 400x300"),
        ([image, "--draw", "./a.png"], "also an input"),
        ([image, "--draw", "out.jpg"], "end the name in .png"),
        ([image, "-o", "out.png"], "use --draw"),
        ([image, "-o", "absent/out.csv"], "cannot be written"),
        ([image, "--features", "brisk"], "give orb"),
        ([image, "--max-features", "1.5"], "not a whole number"),
        ([image, "--max-features", "0"], "max_features"),
        ([image, "--extended"], "--extended: it needs --features surf"),
        ([image, "--levels", "3", "--features", "surf"], "--levels: it needs --features orb"),
        ([image, "--hessian-threshold", "-1", "--features", "surf"], "hessian_threshold is -1"),
        ([image, "--repeat", "0"], "--repeat is 0"),
    ]:
        outcome = saccade.run("features", *arguments, cwd=tmp_path)
        assert (outcome.status, outcome.stdout) == (2, ""), arguments
        assert cause in outcome.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
