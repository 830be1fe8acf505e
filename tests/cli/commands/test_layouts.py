"""The same frames give the same trajectory and ATE in every layout."""

import json

import cv2
import layouts
import numpy as np
import pytest
import recordings
from recordings import camera_flag

# The writer, the layout's name, and how far a pose may move: only other units of depth change it.
CASES = [
    (layouts.tum, "tum", 1e-4),
    (layouts.icl_nuim, "icl-nuim", 1e-4),
    (layouts.icl_nuim_native, "icl-nuim-native", 1e-4),
    (layouts.open3d, "open3d", 0),
    (layouts.scannet, "scannet", 0),
    (layouts.replica, "replica", 5e-4),
    (layouts.slambench_raw, "slambench-raw", 0),
    (layouts.light_raw, "slambench-raw", 0),
]
IDS = [case[0].__name__ for case in CASES]


@pytest.fixture(params=["generated", "real"])
def frames(request):
    if request.param == "generated":
        return layouts.generated()
    return layouts.from_seven_scenes(request.getfixturevalue("real_recordings") / "redkitchen")


@pytest.mark.parametrize(("write", "name", "tolerance"), CASES, ids=IDS)
def test_a_layout_gives_a_plain_folders_result(saccade, tmp_path, frames, write, name, tolerance):
    flags = [camera_flag(frames.camera)]
    plain = saccade.slam(layouts.folder(tmp_path / "plain", frames), *flags).json
    expected = saccade.trajectory()[:, 1:]
    assert plain["tracked"] == 12

    path = write(tmp_path / "הקלטה 1", frames)
    if name in ["open3d", "scannet"]:
        flags = []
    elif path.is_file():
        flags += ["--truth", path.parent / "truth.gt.freiburg"]
    report = saccade.slam(path, *flags).json
    assert (report["layout"], report["warnings"], report["ate_pairs"]) == (name, [], 12)
    assert np.abs(saccade.trajectory()[:, 1:] - expected).max() <= tolerance
    assert report["ate_rmse"] == pytest.approx(plain["ate_rmse"], abs=tolerance + 1e-8)
    if write is layouts.light_raw:
        assert "color" not in report
    else:
        assert (report["color"]["registered"], report["color"]["frames_without"]) == (True, 0)


@pytest.mark.parametrize("write", [layouts.icl_nuim, layouts.icl_nuim_native])
@pytest.mark.parametrize("sign", [1, -1])
def test_icl_nuims_poses_suit_either_sign_of_fy(saccade, tmp_path, write, sign):
    frames = layouts.generated()
    path = write(tmp_path / "icl", frames)
    flag = camera_flag((np.array(frames.camera) * [1, sign, 1, 1]).tolist())
    assert saccade.slam(path, flag).json["ate_rmse"] < 0.002

    poses = next(path.glob("*.gt.freiburg"), path)
    assert saccade.slam(path, flag, "--poses", poses).json["tracked"] == 12
    points, normals, _ = (part * [1, sign, 1] for part in saccade.mesh())
    assert np.median(recordings.distance_to_surface(points)) < 0.002
    assert np.mean((normals * points).sum(axis=1) < 0) > 0.95, "normals face the camera"


def test_a_log_has_every_frame_and_can_be_fused_with(saccade, tmp_path):
    path = layouts.tum(tmp_path / "tum", layouts.generated())
    recordings.write_depth(path / "depth/4.png", np.zeros((recordings.HEIGHT, recordings.WIDTH)))
    log = tmp_path / "poses.log"
    saccade.slam(path, camera_flag(), "--frames=2:9", "--trajectory", log)
    tracked = saccade.trajectory()
    lines = log.read_text().splitlines()
    assert lines[::5] == [f"{i} {i} {i + 1}" for i in range(2, 9)]
    matrices = np.loadtxt([line for i, line in enumerate(lines) if i % 5]).reshape(-1, 4, 4)
    assert np.isnan(matrices[2, :3]).all()
    assert np.array_equal(np.delete(matrices, 2, axis=0)[:, :3, 3], tracked[:, 1:4])

    report = saccade.slam(path, camera_flag(), "--poses", log).json
    assert (report["tracked"], report["skipped"]) == (6, 6)
    assert np.allclose(saccade.trajectory(), tracked, rtol=0, atol=1e-9)


