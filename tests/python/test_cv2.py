"""Runs the same scripts with OpenCV and with saccade.cv2."""

import cv2 as opencv
import numpy as np
import pytest
import stills

import saccade
import saccade.cv2 as ours


@pytest.fixture(autouse=True)
def _use(device):
    ours.use_device(device)
    yield
    ours.use_device(None)


def both(script, *arguments):
    return script(ours, *arguments), script(opencv, *arguments)


def fields(value):
    """Nested results as plain values that keep their containers' types."""
    if isinstance(value, tuple | list):
        return type(value)(map(fields, value))
    if isinstance(value, opencv.DMatch):
        return [value.queryIdx, value.trainIdx, value.imgIdx, pytest.approx(value.distance, 1e-5)]
    if isinstance(value, opencv.KeyPoint):
        return (*value.pt, value.size, round(value.angle, 2), value.octave, value.class_id)
    if isinstance(value, np.ndarray):
        return [value.dtype, value.shape]
    return value


def test_opencvs_tutorial_on_homographies():
    def script(cv2, a, b):
        orb = cv2.ORB_create(nfeatures=1000)
        first, first_rows = orb.detectAndCompute(a, None)
        second, second_rows = orb.detectAndCompute(b, None)
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(first_rows, second_rows, k=2)
        good = [m for m, n in pairs if m.distance < 0.75 * n.distance]
        source = np.float32([first[m.queryIdx].pt for m in good]).reshape(-1, 1, 2)
        target = np.float32([second[m.trainIdx].pt for m in good]).reshape(-1, 1, 2)
        matrix, mask = cv2.findHomography(source, target, cv2.RANSAC, 5.0)
        picture = cv2.drawMatches(
            a, first, b, second, good, None, matchesMask=mask.ravel().tolist()
        )
        return stills.corner_error(matrix), mask.sum(), picture.shape

    a = stills.texture()
    (error, inliers, shape), theirs = both(
        script, a, opencv.warpPerspective(a, stills.TRUTH, (420, 310))
    )
    assert error < max(1.5, theirs[0])
    assert (inliers, shape) == (pytest.approx(theirs[1], rel=0.05), theirs[2])


@pytest.mark.parametrize(
    "arguments", [(), (200, 1.5, 3, 20, 0, 3, opencv.ORB_HARRIS_SCORE, 21, 10)], ids=str
)
def test_orb_gives_the_same_keypoints_and_descriptors(image, arguments):
    def script(cv2):
        orb = cv2.ORB.create(*arguments)
        orb.setMaxFeatures(150)
        keypoints, rows = orb.detectAndCompute(
            image, (np.indices(image.shape)[0] > 99).astype("u1")
        )
        facts = [orb.getMaxFeatures(), orb.getWTA_K(), orb.defaultNorm(), orb.descriptorSize()]
        return dict(zip(fields(keypoints), rows, strict=True)), facts, type(keypoints), fields(rows)

    (found, *facts), (expected, *expected_facts) = both(script)
    assert (found.keys(), facts) == (expected.keys(), expected_facts)
    assert np.mean([np.unpackbits(found[key] ^ expected[key]).sum() for key in found]) < 0.5


def test_orb_describes_given_keypoints_in_opencvs_order(image):
    def script(cv2):
        given = [cv2.KeyPoint(20 + 30 * i, 150, 31, 10 * i, 0, i % 3, i) for i in range(12)]
        return cv2.ORB_create(nlevels=2).compute(image, given)

    found, expected = both(script)
    assert fields(found) == fields(expected)
    assert np.unpackbits(found[1] ^ expected[1]).mean() < 0.005


def test_orb_on_nothing_and_on_lists():
    def script(cv2):
        orb, blank = cv2.ORB_create(), np.zeros((99, 99), np.uint8)
        return orb.detectAndCompute(blank, None), orb.compute(blank, []), orb.detect([blank, blank])

    found, expected = both(script)
    assert found == expected


@pytest.mark.parametrize(
    ("norm", "dtype"),
    [
        (opencv.NORM_HAMMING, np.uint8),
        (opencv.NORM_HAMMING2, np.uint8),
        (opencv.NORM_L2, np.uint8),
        (opencv.NORM_L2, np.float32),
        (opencv.NORM_L2SQR, np.float32),
    ],
)
def test_the_matcher_gives_the_same_matches(norm, dtype):
    def script(cv2, queries, train):
        plain, checked = cv2.BFMatcher(norm), cv2.BFMatcher_create(norm, crossCheck=True)
        return [
            plain.match(queries, train),
            plain.match(None, train),
            *(plain.knnMatch(queries, train[:count], k) for count in (0, 1, 40) for k in (1, 2)),
            checked.match(queries, train),
            checked.knnMatch(queries, train, 1),
            checked.knnMatch(queries, train, k=1, compactResult=True),
        ]

    found, expected = both(
        script, *np.random.default_rng(0).integers(256, size=(2, 40, 32)).astype(dtype)
    )
    assert fields(found) == fields(expected)


