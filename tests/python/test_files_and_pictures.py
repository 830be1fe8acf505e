"""Python reads, writes and draws what the command does."""

import json

import numpy as np
import pytest
import stills

import saccade


def test_features_and_their_picture_are_the_commands(command, cpu, image, tmp_path):
    mask = np.zeros_like(image)
    mask[:, :200] = 1
    files = stills.save(tmp_path / "a.png", image), stills.save(tmp_path / "mask.png", mask)
    table, picture = tmp_path / "a.csv", tmp_path / "drawn.png"
    command("features", files[0], "--mask", files[1], "-o", table, "--draw", picture)
    masked = saccade.read_grey_with_mask(*files)
    features = saccade.Orb(cpu).detect(masked.image, masked.mask)
    saccade.write_features(tmp_path / "b.csv", features)
    assert (tmp_path / "b.csv").read_text() == table.read_text()
    drawn = saccade.draw_keypoints(image, features.keypoints)
    assert np.array_equal(drawn, saccade.read_color(picture))


def test_the_picture_of_an_alignment_is_the_commands(command, cpu, views, tmp_path):
    files = [stills.save(tmp_path / f"{i}.png", view) for i, view in enumerate(views)]
    command("register", *files, "--draw", tmp_path / "drawn.png")
    fit = saccade.Registration(cpu).align(*views)
    drawn = saccade.draw_matches(*views, fit.matches, fit.mask)
    assert np.array_equal(drawn, saccade.read_color(tmp_path / "drawn.png"))


def test_flow_of_deep_frames_and_its_pictures_are_the_commands(command, cpu, deep_pair, tmp_path):
    flo, svg, png = (tmp_path / name for name in ("a.flo", "a.svg", "color.png"))
    command("flow", *deep_pair, "-o", flo, "--needles", svg, "--color", png)
    a, b = map(saccade.read_grey_full_depth, deep_pair)
    assert a.dtype == np.uint16
    field = saccade.DenseFlow(cpu).compute(a, b)
    assert np.array_equal(field.vectors, saccade.read_flow(flo))
    assert np.array_equal(saccade.draw_flow(field), saccade.read_color(png))
    saccade.draw_needles(saccade.NeedleMap(cpu).compute(field), a).write(tmp_path / "b.svg")
    assert (tmp_path / "b.svg").read_text() == svg.read_text()


@pytest.mark.parametrize("distances", [[], [37, 0.5]])
def test_matches_come_back_with_all_their_digits(distances, tmp_path):
    points = [[4500000.123456, 2, 3, 4], [0.1, 6, 7, 8]]
    saccade.write_matches(tmp_path / "a.csv", saccade.PointMatches(points, distances))
    matches = saccade.read_matches(tmp_path / "a.csv")
    assert (matches.points.tolist(), matches.distances.tolist()) == (points, distances)


def test_a_camera_is_read_with_its_lens_and_scale(tmp_path):
    told = {"fx": 500, "fy": 501, "ppx": 320, "ppy": 240, "coeffs": [0.1], "depth_scale": 0.001}
    (tmp_path / "camera.json").write_text(json.dumps(told))
    camera = saccade.Camera(500, 501, 320, 240, distortion=saccade.Distortion(0.1))
    assert saccade.read_camera(tmp_path / "camera.json") == saccade.CameraFile(camera, 1000)


def test_a_video_comes_back(tmp_path):
    writer = saccade.VideoWriter(tmp_path / "a.mp4", 64, 48, 12.5)
    writer.write(np.full((48, 64, 3), (200, 40, 40), np.uint8))
    writer.write(np.full((48, 64), 90, np.uint8))
    writer.finish()
    reader = saccade.VideoReader(tmp_path / "a.mp4")
    assert (reader.frames_per_second, reader.expected_frames) == (12.5, 2)
    assert reader.read_color()[9, 9] == pytest.approx((200, 40, 40), abs=4)
    assert reader.read_grey()[9, 9] == pytest.approx(90, abs=2)
    assert reader.read_color() is None


def test_what_cannot_be_drawn_is_refused(cpu, image, tmp_path):
    point = [[0, 0, 1]]
    field = np.zeros((32, 32, 2), np.float32)
    needles = saccade.NeedleMap(cpu).compute(field)
    lost = saccade.Trajectory([0], [np.full((4, 4), np.nan)])
    for draw, cause in [
        (lambda: saccade.draw_matches(image, image, [[1, 2, 3, 4]], [1, 1]), "mask has 2 values"),
        (lambda: saccade.draw_mesh(saccade.Mesh(point, point, [[0, 0, 1]])), "names vertex 1"),
        (lambda: saccade.draw_mesh(saccade.Mesh(point)), "0 normals"),
        (lambda: saccade.draw_flow(field, -1), "max_flow is -1"),
        (lambda: saccade.draw_needles(needles, image), "give the field's frame"),
        (lambda: saccade.draw_trajectory(lost), "no finite pose"),
    ]:
        with pytest.raises(saccade.InvalidArgument, match=cause):
            draw()


def test_values_that_are_not_finite_are_left_out_of_pictures(image):
    nothing = saccade.draw_matches(image, image, np.empty((0, 4)))
    assert np.array_equal(saccade.draw_matches(image, image, [[np.nan, 1, 2, 3]]), nothing)
    poses = np.stack([np.eye(4)] * 3)
    poses[1, 0, 3], poses[2] = 1, np.nan
    with_gap, without = (saccade.Trajectory(np.arange(n), poses[:n]) for n in (3, 2))
    drawn = saccade.draw_trajectory(with_gap).image()
    assert np.array_equal(drawn, saccade.draw_trajectory(without).image())
