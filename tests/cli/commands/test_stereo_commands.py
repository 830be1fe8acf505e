"""`saccade stereo`, `saccade odometry`, and `saccade slam` on stereo recordings."""

import json
import re

import bags
import cv2
import numpy as np
import pytest
from rigs import (
    ASKEW,
    BASELINE,
    FRAMES,
    HALF_BOX,
    K_RIGHT,
    LENS,
    RECTIFIED,
    SIZE,
    K,
    pair_at,
    pose_at,
    projection,
    render,
    rigid,
    row,
    write_images,
    write_kitti,
)


def write_kitti_raw(folder):
    drive = folder / "2011_09_26/2011_09_26_drive_0001_sync"
    write_images(drive, ("image_00/data", "image_01/data"), "{:010}".format)
    for side in (0, 1):
        times = [f"2011-09-26 13:04:{32 + frame / 10:.3f}{side}00000\n" for frame in range(FRAMES)]
        (drive / f"image_0{side}/timestamps.txt").write_text("".join(times))
    rows = [f"P_rect_0{side}: {row(projection(-side * BASELINE))}\n" for side in (0, 1)]
    text = "calib_time: 09-Jan-2012 13:57:47\n" + "".join(rows)
    (drive.parent / "calib_cam_to_cam.txt").write_text(text)
    return folder


def sensor_yaml(matrix, body_from_sensor):
    return (
        f"%YAML:1.0\nT_BS:\n  cols: 4\n  rows: 4\n  data: {body_from_sensor.ravel().tolist()}\n"
        f"resolution: {list(SIZE)}\ncamera_model: pinhole\n"
        f"intrinsics: {matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()}\n"
        f"distortion_model: radial-tangential\ndistortion_coefficients: {LENS.tolist()}\n"
    )


def nanoseconds(frame):
    return 1403715273262142976 + 50_000_000 * frame


def write_euroc(folder):
    mav, body_from_left = folder / "mav0", rigid((0, 0, np.pi / 2), (0.3, -0.2, 0.1))
    write_images(mav, ("cam0/data", "cam1/data"), nanoseconds, is_raw=True)
    (mav / "cam0/sensor.yaml").write_text(sensor_yaml(K, body_from_left))
    (mav / "cam1/sensor.yaml").write_text(
        sensor_yaml(K_RIGHT, body_from_left @ np.linalg.inv(ASKEW))
    )
    rows = [
        "#timestamp,p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []"
    ]
    for frame in range(FRAMES):
        body = pose_at(frame) @ np.linalg.inv(body_from_left)
        turn = cv2.Rodrigues(body[:3, :3])[0].ravel()
        half = np.linalg.norm(turn) / 2
        values = *body[:3, 3], np.cos(half), *(turn * np.sin(half) / (2 * half))
        rows.append(",".join(map(str, (nanoseconds(frame), *values))))
    (mav / "state_groundtruth_estimate0").mkdir()
    (mav / "state_groundtruth_estimate0/data.csv").write_text("\n".join(rows))
    return folder


def write_bag(path, container="mcap", right_delay=0, by_tf=False):
    messages, camera = bags.Messages(container), (250, 250, 159.5, 119.5)
    for side, name in enumerate(("left", "right")):
        matrix = projection(0 if by_tf else -side * BASELINE).ravel()
        topic = f"/stereo/{name}/camera_info"
        messages.camera_info(topic, nanoseconds(0), camera, SIZE, name, projection=matrix)
        for frame in range(FRAMES):
            stamp, image = nanoseconds(frame) + side * right_delay, pair_at(frame)[side]
            messages.image(f"/stereo/{name}/image_rect", stamp, image, "mono8", name)
    if by_tf:
        messages.transform("/tf_static", nanoseconds(0), "right", "left", RECTIFIED)
    return messages.write(path)


WRITERS = {
    "kitti": write_kitti,
    "kitti-raw": write_kitti_raw,
    "euroc": write_euroc,
    "mcap": lambda path: write_bag(path.with_suffix(".mcap")),
    "ros1-bag": lambda path: write_bag(path.with_suffix(".bag"), "bag", by_tf=True),
}


def odometry(saccade, recording, *flags):
    common = "-o", saccade.output, "--backend", saccade.backend, "--json"
    return saccade.run("odometry", recording, *common, *flags)


@pytest.mark.parametrize("layout", WRITERS)
def test_odometry_reads_each_layout(saccade, tmp_path, layout):
    report = odometry(saccade, WRITERS[layout](tmp_path / "נסיעה 1")).json
    assert (report["layout"], report["tracked"], report["warnings"]) == (layout, FRAMES, [])
    truth = [(np.linalg.inv(pose_at(0)) @ pose_at(frame))[:3, 3] for frame in range(FRAMES)]
    assert saccade.trajectory()[:, 1:4] == pytest.approx(np.array(truth), abs=0.01)
    assert report.get("ate_rmse", 0) < 0.004
    assert ("ate_rmse" in report) == (layout in ("kitti", "euroc"))
    period = {"kitti": 0.1, "kitti-raw": 0.1, "euroc": 50e6}.get(layout, 0.05)
    assert np.diff(saccade.trajectory()[:, 0]) == pytest.approx(period, rel=1e-4)


