"""Each flow preset's end-point error beside that of the OpenCV method which it must reach."""

import cv2
import numpy as np
import pytest
import stills
from flow_peers import peer_of

PRESETS = ["fast", "balanced", "fine"]
MIDDLEBURY = ["RubberWhale", "Grove2", "Urban2", "Venus"]
WIDTH, HEIGHT = 512, 360


@pytest.fixture
def data(real_recordings):
    return real_recordings.parent


def errors(saccade, tmp_path, preset, a, b, truth):
    """Ours and the peer's, over the pixels whose truth is not NaN."""
    frames = [stills.save(tmp_path / name, image) for name, image in (("a.png", a), ("b.png", b))]
    flags = ["--preset", preset, "--backend", saccade.backend, "-o", tmp_path / "ours.flo"]
    outcome = saccade.run("flow", *frames, *flags)
    assert outcome.status == 0, outcome.stderr
    fields = cv2.readOpticalFlow(str(tmp_path / "ours.flo")), peer_of(preset)[1].calc(a, b, None)
    known = np.isfinite(truth).all(axis=2)
    return np.array([np.linalg.norm(field - truth, axis=2)[known].mean() for field in fields])


def real_pair(folder):
    a, b = (cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE) for name in ("a.png", "b.png"))
    if (folder / "truth.flo").exists():
        truth = cv2.readOpticalFlow(str(folder / "truth.flo"))
        return a, b, np.where(np.abs(truth) < 1e8, truth, np.nan)
    kitti = stills.load(folder / "truth.png").astype(float)
    return a, b, np.where(kitti[..., :1] > 0, (kitti[..., [2, 1]] - 32768) / 64, np.nan)


def layered_pair(photographs, seed, shift, layers, apart):
    """A background that pans by `shift`, under ellipses that move up to `apart` further.

    Each also turns and zooms a little, and both frames get noise.
    """
    random = np.random.default_rng(seed)
    pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
    frames, truth = np.zeros((2, HEIGHT, WIDTH)), np.zeros((HEIGHT, WIDTH, 2))

    def step(length):
        angle = random.uniform(0, 2 * np.pi)
        return length * np.array([np.cos(angle), np.sin(angle)])

    pan = step(shift)
    for layer in range(layers + 1):
        photograph = photographs[(seed + layer) % len(photographs)]
        corner = np.float32(np.subtract(photograph.shape[::-1], (WIDTH, HEIGHT)) / 2 + 0.3)
        centre = random.uniform(0.25, 0.75, 2) * (WIDTH, HEIGHT)
        radii = random.uniform(40, 110, 2) if layer else np.inf
        motion = cv2.getRotationMatrix2D(centre, random.normal(0, 2), random.normal(1, 0.02))
        motion[:, 2] += pan + step(apart * random.uniform(0.5, 1) if layer else 0)
        sources = pixels, cv2.transform(pixels, cv2.invertAffineTransform(motion))
        covered = [np.linalg.norm((source - centre) / radii, axis=2) < 1 for source in sources]
        for frame, source, cover in zip(frames, sources, covered, strict=True):
            seen = cv2.remap(
                photograph, source + corner, None, cv2.INTER_LANCZOS4, None, cv2.BORDER_REFLECT
            )
            frame[cover] = seen[cover]
        truth[covered[0]] = (cv2.transform(pixels, motion) - pixels)[covered[0]]
    a, b = np.clip(frames + random.normal(0.5, 1.5, frames.shape), 0, 255).astype(np.uint8)
    return a, b, truth


@pytest.mark.parametrize("preset", PRESETS)
def test_real_pairs_are_no_worse_than_with_opencv(saccade, tmp_path, data, preset):
    for names in (MIDDLEBURY, ["cave_2"], ["kitti_45"]):
        pairs = (real_pair(data / "flow" / name) for name in names)
        ours, theirs = sum(errors(saccade, tmp_path, preset, *pair) for pair in pairs)
        assert ours <= theirs, names


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "motions",
    [
        pytest.param([(3, 0, 0), (12, 0, 0), (25, 0, 0)], id="gentle"),
        pytest.param([(60, 0, 0), (90, 0, 0), (120, 0, 0)], id="abrupt"),
        pytest.param([(2, 3, 8), (10, 2, 25), (5, 1, 60), (70, 2, 20)], id="layers"),
    ],
)
def test_warped_photographs_are_no_worse_than_with_opencv(saccade, tmp_path, data, preset, motions):
    paths = sorted(data.glob("oxford/*/img2.png"))
    photographs = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    pairs = (layered_pair(photographs, sum(motion), *motion) for motion in motions)
    ours, theirs = sum(errors(saccade, tmp_path, preset, *pair) for pair in pairs)
    assert ours <= theirs


def test_the_benchmark_has_a_row_for_each_preset(saccade, backend, tmp_path):
    image = stills.grey(stills.texture(64, 48))
    frames = [stills.save(tmp_path / name, image) for name in ("a.png", "b.png")]
    flags = ["--jobs", "flow", "--no-room", "--backend", backend, "--json"]
    rows = saccade.run("bench", "--images", *frames, *flags).json["rows"]

    assert [row["input"] for row in rows] == [f"a.png 64x48, {preset}" for preset in PRESETS]
    assert all(("resident_milliseconds" in row) == (backend != "cpu") for row in rows)
