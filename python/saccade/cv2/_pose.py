"""cv2.findEssentialMat, recoverPose, findFundamentalMat and solvePnPRansac."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import saccade
from saccade.cv2._common import check_no_output, opencv, or_opencv, refuse, shared
from saccade.cv2._fitting import (
    check_search,
    filled_mask,
    iteration_cap,
    match_rows,
    point_rows,
    require_model,
)

# recoverPose passes over points that are further off than this many baselines.
_MAX_DEPTH = 50


def _camera(matrix: Any, distortion: Any = None) -> saccade.Camera:
    (fx, skew, cx), (_, fy, cy), _ = np.asarray(matrix, float)
    lens = np.ravel([] if distortion is None else distortion)
    if skew != 0:
        refuse("the camera's skew", skew)
    if lens[8:].any():
        refuse("the number of distortion coefficients", len(lens))
    return saccade.Camera(fx, fy, cx, cy, distortion=saccade.Distortion(*lens[:8].tolist()))


def _pinhole(focal: float, pp: Any) -> NDArray[np.float64]:
    return np.array([[focal, 0, pp[0]], [0, focal, pp[1]], [0, 0, 1]], float)


def _is_matrix(value: Any) -> bool:
    return bool(np.shape(value) == (3, 3))


def _relative(
    matches: NDArray[Any],
    cameras: tuple[saccade.Camera, ...],
    method: int = opencv.RANSAC,
    prob: float = 0.999,
    threshold: float = 1,
    maxIters: int | None = None,
    mask: Any = None,
) -> tuple[saccade.PoseFit, NDArray[np.uint8]]:
    check_search(method, prob)
    estimator: saccade.PoseEstimator = shared(
        saccade.PoseEstimator, epipolar_threshold=threshold, **iteration_cap(maxIters)
    )
    fit = estimator.relative(matches, *cameras)
    require_model(fit)
    return fit, filled_mask(mask, fit.mask)


# OpenCV has three ways to give the cameras. These take the arguments that follow the points.
def _with_matrix(matches: Any, cameraMatrix: Any, *rest: Any, **named: Any) -> Any:
    return _relative(matches, (_camera(cameraMatrix),), *rest, **named)


def _with_focal(matches: Any, focal: float = 1, pp: Any = (0, 0), *rest: Any, **named: Any) -> Any:
    return _with_matrix(matches, _pinhole(focal, pp), *rest, **named)


def _with_lenses(
    matches: Any,
    cameraMatrix1: Any,
    distCoeffs1: Any,
    cameraMatrix2: Any,
    distCoeffs2: Any,
    method: int = opencv.RANSAC,
    prob: float = 0.999,
    threshold: float = 1,
    mask: Any = None,
) -> Any:
    if _is_matrix(distCoeffs1):
        refuse("params", method)
    cameras = _camera(cameraMatrix1, distCoeffs1), _camera(cameraMatrix2, distCoeffs2)
    return _relative(matches, cameras, method, prob, threshold, mask=mask)


@or_opencv
def findEssentialMat(points1: Any, points2: Any, *rest: Any, **named: Any) -> tuple[Any, Any]:
    form: Any = _with_focal
    if "cameraMatrix2" in named or any(map(_is_matrix, rest[1:])):
        form = _with_lenses
    elif "cameraMatrix" in named or any(map(_is_matrix, rest[:1])):
        form = _with_matrix
    fit, mask = form(match_rows(points1, points2), *rest, **named)
    return np.array(fit.matrix), mask


def _choose_motion(essential: Any, matches: Any, camera_matrix: Any, mask: Any) -> tuple[Any, ...]:
    """Of the four that the matrix allows, the motion that has most points before both cameras."""
    if not _is_matrix(essential):
        refuse("E", essential)
    camera = _camera(camera_matrix)
    first, second = (
        np.c_[(pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy), np.ones(len(pixels))]
        for pixels in np.hsplit(matches, 2)
    )
    allowed = np.full(len(matches), 255, np.uint8) if mask is None else np.ravel(mask)
    *rotations, shift = opencv.decomposeEssentialMat(np.asarray(essential, float))
    motions = []
    for rotation in rotations:
        turned = first @ rotation.T
        normals = np.cross(turned, second)
        areas = np.maximum((normals * normals).sum(1), 1e-30)
        depths = [
            (np.cross(rays, shift.ravel()) * normals).sum(1) / areas for rays in (second, turned)
        ]
        for sign in (1, -1):
            is_before = (np.abs(sign * np.array(depths) - _MAX_DEPTH / 2) < _MAX_DEPTH / 2).all(0)
            passed = (allowed * is_before).astype(np.uint8)
            motions.append((int(np.count_nonzero(passed)), rotation, sign * shift, passed[:, None]))
    count, rotation, translation, passed = max(motions, key=lambda motion: motion[0])
    if isinstance(mask, np.ndarray):
        mask[...] = passed.reshape(mask.shape)
    return count, rotation, translation, passed if mask is None else mask


def _recover_with_matrix(
    E: Any,
    points1: Any,
    points2: Any,
    cameraMatrix: Any,
    R: None = None,
    t: None = None,
    mask: Any = None,
) -> tuple[Any, ...]:
    check_no_output(R=R, t=t)
    return _choose_motion(E, match_rows(points1, points2), cameraMatrix, mask)


def _recover_with_focal(
    E: Any,
    points1: Any,
    points2: Any,
    R: None = None,
    t: None = None,
    focal: float = 1,
    pp: Any = (0, 0),
    mask: Any = None,
) -> tuple[Any, ...]:
    return _recover_with_matrix(E, points1, points2, _pinhole(focal, pp), R, t, mask)


def _recover_with_lenses(
    points1: Any, points2: Any, *cameras: Any, **named: Any
) -> tuple[Any, ...]:
    if len(cameras) > 4:
        refuse("E", cameras[4])
    fit, mask = _with_lenses(match_rows(points1, points2), *cameras, **named)
    return fit.inliers, np.array(fit.matrix), fit.pose[:3, :3].copy(), fit.pose[:3, 3:].copy(), mask


@or_opencv
def recoverPose(*given: Any, **named: Any) -> tuple[Any, ...]:
    if "cameraMatrix1" in named or (any(map(_is_matrix, given[2:3])) and not _is_matrix(given[0])):
        return _recover_with_lenses(*given, **named)
    if "cameraMatrix" in named or any(map(_is_matrix, given[3:4])):
        return _recover_with_matrix(*given, **named)
    return _recover_with_focal(*given, **named)


@or_opencv
def findFundamentalMat(
    points1: Any,
    points2: Any,
    method: int = opencv.FM_RANSAC,
    ransacReprojThreshold: float = 3,
    confidence: float = 0.99,
    maxIters: int | None = None,
    mask: Any = None,
) -> tuple[Any, Any]:
    """FM_7POINT and FM_8POINT, which take every point as right, are left to OpenCV."""
    if method in (opencv.FM_7POINT, opencv.FM_8POINT):
        plain: tuple[Any, Any] = opencv.findFundamentalMat(points1, points2, method)
        return plain
    check_search(method, confidence)
    # OpenCV's distance is to the epipolar line in one image: the root of 2 times Sampson's.
    threshold = (3 if ransacReprojThreshold <= 0 else ransacReprojThreshold) / 2**0.5
    estimator: saccade.PoseEstimator = shared(
        saccade.PoseEstimator, epipolar_threshold=threshold, **iteration_cap(maxIters)
    )
    fit = estimator.fundamental(match_rows(points1, points2))
    require_model(fit)
    matrix = np.array(fit.matrix)
    return matrix / (matrix[2, 2] if abs(matrix[2, 2]) > 1e-7 else 1), filled_mask(mask, fit.mask)


@or_opencv
def solvePnPRansac(
    objectPoints: Any,
    imagePoints: Any,
    cameraMatrix: Any,
    distCoeffs: Any,
    rvec: None = None,
    tvec: None = None,
    useExtrinsicGuess: bool = False,
    iterationsCount: int | None = None,
    reprojectionError: float = 8,
    confidence: float = 0.99,
    inliers: None = None,
    flags: int = opencv.SOLVEPNP_ITERATIVE,
) -> tuple[bool, Any, Any, Any]:
    """One solver stands in for all that flags can name."""
    check_no_output(rvec=rvec, tvec=tvec, inliers=inliers)
    if useExtrinsicGuess:
        refuse("useExtrinsicGuess", useExtrinsicGuess)
    check_search(opencv.RANSAC, confidence)
    estimator: saccade.PoseEstimator = shared(
        saccade.PoseEstimator,
        reprojection_threshold=reprojectionError,
        **iteration_cap(iterationsCount),
    )
    sightings = np.hstack([point_rows(imagePoints), point_rows(objectPoints, 3)])
    fit = estimator.absolute(sightings, _camera(cameraMatrix, distCoeffs))
    require_model(fit)
    pose = np.array(fit.pose)
    rows = np.flatnonzero(fit.mask).astype(np.int32)[:, None]
    return True, opencv.Rodrigues(pose[:3, :3].copy())[0], pose[:3, 3:].copy(), rows