@pytest.mark.parametrize("method", [0, opencv.RANSAC, opencv.LMEDS, opencv.USAC_MAGSAC, opencv.RHO])
@pytest.mark.parametrize("shape", [(-1, 2), (-1, 1, 2)])
def test_find_homography_gives_the_same_matrix_and_mask(method, shape):
    random = np.random.default_rng(0)
    first = random.uniform(0, 300, (100, 2))
    second = stills.transform(stills.TRUTH, first) + random.uniform(-0.1, 0.1, (100, 2))
    second[80:] += 50 * (method != 0)

    def script(cv2):
        return cv2.findHomography(
            first.reshape(shape), second.reshape(shape), method, maxIters=500, confidence=0.99
        )

    found, expected = both(script)
    assert fields(found) == fields(expected)
    assert np.array_equal(found[1], expected[1])
    assert stills.corner_error(found[0]) < 0.2


def test_no_homography_is_none_and_too_few_points_raise():
    def script(cv2):
        with pytest.raises(cv2.error):
            cv2.findHomography(np.eye(3, 2), np.eye(3, 2), cv2.RANSAC)
        matrix, mask = cv2.findHomography(np.ones((9, 2)), np.ones((9, 2)), cv2.RANSAC)
        return matrix, mask.tolist()

    found, expected = both(script)
    assert found == expected


@pytest.mark.parametrize(
    "call",
    [
        "ORB_create(scoreType=2)",
        "ORB_create().setNLevels(0)",
        "ORB_create().detectAndCompute(image, None, useProvidedKeypoints=True)",
        "ORB_create().detectAndCompute(image, None, image)",
        "ORB_create().detect(image / 2)",
        "DISOpticalFlow_create(3)",
        "DISOpticalFlow_create().setPatchSize(12)",
        "DISOpticalFlow_create().calc(image, image, np.zeros((3, 3, 2), 'f'))",
        "BFMatcher(NORM_L1)",
        "BFMatcher().match(image, image, image)",
        "BFMatcher().knnMatch(image, image, k=3)",
        "BFMatcher(crossCheck=True).knnMatch(image, image, k=2)",
        "findHomography(points, points, USAC_FM_8PTS)",
        "findHomography(points, points, UsacParams())",
        "findHomography(points, points, RANSAC, confidence=0.99999)",
        "findHomography(points, points[1:], RANSAC)",
    ],
)
def test_an_argument_that_is_not_honoured_raises(image, call):
    names = {name: getattr(ours, name) for name in dir(ours)}
    with pytest.raises(ours.ArgumentError):
        eval(call, names | {"np": np, "image": image, "points": image[:, :2]})


def test_surf_gives_opencvs_shapes(image):
    """OpenCV's packages leave SURF out, so its results are checked against the main API's."""
    surf = ours.xfeatures2d.SURF_create(400, extended=True)
    keypoints, rows = surf.detectAndCompute(image, None)
    features = saccade.Surf(saccade.Device(), hessian_threshold=400).detect(image)
    assert np.allclose(opencv.KeyPoint.convert(keypoints[:50]), features.points[:50], atol=0.01)
    assert [keypoint.class_id for keypoint in keypoints[:50]] == features.signs[:50].tolist()
    assert fields(rows) == [np.float32, (len(keypoints), surf.descriptorSize())]
    again = surf.compute(image, [opencv.KeyPoint(-99, -99, 20), *keypoints])
    assert fields(again) == fields((keypoints, rows))
    assert np.allclose(again[1], rows, atol=1e-5)


@pytest.mark.parametrize("preset", [(), (opencv.DISOPTICAL_FLOW_PRESET_MEDIUM,)], ids=str)
def test_flow_has_the_same_shape_and_fills_a_guess(shifted, preset):
    def script(cv2, a, b):
        dis = cv2.DISOpticalFlow_create(*preset)
        flow = dis.calc(a, b, None)
        guess = np.ones_like(flow)
        assert dis.calc(a, b, guess) is guess
        assert np.abs([flow, guess] - np.array([3, -2])).mean() < 0.3
        return fields(flow)

    found, expected = both(script, *(frame.copy() for frame in shifted))
    assert found == expected
