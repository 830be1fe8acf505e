"""Each job, through the bindings, against a known answer."""

import pickle

import cv2
import numpy as np
import pytest
import recordings
import stills

import saccade


def true_pose(frame):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = recordings.rotation(frame), recordings.position(frame)
    return pose


def planted_matches(dtype, inliers=100, outliers=50):
    random = np.random.default_rng(1)
    first = random.uniform(0, 400, (inliers + outliers, 2))
    second = stills.transform(stills.TRUTH, first)
    second[inliers:] += random.uniform(20, 100, (outliers, 2))
    return np.hstack([first, second]).astype(dtype)


def test_devices_are_listed_and_opened(cpu):
    last = saccade.list_devices()[-1]
    assert last == saccade.DeviceInfo("cpu", 0, cpu.name, True, "")
    assert (
        saccade.Device(saccade.DeviceOptions(backend=saccade.Backend.cpu), threads=1).threads == 1
    )
    with pytest.raises(saccade.DeviceFailure, match="no device 7"):
        saccade.Device(backend="cpu", index=7)


def test_orb_finds_opencvs_keypoints(device, image):
    features = saccade.Orb(device, max_features=300).detect(image)
    theirs = {(*k.pt, k.size, k.octave) for k in cv2.ORB_create(300).detect(image)}
    ours = set(features.keypoints[["x", "y", "size", "octave"]].tolist())
    assert len(ours & theirs) >= 0.99 * len(theirs)
    assert features.descriptors.shape == (len(features), 32)
    assert (features.metric, features.signs) == ("hamming", None)
    assert np.array_equal(features.points[:, 1], features.keypoints["y"])


def test_orb_takes_masks_batches_keypoints_and_16_bits(device, views):
    orb = saccade.Orb(device)
    image = views[0]
    left = np.indices(image.shape)[1] < 200
    features, masked = orb.detect(image), orb.detect(image, mask=left)
    assert masked.points[:, 0].max() < 200 < features.points[:, 0].max()
    assert orb.detect(image.astype(np.uint16) << 4) == features
    assert orb.detect_batch([image, image, views[1]], [None, left, None])[:2] == [features, masked]
    keypoints = features.keypoints.copy()
    keypoints["x"][3] = 0
    described = orb.describe(image, keypoints)
    assert described.undescribed.tolist() == [3]
    assert np.array_equal(described.descriptors[4:], features.descriptors[4:])


def test_surf_features_are_matched_by_their_signs(device, views):
    a, b = saccade.Surf(device, max_features=300, extended=True).detect_batch(views)
    assert (a.descriptors.shape, a.descriptors.dtype, a.metric) == ((300, 128), np.float32, "l2")
    assert np.array_equal(a.signs, a.keypoints["sign"])
    match = saccade.Matcher(device, ratio=0.7).match
    matches = match(a, b)
    assert matches == match(a.descriptors, b.descriptors, query_signs=a.signs, train_signs=b.signs)
    errors = stills.transform(stills.TRUTH, a.points[matches.query]) - b.points[matches.train]
    assert np.median(np.abs(errors)) < 0.5


def test_no_features_have_the_right_shapes(device):
    features = saccade.Orb(device).detect(np.zeros((1, 1), np.uint8))
    assert (features.points.shape, features.descriptors.shape) == ((0, 2), (0, 32))
    assert saccade.Matcher(device).match(features, features).query.shape == (0,)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_the_matcher_finds_the_two_nearest(device, dtype):
    queries, train = np.random.default_rng(0).integers(256, size=(2, 50, 32)).astype(dtype)
    if dtype == np.uint8:
        distances = np.unpackbits(queries[:, None] ^ train, axis=2).sum(axis=2)
    else:
        distances = np.linalg.norm(queries[:, None] - train, axis=2)
    matches = saccade.Matcher(device).match(queries, train)
    order = distances.argsort(axis=1, kind="stable")
    assert matches.query.tolist() == list(range(50))
    assert np.array_equal([matches.train, matches.second_train], order[:, :2].T)
    found = np.column_stack([matches.distance, matches.second_distance])
    assert np.allclose(found, np.sort(distances)[:, :2])


