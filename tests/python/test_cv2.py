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


def evaluate(cv2, call, image):
    points = np.float32(np.random.default_rng(0).uniform(20, 280, (30, 2)))
    names = {name: getattr(cv2, name) for name in dir(cv2)}
    return eval(
        call, names | {"np": np, "image": image, "rows": image[:9, :32].copy(), "points": points}
    )


@pytest.mark.parametrize(
    "call",
    [
        "ORB_create().detectAndCompute(image, None, useProvidedKeypoints=True)",
        "ORB_create(20).detectAndCompute(image, None, image.copy())",
        "SIFT_create(9, nOctaveLayers=9).detect(image)",
        "[(dis := DISOpticalFlow_create()).setPatchSize(12), dis.getPatchSize()]",
        "BFMatcher(NORM_L1).match(rows, rows)",
        "BFMatcher().match(rows, rows, 1 - np.eye(9, dtype='u1'))",
        "BFMatcher().knnMatch(rows, rows, k=3)",
        "BFMatcher().radiusMatch(rows, rows, 200)",
        "[(matcher := BFMatcher()).add([rows]), matcher.match(rows)]",
        "DescriptorMatcher_create('BruteForce-L1').match(rows, rows)",
        "findHomography(points, points, UsacParams())",
        "findHomography(points, points, RANSAC, confidence=0.99999)",
        "findEssentialMat(points, points[::-1].copy(), focal=300, pp=(150, 150))",
        "goodFeaturesToTrack(np.float32(image), 9, 0.1, 5)",
        "goodFeaturesToTrack(image, 9, 0.1, 5, mask=None, blockSize=3, gradientSize=5)",
        "calcOpticalFlowPyrLK(image, image, points, None, winSize=(51, 51))",
        "detail.computeImageFeatures2(ORB.create(40), image).getKeypoints()",
        "AffineFeature.create(SIFT_create(3), 1).detect(image)",
        "AffineFeature_create(backend=ORB_create(9), maxTilt=1).detect(image)",
    ],
)
def test_what_saccade_lacks_goes_to_opencv_with_one_warning(image, call):
    with pytest.warns(RuntimeWarning, match="OpenCV answers") as caught:
        found = [evaluate(ours, call, image) for _ in range(2)][1]
    assert len(caught) == 1
    assert fields(found) == fields(evaluate(opencv, call, image))


@pytest.mark.parametrize(
    "call",
    [
        "ORB_create().detect(image / 2)",
        "ORB_create(scoreType=2)",
        "BFMatcher(crossCheck=True).knnMatch(rows, rows, k=2)",
        "findHomography(points, points[1:], RANSAC)",
        "calcOpticalFlowPyrLK(image, rows, points, None)",
    ],
)
def test_what_both_refuse_raises(image, call):
    with pytest.raises(ours.ArgumentError):
        evaluate(ours, call, image)


def test_a_setter_that_changes_nothing_and_a_getter_keep_saccades_object():
    dis = ours.DISOpticalFlow_create()
    dis.setUseSpatialPropagation(True)
    assert dis.getPatchSize() == 8
    assert dis._twin is None


@pytest.mark.parametrize(
    "matcher",
    [
        "FlannBasedMatcher({'algorithm': 1, 'trees': 5}, {'checks': 500})",
        "DescriptorMatcher_create(DescriptorMatcher_FLANNBASED)",
        "DescriptorMatcher.create('BruteForce')",
    ],
)
def test_opencvs_tutorial_on_sift(views, matcher):
    def script(cv2):
        sift = cv2.SIFT_create()
        (first, a), (second, b) = (sift.detectAndCompute(view, None) for view in views)
        pairs = evaluate(cv2, matcher, views[0]).knnMatch(a, b, k=2)
        good = [m for m, n in pairs if m.distance < 0.7 * n.distance]
        source = np.float32([first[m.queryIdx].pt for m in good])
        target = np.float32([second[m.trainIdx].pt for m in good])
        assert stills.corner_error(cv2.findHomography(source, target, cv2.RANSAC)[0]) < 0.5
        assert np.median(np.abs(sift.compute(views[0], first)[1] - a)) == 0
        return len(first), len(good), a.dtype

    found, expected = both(script)
    assert found == (
        pytest.approx(expected[0], rel=0.01),
        pytest.approx(expected[1], rel=0.03),
        expected[2],
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"blockSize": 7},
        {"useHarrisDetector": True, "blockSize": 2, "k": 0.06},
        {"mask": np.tri(300, 400, dtype="u1")},
    ],
    ids=list,
)
def test_corners_are_the_same_in_the_same_order(image, settings):
    found, expected = both(lambda cv2: cv2.goodFeaturesToTrack(image, 300, 0.01, 6.5, **settings))
    assert fields(found) == fields(expected)
    assert len({*map(bytes, found)} & {*map(bytes, expected)}) >= 0.99 * len(expected)
    assert np.array_equal(found[:20], expected[:20])
    assert ours.goodFeaturesToTrack(0 * image, 300, 0.01, 6) is None


