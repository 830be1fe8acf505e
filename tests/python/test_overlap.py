"""Calls that are submitted ahead, and batches."""

import gc
import pickle

import cv2
import numpy as np
import pytest

import saccade


@pytest.fixture
def frames():
    noise = np.random.default_rng(3).integers(0, 256, (60, 90), np.uint8)
    wide = cv2.resize(noise, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    return [wide[:, 4 * step : 4 * step + 240] for step in range(4)]


def test_a_pending_call_keeps_its_arrays_and_outlives_its_job(device, frames):
    flow = saccade.DenseFlow(device, preset="fast")
    expected = flow.compute(frames[0], frames[1]).vectors
    # Neither the copies nor the packed form of the second has another owner.
    pending = [flow.submit(frames[0].copy(), b=np.asfortranarray(frames[1])) for _ in range(6)]
    del flow
    gc.collect()
    for each in pending:
        np.testing.assert_array_equal(each.wait().vectors, expected)
        assert each.ready


def test_batches_give_each_pairs_result(device, frames):
    fields = saccade.DenseFlow(device).compute_batch([frames[0]] * 3, frames[1:])
    fits = saccade.Registration(device).align_batch([frames[0]] * 3, frames[1:])
    features = saccade.Orb(device).detect_batch(frames)
    matcher = saccade.Matcher(device)
    matches = matcher.match_batch(features[:2], features[2:])

    assert [np.median(field.vectors[..., 0]).round() for field in fields] == [-4, -8, -12]
    assert [fit.homography[0, 2].round() for fit in fits] == [-4, -8, -12]
    np.testing.assert_array_equal(matches[1].train, matcher.match(features[1], features[3]).train)
    np.testing.assert_array_equal(matches[0].train, matcher.submit(*features[::2]).wait().train)


def test_an_error_comes_from_wait(device, frames):
    pending = saccade.DenseFlow(device).submit(frames[0], frames[1][:50])
    with pytest.raises(saccade.InvalidArgument, match="of one size"):
        pending.wait()


@pytest.mark.parametrize("kind", [saccade.Orb, saccade.Surf, saccade.Sift])
def test_features_that_stay_on_the_device_act_as_others_do(device, cpu, frames, kind):
    plain = kind(device).detect_batch(frames[:2])
    detector = kind(device, keep_on_device=True)
    a, b = detector.detect_batch(frames[:2])
    assert isinstance(a.device_descriptors, saccade.CudaArray) == (device.backend == "cuda")
    matcher = saccade.Matcher(device)
    assert matcher.match(a, b) == matcher.match(*plain)
    assert saccade.Matcher(cpu).match(a, b) == saccade.Matcher(cpu).match(*plain)
    assert pickle.loads(pickle.dumps(detector.detect(frames[1]))) == plain[1]

    # A change on the host must not be passed over for the device's copy.
    a.descriptors[0] = b.descriptors[7]
    a.signs = None
    assert matcher.match(a, b).train[0] == 7
