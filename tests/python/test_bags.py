"""ROS bags that other programs wrote, against the same frames in a folder."""

import sqlite3
import struct

import bags
import cv2
import numpy as np
import pytest
import recordings
import stills
import zstandard
from real_data import find_real
from rosbags.highlevel import AnyReader

import saccade

START = 1_700_000_000 * 10**9
PERIOD = 33_333_000
SIZE = recordings.WIDTH, recordings.HEIGHT
CAMERA = recordings.camera()
DEPTH, COLOR = "/camera/depth/image_raw", "/camera/color/image_raw"
PLAIN = ["mcap", "mcap zstd", "mcap lz4", "bag", "bag lz4", "bag bz2"]
CONTAINERS = [*PLAIN, "mcap unchunked", "mcap zstd unindexed", "db3", "db3 message", "db3 file"]
CONTAINERS += ["ros2-mcap", "ros2-mcap storage", "ros2-mcap file"]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def frames():
    """Each is a time, depth in millimetres, and colour that was taken 4 ms later."""
    fx, fy, cx, cy = CAMERA
    x, y = np.meshgrid(*map(np.arange, SIZE))
    rays = np.dstack([(x - cx) / fx, (y - cy) / fy, np.ones_like(x)])
    found = []
    for frame in range(8):
        metres = recordings.depth_in_metres(frame)
        points = rays * metres[..., None] @ recordings.rotation(frame).T
        color = np.uint8(128 + 100 * np.sin(30 * (points + recordings.position(frame))))
        depth = np.uint16(1000 * metres)
        depth[frame : frame + 9, 5:30] = 0
        found.append((START + frame * PERIOD, depth, color))
    return found


def gather(container, frames, color=True, color_frame="camera", color_camera=CAMERA):
    messages = bags.Messages(container)
    messages.camera_info("/camera/depth/camera_info", START, CAMERA, SIZE)
    messages.camera_info("/camera/color/camera_info", START, color_camera, SIZE, color_frame)
    for stamp, depth, _ in frames:
        messages.image(DEPTH, stamp, depth, "16UC1")
    # Colour reaches the recorder two frames late.
    for stamp, _, image in frames if color else []:
        messages.image(COLOR, stamp + 4_000_000, image, "rgb8", color_frame, delay=2 * PERIOD)
    return messages


def read(path, **options):
    sequence = saccade.open_sequence(path, **{"color": True} | options)
    return sequence, list(sequence)


def assert_holds(read_frames, frames):
    assert len(read_frames) == len(frames)
    for frame, (stamp, depth, color) in zip(read_frames, frames, strict=True):
        assert frame.timestamp == pytest.approx(stamp / 1e9, abs=1e-6)
        assert np.array_equal(frame.depth, depth)
        assert frame.color_image is None or np.array_equal(frame.color_image, color)


def scan(cpu, path, output, **options):
    result = saccade.scan(path, output, cpu, voxel_size=0.02, **options)
    return result, (output / "trajectory.txt").read_text(), (output / "mesh.ply").read_bytes()


@pytest.fixture(scope="module")
def folders_scan(cpu, frames, tmp_path_factory):
    folder = recordings.write_folder(tmp_path_factory.mktemp("folder"), frames=0)
    for stamp, depth, color in frames:
        recordings.write_depth(folder / f"depth/{stamp / 1e9:.6f}.png", depth)
        stills.save(folder / f"rgb/{stamp / 1e9 + 0.004:.6f}.png", color[..., ::-1])
    return scan(cpu, folder, folder / "out")


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_bag_scans_as_its_frames_do_in_a_folder(cpu, container, frames, folders_scan, tmp_path):
    written = gather(container, frames).write(tmp_path / "a")
    path = written.rename(tmp_path / "הקלטה 50%?#")
    before = set(tmp_path.rglob("*"))
    sequence, found = read(path)
    assert set(tmp_path.rglob("*")) == before
    assert_holds(found, frames)
    assert sequence.color().frames_without == 0
    result, *files = scan(cpu, path, tmp_path / "out")
    assert (result.tracked, result.warnings) == (8, [])
    assert files == list(folders_scan[1:])


