"""Options and results are plain values."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

import saccade

OPTIONS = [value for name, value in vars(saccade).items() if name.endswith("Options")]


@pytest.fixture
def results(device, views, shifted, camera, depths, room):
    features = saccade.Orb(device).detect(views[0])
    slam = saccade.Slam(device, camera, voxel_size=0.04)
    return [
        features,
        saccade.Matcher(device).match(features, features),
        saccade.HomographyEstimator(device).estimate(np.tile(features.points, 2)),
        saccade.Registration(device).align(*views),
        saccade.DenseFlow(device).compute(*shifted),
        saccade.NeedleMap(device).compute(np.ones((40, 50, 2), np.float32)),
        slam.process(depths[0]),
        slam.mesh(),
        slam.volume.raycast(camera, np.eye(4)),
        next(iter(saccade.open_sequence(room, device=device))),
    ]


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_results_pickle(results, protocol):
    assert pickle.loads(pickle.dumps(results, protocol)) == results


@pytest.mark.parametrize("options", OPTIONS)
def test_options_pickle_and_share_nothing(options):
    a, b = options(), options()
    assert pickle.loads(pickle.dumps(a)) == copy.copy(a) == b
    setattr(a, dataclasses.fields(a)[0].name, "changed")
    assert pickle.loads(pickle.dumps(a)) == a != b
    with pytest.raises(AttributeError):
        a.misspelt = 1


def test_defaults_are_the_librarys_and_print_plainly():
    assert repr(saccade.MatcherOptions()) == "MatcherOptions(ratio=1.0, mutual=False)"
    assert saccade.OrbOptions().scale_factor == 1.2


def test_keywords_change_a_copy_of_the_options(cpu, image):
    options = saccade.OrbOptions(max_features=10, levels=1)
    features = saccade.Orb(cpu, options, max_features=20).detect(image)
    assert (len(features), features.keypoints["octave"].max(), options.max_features) == (20, 0, 10)


def test_a_device_and_errors_pickle_but_a_job_does_not():
    device = pickle.loads(pickle.dumps(saccade.Device(backend="cpu", threads=1)))
    assert (device.backend, device.threads) == ("cpu", 1)
    assert type(pickle.loads(pickle.dumps(saccade.BadFile("a")))) is saccade.BadFile
    with pytest.raises(TypeError, match="Orb does not pickle; send its options"):
        pickle.dumps(saccade.Orb(device), 0)


def test_unpickled_features_match_but_a_surface_is_only_data(cpu, image, camera, depths):
    features = saccade.Orb(cpu, wta_k=3).detect(image)
    match = saccade.Matcher(cpu).match
    assert match(pickle.loads(pickle.dumps(features)), features) == match(features, features)
    tracker = saccade.Tracker(cpu, camera)
    surface = pickle.loads(pickle.dumps(tracker.surface(depths[0], np.eye(4))))
    with pytest.raises(ValueError, match="SurfaceMap is a copy"):
        tracker.track(depths[1], surface)


def test_records_that_were_tampered_with_raise(cpu, image, camera, depths):
    features = saccade.Orb(cpu).detect(image)
    tracker = saccade.Tracker(cpu, camera)
    surface = tracker.surface(depths[0], np.eye(4))
    surface._source = features.keypoints.base
    with pytest.raises(ValueError, match="SurfaceMap"):
        tracker.track(depths[1], surface)
    features.descriptors = b"short"
    with pytest.raises(TypeError, match="descriptors is b'short'"):
        saccade.Matcher(cpu).match(features, features)
    with pytest.raises(AttributeError, match="max_features"):
        saccade.Orb(cpu, saccade.OrbOptions.__new__(saccade.OrbOptions))
