"""Writes ROS bags with `rosbags`, `mcap` and `pyrealsense2`, as the tests' other party."""

import struct
import time

import cv2
import mcap.writer
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

ROS1 = get_typestore(Stores.ROS1_NOETIC)
ROS1.register(
    get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
)
ROS2 = get_typestore(Stores.ROS2_HUMBLE)


class Messages:
    """Gathers messages for one version of ROS. Times are in nanoseconds."""

    def __init__(self, container):
        self.container = container
        self.store = ROS1 if container.startswith("bag") else ROS2
        self.rows = []

    def make(self, name, *fields, **named):
        return self.store.types[name.replace("/", "/msg/")](*fields, **named)

    def header(self, stamp, frame):
        fields = [self.make("builtin_interfaces/Time", *divmod(stamp, 10**9)), frame]
        return self.make("std_msgs/Header", *[0] * (self.store is ROS1), *fields)

    def add(self, topic, logged, message):
        serialize = self.store.serialize_ros1 if self.store is ROS1 else self.store.serialize_cdr
        data = bytes(serialize(message, message.__msgtype__))
        self.rows.append((topic, message.__msgtype__, logged, data))

    def image(self, topic, stamp, pixels, encoding, frame="camera", delay=0, padding=0):
        rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
        rows = np.pad(rows, [(0, 0), (0, padding)])
        fields = [*pixels.shape[:2], encoding, int(pixels.dtype.byteorder == ">"), rows.shape[1]]
        message = self.make("sensor_msgs/Image", self.header(stamp, frame), *fields, rows.ravel())
        self.add(topic, stamp + delay, message)

    def compressed(self, topic, stamp, data, format, frame="camera"):
        fields = self.header(stamp, frame), format, np.frombuffer(data, np.uint8)
        self.add(topic, stamp, self.make("sensor_msgs/CompressedImage", *fields))

    def camera_info(self, topic, stamp, camera, size, frame="camera", **given):
        fx, fy, cx, cy = camera
        lens = np.array(given.get("lens", [0] * 5), float)
        projection = given.get("projection", [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0])
        matrices = [fx, 0, cx, 0, fy, cy, 0, 0, 1], np.eye(3).ravel(), projection
        fields = [self.header(stamp, frame), *size[::-1], given.get("model", "plumb_bob"), lens]
        fields += [np.array(matrix, float) for matrix in matrices] + [given.get("binning", 0)] * 2
        region = self.make("sensor_msgs/RegionOfInterest", *given.get("region", [0] * 4), False)
        self.add(topic, stamp, self.make("sensor_msgs/CameraInfo", *fields, region))

    def parts_of(self, pose, point):
        vector = cv2.Rodrigues(pose[:3, :3])[0].ravel()
        angle = np.linalg.norm(vector)
        quaternion = *(vector * np.sinc(angle / 2 / np.pi) / 2), np.cos(angle / 2)
        return self.make(point, *pose[:3, 3]), self.make("geometry_msgs/Quaternion", *quaternion)

    def transform(self, topic, stamp, parent, child, pose):
        parts = self.parts_of(pose, "geometry_msgs/Vector3")
        fields = self.header(stamp, parent), child, self.make("geometry_msgs/Transform", *parts)
        stamped = self.make("geometry_msgs/TransformStamped", *fields)
        self.add(topic, stamp, self.make("tf2_msgs/TFMessage", [stamped]))

    def odometry(self, topic, stamp, child, pose):
        still = self.make("geometry_msgs/Vector3", 0, 0, 0)
        pose = self.make("geometry_msgs/Pose", *self.parts_of(pose, "geometry_msgs/Point"))
        twist = self.make("geometry_msgs/Twist", still, still)
        fields = [
            self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
            self.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
        ]
        header = self.header(stamp, "odom")
        self.add(topic, stamp, self.make("nav_msgs/Odometry", header, child, *fields))

    def write(self, path, in_order=True):
        """The container is a kind and its options, such as "bag lz4". Returns what to open."""
        kind, *options = self.container.split()
        rows = sorted(self.rows, key=lambda row: row[2]) if in_order else self.rows
        if kind == "mcap":
            return write_mcap(path, rows, options)
        if kind == "bag":
            writer = rosbag1.Writer(path)
            writer.chunk_threshold = 100_000
            for option in options:
                writer.set_compression(writer.CompressionFormat[option.upper()])
        else:
            plugin = rosbag2.StoragePlugin["SQLITE3" if kind == "db3" else "MCAP"]
            writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
            for option in options:
                mode = rosbag2.CompressionMode[option.upper()]
                writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        with writer:
            connections = {}
            for topic, name, logged, data in rows:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, name, typestore=self.store)
                writer.write(connections[topic], logged, data)
        return path


