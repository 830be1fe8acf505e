"""ORB against OpenCV's, for each of its parameters and on photographs."""

import cv2
import numpy as np
import pytest
import stills
from real_data import find_real

FLAGS = {
    "nfeatures": "--max-features",
    "scaleFactor": "--scale-factor",
    "nlevels": "--levels",
    "edgeThreshold": "--edge",
    "firstLevel": "--first-level",
    "WTA_K": "--wta-k",
    "patchSize": "--patch-size",
    "fastThreshold": "--fast-threshold",
}


@pytest.fixture
def compare(saccade, backend, tmp_path):
    """Checks the keypoints that both find. Returns their share of OpenCV's, and of ours."""

    def run(image, mask=None, score="harris", **parameters):
        table = tmp_path / "features.csv"
        flags = ["-o", table, "--backend", backend, "--score", score]
        flags += [word for name, value in parameters.items() for word in (FLAGS[name], value)]
        if mask is not None:
            flags += ["--mask", stills.save(tmp_path / "mask.png", mask)]
        outcome = saccade.run("features", stills.save(tmp_path / "image.png", image), *flags)
        assert outcome.status == 0, outcome.stderr
        ours = {
            (*np.float32([row["x"], row["y"]]), int(row["octave"])): row
            for row in stills.read_rows(table)
        }

        score_type = cv2.ORB_FAST_SCORE if score == "fast" else cv2.ORB_HARRIS_SCORE
        orb = cv2.ORB.create(scoreType=score_type, **parameters)
        keypoints, descriptors = orb.detectAndCompute(image, mask)
        wrong_bits = []
        for keypoint, descriptor in zip(keypoints, descriptors, strict=True):
            if row := ours.get((*keypoint.pt, keypoint.octave)):
                assert np.float32(row["size"]) == keypoint.size
                assert float(row["angle"]) == pytest.approx(keypoint.angle, abs=1e-3)
                assert float(row["response"]) == pytest.approx(keypoint.response, 1e-4, 1e-9)
                difference = np.frombuffer(bytes.fromhex(row["descriptor"]), np.uint8) ^ descriptor
                wrong_bits.append(np.unpackbits(difference).sum())
        assert len(wrong_bits) > 100
        assert np.mean(wrong_bits) < 0.3
        return len(wrong_bits) / len(keypoints), len(wrong_bits) / len(ours)

    return run


@pytest.fixture(scope="module")
def image():
    return stills.grey(stills.texture(512, 384))


@pytest.mark.parametrize(
    "parameters",
    [
        {"nfeatures": 3000, "fastThreshold": 5},
        {"WTA_K": 4, "scaleFactor": 2, "nlevels": 3},
        {"WTA_K": 3, "patchSize": 47, "edgeThreshold": 5},
        {"patchSize": 32, "edgeThreshold": 0, "scaleFactor": 1.07, "nlevels": 12},
        {"patchSize": 9, "firstLevel": 2},
    ],
    ids=str,
)
def test_the_features_are_opencvs(compare, image, parameters):
    assert min(compare(image, **parameters)) >= 0.995


@pytest.mark.parametrize("first_level", [0, 1])
def test_a_mask_allows_what_opencvs_does(compare, image, first_level):
    mask = np.zeros_like(image)
    cv2.circle(mask, (250, 190), 150, 255, cv2.FILLED)
    mask[150:220, 200:290] = 0
    assert min(compare(image, mask, firstLevel=first_level)) >= 0.995


def test_with_the_fast_score_only_ties_past_the_cap_are_missing(compare, image):
    of_opencvs, of_ours = compare(image, score="fast")
    assert of_ours == 1
    assert of_opencvs > 0.9


@pytest.mark.parametrize("name", ["hd/a.png", "oxford/graf/img1.*", "oxford/boat/img1.*"])
def test_photographs_give_opencvs_features(compare, name):
    path = find_real(name)
    assert min(compare(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), nfeatures=2000)) >= 0.995


def test_the_benchmark_times_an_image_alone_and_in_a_batch(saccade, image, tmp_path):
    path = stills.save(tmp_path / "a.png", image[:120, :160])
    flags = ["--no-room", "--jobs", "orb", "--backend", "cpu", "--json"]
    alone, batch = saccade.run("bench", "--images", path, path, *flags).json["rows"]
    expected = len(cv2.ORB.create(1000).detect(stills.load(path)))
    assert alone["features"] == batch["features"] == expected > 0
    assert batch["per_second"] == pytest.approx(128_000 / batch["milliseconds"])