@pytest.mark.parametrize("estimate", ["estimateAffine2D", "estimateAffinePartial2D"])
def test_a_script_that_steadies_a_video(shifted, estimate):
    def script(cv2, a, b):
        before = cv2.goodFeaturesToTrack(a, maxCorners=100, qualityLevel=0.01, minDistance=9)
        results = after, status, _ = cv2.calcOpticalFlowPyrLK(
            a, b, before, None, winSize=(15, 15), maxLevel=2
        )
        matrix, inliers = getattr(cv2, estimate)(before[status == 1], after[status == 1])
        assert matrix @ [80, 60, 1] == pytest.approx([83, 58], abs=0.1)
        assert inliers.sum() > 80
        return fields((*results, matrix)), inliers.ndim

    found, expected = both(script, *(frame.copy() for frame in shifted))
    assert found == expected


@pytest.mark.parametrize(
    ("find", "recover"),
    [
        ("K, RANSAC, 0.999, 1.0", "E, a, b, K, mask=mask"),
        (
            "focal=500, pp=(320, 240), method=RANSAC, prob=0.999, threshold=1",
            "E, a, b, focal=500, pp=(320, 240)",
        ),
        ("cameraMatrix=K", "E, a, b, cameraMatrix=K"),
        ("K, np.zeros(5), K, None", "a, b, K, np.zeros(5), K, np.zeros(5)"),
    ],
)
def test_a_script_of_visual_odometry(two_views, find, recover):
    def script(cv2):
        names = {"np": np, "RANSAC": cv2.RANSAC, "cv2": cv2, "K": two_views.matrix}
        names["a"], names["b"] = np.hsplit(two_views.matches, 2)
        names["a"], names["b"] = names["a"].copy(), names["b"].copy()
        results = names["E"], names["mask"] = eval(f"cv2.findEssentialMat(a, b, {find})", names)
        count, *_, rotation, translation, mask = recovered = eval(
            f"cv2.recoverPose({recover})", names
        )
        assert rotation == pytest.approx(two_views.pose[:3, :3], abs=0.01)
        assert translation.ravel() == pytest.approx(two_views.pose[:3, 3], abs=0.05)
        assert count == np.count_nonzero(mask) > 130
        return fields((*results, *recovered[1:])), mask.max()

    found, expected = both(script)
    assert found == expected


def test_the_fundamental_matrix_and_pnp(two_views):
    def script(cv2):
        a, b = two_views.matches[:, :2].copy(), two_views.matches[:, 2:].copy()
        results = matrix, mask = cv2.findFundamentalMat(a, b, cv2.FM_RANSAC, 1.0)
        assert matrix[2, 2] == pytest.approx(1)
        assert np.mean(mask.ravel() == two_views.is_right) > 0.9
        solved = ok, turn, shift, inliers = cv2.solvePnPRansac(
            two_views.points, b, two_views.matrix, None
        )
        assert ok
        assert np.c_[cv2.Rodrigues(turn)[0], shift] == pytest.approx(two_views.pose[:3], abs=0.01)
        assert two_views.is_right[inliers].all()
        return fields((*results, *solved))

    found, expected = both(script)
    assert found == expected


def test_one_switch_has_dense_flow_answer_farneback(shifted):
    def script(cv2):
        return cv2.calcOpticalFlowFarneback(*map(np.copy, shifted), None, 0.5, 3, 15, 3, 5, 1.2, 0)

    assert np.array_equal(*both(script))
    ours.use_dense_flow()
    try:
        found, expected = both(script)
    finally:
        ours.use_dense_flow(None)
    assert fields(found) == fields(expected)
    assert np.abs(found - [3, -2]).mean() < np.abs(expected - [3, -2]).mean()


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