def write_mcap(path, rows, options):
    settings = {"chunk_size": 100_000, "use_chunking": "unchunked" not in options}
    packing = next((option for option in options if option in ("zstd", "lz4")), "none")
    settings["compression"] = mcap.writer.CompressionType[packing.upper()]
    if "unindexed" in options:
        settings |= {"repeat_channels": False, "repeat_schemas": False}
        settings["index_types"] = mcap.writer.IndexType.NONE
    with path.open("wb") as file:
        writer = mcap.writer.Writer(file, **settings)
        writer.start("ros2")
        channels = {}
        for topic, name, logged, data in rows:
            if topic not in channels:
                schema = writer.register_schema(name, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], logged, data, logged)
        writer.finish()
    return path


def compressed_depth(values, codec="png", constants=(0, 0)):
    """The data of image_transport's compressedDepth."""
    start = struct.pack("<iff", 0, *constants)
    if codec == "png":
        return start + cv2.imencode(".png", values)[1].tobytes()
    numbers, last, flat = [], 0, values.ravel().astype(int)
    runs = np.split(flat, np.flatnonzero((flat[1:] == 0) & (flat[:-1] != 0)) + 1)
    for run in runs:
        others = run[run != 0]
        steps = np.diff(others, prepend=last)
        numbers += [len(run) - len(others), len(others), *((steps << 1) ^ (steps >> 63))]
        last = others[-1] if len(others) else last
    digits = ""
    for number in numbers:
        lowest_first = f"{number:o}"[::-1]
        digits += "".join(f"{int(digit) + 8:x}" for digit in lowest_first[:-1]) + lowest_first[-1]
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return start + struct.pack("<II", *values.shape[::-1]) + words.astype("<u4").tobytes()


def write_realsense(rs, path, frames, cameras, color_from_depth, metres_per_unit):
    """Each frame is its time in seconds, its depth and its colour."""
    device = rs.software_device()
    sensors = [device.add_sensor(name) for name in ("Stereo Module", "RGB Camera")]
    profiles = []
    kinds = (rs.stream.depth, rs.format.z16, 2), (rs.stream.color, rs.format.rgb8, 3)
    for index, (sensor, camera, kind) in enumerate(zip(sensors, cameras, kinds, strict=True)):
        stream, lens = rs.video_stream(), rs.intrinsics()
        lens.fx, lens.fy, lens.ppx, lens.ppy = camera
        stream.height, stream.width = lens.height, lens.width = frames[0][1].shape
        stream.type, stream.fmt, stream.bpp = kind
        stream.uid, stream.fps, stream.intrinsics = index, 30, lens
        profiles.append(sensor.add_video_stream(stream))
    sensors[0].add_read_only_option(rs.option.depth_units, metres_per_unit)
    extrinsics = rs.extrinsics()
    extrinsics.rotation = color_from_depth[:3, :3].T.ravel().tolist()
    extrinsics.translation = color_from_depth[:3, 3].tolist()
    profiles[0].register_extrinsics_to(profiles[1], extrinsics)

    recorder = rs.recorder(str(path), device)
    queue = rs.frame_queue(100)
    for sensor, profile in zip(recorder.query_sensors(), profiles, strict=True):
        sensor.open(profile)
        sensor.start(queue)
    for number, (seconds, *images) in enumerate(frames):
        for sensor, profile, kind, image in zip(sensors, profiles, kinds, images, strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride = image, kind[2], kind[2] * image.shape[1]
            frame.timestamp, frame.frame_number = 1000 * seconds, number
            frame.domain = rs.timestamp_domain.system_time
            frame.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(frame)
            queue.wait_for_frame()
            time.sleep(0.001)
    for sensor in recorder.query_sensors():
        sensor.stop()
        sensor.close()
    return path