@pytest.mark.parametrize("container", ["mcap zstd", "bag", "db3"])
def test_messages_need_not_be_in_time_order(container, frames, tmp_path):
    messages = gather(container, frames)
    messages.rows.reverse()
    sequence, found = read(messages.write(tmp_path / "a", in_order=False), frames=slice(1, 8, 3))
    assert_holds(found, frames[1::3])
    assert sequence.color().frames_without == 0
    assert list(sequence.timestamps) == [frame.timestamp for frame in found]


def test_a_split_bag_is_read_whole_and_a_missing_part_is_named(frames, tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    names = [f"run_{number}.db3" for number in (9, 10, 11)]
    for name, part in zip(names, (frames[:3], frames[3:6], frames[6:]), strict=True):
        next(gather("db3", part).write(tmp_path / name).glob("*.db3")).rename(folder / name)
    assert_holds(read(folder)[1], frames)

    (folder / names[1]).unlink()
    with pytest.raises(saccade.BadFile, match="separate bags here"):
        read(folder)
    (folder / "metadata.yaml").write_text(f"bag:\n  relative_file_paths: {names}\n")
    assert "run_10.db3, which is missing" in read(folder)[0].warnings[0]
    assert "read only with its folder" in read(folder / names[0])[0].warnings[0]


def test_times_keep_their_nanoseconds(cpu, frames, tmp_path):
    late = [(stamp + 123, depth, color) for stamp, depth, color in frames[:2]]
    _, trajectory, _ = scan(cpu, gather("mcap", late).write(tmp_path / "a"), tmp_path / "out")
    assert trajectory.split()[::8] == ["1700000000.000000123", "1700000000.033333123"]


def test_every_encoding_of_depth_is_read(frames, tmp_path):
    _, depth, _ = frames[0]
    metres = np.where(depth > 0, depth / np.float32(1000), np.nan).astype(np.float32)
    inverse = np.where(depth > 0, np.round(10100 / np.fmax(metres, 0.1) - 1009), 0)
    messages = bags.Messages("mcap")
    messages.image("/padded", START, depth, "mono16", padding=6)
    messages.image("/big", START, depth.astype(">u2"), "16UC1")
    messages.compressed("/png", START, cv2.imencode(".png", depth)[1].tobytes(), "16UC1; png")
    messages.compressed("/old", START, bags.compressed_depth(depth), "16UC1; compressedDepth")
    messages.image("/float", START, metres, "32FC1")
    for codec in ("png", "rvl"):
        data = bags.compressed_depth(depth, codec)
        messages.compressed(f"/a_{codec}", START, data, f"16UC1; compressedDepth {codec}")
        data = bags.compressed_depth(np.uint16(inverse), codec, (10100, -1009))
        messages.compressed(f"/f_{codec}", START, data, f"32FC1; compressedDepth {codec}")
    path = messages.write(tmp_path / "a.mcap")

    def depth_of(topic):
        return read(path, depth_topic=topic, camera=saccade.Camera(*CAMERA))[1][0].depth

    for topic in ("padded", "big", "png", "old", "a_png", "a_rvl"):
        assert np.array_equal(depth_of(topic), depth), topic
    assert np.array_equal(depth_of("/float"), metres, equal_nan=True)
    for topic in ("/f_png", "/f_rvl"):
        assert depth_of(topic) == pytest.approx(depth / 1000, abs=3e-4)


def test_every_encoding_of_colour_is_read(frames, tmp_path):
    rgb = frames[0][2]
    bgr = rgb[..., ::-1]
    pairs = np.random.default_rng(0).integers(16, 236, (*SIZE[::-1], 2), np.uint8)
    mosaic = cv2.GaussianBlur(pairs[..., 0], (0, 0), 1)
    jpeg = cv2.imencode(".jpg", bgr)[1]
    cases = {
        "bgr8": (bgr, rgb),
        "rgba8": (cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), rgb),
        "bgra8": (cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), rgb),
        "mono8": (rgb[..., 0], rgb[..., [0, 0, 0]]),
        "yuv422": (pairs, cv2.cvtColor(pairs, cv2.COLOR_YUV2RGB_UYVY)),
        "yuv422_yuy2": (pairs, cv2.cvtColor(pairs, cv2.COLOR_YUV2RGB_YUY2)),
        "bayer_grbg8": (mosaic, cv2.cvtColor(mosaic, cv2.COLOR_BayerGRBG2RGB)),
    }
    messages = gather("bag", frames[:1], color=False)
    for encoding, (pixels, _) in cases.items():
        messages.image(f"/camera/color/{encoding}", START, pixels, encoding)
    messages.compressed("/camera/color/jpeg", START, jpeg.tobytes(), "rgb8; jpeg compressed bgr8")
    cases["jpeg"] = None, cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1]
    path = messages.write(tmp_path / "a.bag")
    for name, (_, expected) in cases.items():
        image = read(path, color_topic=f"/camera/color/{name}")[1][0].color_image
        assert np.abs(image.astype(int) - expected)[1:-1, 1:-1].max() <= 1, name


