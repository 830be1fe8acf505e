"""OpenCV's and PoseLib's features, matching and fits, on what `saccade bench` has saved."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import poselib
from numpy.typing import NDArray

Row = dict[str, Any]
Matrix = NDArray[np.float64]

OPENCV = f"OpenCV {cv2.__version__}"
#: Saccade's own stopping rule, so that no side gains by giving up sooner.
CONFIDENCE = 0.999
MAX_ITERATIONS = 200_000
LOWE_RATIO = 0.8


def time_job(job: Callable[[], Any]) -> tuple[Row, Any]:
    """The times, taken as `saccade bench` takes them, and the job's result."""

    def run_for(milliseconds: float) -> list[float]:
        times: list[float] = []
        end = time.perf_counter() + milliseconds / 1000
        while (start := time.perf_counter()) < end or len(times) < 3:
            job()
            times.append(1000 * (time.perf_counter() - start))
        return times

    result = job()
    run_for(100)
    times = run_for(400)
    return {
        "milliseconds": statistics.median_low(times),
        "p99_milliseconds": float(np.percentile(times, 99, method="inverted_cdf")),
        "runs": len(times),
    }, result


def corner_error(estimate: Matrix, truth: Matrix, width: int, height: int) -> float:
    """The mean distance between where two homographies take an image's corners."""
    corners = np.array([[x, y, 1] for x in (0, width - 1) for y in (0, height - 1)]).T
    estimated, true = estimate @ corners, truth @ corners
    return float(np.linalg.norm(estimated[:2] / estimated[2] - true[:2] / true[2], axis=0).mean())


def score(estimate: Matrix | None, inliers: int, settings: Row) -> Row:
    if estimate is None or "homography" not in settings:
        return {"inliers": inliers}
    truth = np.reshape(settings["homography"], (3, 3))
    error = corner_error(estimate, truth, settings["width"], settings["height"])
    return {"inliers": inliers, "corner_error": error}


def read_grey(path: Path) -> Any:
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def magsac(a: Matrix, b: Matrix, threshold: float) -> tuple[Matrix | None, int]:
    if len(a) < 4:
        return None, 0
    matrix, mask = cv2.findHomography(
        a, b, cv2.USAC_MAGSAC, threshold, maxIters=MAX_ITERATIONS, confidence=CONFIDENCE
    )
    return matrix, 0 if matrix is None else int(mask.sum())


def measure_orb(folder: Path, settings: Row) -> list[Row]:
    image = read_grey(folder / "image.png")
    orb = cv2.ORB.create(settings["max_features"])
    times, (keypoints, _) = time_job(lambda: orb.detectAndCompute(image, None))
    return [{"program": f"{OPENCV} ORB", **times, "features": len(keypoints)}]


def measure_match(folder: Path, settings: Row) -> list[Row]:
    element, norm = {
        "hamming": (np.uint8, cv2.NORM_HAMMING),
        "hamming2": (np.uint8, cv2.NORM_HAMMING2),
        "l2": (np.float32, cv2.NORM_L2),
    }[settings["metric"]]
    queries, train = (
        np.fromfile(folder / name, element).reshape(-1, settings["length"])
        for name in ("queries.bin", "train.bin")
    )
    matcher = cv2.BFMatcher(norm)
    times, matches = time_job(lambda: matcher.knnMatch(queries, train, k=2))
    return [{"program": f"{OPENCV} BFMatcher", **times, "matches": len(matches)}]


def measure_homography(folder: Path, settings: Row) -> list[Row]:
    rows = np.loadtxt(folder / "matches.csv", delimiter=",", skiprows=1, ndmin=2)
    a, b = rows[:, 0:2].copy(), rows[:, 2:4].copy()
    options = {
        "max_reproj_error": settings["threshold"],
        "success_prob": CONFIDENCE,
        "max_iterations": MAX_ITERATIONS,
    }

    def pose_lib() -> tuple[Matrix | None, int]:
        matrix, report = poselib.estimate_homography(a, b, options)
        return matrix, report["num_inliers"]

    peers = []
    for program, job in (
        (f"{OPENCV} MAGSAC++", lambda: magsac(a, b, settings["threshold"])),
        (f"PoseLib {poselib.__version__}", pose_lib),
    ):
        times, (matrix, inliers) = time_job(job)
        peers.append({"program": program, **times, **score(matrix, inliers, settings)})
    return peers


def measure_registration(folder: Path, settings: Row) -> list[Row]:
    first, second = read_grey(folder / "a.png"), read_grey(folder / "b.png")
    orb = cv2.ORB.create(settings["max_features"])
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING)

    def register() -> tuple[int, Matrix | None, int]:
        points_a, rows_a = orb.detectAndCompute(first, None)
        points_b, rows_b = orb.detectAndCompute(second, None)
        if min(len(points_a), len(points_b)) < 2:
            return 0, None, 0
        matches = [
            best
            for best, rival in matcher.knnMatch(rows_a, rows_b, k=2)
            if best.distance < LOWE_RATIO * rival.distance
        ]
        a = np.array([points_a[match.queryIdx].pt for match in matches])
        b = np.array([points_b[match.trainIdx].pt for match in matches])
        return len(matches), *magsac(a, b, settings["threshold"])

    times, (matches, matrix, inliers) = time_job(register)
    program = f"{OPENCV} ORB, BFMatcher, MAGSAC++"
    return [{"program": program, **times, "matches": matches, **score(matrix, inliers, settings)}]


