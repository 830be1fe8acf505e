"""Poses and times as other programs write them, and poses that do not fit their depth."""

import numpy as np
import pytest
import recordings

import saccade

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

POSES = np.array([recordings.pose_matrix(frame) for frame in range(8)])
NANOSECONDS = [1_305_031_102_160_407_000 + 33_333_000 * frame for frame in range(8)]


def fields(frame):
    x, y, z, qx, qy, qz, qw = recordings.tum_row(0, POSES[frame], 12).split()[1:]
    stamp = NANOSECONDS[frame]
    whole, rest = divmod(stamp, 10**9)
    return {
        "p": f"{x},{y},{z}",
        "mm": ",".join(str(1000 * float(part)) for part in (x, y, z)),
        "q": f"{qx},{qy},{qz},{qw}",
        "wq": f"{qw},{qx},{qy},{qz}",
        "s": f"{whole}.{rest:09}",
        "split": f"{whole},{rest}",
        "ms": stamp / 10**6,
        "us": stamp // 1000,
        "ns": stamp,
        "n": frame,
        "m12": ",".join(map(str, POSES[frame, :3].ravel())),
    }


def write(path, heading, row):
    rows = [row.format(**fields(frame)) for frame in range(8)]
    separator = "," if "," in heading else " "
    path.write_text("\n".join([heading, *rows, ""]).replace(",", separator))
    return path


ROSTOPIC = ",".join(
    ["%time,field.header.seq,field.header.stamp,field.header.frame_id,field.child_frame_id"]
    + [f"field.pose.pose.position.{axis}" for axis in "xyz"]
    + [f"field.pose.pose.orientation.{axis}" for axis in "xyzw"]
    + [f"field.twist.twist.linear.{axis}" for axis in "xyz"]
)
EUROC = (
    "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], "
    "q_RS_z [], v_RS_R_x [m s^-1], v_RS_R_y [m s^-1], v_RS_R_z [m s^-1]"
)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("timestamp,p_x,p_y,p_z,q_w,q_x,q_y,q_z", "{s},{p},{wq}"),
        ("time,quat_w,quat_x,quat_y,quat_z,posX,posY,posZ", "{us},{wq},{p}"),
        ("# columns: t x y z rw rx ry rz", "{ms},{p},{wq}"),
        ("time (s) x (mm) y (mm) z (mm) qx qy qz w", "{s},{mm},{q}"),
        ("when,x,y,z,x,y,z,w", "{ns},{p},{q}"),
        (",sec,nanosec,tx,ty,tz,qx,qy,qz,qw", "{n},{split},{p},{q}"),
        ("#timestamp x y z qx qy qz qw id", "{s},{p},{q},7"),
        ("timestamp, frame, x, y, z, qx, qy, qz, qw", "{s},{n},{p},{q}"),
        (ROSTOPIC, "{ns}9,{n},{ns},map,,{p},{q},0,0,0"),
        (EUROC, "{ns},{p},{wq},0,0,0"),
        ("# Each row has the time and then x y z qx qy qz qw", "{s},{p},{q}"),
        ("", "{ns},{p},{q},1,2,3,4"),
        ("", "{s},{m12}"),
        ("", "{s},{m12},0,0,0,1"),
    ],
)
def test_a_table_gives_its_poses_in_seconds(heading, row, tmp_path):
    found = saccade.read_trajectory(write(tmp_path / "a.csv", heading, row))
    assert found.world_from_camera == pytest.approx(POSES, abs=1e-9)
    assert found.timestamps == pytest.approx(np.array(NANOSECONDS) / 1e9, abs=1e-6, rel=0)