def check_scan(saccade, recording):
    report = saccade.slam(recording).json
    assert (report["tracked"], report["warnings"]) == (FRAMES, [])
    return report


def test_slam_maps_a_stereo_recording(saccade, backend, tmp_path):
    assert check_scan(saccade, write_kitti(tmp_path / "walk"))["ate_rmse"] < 0.006
    points = saccade.mesh()[0] @ pose_at(0)[:3, :3].T + pose_at(0)[:3, 3]
    assert len(points) > 10_000
    assert np.abs((np.abs(points) - HALF_BOX).max(1)).mean() < 0.01


@pytest.mark.parametrize("layout", ["euroc", "mcap"])
def test_slam_rectifies_and_reads_bags(saccade, tmp_path, layout):
    assert check_scan(saccade, WRITERS[layout](tmp_path / "walk")).get("ate_rmse", 0) < 0.008


def swap(folder):
    for old, new in (("image_0", "x"), ("image_1", "image_0"), ("x", "image_1")):
        (folder / old).rename(folder / new)


def lag(folder):
    for frame in range(FRAMES):
        cv2.imwrite(str(folder / f"image_1/{frame:06}.png"), pair_at(frame + 1)[1])


def unrectify(folder):
    for frame in range(FRAMES):
        cv2.imwrite(str(folder / f"image_1/{frame:06}.png"), pair_at(frame, True)[1])


def shrink(folder):
    cv2.imwrite(str(folder / "image_1/000000.png"), pair_at(0)[1][:200])


@pytest.mark.parametrize("command", ["odometry", "slam"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (swap, "the images are swapped"),
        (lag, "not synchronised: each left image fits the right one that is 1 before"),
        (unrectify, "not rectified"),
        (shrink, "the left image is 320x240 and the right is 320x200"),
        (lambda folder: (folder / "calib.txt").unlink(), "give --rig"),
    ],
)
def test_a_faulty_recording_is_named(saccade, tmp_path, command, spoil, cause):
    spoil(write_kitti(tmp_path / "drive"))
    outcome = saccade.run(command, tmp_path / "drive", "-o", saccade.output)
    assert outcome.status not in (0, 1)
    assert cause in outcome.stderr


def test_a_baseline_in_the_wrong_units_is_named(saccade, tmp_path):
    assert "millimetres" in odometry(saccade, write_kitti(tmp_path / "mm", 150)).stderr
    folder = write_kitti(tmp_path / "feet", BASELINE / 0.3048)
    assert re.search(r"3\.[23]\d* times the size of the true one", odometry(saccade, folder).stderr)


def test_half_of_a_rig_is_named(saccade, tmp_path):
    mav = write_euroc(tmp_path / "flight") / "mav0"
    (mav / "cam1/sensor.yaml").write_text("")
    assert "cam1/sensor.yaml: there is no calibration" in odometry(saccade, mav.parent).stderr
    alone = odometry(saccade, mav.parent, "--rig", mav / "cam0/sensor.yaml")
    assert "give the other's file too" in alone.stderr


def test_frames_that_are_late_or_missing_are_named(saccade, tmp_path):
    late = odometry(saccade, write_bag(tmp_path / "late.mcap", right_delay=12_000_000))
    assert "not synchronised: their frames are 12 ms apart" in late.stderr
    folder = write_kitti(tmp_path / "drive")
    (folder / "image_1/000004.png").unlink()
    outcome = odometry(saccade, folder)
    assert "1 left and 0 right images have no partner" in outcome.stderr
    assert saccade.trajectory()[:, 0] == pytest.approx([n / 10 for n in range(FRAMES) if n != 4])
    assert outcome.json["ate_rmse"] < 0.004


def test_the_poses_before_a_damaged_frame_are_kept(saccade, tmp_path):
    folder = write_kitti(tmp_path / "drive")
    (folder / "image_0/000006.png").write_bytes(b"\x89PNG")
    assert "000006.png" in odometry(saccade, folder).stderr
    assert len(saccade.trajectory()) == 6


def write_opencv(path, **values):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in values.items():
        storage.write(name, value)
    storage.release()
    return path


