"""How soon, how fast and in how much memory bags are read. benchmarks/README.md has the method.

PYTHONPATH=build/release/python python benchmarks/bag_reading.py FOLDER
"""

import multiprocessing
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

import saccade

WIDTH, HEIGHT = 640, 480
FRAME_BYTES = 2 * WIDTH * HEIGHT
PERIOD_NS = 33_333_333


def write_bag(path: Path, container: str, frames: int) -> Path:
    """Returns the file that holds the messages."""
    is_ros1 = container == "bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    plugin = rosbag2.StoragePlugin["MCAP" if container == "mcap" else "SQLITE3"]
    pixels = np.random.default_rng(0).integers(0, 256, FRAME_BYTES, np.uint8)
    kind = "sensor_msgs/msg/Image"
    writer = (
        rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    )
    with writer:
        topic = writer.add_connection("/depth", kind, typestore=store)
        for time_ns in range(PERIOD_NS, (frames + 1) * PERIOD_NS, PERIOD_NS):
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(time_ns, 10**9))
            header = store.types["std_msgs/msg/Header"](*[0] * is_ros1, stamp, "camera")
            image = store.types[kind](header, HEIGHT, WIDTH, "16UC1", 0, 2 * WIDTH, pixels)
            writer.write(topic, time_ns, serialize(image, kind))
    return path if is_ros1 else next(path.glob(f"*.{container}"))


def drop_from_cache(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_bag(path: Path) -> tuple[float, float, float]:
    """The seconds to the first frame, the frames a second after it, and the peak memory in MiB."""
    start = time.perf_counter()
    frames = iter(saccade.open_sequence(path, camera=saccade.Camera(525, 525, 319.5, 239.5)))
    next(frames)
    first = time.perf_counter()
    rate = sum(1 for _ in frames) / (time.perf_counter() - first)
    # Unlike getrusage's, this peak is not inherited from the parent.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return first - start, rate, int(peak) / 1024


def disk_rate(path: Path) -> float:
    buffer = bytearray(FRAME_BYTES)
    start = time.perf_counter()
    with path.open("rb", buffering=0) as file:
        frames = sum(1 for _ in iter(lambda: file.readinto(buffer), 0))
    return frames / (time.perf_counter() - start)


def main() -> None:
    print("| bag | MB | first frame, s | frames a second | the disk's | peak MiB |")
    print("|---|---|---|---|---|---|")
    for container in ("mcap", "bag", "db3"):
        for megabytes in (100, 10_000):
            with tempfile.TemporaryDirectory(dir=sys.argv[1]) as folder:
                path = write_bag(Path(folder, "a"), container, megabytes * 10**6 // FRAME_BYTES)
                drop_from_cache(path)
                with multiprocessing.get_context("spawn").Pool(1) as reader:
                    first, rate, peak = reader.apply(read_bag, [path])
                drop_from_cache(path)
                figures = f"{first:.2f} | {rate:.0f} | {disk_rate(path):.0f} | {peak:.0f}"
                print(f"| {container} | {megabytes} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
