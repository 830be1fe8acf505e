"""Batches on a local Ray, and on a cluster of two nodes that listen only on loopback."""

import concurrent.futures
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time

import flows
import numpy as np
import pytest
import ray
import recordings
import rigs
import stills
from ray.cluster_utils import Cluster

import saccade
import saccade.batch
from saccade.batch import _cluster

# Its workers say on which node they hold an input, and hold it until they are told to go on.
GATED_RUN = """
import sys, time
from pathlib import Path
import ray, saccade.batch

address, folder, *images = sys.argv[1:]

class Gated(saccade.batch._jobs.Features):
    def start(self, device):
        detect = super().start(device)
        def gated(path):
            Path(folder, "busy-" + ray.get_runtime_context().get_node_id()).touch()
            while not Path(folder, "go").exists():
                time.sleep(0.02)
            return detect(path)
        return gated

outcomes = saccade.batch.run(Gated(saccade.OrbOptions()), images, folder, address=address)
print(*(len(outcome.load()) for outcome in outcomes))
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def photos(tmp_path, views):
    return [stills.save(tmp_path / f"{i}" / "תמונה 1.png", view) for i, view in enumerate(views)]


def test_a_local_ray_is_started_and_a_second_run_skips(photos, views, tmp_path, capfd):
    """It runs in a process of its own, as an old Ray stays up."""
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as process:
        process.submit(run_on_a_local_ray, photos, views, tmp_path).result()
    assert "5/5" in capfd.readouterr().err


def run_on_a_local_ray(photos, views, tmp_path):
    cpu = saccade.Device(backend="cpu")
    cut = tmp_path / "cut.png"
    cut.write_bytes(photos[0].read_bytes()[:999])
    inputs = [photos[0], cut, str(photos[1]), tmp_path / "absent.png", photos[0]]
    options = saccade.OrbOptions(max_features=50)
    outcomes = saccade.batch.features(inputs, tmp_path / "out", options, progress=True)
    assert ray.is_initialized() != _cluster.CAN_RESTART
    assert [outcome.input for outcome in outcomes] == inputs
    assert [bool(outcome) for outcome in outcomes] == [True, False, True, False, True]
    assert "cut.png" in outcomes[1].error
    assert "absent.png: No such file" in outcomes[3].error
    assert [outcomes[0].load(), outcomes[2].load()] == saccade.Orb(cpu, options).detect_batch(views)
    assert set((tmp_path / "out").iterdir()) == {outcomes[0].path, outcomes[2].path}

    again = saccade.batch.features(photos, tmp_path / "out", options)
    assert [(o.skipped, o.path) for o in again] == [(True, outcomes[i].path) for i in (0, 2)]
    assert all(saccade.batch.features(photos, tmp_path / "other", options))
    ray.shutdown()


def test_wrong_inputs_are_refused_before_ray_starts(photos, tmp_path):
    with pytest.raises(TypeError, match="give a list"):
        saccade.batch.features(photos[0], tmp_path)
    with pytest.raises(TypeError, match="give two paths"):
        saccade.batch.register(photos, tmp_path)
    with pytest.raises(TypeError, match="give two paths or more"):
        saccade.batch.stitch(photos, tmp_path)
    with pytest.raises(saccade.InvalidArgument, match="camera has no size"):
        saccade.batch.pose([photos], tmp_path, saccade.Camera(250, 250, 160, 120))


@pytest.fixture(scope="class")
def cluster():
    """One node with one core, which this process has joined."""
    with _cluster.loopback_only():
        cluster = Cluster(initialize_head=True, connect=True, head_node_args={"num_cpus": 1})
        yield cluster
        ray.shutdown()
        cluster.shutdown()


@pytest.mark.usefixtures("cluster")
class TestOnACluster:
    def test_only_what_changed_is_done_again(self, photos, views, tmp_path):
        def skipped(**options):
            outcomes = saccade.batch.features(photos, tmp_path, saccade.OrbOptions(**options))
            assert all(outcomes)
            return [outcome.skipped for outcome in outcomes]

        assert skipped() == [False, False]
        stills.save(photos[1], views[0])
        assert skipped() == [True, False]
        assert skipped(levels=2) == [False, False]

    def test_pairs_are_registered(self, photos, tmp_path):
        blank = stills.save(tmp_path / "blank.png", np.zeros((99, 99), np.uint8))
        found, none = saccade.batch.register([photos, (photos[0], blank)], tmp_path)
        assert stills.corner_error(found.load().homography) < 0.3
        assert none.load().reason is saccade.FitReason.too_few_matches

    def test_flow_is_computed(self, shifted, photos, tmp_path):
        pair = [stills.save(tmp_path / f"{i}.png", frame) for i, frame in enumerate(shifted)]
        good, unequal = saccade.batch.flow([pair, photos], tmp_path)
        assert np.abs(good.load().vectors - (3, -2)).mean() < 0.2
        assert "420x310" in unequal.error

    def test_stereo_is_matched(self, cpu, shifted, tmp_path):
        views = shifted[0], np.roll(shifted[0], -5, axis=1)
        pair = [stills.save(tmp_path / f"{i}.png", view) for i, view in enumerate(views)]
        (outcome,) = saccade.batch.stereo([pair], tmp_path, backend="cpu")
        assert outcome.load() == saccade.StereoMatcher(cpu).match(*views)
        assert np.median(outcome.load().pixels) == pytest.approx(5, abs=0.1)

    def test_corners_are_followed(self, shifted, photos, tmp_path):
        pair = [stills.save(tmp_path / f"{i}.png", frame) for i, frame in enumerate(shifted)]
        good, unequal = saccade.batch.track([pair, photos], tmp_path)
        tracks = good.load()
        steps = (tracks.second - tracks.first)[tracks.tracked]
        assert np.median(steps, axis=0) == pytest.approx((3, -2), abs=0.05)
        assert "420x310" in unequal.error

    def test_a_pose_is_the_commands(self, command, photos, tmp_path):
        pair = [stills.save(tmp_path / f"{i}.png", rigs.pair_at(i)[0]) for i in (0, 6)]
        camera = saccade.Camera(250, 250, 159.5, 119.5, *rigs.SIZE)
        good, other = saccade.batch.pose([pair, photos], tmp_path, camera)
        done = command("pose", *pair, "--camera", "250,250,159.5,119.5", "--json")
        expected = json.loads(done.stdout)
        fit = good.load()
        assert (bool(fit), fit.inliers) == (True, expected["inliers"])
        assert fit.pose[:3, 3] == pytest.approx(expected["translation"], abs=1e-5)
        assert "400x300, but the camera is for 320x240" in other.error

    def test_sets_are_stitched_and_name_what_they_leave_out(self, tmp_path):
        scene = stills.texture(520, 260)
        parts = scene[:, :340], scene[:, 180:], np.zeros_like(scene)
        tiles = [stills.save(tmp_path / f"{i}.png", part) for i, part in enumerate(parts)]
        good, apart = saccade.batch.stitch([tiles, tiles[1:]], tmp_path)
        assert (
            np.abs(
                good.load().astype(int)
                - saccade.read_color(stills.save(tmp_path / "all.png", scene))
            ).mean()
            < 0.5
        )
        (warning,) = good.warnings
        assert warning.startswith(f"{tiles[2]} is left out")
        assert "no two images" in apart.error

    def test_videos_are_steadied(self, tmp_path):
        video = flows.save_video(tmp_path / "clip.mkv", flows.frames(6, 160, 120))
        cut = tmp_path / "cut.mkv"
        cut.write_bytes(video.read_bytes()[:50])
        good, bad = saccade.batch.stabilize([video, cut], tmp_path / "out")
        reader = saccade.VideoReader(good.load())
        assert [reader.read_grey() is None for _ in range(7)] == [False] * 6 + [True]
        assert "cut.mkv" in bad.error
        assert list((tmp_path / "out").iterdir()) == [good.path]

    def test_drives_are_followed(self, tmp_path):
        drive = rigs.write_kitti(tmp_path / "drive")
        good, bad = saccade.batch.odometry([drive, drive / "image_0"], tmp_path / "out")
        truth = np.linalg.inv(rigs.pose_at(0)) @ rigs.pose_at(rigs.FRAMES - 1)
        assert good.load().world_from_camera[-1] == pytest.approx(truth, abs=0.01)
        assert "image_0" in bad.error

    def test_recordings_are_scanned(self, room, tmp_path):
        options = saccade.SlamOptions(voxel_size=0.02)
        frames = saccade.SequenceOptions(frames=slice(6))
        (tmp_path / "empty").mkdir()
        good, bad = saccade.batch.slam(
            [room, tmp_path / "empty"], tmp_path / "out", options, frames
        )
        truth = saccade.read_trajectory(recordings.write_poses(tmp_path / "truth.txt"))
        error = saccade.absolute_trajectory_error(good.load(), truth)
        assert (error.pairs, error.rmse) == (6, pytest.approx(0, abs=0.003))
        assert len(recordings.read_ply(good.path / "mesh.ply")[0]) > 1000
        assert "empty" in bad.error

    def test_deep_frames_keep_one_scale(self, cpu, deep_pair, shifted, tmp_path):
        mixed = stills.save(tmp_path / "shallow.png", shifted[1]), deep_pair[0]
        deep, unlike = saccade.batch.flow([deep_pair, mixed], tmp_path / "out", backend="cpu")
        frames = map(saccade.read_grey_full_depth, deep_pair)
        assert np.array_equal(deep.load().vectors, saccade.DenseFlow(cpu).compute(*frames).vectors)
        assert np.abs(unlike.load().vectors - (-3, 2)).mean() < 0.2

    def test_a_scan_is_the_commands(self, command, colored_room, tmp_path):
        recordings.write_depth(colored_room / "depth/7.png", np.zeros((120, 160)))
        options = saccade.SlamOptions(voxel_size=0.02)
        for flags, keywords in [([], {}), (["--no-color"], {"color": False})]:
            command("slam", colored_room, "-o", tmp_path / "a", "--voxel-size=0.02", *flags)
            (outcome,) = saccade.batch.slam(
                [colored_room], tmp_path / "b", options, backend="cpu", **keywords
            )
            for name in ("trajectory.txt", "mesh.ply"):
                assert (outcome.path / name).read_bytes() == (tmp_path / "a" / name).read_bytes()
            assert outcome.warnings == ["frame 7 (7.png): lost: too few depth readings in range"]

    def test_wrong_units_and_a_full_map_fail_their_input(self, room, tmp_path):
        far = saccade.SequenceOptions(depth_scale=100)
        (outcome,) = saccade.batch.slam([room], tmp_path / "out", None, far)
        assert "If the units are wrong" in outcome.error
        (outcome,) = saccade.batch.slam(
            [room], tmp_path / "out", saccade.SlamOptions(memory_budget=2**16)
        )
        assert "the map is full at frame 0" in outcome.error

    def test_wrong_options_stop_the_run(self, photos, tmp_path):
        with pytest.raises(saccade.InvalidArgument, match="levels is 0"):
            saccade.batch.features(photos, tmp_path, saccade.OrbOptions(levels=0))

    def test_an_input_that_kills_its_worker_fails_alone(self, photos, tmp_path):
        class Fragile(saccade.batch._jobs.Features):
            def start(self, device):
                detect = super().start(device)
                return lambda path: os._exit(1) if path == photos[0] else detect(path)

        bad, good = saccade.batch.run(Fragile(saccade.OrbOptions()), photos, tmp_path)
        assert "it lost 3 workers" in bad.error
        assert len(good.load()) > 100

    def test_a_run_survives_the_loss_of_a_node(self, cluster, photos, tmp_path):
        second_node = cluster.add_node(num_cpus=1)
        images = [shutil.copy(photos[0], tmp_path / f"{index}.png") for index in range(8)]
        command = [sys.executable, "-c", GATED_RUN, cluster.address, tmp_path, *images]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as driver:
            try:
                wait_until(lambda: len(list(tmp_path.glob("busy-*"))) == 2)
                cluster.remove_node(second_node, allow_graceful=False)
                (tmp_path / "go").touch()
                counts = driver.communicate(timeout=200)[0].splitlines()[-1].split()
            finally:
                driver.kill()
        assert counts == [b"500"] * 8