def test_a_choice_of_topics_is_an_error_that_lists_them(cpu, command, frames, tmp_path):
    _, depth, color = frames[0]
    messages = gather("mcap", frames[:1])
    messages.image("/camera/infra1/image_raw", START, depth, "mono16")
    data = bags.compressed_depth(depth)
    messages.compressed(DEPTH + "/compressedDepth", START, data, "16UC1; compressedDepth")
    sequence, _ = read(messages.write(tmp_path / "a.mcap"))
    assert [each.split(": ")[-1] for each in sequence.warnings] == ["/camera/infra1/image_raw"]

    messages.image("/rear/depth", START, depth, "16UC1")
    messages.image("/rear/rgb", START, color, "rgb8")
    path = messages.write(tmp_path / "b.mcap")
    with pytest.raises(saccade.InvalidArgument, match=f"--depth-topic one of {DEPTH}, /rear/depth"):
        read(path)
    with pytest.raises(saccade.InvalidArgument, match=f"--color-topic one of {COLOR}, /rear/rgb"):
        scan(cpu, path, tmp_path / "out", depth_topic=DEPTH)
    with pytest.raises(saccade.InvalidArgument, match=f"is /depth, but the topics .* {DEPTH}"):
        read(path, depth_topic="/depth")
    flags = "--depth-topic", DEPTH, "--color-topic", COLOR
    done = command("slam", path, "-o", tmp_path / "out", *flags)
    assert b"not used: /camera/infra1/image_raw, /rear/depth, /rear/rgb" in done.stderr


def test_a_bag_with_no_depth_says_what_it_has(frames, tmp_path):
    messages = bags.Messages("bag")
    messages.image(COLOR, START, frames[0][2], "rgb8")
    with pytest.raises(
        saccade.BadFile, match=rf"no topic of .* depth.*{COLOR} \(sensor_msgs/Image"
    ):
        read(messages.write(tmp_path / "a.bag"))


RATIONAL = [5, 3, 0.01, 0.02, 0.25, 4, 2, 1]


@pytest.mark.parametrize(
    ("topic", "size", "given", "camera", "lens"),
    [
        ("raw", SIZE, {"lens": RATIONAL, "model": "rational_polynomial"}, CAMERA, RATIONAL),
        ("raw", SIZE, {"lens": [1, 2, 3, 4], "model": "equidistant"}, CAMERA, [1, 2, 0, 0, 3, 4]),
        (
            "rect",
            SIZE,
            {"lens": [1, 2], "projection": [99, 0, 77, -5, 0, 98, 66, 0, 0, 0, 1, 0]},
            [99, 98, 77, 66],
            [],
        ),
        (
            "raw",
            (640, 480),
            {"binning": 2, "region": [10, 20, 240, 320]},
            [64, 64, 34.5, 19.5],
            [],
        ),
    ],
)
def test_camera_info_gives_the_camera(topic, size, given, camera, lens, frames, tmp_path):
    messages = bags.Messages("db3")
    messages.image(f"/depth/image_{topic}", START, frames[0][1], "16UC1")
    messages.camera_info("/depth/camera_info", START, CAMERA, size, **given)
    messages.camera_info("/rgb/camera_info", START, [1, 1, 1, 1], SIZE)
    found = read(messages.write(tmp_path / "a"))[0].camera
    assert [found.fx, found.fy, found.cx, found.cy] == camera
    fisheye = given.get("model") == "equidistant"
    assert found.distortion == saccade.Distortion(*lens, fisheye=fisheye)