def test_the_point_cloud_and_the_plot_are_written_on_request(saccade, room):
    recordings.write_poses(room / "groundtruth.txt")
    cloud, plot, rows = (saccade.output / name for name in ["points.ply", "plot.svg", "rows.txt"])
    report = saccade.slam(room, "--point-cloud", cloud, "--plot", plot, "--trajectory", rows).json
    header, body = cloud.read_bytes().split(b"end_header\n", 1)
    assert b"face" not in header
    assert np.array_equal(np.frombuffer(body, "<f4").reshape(-1, 6), np.hstack(saccade.mesh()[:2]))
    assert f"{1000 * report['ate_rmse']:.1f} mm RMS over 8 poses" in plot.read_text()
    assert np.array_equal(np.loadtxt(rows), saccade.trajectory())

    (room / "groundtruth.txt").unlink()
    plot = saccade.output.parent / "plot.png"
    assert saccade.slam(room, "--frames=:1", "--plot", plot).status == 0
    assert cv2.imdecode(np.fromfile(plot, np.uint8), cv2.IMREAD_COLOR).std() > 5


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--point-cloud", "points.pcd", ".ply"),
        ("--point-cloud", "mesh.ply", "another output"),
        ("--plot", "plot.pdf", ".svg"),
        ("--trajectory", "absent/poses.log", "cannot be written"),
    ],
)
def test_a_bad_export_is_refused_before_the_run(saccade, room, flag, name, cause):
    outcome = saccade.slam(room, flag, saccade.output / name)
    assert (outcome.status, list(outcome.json)) == (2, ["error"])
    assert cause in outcome.stderr


def test_a_lens_comes_from_a_camera_file_or_a_flag(saccade, room, tmp_path):
    lens = [0.1, -0.02, 0.001, 0.002, 0.01]
    matrix = layouts.generated(1).matrix.tolist()
    file = tmp_path / "calibration.json"
    file.write_text(json.dumps({"camera_matrix": matrix, "dist_coeffs": [lens]}))
    by_file = saccade.slam(room, "--camera", file).json
    by_flag = saccade.slam(room, "--distortion", ",".join(map(str, lens))).json
    assert by_file["camera"]["distortion"] == lens
    assert (by_flag["camera"], by_flag["vertices"]) == (by_file["camera"], by_file["vertices"])
    assert "distortion" not in saccade.slam(room, "--distortion=0", "--camera", file).json["camera"]


def test_gaps_in_a_list_are_skipped_and_told(saccade, tmp_path):
    path = layouts.tum(tmp_path / "tum", layouts.generated())
    for name in ["depth/0.png", "depth/5.png", "rgb/7.png"]:
        (path / name).unlink()
    lines = (path / "depth.txt").read_text().splitlines()
    (path / "depth.txt").write_text("\n".join(lines[::-1]))
    outcome = saccade.slam(path, camera_flag())
    assert (outcome.status, outcome.json["tracked"]) == (0, 10)
    assert outcome.json["color"]["frames_without"] == 1
    assert "skipping 2 of 12 frames" in outcome.stderr
    assert "out of order" in outcome.stderr
    assert outcome.json["ate_rmse"] < 0.003


def test_damaged_colour_does_not_stop_a_run(saccade, tmp_path):
    path = layouts.open3d(tmp_path / "open3d", layouts.generated(3))
    (path / "image/00000.jpg").write_bytes(b"")
    outcome = saccade.slam(path)
    assert (outcome.status, outcome.json["tracked"]) == (0, 3)
    assert "00000.jpg: the file is empty" in outcome.stderr
    assert saccade.slam(path, "--no-color").stderr == ""


def test_a_short_last_raw_frame_is_skipped_and_told(saccade, tmp_path):
    path = layouts.slambench_raw(tmp_path, layouts.generated(4))
    path.write_bytes(path.read_bytes()[:-1])
    outcome = saccade.slam(path, camera_flag())
    assert (outcome.status, outcome.json["tracked"]) == (0, 3)
    assert "the last frame, 3, has only 96015 of its 96016 bytes" in outcome.stderr
