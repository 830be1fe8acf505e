"""Arrays of every layout go in, and what is wrong is named."""

import numpy as np
import pytest

import saccade


class Tensor:
    """Has only DLPack to offer, and may claim to be elsewhere."""

    def __init__(self, array, place=(1, 0)):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = lambda: place


def misaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "cropped": lambda a: np.pad(a, 3)[3:-3, 3:-3],
    "every other": lambda a: a.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "upside down": lambda a: a[::-1].copy()[::-1],
    "mirrored": lambda a: a[:, ::-1].copy()[:, ::-1],
    "by columns": np.asfortranarray,
    "one channel": lambda a: np.dstack([a, a, a])[..., 1],
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "read-only and misaligned": misaligned,
    "a memoryview": memoryview,
    "DLPack": lambda a: Tensor(np.pad(a, 3)[3:-3, 3:-3]),
}


@pytest.mark.parametrize("lay_out", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_result(cpu, image, camera, depths, lay_out):
    orb = saccade.Orb(cpu)
    features = orb.detect(image)
    assert orb.detect(lay_out(image)) == orb.detect(lay_out(image.astype(np.uint16))) == features
    match, rows = saccade.Matcher(cpu).match, features.descriptors
    assert match(lay_out(rows), lay_out(rows[:100])) == match(rows, rows[:100])
    estimate, points = saccade.HomographyEstimator(cpu).estimate, features.points
    assert estimate(lay_out(np.hstack([points, points + 1]))).inliers == len(points)
    surface = saccade.Tracker(cpu, camera).surface
    assert surface(lay_out(depths[0]), lay_out(np.eye(4))) == surface(depths[0], np.eye(4))


def test_rows_that_overlap_are_read_right(cpu, image):
    warp = saccade.Registration(cpu).warp
    repeated = np.broadcast_to(image[0], (5, 400))
    sliding = np.lib.stride_tricks.sliding_window_view(image[0], 396)
    for rows in (repeated, sliding):
        assert np.array_equal(warp(rows, np.eye(3), rows.shape[1], 5), rows)


def test_pinned_memory_is_an_array_that_outlives_its_device(device, image):
    pinned = saccade.Device(backend=device.backend).allocate_pinned(image.shape, np.uint8)
    pinned[:] = image
    assert saccade.Orb(device).detect(pinned) == saccade.Orb(device).detect(image)
    assert device.allocate_pinned(0, float).shape == (0,)
    with pytest.raises(TypeError):
        device.allocate_pinned(8, object)


def test_results_go_out_through_dlpack_with_no_copy(cpu, image):
    features = saccade.Orb(cpu).detect(image)
    assert np.shares_memory(np.from_dlpack(features.points), features.keypoints)


GREY = "give an array of uint8 (rows, columns) or uint16 (rows, columns)"
WRONG_CALLS = [
    ("orb.detect(image / 2)", TypeError, f"image is an array of float64 (300, 400); {GREY}"),
    ("orb.detect(np.dstack([image] * 3))", ValueError, f"uint8 (300, 400, 3); {GREY}"),
    ("orb.detect(image[0])", ValueError, "uint8 (400,); give"),
    ("orb.detect(None)", TypeError, f"image is None (NoneType); {GREY}"),
    ("orb.detect('a.png')", TypeError, "image is 'a.png' (str); give"),
    ("orb.detect(image[:0])", ValueError, "the image is empty: it is 400x0"),
    ("orb.detect(image, image[1:])", ValueError, "the mask is 400x299, but the image is 400x300"),
    ("orb.detect(Tensor(image, (2, 1)))", ValueError, "on cuda:1, but the cpu back end needs host"),
    (
        "orb.detect(Tensor(image, (10, 0)))",
        ValueError,
        "type 10; give one in host memory or on CUDA",
    ),
    ("orb.detect(Tensor(image.astype('>u2')))", TypeError, "cannot be read"),
    ("orb.detect(np.broadcast_to(image[0, 0], (2**31, 2**31)))", saccade.LimitExceeded, "limit"),
    ("orb.detect(np.empty((2**32 + 9, 0), np.uint8))", saccade.LimitExceeded, "limit"),
    ("orb.detect_batch([image, 2.0 * image])", TypeError, "images[1] is an array of float64"),
    ("orb.detect_batch(7)", TypeError, "images is 7 (int); give a list"),
    ("orb.detect_batch([image], [None] * 2)", ValueError, "1 images and 2 masks"),
    (
        "orb.describe(image, np.zeros((5, 7)))",
        TypeError,
        "give an array of keypoint_dtype (count,)",
    ),
    ("orb.detect()", TypeError, "detect() lacks image; it takes image, mask"),
    ("orb.detect(image, None, 3)", TypeError, "got 3 arguments"),
    ("orb.detect(image, image=image)", TypeError, "got image twice"),
    ("Orb('cpu')", TypeError, "device is 'cpu' (str); give a saccade.Device"),
    (
        "Orb(cpu, nfeatures=9)",
        TypeError,
        "called nfeatures; it takes device, options, max_features=",
    ),
    ("Orb(cpu, MatcherOptions(), levels=2)", TypeError, "give a saccade.OrbOptions"),
    ("Orb(cpu, levels=2.5)", TypeError, "levels is 2.5 (float); give an integer"),
    ("Orb(cpu, levels=2**32 + 1)", ValueError, "levels is 4294967297 (int); give an integer from"),
    ("Orb(cpu, levels=0)", saccade.InvalidArgument, "levels is 0"),
    ("Orb(cpu, scale_factor='1.2')", TypeError, "give a number"),
    ("Orb(cpu, spread='no')", TypeError, "give True or False"),
    ("Orb(cpu, score='best')", ValueError, "score is 'best' (str); give one of 'harris', 'fast'"),
    ("Device(backend='cuda', cuda_stream=1234)", TypeError, "give a torch.cuda.Stream"),
    ("match(image, image, 'l2')", ValueError, "queries is uint8, but the metric l2 takes float32"),
    ("match(depth, depth, query_signs=[1])", ValueError, "queries has 120 rows and 1 signs"),
    (
        "estimate(np.zeros((9, 2)))",
        ValueError,
        "float64 (9, 2); give an array of float32 (count, 4)",
    ),
    ("estimate(np.zeros((9, 4), complex))", TypeError, "complex128"),
    ("estimate(np.zeros((9, 4)), np.zeros(8))", ValueError, "8"),
    ("warp(image, np.eye(3)[:2], 9, 9)", ValueError, "give an array of float64 (3, 3)"),
    ("warp(image, np.eye(3), -1, 9)", ValueError, "-1x9"),
    ("slam.process(depth[1:])", ValueError, "160x119, but the camera is 160x120"),
    ("slam.process(depth.astype(np.uint16))", ValueError, "give depth_scale"),
    ("slam.process(depth, depth_scale=1000)", ValueError, "float32, which is metres"),
    ("slam.process(depth, np.eye(4) + np.eye(4, k=-3))", ValueError, "last row of prior is 1, 0"),
    ("read_grey(3)", TypeError, "path is 3 (int); give a path"),
    ("read_grey('a\\0b')", ValueError, "null"),
    ("write_png('a', Tensor(image, (2, 0)))", ValueError, "this argument needs host memory"),
    ("write_trajectory('a', Trajectory([1], []))", ValueError, "1 timestamps and 0 poses"),
    ("open_sequence('a', frames=slice(-1))", ValueError, "frames.stop is -1"),
]


@pytest.mark.parametrize(("call", "error", "words"), WRONG_CALLS, ids=[c[0] for c in WRONG_CALLS])
def test_an_error_names_what_was_given_and_what_is_wanted(
    cpu, image, camera, depths, call, error, words
):
    names = vars(saccade) | {
        "np": np,
        "Tensor": Tensor,
        "cpu": cpu,
        "image": image,
        "depth": depths[0],
        "orb": saccade.Orb(cpu),
        "match": saccade.Matcher(cpu).match,
        "estimate": saccade.HomographyEstimator(cpu).estimate,
        "warp": saccade.Registration(cpu).warp,
        "slam": saccade.Slam(cpu, camera),
    }
    with pytest.raises(error) as raised:
        eval(call, names)
    assert words in str(raised.value)