def test_features_bring_their_metric_to_the_matcher(cpu, views):
    a, b = saccade.Orb(cpu, wta_k=4).detect_batch(views)
    match = saccade.Matcher(cpu).match
    assert match(a, b) == match(a.descriptors, b.descriptors, "hamming2")
    assert match(a, b) != match(a.descriptors, b.descriptors)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_homography_is_found_among_outliers(device, dtype):
    fit = saccade.HomographyEstimator(device, threshold=1).estimate(planted_matches(dtype))
    assert fit
    assert stills.corner_error(fit.homography) < 0.01
    assert fit.mask.tolist() == [True] * 100 + [False] * 50
    assert (fit.status, fit.inliers, fit.threshold) == ("found", 100, 1)


def test_a_batch_of_fits_may_mix_types_and_fail(cpu):
    estimator = saccade.HomographyEstimator(cpu)
    problems = [planted_matches(np.float64), [[0, 0, 1, 1]], planted_matches(np.float32), []]
    distances = [np.arange(150), None, None, None]
    fits = estimator.estimate_batch(problems, distances)
    assert fits == list(map(estimator.estimate, problems, distances))
    assert [bool(fit) for fit in fits] == [True, False, True, False]
    assert (fits[1].homography, str(fits[1].reason)) == (None, "too few matches")


def test_registration_aligns_and_warps(device, views):
    a, b = views
    registration = saccade.Registration(device, max_features=500)
    fit = registration.align(a, b)
    assert stills.corner_error(fit.homography) < 0.3
    assert len(fit.matches[fit.mask]) == fit.inliers
    registration.set_reference(a)
    assert registration.align(b) == fit
    laid_over = registration.warp(b, fit.homography, 400, 300)
    assert np.abs(laid_over.astype(int) - a)[50:250, 50:350].mean() < 3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_flow_finds_a_shift(device, shifted, dtype):
    a, b = (frame.astype(dtype) for frame in shifted)
    flow = saccade.DenseFlow(device, validity=True)
    assert flow.next(a) is None
    field = flow.next(b)
    assert (field.width, field.height, field.validity.shape) == (160, 120, (120, 160))
    assert np.abs(field.vectors[field.validity > 0] - (3, -2)).mean() < 0.2
    assert field == flow.compute(a, b)
    assert np.abs(np.asarray(flow.compute(a, b, initial=field)) - (3, -2)).mean() < 0.2


def test_a_field_stands_for_its_vectors(cpu, shifted):
    field = saccade.DenseFlow(cpu).compute(*shifted)
    assert field.validity is None
    assert np.shares_memory(np.from_dlpack(field), np.asarray(field))
    out = np.empty((120, 160, 2), np.float32)
    field.copy_to(out)
    assert np.array_equal(out, field.vectors)
    with pytest.raises(ValueError, match=r"shape \(119, 160, 2\); give .* \(120, 160, 2\)"):
        field.copy_to(out[1:])


def test_needles_are_each_cells_mean(device, shifted):
    field = saccade.DenseFlow(device).compute(*shifted)
    needles = saccade.NeedleMap(device, cell_size=20).compute(field)
    assert np.allclose(
        needles.means, field.vectors.reshape(6, 20, 8, 20, 2).mean((1, 3)), atol=1e-3
    )
    assert needles.vertices.shape == needles.colors.shape == (6 * 6 * 8, 3)
    assert needles.max_flow == pytest.approx(np.linalg.norm(needles.means, axis=2).max(), 1e-4)


def test_flow_is_written_and_read(device, shifted, tmp_path):
    field = saccade.DenseFlow(device).compute(*shifted)
    field.vectors[3, 4] = np.nan
    saccade.write_flow(tmp_path / "a.png", field)
    read = saccade.read_flow(tmp_path / "a.png")
    assert np.argwhere(saccade.is_known(read[:, :50]) == 0).tolist() == [[3, 4]]
    assert np.allclose(read[4:], field.vectors[4:], atol=1 / 64)


