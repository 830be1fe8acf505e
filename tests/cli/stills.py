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


class TwoViews:
    """Points that two cameras see. A quarter of the matches are wrong."""

    camera = "500,500,320,240"
    matrix = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]])

    def __init__(self, baseline=1, count=200):
        random = np.random.default_rng(0)
        self.pose = np.eye(4)
        self.pose[:3, :3] = cv2.Rodrigues(np.array([0.02, 0.12, 0.03]))[0]
        self.pose[:3, 3] = baseline * np.array([-0.8, 0, 0.6])
        self.points = random.uniform([-1.5, -1.5, 4], [1.5, 1.5, 9], (count, 3))
        seen = np.array([self.points, self.points @ self.pose[:3, :3].T + self.pose[:3, 3]])
        seen = seen @ self.matrix.T
        self.matches = np.hstack(seen[..., :2] / seen[..., 2:]) + random.normal(0, 0.1, (count, 4))
        self.is_right = np.arange(count) % 4 != 0
        self.matches[~self.is_right, 3] += random.uniform(30, 60, count // 4)