def test_tf_places_the_colour_camera_and_its_lack_is_named(frames, tmp_path):
    messages = gather("mcap", frames, color_frame="rgb", color_camera=[150, 150, 80, 60])
    sequence, found = read(messages.write(tmp_path / "a.mcap"))
    assert "tf does not relate 'rgb' to 'camera'" in sequence.warnings[0]
    assert not found[0].color.registered

    link_from_depth, link_from_color = recordings.pose_matrix(3), recordings.pose_matrix(9)
    messages.transform("/tf_static", START, "link", "camera", link_from_depth)
    messages.transform("/tf_static", START + 9 * 10**9, "/link", "/rgb", link_from_color)
    sequence, found = read(messages.write(tmp_path / "b.mcap"))
    assert (sequence.warnings, found[0].color.registered) == ([], True)
    assert found[0].color.camera.fx == 150
    expected = np.linalg.inv(link_from_color) @ link_from_depth
    assert found[0].color.color_from_depth == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("container", ["mcap zstd", "bag"])
@pytest.mark.parametrize("source", ["/tf", "/odom"])
def test_odometry_is_the_cameras_and_places_a_blind_frame(cpu, container, source, tmp_path):
    steps = range(0, 72, 3)
    depths = [np.uint16(1000 * recordings.depth_in_metres(step)) * (step != 60) for step in steps]
    rows = [(START + n * PERIOD, depth, None) for n, depth in enumerate(depths)]
    messages = gather(container, rows, color=False)
    mount = recordings.pose_matrix(100)
    messages.transform("/tf_static", START, "base_link", "camera", mount)
    for (stamp, *_), step in zip(rows, steps, strict=True):
        base = recordings.pose_matrix(step) @ np.linalg.inv(mount)
        if source == "/tf":
            messages.transform("/tf", stamp, "map", "odom", recordings.pose_matrix(7 * step))
            messages.transform("/tf", stamp, "odom", "base_link", base)
        else:
            messages.odometry("/odom", stamp, "base_link", base)
    path = messages.write(tmp_path / "a")
    truth = np.array([recordings.pose_matrix(step) for step in steps])
    assert read(path)[0].odometry().world_from_camera == pytest.approx(truth, abs=1e-9)

    result = scan(cpu, path, tmp_path / "out", truth=source)[0]
    assert (result.tracked, result.ate.pairs) == (24, 24)
    assert result.ate.rmse < 0.005
    assert scan(cpu, path, tmp_path / "out", use_odometry=False)[0].tracked == 23