def test_slam_follows_the_camera(device, camera, depths):
    slam = saccade.Slam(device, camera, voxel_size=0.02)
    assert slam.process(depths[0], prior=true_pose(0)).fused
    slam.process(depths[1])
    result = slam.process((5000 * depths[2]).round().astype(np.uint16), depth_scale=5000)
    assert result.status is saccade.TrackingStatus.tracked
    assert np.allclose(result.world_from_camera, true_pose(2), atol=0.005)
    assert result.information.shape == (6, 6)
    assert slam.process(0 * depths[0]).reason is saccade.TrackingReason.too_few_readings
    mesh = slam.mesh()
    assert np.median(recordings.distance_to_surface(mesh.vertices)) < 0.003
    assert mesh == slam.volume.mesh()
    slam.reset()
    assert slam.volume.memory_used == 0


def test_slam_takes_colour_and_goes_on_from_a_saved_map(device, camera, depths, tmp_path):
    orange = np.full((120, 160, 3), [200, 90, 10], np.uint8)
    slam = saccade.Slam(device, camera, voxel_size=0.02)
    slam.process(depths[0], color=orange)
    result = slam.process(depths[1], color=saccade.ColorView(orange[..., ::-1], is_bgr=True))
    assert not slam.finish()
    assert np.allclose(slam.corrected_pose(result), result.world_from_camera)
    assert np.median(slam.mesh().colors, axis=0).tolist() == [200, 90, 10]
    assert slam.volume.render_color(camera, np.eye(4))[60, 80].tolist() == [200, 90, 10]

    slam.save_map(tmp_path / "room.map")
    loaded = saccade.load_map(tmp_path / "room.map", device, camera)
    assert loaded.mesh() == slam.mesh()
    assert loaded.process(depths[2], color=orange).fused


def test_a_tracker_aligns_a_frame_to_a_volumes_raycast(device, camera, depths):
    volume = saccade.TsdfVolume(device, voxel_size=0.02)
    assert volume.integrate(depths[0], camera, true_pose(0))
    model = volume.raycast(camera, true_pose(0))
    assert (model.camera, model.normals.shape) == (camera, (120, 160, 3))
    assert np.median(np.abs(model.depth - depths[0])) < 0.003
    tracker = saccade.Tracker(device, camera)
    for surface in (model, tracker.surface(depths[0], true_pose(0))):
        pose = tracker.track(depths[1], surface).world_from_camera
        assert np.allclose(pose, true_pose(1), atol=0.005)


def test_a_volume_is_queried(device, camera, depths, tmp_path):
    box = saccade.Box((-2, -2, 0), (0.5, 2, 2))
    volume = saccade.TsdfVolume(device, voxel_size=0.02, truncation=0.08, bounds=box)
    volume.integrate(depths[0], camera, true_pose(0))
    cloud = volume.point_cloud()
    assert 0.4 < cloud.points[:, 0].max() <= 0.5
    samples = volume.sample(cloud.points + 0.01 * cloud.normals)
    assert np.median(samples.distance[samples.weight > 0]) == pytest.approx(0.01, abs=0.005)
    assert samples.gradient.shape == cloud.points.shape
    assert volume.dense_grid(box, (4, 5, 6)).shape == (120,)
    assert volume.render(camera, true_pose(0), light=(0, 0, 0)).any()
    saccade.write_ply(tmp_path / "cloud.ply", cloud)
    assert (tmp_path / "cloud.ply").read_bytes().endswith(cloud.normals[-1].tobytes())


def test_slam_takes_kfusions_settings_and_renders(cpu, camera, depths):
    options = saccade.kfusion_options(saccade.KFusionBox((4, 4, 4), (128, 128, 128)))
    assert (options.voxel_size, options.pyramid_iterations) == (4 / 128, (10, 5, 4, 0, 0))
    slam = saccade.Slam(cpu, camera, options, tracking_rate=2, pyramid_iterations=[4, 4])
    assert slam.process(depths[0]).world_from_camera[:3, 3].tolist() == [2, 2, 0]
    for picture in (slam.render_model(), slam.render_tracking(), saccade.render_depth(depths[0])):
        assert picture.shape == (120, 160, 3)
    assert slam.process(depths[1]).status == "skipped"