def measure_sift(folder: Path, settings: Row) -> list[Row]:
    image = read_grey(folder / "image.png")
    sift = cv2.SIFT.create(settings["max_features"])
    times, (points, _) = time_job(lambda: sift.detectAndCompute(image, None))
    return [{"program": f"{OPENCV} SIFT", **times, "features": len(points)}]


def measure_stitching(folder: Path, settings: Row) -> list[Row]:
    images: list[Any] = [cv2.imread(str(folder / f"{n}.png")) for n in range(settings["images"])]
    stitcher = cv2.Stitcher.create()
    times, (status, _) = time_job(lambda: stitcher.stitch(images))
    placed = len(stitcher.component()) if status == cv2.Stitcher_OK else 0
    return [{"program": f"{OPENCV} Stitcher", **times, "placed": placed}]


def find_corners(image: Any, settings: Row) -> Any:
    return cv2.goodFeaturesToTrack(
        image, settings["max_points"], settings["quality"], settings["spacing"]
    )


def measure_corners(folder: Path, settings: Row) -> list[Row]:
    image = read_grey(folder / "a.png")
    times, corners = time_job(lambda: find_corners(image, settings))
    return [{"program": f"{OPENCV} goodFeaturesToTrack", **times, "features": len(corners)}]


def measure_tracks(folder: Path, settings: Row) -> list[Row]:
    a, b = read_grey(folder / "a.png"), read_grey(folder / "b.png")
    corners = find_corners(a, settings)
    times, (_, status, _) = time_job(
        lambda: cv2.calcOpticalFlowPyrLK(a, b, corners, corners.copy())
    )
    return [
        {
            "program": f"{OPENCV} PyrLK",
            **times,
            "features": len(corners),
            "tracked": int(status.sum()),
        }
    ]


def measure_pose(folder: Path, settings: Row) -> list[Row]:
    rows = np.loadtxt(folder / "rows.csv", delimiter=",", skiprows=1)
    first, rest = rows[:, :2].copy(), rows[:, 2:].copy()
    is_absolute = rest.shape[1] == 3
    fx, fy, cx, cy = settings["camera"]
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    camera = {"model": "PINHOLE", "width": 0, "height": 0, "params": settings["camera"]}
    options: Row = {
        "success_prob": CONFIDENCE,
        "max_iterations": MAX_ITERATIONS,
        "min_iterations": 100,
    }
    options |= dict.fromkeys(["max_reproj_error", "max_epipolar_error"], settings["threshold"])

    def pose_lib() -> tuple[Matrix, int]:
        if is_absolute:
            pose, report = poselib.estimate_absolute_pose(first, rest, camera, options)
        else:
            pose, report = poselib.estimate_relative_pose(first, rest, camera, camera, options)
        return pose.R, report["num_inliers"]

    def magsac_pose() -> tuple[Any, int]:
        limits = (settings["threshold"], CONFIDENCE)
        if is_absolute:
            found: Any = cv2.solvePnPRansac(
                rest,
                first,
                matrix,
                np.zeros(4),
                None,
                None,
                False,
                MAX_ITERATIONS,
                *limits,
                None,
                cv2.USAC_MAGSAC,
            )
            return cv2.Rodrigues(found[1])[0], len(found[3])
        essential, mask = cv2.findEssentialMat(
            first, rest, matrix, cv2.USAC_MAGSAC, *limits[::-1], MAX_ITERATIONS
        )
        return cv2.decomposeEssentialMat(essential)[:2], int(np.count_nonzero(mask))

    peers = []
    for program, job in (
        (f"{OPENCV} MAGSAC++", magsac_pose),
        (f"PoseLib {poselib.__version__}", pose_lib),
    ):
        times, (rotations, inliers) = time_job(job)
        # The peer is spared the choice between an essential matrix's two rotations.
        chord = np.linalg.norm(np.reshape(rotations, (-1, 9)) - settings["rotation"], axis=1).min()
        error = float(np.degrees(2 * np.arcsin(chord / 8**0.5)))
        peers.append({"program": program, **times, "inliers": inliers, "rotation_error": error})
    return peers


def measure_stereo(folder: Path, settings: Row) -> list[Row]:
    left, right = (cv2.imread(str(folder / f"{side}.png"), 0) for side in ("left", "right"))
    # OpenCV would rescale the PFM, so its floats are read as they lie.
    floats = np.frombuffer((folder / "truth.pfm").read_bytes()[-4 * left.size :], "<f4")
    truth = floats.reshape(left.shape)[::-1]
    matcher = cv2.StereoSGBM.create(
        0, settings["max_disparity"], 5, 200, 800, 1, 63, 10, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    times, sixteenths = time_job(lambda: matcher.compute(left, right))
    is_bad = (sixteenths < 0) | (np.abs(sixteenths / 16 - truth) > 2)
    bad_share = float(is_bad[np.isfinite(truth)].mean())
    return [{"program": f"{OPENCV} SGBM 3WAY", **times, "bad_share": bad_share}]


def measure(folder: Path, settings: Row, threads: int) -> list[Row]:
    """A row for each peer of the job that `settings` names."""
    cv2.setNumThreads(threads)
    cv2.ocl.setUseOpenCL(False)
    jobs = {"orb": measure_orb, "match": measure_match, "homography": measure_homography}
    jobs |= {"sift": measure_sift, "register": measure_registration, "stitch": measure_stitching}
    jobs |= {"corners": measure_corners, "track": measure_tracks, "pose": measure_pose}
    jobs["stereo"] = measure_stereo
    jobs["surf"] = measure_orb  # OpenCV's packages leave SURF out, so its ORB is the yardstick.
    return jobs[settings["job"]](folder, settings)
