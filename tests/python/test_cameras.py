"""Camera files as other programs write them, and the lenses that they describe."""

import json

import cv2
import numpy as np
import pytest
import recordings

import saccade

MATRIX = [[517.25, 0, 318.5], [0, 516.5, 255.25], [0, 0, 1]]
FLAT = np.ravel(MATRIX).tolist()
LENS = [0.125, -0.25, 0.0625, 0.03125, 0.5]
NAMED = dict(zip(["k1", "k2", "p1", "p2", "k3"], LENS, strict=True))
NAMED |= {"fx": 517.25, "fy": 516.5, "cx": 318.5, "cy": 255.25, "width": 640, "height": 480}
EXPECTED = saccade.Camera(517.25, 516.5, 318.5, 255.25, 640, 480, saccade.Distortion(*LENS))

KALIBR = """cam{}:
  camera_model: pinhole
  intrinsics: [{}, 516.5, 318.5, 255.25]
  distortion_model: {}
  distortion_coeffs: [0.125, -0.25, 0.0625, 0.03125]
  resolution: [640, 480]
"""
FILES = {
    "ros.yaml": f"""image_width: 640\nimage_height: 480
camera_matrix: {{rows: 3, cols: 3, data: {FLAT}}}\ndistortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: {LENS}}}
projection_matrix: {{rows: 3, cols: 4, data: {[1] * 12}}}\n""",
    "echo.txt": f"""header:\n  frame_id: a\nheight: 480\nwidth: 640\nd: {LENS}\nk: {FLAT}
roi:\n  height: 0\n  width: 0\n---\nheight: 1\n""",
    "orb.yaml": "%YAML:1.0\n" + "".join(f"Camera.{key}: {value}\n" for key, value in NAMED.items()),
    "orb3.yaml": "%YAML:1.0\nCamera.type: PinHole\nORBextractor.scaleFactor: 1.2\n"
    + "".join(f"Camera{'1' * (len(key) == 2)}.{key}: {value}\n" for key, value in NAMED.items()),
    "open3d.json": json.dumps(
        {
            "extrinsic": [1] * 16,
            "intrinsic": {
                "width": 640,
                "height": 480,
                "intrinsic_matrix": np.transpose(MATRIX).ravel().tolist(),
            },
            "D": LENS,
        }
    ),
    "nested.json": json.dumps({"rgb": {"w": 1}, "depth": NAMED}),
} | {
    f"{key}.json": json.dumps({"cameraMatrix": MATRIX, key: [LENS], "image_size": [640, 480]})
    for key in ("dist_coeff", "distCoeffs", "distortion_parameters", "dist")
}


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return saccade.read_camera(tmp_path / name)


@pytest.mark.parametrize("name", FILES)
def test_each_programs_file_gives_the_camera_and_its_lens(name, tmp_path):
    assert read(tmp_path, name, FILES[name]) == saccade.CameraFile(EXPECTED)


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_what_opencv_writes_is_read(suffix, tmp_path):
    storage = cv2.FileStorage(f"a.{suffix}", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array(MATRIX))
    storage.write("distortion_coefficients", np.array([LENS]))
    file = read(tmp_path, f"a.{suffix}", storage.releaseAndGetString())
    assert file == saccade.CameraFile(EXPECTED)


def test_kalibrs_chain_gives_its_first_camera_and_names_the_rest(tmp_path):
    chain = KALIBR.format(0, 517.25, "equidistant") + KALIBR.format(1, 400, "radtan")
    file = read(tmp_path, "camchain.yaml", chain)
    assert (file.camera.fx, file.camera.width) == (517.25, 640)
    fisheye = saccade.Distortion(k1=0.125, k2=-0.25, k3=0.0625, k4=0.03125, fisheye=True)
    assert file.camera.distortion == fisheye
    assert "cam0 is used, and not cam1" in file.warnings[0]
    lens = read(tmp_path, "a.yaml", KALIBR.format(0, 1, "radtan")).camera.distortion
    assert lens == saccade.Distortion(*LENS[:4])


def test_a_key_that_looks_like_a_lens_is_named(tmp_path):
    text = json.dumps({"K": FLAT, "lens_terms": LENS, "max_distance": 3})
    (warning,) = read(tmp_path, "a.json", text).warnings
    assert '"lens_terms" looks like part of a lens' in warning


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (KALIBR.format(0, 1, "fov"), saccade.BadFile, "lens model is 'fov"),
        (KALIBR.format(0, 1, "none").replace("pinhole", "ds"), saccade.BadFile, "lens model"),
        (f"K: {FLAT}\nk1: 1\nk4: 1\n", saccade.BadFile, "a k4 but no k5"),
        (f"K: {FLAT}\rD: [1, null, 3, 4, 5]\r", saccade.BadFile, "\"D\" holds 'null'"),
        ("K: [1, 2\n", saccade.BadFile, "not YAML: line 2"),
        pytest.param("[" * 100_000, saccade.LimitExceeded, "64 levels", id="nested"),
        ("a: &a [*a]\n", saccade.LimitExceeded, "64 levels"),
    ],
)
def test_what_is_in_doubt_is_refused(text, error, message, tmp_path):
    with pytest.raises(error, match=message):
        read(tmp_path, "a.yaml", text)


@pytest.mark.parametrize("fisheye", [False, True])
def test_depth_and_colour_come_through_the_lens_as_opencv_has_it(device, fisheye):
    """A sloping wall, whose red grows to the right, is flat and evenly shaded once fused."""
    matrix = np.array([[110.0, 0, 79.5], [0, 110, 59.5], [0, 0, 1]])
    pixels = np.dstack(np.meshgrid(np.arange(160.0), np.arange(120.0))).reshape(-1, 1, 2)
    if fisheye:
        k = [0.05, -0.04, 0.03, -0.02]
        rays = cv2.fisheye.undistortPoints(pixels, matrix, np.array(k))
        lens = saccade.Distortion(k[0], k[1], k3=k[2], k4=k[3], fisheye=True)
    else:
        k = [5.1, 3.2, 0.004, -0.006, 0.16, 5.43, 4.9, 0.87]
        rays = (pixels - matrix[:2, 2]) / 110
        for _ in range(100):
            points = np.dstack([rays, np.ones((len(rays), 1))])
            seen = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, np.array(k))[0]
            rays += (pixels - seen) / 110
        lens = saccade.Distortion(*k)
    x, y = rays.reshape(120, 160, 2).transpose(2, 0, 1)
    depth = np.float32(1 / (1 - 0.3 * x - 0.2 * y))
    color = np.zeros((120, 160, 3), np.uint8)
    color[..., 0] = np.clip(100 + 100 * x * depth, 0, 255).round()

    volume = saccade.TsdfVolume(device, voxel_size=0.01)
    camera = saccade.Camera(110, 110, 79.5, 59.5, recordings.WIDTH, recordings.HEIGHT, lens)
    volume.integrate(depth, camera, np.eye(4), color=color)
    mesh = volume.mesh()
    assert len(mesh.vertices) > 10000
    assert np.quantile(np.abs(mesh.vertices @ [-0.3, -0.2, 1] - 1), 0.99) < 0.004
    assert np.quantile(np.abs(mesh.colors[:, 0] - 100.0 - 100 * mesh.vertices[:, 0]), 0.95) < 2