def test_a_sequence_feeds_slam(cpu, room, camera):
    sequence = saccade.open_sequence(room, frames=slice(1, None, 3), device=cpu)
    assert (len(sequence), sequence.layout, sequence.camera) == (3, "folder", camera)
    assert (sequence.timestamps.tolist(), sequence.warnings) == ([1, 4, 7], [])
    frames = list(sequence)
    assert [frame.path for frame in frames] == [str(room / f"{i}.png") for i in (1, 4, 7)]
    assert np.array_equal(frames[0].depth, saccade.read_depth_png(room / "1.png"))
    frames[0].prior = true_pose(1)
    slam = saccade.Slam(cpu, sequence.camera, voxel_size=0.02)
    poses = [slam.process(frame).world_from_camera for frame in frames]
    assert np.allclose(poses[-1], true_pose(7), atol=0.005)


def test_frames_come_with_their_colour(tmp_path, camera):
    colours = stills.texture(recordings.WIDTH, recordings.HEIGHT)
    recordings.write_depth(
        tmp_path / "frame-000000.depth.png", 1000 * recordings.depth_in_metres(0)
    )
    stills.save(tmp_path / "frame-000000.color.png", colours)
    sequence = saccade.open_sequence(tmp_path, camera=camera, color=True)
    assert sequence.color().frames_without == 0
    assert np.array_equal(next(iter(sequence)).color_image, colours[..., ::-1])
    assert next(iter(saccade.open_sequence(tmp_path, camera=camera))).color_image is None
    slam = saccade.Slam(saccade.Device(backend="cpu"), camera, voxel_size=0.02)
    slam.process(pickle.loads(pickle.dumps(next(iter(sequence)))))
    assert slam.mesh().colors.std() > 10


def test_a_pass_goes_on_after_a_bad_frame(room):
    (room / "1.png").write_text("no image")
    frames = iter(saccade.open_sequence(room))
    next(frames)
    with pytest.raises(saccade.BadFile, match=r"1\.png"):
        next(frames)
    assert [frame.index for frame in frames] == [2, 3, 4, 5, 6, 7]
    assert next(frames, None) is None


def test_trajectories_are_read_written_and_compared(tmp_path):
    truth = saccade.read_trajectory(recordings.write_poses(tmp_path / "truth.txt"))
    assert np.allclose(truth.world_from_camera, [true_pose(i) for i in range(8)], atol=1e-5)
    moved = saccade.Trajectory(range(8), true_pose(5) @ truth.world_from_camera)
    saccade.write_trajectory(tmp_path / "moved.txt", moved)
    error = saccade.absolute_trajectory_error(
        saccade.read_trajectory(tmp_path / "moved.txt"), truth
    )
    assert (error.pairs, error.rmse) == (8, pytest.approx(0, abs=1e-9))
    assert np.allclose(error.truth_from_estimate @ true_pose(5), np.eye(4), atol=1e-6)
    found, missing = saccade.poses_at(truth, [3, 3.5])
    assert np.array_equal(found, truth.world_from_camera[3])
    assert np.isnan(missing).all()


def test_images_and_meshes_are_written_and_read(tmp_path):
    path = tmp_path / "תמונה \udcff.png"
    colours = stills.texture(40, 30)
    saccade.write_png(path, colours[..., ::-1])
    assert np.array_equal(saccade.read_color(bytes(path)), colours[..., ::-1])
    assert np.array_equal(saccade.read_grey(str(path)), stills.grey(colours))
    saccade.write_ply(path, saccade.Mesh(np.eye(3), np.ones((3, 3)), [[0, 2, 1]]))
    vertices, _, triangles = recordings.read_ply(path)
    assert (vertices.tolist(), triangles.tolist()) == (np.eye(3).tolist(), [[0, 2, 1]])
    with pytest.raises(OSError, match="\udcff"):
        saccade.read_grey(path)