def write_rig(folder, kind):
    """Returns the value of --rig."""
    turn, shift = ASKEW[:3, :3], ASKEW[:3, 3:]
    cameras = {"M1": K, "D1": LENS, "M2": K_RIGHT, "D2": LENS}
    if kind in ("yml", "xml"):
        return write_opencv(folder / f"rig.{kind}", **cameras, R=turn, T=shift)
    if kind == "two":
        extrinsics = write_opencv(folder / "e.yml", R=turn, T=shift)
        return f"{write_opencv(folder / 'i.yml', **cameras)},{extrinsics}"
    if kind == "ros":
        sides = cv2.stereoRectify(K, LENS, K_RIGHT, LENS, SIZE, turn, shift)
        for side, matrix in enumerate((K, K_RIGHT)):
            names = "camera_matrix", "distortion_coefficients"
            values = dict(zip(names, (matrix, LENS), strict=True))
            values |= {"rectification_matrix": sides[side], "projection_matrix": sides[side + 2]}
            lines = [f"{key}:\n  data: {value.ravel().tolist()}\n" for key, value in values.items()]
            (folder / f"{side}.yaml").write_text("".join(lines))
        return f"{folder / '0.yaml'},{folder / '1.yaml'}"
    if kind == "kalibr":
        chain = {
            f"cam{side}": {
                "intrinsics": matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
                "distortion_model": "radtan",
                "distortion_coeffs": LENS.tolist(),
            }
            for side, matrix in enumerate((K, K_RIGHT))
        }
        chain["cam1"]["T_cn_cnm1"] = ASKEW.tolist()
        (folder / "camchain.yaml").write_text(json.dumps(chain))
        return folder / "camchain.yaml"
    lines = ["%YAML:1.0"]
    for side, matrix in enumerate((K, K_RIGHT), 1):
        values = *matrix[[0, 1, 0, 1], [0, 1, 2, 2]], *LENS
        names = "fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"
        lines += [
            f"Camera{side}.{name}: {value}" for name, value in zip(names, values, strict=True)
        ]
    lines += ["Stereo.T_c1_c2: !!opencv-matrix", "  rows: 4", "  cols: 4", "  dt: f"]
    lines += [f"  data: {np.linalg.inv(ASKEW).ravel().tolist()}"]
    (folder / "orb.yaml").write_text("\n".join(lines))
    return folder / "orb.yaml"


def stereo(saccade, folder, images, *flags):
    for name, image in zip("lr", images, strict=True):
        cv2.imwrite(str(folder / f"{name}.png"), image)
    common = "--backend", saccade.backend, "--max-disparity", 64, "--json"
    return saccade.run("stereo", folder / "l.png", folder / "r.png", *common, *flags)


@pytest.mark.parametrize("kind", ["yml", "xml", "two", "ros", "kalibr", "orb-slam"])
def test_each_kind_of_rig_gives_the_true_depth(saccade, tmp_path, kind):
    flags = "--rig", write_rig(tmp_path, kind), "--depth", tmp_path / "depth.png"
    report = stereo(saccade, tmp_path, pair_at(0, True), *flags).json
    assert report["baseline"] == pytest.approx(np.linalg.norm(ASKEW[:3, 3]))
    assert report["valid_share"] > 0.8
    # Whatever the turn, the camera is as far from each wall as it was.
    fx, fy, cx, cy = report["camera"]
    depth = cv2.imread(str(tmp_path / "depth.png"), cv2.IMREAD_UNCHANGED) / 1000
    y, x = np.mgrid[90:150, 50:130]
    wall = np.stack([(x - cx) / fx, (y - cy) / fy, np.ones(x.shape)], -1) * depth[y, x, None]
    normal = np.linalg.lstsq(wall[depth[y, x] > 0], np.ones((depth[y, x] > 0).sum()), rcond=None)[0]
    assert 1 / np.linalg.norm(normal) == pytest.approx(HALF_BOX[2], rel=0.015)


def test_both_formats_hold_the_disparity_and_its_holes(saccade, backend, tmp_path):
    truth = np.float32(K[0, 0] * BASELINE / render(pose_at(0))[1])
    (tmp_path / "truth.pfm").write_bytes(b"Pf\n320 240\n-1\n" + truth[::-1].tobytes())
    for name in ("d.pfm", "d.png"):
        flags = "-o", tmp_path / name, "--truth", tmp_path / "truth.pfm"
        report = stereo(saccade, tmp_path, pair_at(0), *flags).json
    floats = np.frombuffer((tmp_path / "d.pfm").read_bytes()[-truth.nbytes :], "<f4")
    floats = floats.reshape(truth.shape)[::-1]
    kitti, valid = cv2.imread(str(tmp_path / "d.png"), cv2.IMREAD_UNCHANGED), np.isfinite(floats)
    assert np.array_equal(kitti, np.where(valid, 256 * floats, 0))
    assert report["valid_share"] == pytest.approx(valid.mean())
    assert report["bad_share"] == pytest.approx((~(np.abs(floats - truth) <= 2)).mean())
    assert np.median(np.abs(floats - truth)[valid]) < 0.1


def test_a_pair_that_cannot_be_matched_writes_nothing(saccade, tmp_path):
    for images, cause in ((pair_at(0)[::-1], "swapped"), (pair_at(0, True), "not rectified")):
        assert cause in stereo(saccade, tmp_path, images, "-o", tmp_path / "d.pfm").stderr
    assert not (tmp_path / "d.pfm").exists()
