"""The flags and JSON of version 0.1.0's features, match, homography, register, flow and needles."""

import tempfile
from pathlib import Path

import flows
import numpy as np
import pytest
import released_json as shapes
import stills
from released_flags import check_flags
from released_json import COMMON, check

ORB_DEFAULTS = (
    "--features orb --scale-factor 1.2 --levels 8 --first-level 0 --edge 31 --patch-size 31 "
    "--wta-k 2 --fast-threshold 20 --score harris --repeat 1"
)
ORB_CHANGES = [
    "--max-features 50",
    "--scale-factor 1.5",
    "--levels 2",
    "--first-level 1",
    "--edge 40",
    "--patch-size 21",
    "--wta-k 3",
    "--fast-threshold 60",
    "--score FAST",
    "--spread",
    "--subpixel",
    "--features SURF",
]
SURF_DEFAULTS = "--hessian-threshold 100 --octaves 4 --layers 3"
SURF_CHANGES = [
    "--max-features 100",
    "--hessian-threshold 2000",
    "--octaves 1",
    "--layers 2",
    "--extended",
    "--upright",
]
FIT_DEFAULTS = "--model homography --threshold 3 --seed 0 --repeat 1"
FIT_CHANGES = ["--model affine", "--model Similarity", "--threshold 0.5"]


def assert_pictures(*names):
    for name in names:
        assert stills.load(Path(name)).size > 0


def test_features(run, views, tmp_path):
    def table(flags):
        report = run("features", views[0], "-o out.csv", flags)
        check(report, COMMON | shapes.FEATURES | {"width": 400, "height": 300})
        return Path("out.csv").read_bytes()

    stills.save(tmp_path / "mask.png", 255 * np.tri(300, 400, dtype=np.uint8))
    check_flags(table, "", ORB_DEFAULTS + " --max-features 500", [*ORB_CHANGES, "--mask mask.png"])
    check_flags(table, "--features surf", SURF_DEFAULTS + " --max-features 0", SURF_CHANGES)
    run("features", views[0], "--output long.csv --draw drawn.png --repeat 2")
    assert Path("long.csv").read_bytes() == table("")
    assert_pictures("drawn.png")


def test_match(run, views):
    def table(flags):
        check(run("match", *views, "-o out.csv", flags), COMMON | shapes.MATCH)
        return Path("out.csv").read_bytes()

    defaults = ORB_DEFAULTS + " --max-features 2000 --ratio 0.8"
    check_flags(table, "", defaults, [*ORB_CHANGES, "--ratio 0.5", "--mutual"])
    check_flags(table, "--features surf", SURF_DEFAULTS, SURF_CHANGES)
    run("match", views[0], "--output long.csv --draw drawn.png --repeat 2", views[1])
    assert Path("long.csv").read_bytes() == table("")
    assert_pictures("drawn.png")


def write_matches(inliers, outliers):
    random = np.random.default_rng(0)
    points = random.uniform(0, 400, (inliers + outliers, 2))
    partners = stills.transform(stills.TRUTH, points) + random.normal(0, 0.5, points.shape)
    partners[inliers:] = random.uniform(0, 400, (outliers, 2))
    np.savetxt("matches.csv", np.c_[points, partners], delimiter=",")


def test_homography(run):
    def fit(flags):
        report = run("homography matches.csv", flags)
        check(report, COMMON | shapes.HOMOGRAPHY | {"mask": [int]})
        return report | {"milliseconds": 0}

    write_matches(inliers=150, outliers=50)
    defaults = FIT_DEFAULTS + " --method auto --max-iterations 200000"
    check_flags(fit, "", defaults, [*FIT_CHANGES, "--method LMedS", "--max-iterations 20"])
    check_flags(fit, "--threshold 0.5 --repeat 2", "", ["--method ransac", "--seed 4294967295"])


@pytest.mark.parametrize(
    ("flags", "status"), [("", "no model"), ("--max-iterations 10", "out of iterations")]
)
def test_homography_with_no_model(run, flags, status):
    write_matches(inliers=0, outliers=50)
    report = run("homography matches.csv", flags, status=1)
    check(report, COMMON | shapes.NO_MODEL | {"status": status, "iterations": int, "mask": [int]})


def test_register(run, views):
    def fit(flags):
        report = run("register", *views, flags)
        check(report, COMMON | shapes.REGISTER)
        return report | {"milliseconds": 0}

    defaults = FIT_DEFAULTS + " --features orb --max-features 2000"
    check_flags(fit, "", defaults, [*FIT_CHANGES, "--max-features 200", "--features surf"])
    check_flags(fit, "--features surf", SURF_DEFAULTS, SURF_CHANGES)
    fit("-o short.png --draw drawn.png --repeat 2 --seed 1")
    fit("--output long.png")
    assert_pictures("short.png", "drawn.png", "long.png")


@pytest.mark.parametrize(("flags", "tilted"), [("", True), ("--no-tilted-views", False)])
def test_register_with_no_model(run, blank, flags, tilted):
    report = run("register", blank, blank, flags, status=1)
    check(report, COMMON | shapes.NO_MODEL | {"tilted_views": tilted})


def test_flow_of_two_images(run, frames):
    def files(flags):
        report = run("flow", *frames[:2], "-o out.flo --needles out.svg", flags)
        check(report, COMMON | shapes.FLOW | {"arrows": int})
        return report["preset"], Path("out.flo").read_bytes(), Path("out.svg").read_bytes()

    defaults = "--preset balanced --cell-size 16 --max-flow 0 --repeat 1"
    changes = ["--preset fast", "--preset FINE", "--cell-size 8", "--max-flow 9.5"]
    check_flags(files, "", defaults, changes)

    pictures = "--output kitti.png --needles needles.png --color color.png --validity valid.png"
    report = run("flow", frames[0], pictures, frames[1], "--truth out.flo --repeat 2")
    check(report, shapes.FLOW_ERROR | {"preset": "balanced", "valid_share": float})
    assert_pictures("kitti.png", "needles.png", "color.png", "valid.png")


def test_flow_of_a_folder_and_a_video(run, frames):
    stream = COMMON | shapes.FLOW | {"frames": 3, "fields": 2}

    def fields(flags):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            check(run("flow frames -o", Path(folder), flags), stream)
            return {path.name: path.read_bytes() for path in Path(folder).iterdir()}

    check_flags(fields, "", "--format flo", ["--format KITTI", "--warm-start", "--preset fast"])
    assert fields("--format kitti").keys() == {"000000.png", "000001.png"}

    video = flows.save_video(Path("clip.mkv"), flows.frames(3))
    check(run("flow", video, "--needles needles.mp4 --color color --validity valid"), stream)
    assert Path("needles.mp4").stat().st_size > 0
    assert_pictures("color/000001.png", "valid/000001.png")

    frames[2].write_bytes(b"damaged")
    check(run("flow frames", status=2), stream | shapes.ERROR | {"frames": 2, "fields": 1})


def test_needles(run, frames):
    def figure(flags):
        report = run("needles field.flo -o out.svg", flags)
        check(report, COMMON | shapes.MAGNITUDES | shapes.ints("arrows columns rows"))
        check(report, {"max_flow": float})
        return Path("out.svg").read_bytes()

    flows.save_flo(Path("field.flo"), np.ones((121, 161, 2)))
    changes = ["--cell-size 8", "--max-flow 9", "--image frames/0.png"]
    check_flags(figure, "", "--cell-size 16 --max-flow 0 --repeat 1", changes)
    run("needles field.flo --output needles.png --color color.png --repeat 2")
    assert_pictures("needles.png", "color.png")