@pytest.mark.parametrize("shape", [(8, 12), (24, 4), (32, 4)])
def test_matrices_go_by_position(shape, tmp_path):
    np.savetxt(tmp_path / "a.txt", POSES[:, : shape[0] * shape[1] // 32].reshape(shape))
    found = saccade.read_trajectory(tmp_path / "a.txt")
    assert found.world_from_camera == pytest.approx(POSES, abs=1e-9)
    assert list(found.timestamps) == list(range(8))


@pytest.mark.parametrize(
    ("heading", "row", "message"),
    [
        ("t,x,y,z,q0,q1,q2,q3", "{s},{p},{wq}", "leaves it open where w is"),
        ("t,x,y,z,w,x,y,z", "{s},{p},{wq}", "either three may be the position"),
        ("# Each row has the time and x y z qw qx qy qz", "{s},{p},{wq}", "heading names 13"),
        ("", "{s},{n},{p},{q}", "name any others in a heading"),
        ("", "{ns},{p},{wq}" + ",0" * 9, "may be EuRoC's"),
    ],
)
def test_an_order_that_is_in_doubt_is_refused(heading, row, message, tmp_path):
    with pytest.raises(saccade.BadFile, match=message):
        saccade.read_trajectory(write(tmp_path / "a.csv", heading, row))


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("is_listed", [False, True])
def test_times_in_any_unit_pair_up_and_are_written_back(command, colored_room, unit, is_listed):
    times = [str(fields(frame)[unit]) for frame in range(8)]
    for kind, name in (("depth", "depth.txt"), ("color", "rgb.txt")):
        for frame, time in enumerate(times):
            (colored_room / f"{kind}/{frame}.png").rename(colored_room / f"{kind}/{time}.png")
        if is_listed:
            (colored_room / name).write_text("".join(f"{t} {kind}/{t}.png\n" for t in times))
    write(colored_room / "groundtruth.txt", "", "{ns},{p},{q}")
    out = colored_room / "out"
    flags = "--depth-scale=1000", "--trajectory", out / "copy.txt", "--print-poses"
    printed = command("slam", colored_room, "-o", out, "--voxel-size=0.02", *flags).stdout.decode()
    assert "over 8 poses" in printed
    assert "160x120, registered to depth\n" in printed
    given = [time[:-3] if unit == "s" else time for time in times]
    for text in (printed, (out / "trajectory.txt").read_text(), (out / "copy.txt").read_text()):
        assert text.split()[:64:8] == given
    assert [row.split(",")[0] for row in (out / "frames.csv").read_text().split()[1:]] == given


def fuse(cpu, room, poses):
    np.savetxt(room / "poses.txt", np.reshape(poses, (-1, 16)))
    return saccade.scan(room, room / "out", cpu, poses=room / "poses.txt", voxel_size=0.02)


def test_map_coordinates_give_a_whole_mesh_and_its_offset(cpu, room):
    origin = np.array([500000, 5000000, 100])
    far = POSES.copy()
    far[:, :3, 3] += origin
    near, result = fuse(cpu, room, POSES), fuse(cpu, room, far)
    assert (list(near.mesh_offset), near.warnings) == ([0, 0, 0], [])
    assert list(result.mesh_offset) == list(origin)
    assert len(result.mesh.vertices) == pytest.approx(len(near.mesh.vertices), rel=1e-3)
    assert np.quantile(recordings.distance_to_surface(result.mesh.vertices), 0.95) < 0.005
    assert "add 500000,5000000,100 to each vertex" in result.warnings[0]
    assert b"comment offset 500000 5000000 100\n" in (room / "out/mesh.ply").read_bytes()
    assert result.trajectory.world_from_camera == pytest.approx(far, abs=1e-9, rel=0)


def scaled(factor):
    return lambda pose: np.c_[pose[:, :3], pose[:, 3] * [factor, factor, factor, 1]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda pose: pose, None),
        (scaled(1000), "millimetres"),
        (scaled(100), "centimetres"),
        (np.linalg.inv, "camera-from-world"),
        (lambda pose: pose @ np.diag([1, -1, -1, 1]), "OpenGL's axes"),
        (scaled(3), "check that they are this camera's"),
    ],
)
def test_poses_that_do_not_fit_the_depth_get_their_likely_cause(cpu, room, change, cause):
    steps = range(0, 32, 4)
    for frame, step in enumerate(steps):
        recordings.write_depth(room / f"{frame}.png", 1000 * recordings.depth_in_metres(step))
    warnings = fuse(cpu, room, [change(recordings.pose_matrix(step)) for step in steps]).warnings
    assert [cause in warning for warning in warnings] == ([True] if cause else [])


def test_a_column_of_frames_serves_frames_that_have_only_numbers(cpu, room):
    truth = write(room / "a.csv", "timestamp, frame, x, y, z, qx, qy, qz, qw", "{s},{n},{p},{q}")
    assert saccade.scan(room, device=cpu, truth=truth, voxel_size=0.02).ate.pairs == 8


def test_a_folder_of_another_size_gives_its_truth(cpu, room, tmp_path):
    other = recordings.write_folder(tmp_path / "other", size=(40, 30))
    recordings.write_poses(other / "groundtruth.txt")
    assert saccade.scan(room, device=cpu, truth=other, voxel_size=0.02).ate.pairs == 8
