"""SIFT beside OpenCV's own."""

import cv2
import numpy as np
import pytest
from real_data import find_real

import saccade

NAMES = {
    "max_features": "nfeatures",
    "layers": "nOctaveLayers",
    "contrast_threshold": "contrastThreshold",
    "edge_threshold": "edgeThreshold",
    "sigma": "sigma",
    "precise_upscale": "enable_precise_upscale",
}


def assert_same_as_opencv(device, image, **options):
    peer = cv2.SIFT_create(**{NAMES[name]: value for name, value in options.items()})
    points, descriptors = peer.detectAndCompute(image, None)
    ours = saccade.Sift(device, **options).detect(image)
    rows = ours.keypoints

    theirs = np.float32([(*point.pt, point.size, point.angle / 20) for point in points])
    places = np.float32(np.column_stack([ours.points, rows["size"], rows["angle"] / 20]))
    near = [match for match in cv2.BFMatcher().match(theirs, places) if match.distance < 0.05]
    assert len(near) >= 0.99 * max(len(points), len(ours)) > 50
    peers, own = np.array([(match.queryIdx, match.trainIdx) for match in near]).T
    assert np.median(np.linalg.norm(descriptors[peers] - ours.descriptors[own], axis=1)) < 1.5
    assert rows["response"][own] == pytest.approx([points[n].response for n in peers], abs=1e-4)
    assert list(rows["octave"][own] & 0xFFFF) == [points[n].octave & 0xFFFF for n in peers]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"layers": 2, "sigma": 1.2, "precise_upscale": True},
        {"layers": 5, "contrast_threshold": 0.09, "edge_threshold": 5},
        {"max_features": 300},
    ],
)
def test_keypoints_and_descriptors_are_those_of_opencv(device, image, options):
    assert_same_as_opencv(device, image, **options)


def test_they_are_in_a_photograph_too(device):
    assert_same_as_opencv(device, saccade.read_grey(find_real("oxford/graf/img1.png")))


@pytest.mark.parametrize("octave", [0, 255 | 2 << 8, 2 | 5 << 8])
def test_a_given_grid_is_described_as_opencv_does(device, image, octave):
    grid = [(x + 0.3, y, 14, x % 360, 0, octave) for x in range(2, 400, 45) for y in (1, 99, 297)]
    _, expected = cv2.SIFT_create().compute(image, [cv2.KeyPoint(*row) for row in grid])
    rows = np.array([(*row, 0) for row in grid], saccade.keypoint_dtype)
    described = saccade.Sift(device).describe(image, rows)
    assert np.linalg.norm(described.descriptors - expected, axis=1).max() < 3


def test_root_sift_is_the_root_of_each_share(cpu, image):
    plain = saccade.Sift(cpu).detect(image).descriptors
    expected = 512 * np.sqrt(plain / plain.sum(axis=1, keepdims=True))
    found = saccade.Sift(cpu, root=True).detect(image)
    assert found.signs is None
    assert np.median(np.linalg.norm(found.descriptors - expected, axis=1)) < 25


def test_its_descriptors_match_exactly_as_with_brute_force(device, views):
    first, second = (saccade.Sift(device).detect(view) for view in views)
    matches = saccade.Matcher(device).match(first, second)
    a, b = first.descriptors.astype(np.int64), second.descriptors.astype(np.int64)
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    assert np.array_equal(matches.train, squares.argmin(1))
    assert np.array_equal(np.rint(matches.distance.astype(float) ** 2), squares.min(1))