@pytest.mark.parametrize("container", [*PLAIN, "mcap unchunked", "db3"])
def test_a_bag_that_was_cut_off_gives_its_whole_frames(container, frames, tmp_path):
    path = gather(container, frames, color=False).write(tmp_path / "a")
    whole = (next(path.glob("*.db3")) if path.is_dir() else path).read_bytes()
    counts = []
    for length in range(len(whole) // 2, len(whole) - 3000, len(whole) // 41):
        (tmp_path / "cut").write_bytes(whole[:length])
        sequence, found = read(tmp_path / "cut")
        assert "cut off" in sequence.warnings[0]
        assert_holds(found, frames[: len(found)])
        counts.append(len(found))
        if container in ("mcap", "mcap unchunked", "bag"):
            assert len(found) == sum(depth.tobytes() in whole[:length] for _, depth, _ in frames)
    assert counts == sorted(counts)
    assert 2 <= counts[0] < counts[-1]


def test_the_open_chunk_of_a_recorder_that_was_killed_is_read(frames, tmp_path):
    path = gather("bag", frames[:2], color=False).write(tmp_path / "a.bag.active")
    data = bytearray(path.read_bytes())
    last = frames[1][1].tobytes()
    del data[data.index(last) + len(last) :]
    for field, count in ((b"index_pos=", 8), (b"size=", 8)):
        at = data.index(field) + len(field)
        data[at : at + count] = bytes(count)
    path.write_bytes(data)
    assert_holds(read(path)[1], frames[:2])


def test_false_lengths_and_damage_are_refused(frames, tmp_path):
    whole = gather("mcap zstd", frames).write(tmp_path / "a.mcap").read_bytes()
    size_at = whole.index(b"\4\0\0\0zstd") - 12

    def refuses(at, data, error, message):
        (tmp_path / "b.mcap").write_bytes(whole[:at] + data + whole[at + len(data) :])
        with pytest.raises(error, match=message):
            read(tmp_path / "b.mcap")

    refuses(size_at - 24, struct.pack("<Q", 2**63), saccade.BadFile, "false length")
    refuses(size_at, struct.pack("<Q", 2**40), saccade.LimitExceeded, "limit of 256 MB")
    refuses(size_at, struct.pack("<Q", 999), saccade.BadFile, "its stated size")
    refuses(size_at + 8, b"oops", saccade.BadFile, "fails its CRC")


def test_what_unpacks_past_the_limit_is_refused(frames, tmp_path):
    packer = zstandard.ZstdCompressor().compressobj()
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(300)) + packer.flush()
    path = next(gather("db3", frames[:1]).write(tmp_path / "a").glob("*.db3"))
    with sqlite3.connect(path) as database:
        database.execute("UPDATE messages SET data = ?", [bomb])
    database.close()
    (tmp_path / "b.db3.zstd").write_bytes(bomb)
    for each in (path, tmp_path / "b.db3.zstd"):
        with pytest.raises(saccade.LimitExceeded, match="unpacks past the limit"):
            read(each)


def test_realsenses_own_recording_is_read(frames, tmp_path):
    rs = pytest.importorskip("pyrealsense2")
    color_from_depth = recordings.pose_matrix(2)
    timed = [(stamp / 1e9, depth, color) for stamp, depth, color in frames]
    cameras = CAMERA, [150, 151, 80, 60]
    path = bags.write_realsense(rs, tmp_path / "a.db3", timed, cameras, color_from_depth, 0.0001)
    sequence, found = read(path)
    assert_holds(found, frames)
    assert (sequence.depth_scale, sequence.camera.fx, sequence.warnings) == (10000, CAMERA[0], [])
    assert (sequence.color().camera.fy, sequence.color().frames_without) == (151, 0)
    assert sequence.color().color_from_depth == pytest.approx(color_from_depth, abs=1e-5)


@pytest.mark.parametrize("name", ["realsense", "compressed", "compressedDepth"])
def test_real_bags_give_the_pixels_that_rosbags_and_opencv_decode(name):
    path = find_real(f"../cases/bags/{name}.bag")
    expected = []
    with AnyReader([path]) as reader:
        for topic, _, data in reader.messages():
            if "Image" in topic.msgtype and "depth" in topic.topic.lower():
                pixels = reader.deserialize(data, topic.msgtype).data
                if name != "realsense":
                    pixels = cv2.imdecode(pixels[12 * ("Depth" in name) :], cv2.IMREAD_UNCHANGED)
                expected.append(pixels.tobytes())
    sequence, found = read(path, camera=saccade.Camera(300, 300, 300, 200))
    assert [frame.depth.tobytes() for frame in found] == expected
    if name == "realsense":
        # librealsense's player gives this row.
        row = [0.999863, -0.01031, 0.0129259, 0.0143113]
        assert sequence.color().color_from_depth[0] == pytest.approx(row, abs=1e-6)
