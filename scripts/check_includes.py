"""check_includes.py FILE... checks that includes point the way that docs/architecture.md says.

The paths are relative to the checkout, which must be the working directory.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

#: What each folder may include besides itself, and so whatever those may. A file belongs to the
#: deepest folder that is listed here.
MAY_INCLUDE: dict[str, list[str]] = {
    "src/core": [],
    "src/platform": ["src/core"],
    "src/runtime": ["src/platform"],
    "src/imgproc": ["src/runtime"],
    "src/rgbd": ["src/imgproc"],
    "src/features/common": ["src/imgproc"],
    "src/features/orb": ["src/features/common"],
    "src/features/sift": ["src/features/common"],
    "src/features/surf": ["src/features/common"],
    "src/match": ["src/runtime"],
    "src/robust": ["src/runtime"],
    "src/robust/pose": ["src/robust"],
    "src/flow": ["src/imgproc"],
    "src/flow/dense": ["src/flow"],
    "src/flow/needles": ["src/flow"],
    "src/flow/sparse": ["src/flow"],
    "src/registration": ["src/features/orb", "src/match", "src/robust"],
    "src/stitching": ["src/registration"],
    "src/stereo": ["src/rgbd"],
    "src/odometry": ["src/flow/sparse", "src/stereo"],
    "src/distance": ["src/runtime"],
    "src/tracking": ["src/rgbd"],
    "src/volume": ["src/rgbd"],
    "src/slam/map": ["src/tracking"],
    "src/slam/frontend": ["src/slam/map", "src/volume"],
    "src/slam/backend": ["src/robust", "src/slam/map", "src/volume"],
    "src/slam": ["src/slam/frontend", "src/slam/backend"],
    "src/io/text": ["src/platform"],
    "src/io/images": ["src/io/text", "src/imgproc"],
    "src/io/bags": ["src/io/images"],
    "src/io/video": ["src/io/images"],
    "src/io/recordings": ["src/io/bags", "src/io/video", "src/stereo"],
    "src/io/maps": ["src/slam"],
    "src/draw": ["src/io/images", "src/flow/needles"],
    "src/model": ["src/io/images", "src/tracking"],
    "src/scan": ["src/io/recordings", "src/io/maps", "src/model"],
    "src/odometry_run": ["src/io/recordings"],
    "src/stabilize": ["src/io/video"],
    "src/scene": ["src/core"],
    "include/saccade": [],
    "python/src": ["src/runtime"],
    "cli/common": ["src/io/recordings"],
    "cli/commands": ["cli/common"],
    "cli/bench": ["cli/commands", "src/scan", "src/scene"],
    "cli/demo": ["cli/bench"],
    "cli": ["cli/demo"],
}

#: Neither these nor the headers of cli/common, which they include, see anything of src.
PUBLIC_ONLY = re.compile(r"cli/commands/|cli/common/.*\.hpp$")
#: saccade::core links no codec, so it may use nothing that these declare.
IO_HEADER = re.compile(
    r"saccade/(draw|io|map_file|odometry_run|saccade|scan|sequence|stabilize|video)\.hpp"
)
IN_CORE = re.compile(r"src/(?!io/|draw/|model/|odometry_run/|scan/|stabilize/)")
SLOW_TO_COMPILE = re.compile(r"CLI/|Eigen/|nlohmann/")
#: Only the bundle adjustment's own sources include this header, and each of them needs Eigen.
MAY_BE_SLOW = "src/slam/backend/reduced_system.hpp"
POSIX_HEADER = re.compile(r"sys/|(dirent|dlfcn|fcntl|poll|pthread|sched|spawn|unistd)\.h")


def folder_of(path: Path) -> str | None:
    return next((str(parent) for parent in path.parents if str(parent) in MAY_INCLUDE), None)


def reachable(folder: str) -> set[str]:
    return {folder}.union(*map(reachable, MAY_INCLUDE[folder]))


def fault_of_own_header(path: Path, folder: str, name: str) -> str | None:
    if name.startswith("saccade/"):
        is_wrong = IN_CORE.match(str(path)) and IO_HEADER.match(name)
        return "saccade::core must not depend on saccade::io" if is_wrong else None
    places = (Path(root, name) for root in (path.parent, "cli", "src"))
    header = next((place.resolve() for place in places if place.is_file()), None)
    if header is None:
        return "there is no such header"
    owner = folder_of(header.relative_to(Path.cwd()))
    if PUBLIC_ONLY.match(str(path)) and str(owner).startswith("src/"):
        return "subcommands use the public headers only"
    return None if owner in reachable(folder) else f"{folder} must not depend on {owner}"


def fault_of_system_header(path: Path, folder: str, name: str) -> str | None:
    if SLOW_TO_COMPILE.match(name) and path.suffix != ".cpp" and str(path) != MAY_BE_SLOW:
        return "this is slow to compile, so keep it out of headers"
    if POSIX_HEADER.match(name) and folder not in ("src/platform", "python/src"):
        return "POSIX belongs in src/platform"
    return None


def faults(path: Path) -> Iterator[str]:
    folder = folder_of(path)
    if folder is None:
        if path.parts[0] == "src":
            yield f"{path}: give its folder a row in scripts/check_includes.py"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := re.match(r'#\s*include\s*([<"])([^>"]+)', line):
            find = fault_of_own_header if match[1] == '"' else fault_of_system_header
            if fault := find(path, folder, match[2]):
                yield f"{path}:{number}: {match[2]}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or 0)
