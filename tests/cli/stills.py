"""Images and matches with a known answer."""

import csv

import cv2
import numpy as np

#: From the first view to the second.
TRUTH = np.array([[0.92, -0.13, 45.0], [0.11, 0.95, -12.0], [4e-5, -6e-5, 1.0]])


def texture(width=400, height=300, seed=0):
    """Overlapping coloured boxes, in OpenCV's order of channels."""
    random = np.random.default_rng(seed)
    image = np.zeros((height, width, 3), np.uint8)
    for _ in range(width * height // 100):
        x, y = random.integers(-10, [width, height])
        image[max(y, 0) : y + random.integers(11, 30), max(x, 0) : x + random.integers(11, 30)] = (
            random.integers(256, size=3)
        )
    return cv2.GaussianBlur(image, (0, 0), 0.8)


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
    return path


def load(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def save_views(folder):
    image = texture()
    warped = cv2.warpPerspective(image, TRUTH, (420, 310))
    return save(folder / "תמונה א.png", image), save(folder / "b.tif", warped)


def transform(matrix, points):
    return cv2.perspectiveTransform(np.array([points], float), np.array(matrix))[0]


def corner_error(matrix):
    corners = [[0, 0], [399, 0], [0, 299], [399, 299]]
    return np.linalg.norm(transform(matrix, corners) - transform(TRUTH, corners), axis=1).mean()


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
