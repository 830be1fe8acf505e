import os
import pty
import signal
import subprocess

import flows
import numpy as np
import pytest
import stills


def save_pair(folder, images=None, extension="png"):
    a, b = images or flows.frames(2)
    return stills.save(folder / f"א 1.{extension}", a), stills.save(folder / f"b.{extension}", b)


def test_a_pair_gives_its_field_error_and_pictures(saccade, backend, tmp_path):
    truth = np.tile(np.float32(flows.SHIFT), (121, 161, 1))
    truth[:21] = 1e10
    flags = ["--truth", flows.save_flo(tmp_path / "truth.flo", truth), "-o", tmp_path / "out.flo"]
    for name in ("needles", "color", "validity"):
        flags += [f"--{name}", tmp_path / f"{name}.png"]
    report = saccade.run("flow", *save_pair(tmp_path), *flags, "--backend", backend, "--json").json

    field = flows.load_flo(tmp_path / "out.flo")
    assert flows.error_from_shift(field) < 0.2
    errors = np.linalg.norm(field - truth, axis=2)[21:]
    assert report["endpoint_error"] == pytest.approx(errors.mean(), rel=1e-4)
    assert report["truth_pixels"] == errors.size
    lengths = np.linalg.norm(field, axis=2)
    assert report["mean_magnitude"] == pytest.approx(lengths.mean(), rel=1e-4)
    assert report["max_magnitude"] == pytest.approx(lengths.max(), rel=1e-4)
    assert report["arrows"] == 10 * 7
    for name in ("needles", "color"):
        assert stills.load(tmp_path / f"{name}.png").shape == (121, 161, 3)
    valid = stills.load(tmp_path / "validity.png") == 255
    assert report["valid_share"] == pytest.approx(valid.mean())
    assert valid[8:-8, 8:-8].mean() > 0.95
    assert not valid[:, -1].any()


def test_a_png_is_kittis(saccade, tmp_path):
    pair = save_pair(tmp_path)
    for name in ("out.flo", "out.png"):
        assert saccade.run("flow", *pair, "-o", tmp_path / name, "--preset", "fast").status == 0
    kitti, flo = flows.load_kitti(tmp_path / "out.png"), flows.load_flo(tmp_path / "out.flo")
    np.testing.assert_allclose(kitti, flo, atol=1 / 128)


@pytest.mark.parametrize(
    ("extension", "deepen"),
    [
        ("png", lambda image: np.uint16(image // 2) + 40960),
        ("tif", lambda image: np.dstack([np.uint16(image // 2) + 40960] * 3)),
        ("tif", lambda image: np.float32(image) * 1e-5 - 1),
        ("tif", lambda image: image * 1e3),
    ],
)
def test_deep_stills_keep_what_8_bits_would_lose(saccade, tmp_path, extension, deepen):
    pair = save_pair(tmp_path, [deepen(image) for image in flows.frames(2)], extension)
    outcome = saccade.run("flow", *pair, "-o", tmp_path / "a.flo", "--needles", tmp_path / "n.png")

    assert outcome.status == 0, outcome.stderr
    assert flows.error_from_shift(flows.load_flo(tmp_path / "a.flo")) < 0.2
    assert stills.load(tmp_path / "n.png")[::16, ::16].std() > 15


def test_bad_pairs_are_named_and_write_nothing(saccade, tmp_path):
    a, b = save_pair(tmp_path)
    small = stills.save(tmp_path / "small.png", stills.texture(40, 30))
    deep = stills.save(tmp_path / "deep.png", np.uint16(flows.frames(1)[0]))
    truth = flows.save_flo(tmp_path / "truth.flo", np.ones((4, 5, 2)))
    unknown = flows.save_flo(tmp_path / "unknown.flo", np.full((121, 161, 2), 1e10))
    for arguments, cause in [
        ([a, small], f"small.png: this frame is 40x30 and 8-bit, but {a} is 161x121"),
        ([a, deep], "16-bit"),
        ([a], "this is one image"),
        ([a, b, "--truth", truth], "truth.flo: this is 5x4, but the flow is 161x121"),
        ([a, b, "--truth", unknown], "marked as unknown"),
        ([a, b, "-o", b], "also an input"),
        ([a, b, "-o", tmp_path / "out.txt"], "end in .flo or .png"),
        ([a, b, "--preset", "best"], "fast|balanced|fine"),
    ]:
        outcome = saccade.run("flow", "-o", tmp_path / "out.flo", *arguments)
        assert (outcome.status, outcome.stdout) == (2, ""), arguments
        assert cause in outcome.stderr
    assert not list(tmp_path.glob("out*"))


def test_a_video_gives_the_fields_of_its_pairs_and_a_needle_video(saccade, backend, tmp_path):
    images = flows.frames(4)
    flows.save_video(tmp_path / "-my clip:1.mkv", images)
    flags = ["-o", "fields", "--needles", "n.mp4", "--color", "color", "--validity", "v.mkv"]
    flags += ["--backend", backend, "--json"]
    report = saccade.run("flow", *flags, "--", "-my clip:1.mkv", cwd=tmp_path).json

    assert (report["frames"], report["fields"]) == (4, 3)
    fields = [flows.load_flo(path) for path in sorted((tmp_path / "fields").iterdir())]
    assert report["mean_magnitude"] == pytest.approx(np.linalg.norm(fields, axis=3).mean(), 1e-4)
    pair = save_pair(tmp_path, images[2:])
    saccade.run("flow", *pair, "-o", tmp_path / "last.flo", "--backend", backend)
    np.testing.assert_allclose(fields[2], flows.load_flo(tmp_path / "last.flo"), atol=0.01)
    for video in ("n.mp4", "v.mkv"):
        assert flows.describe_video(tmp_path / video) == "162,122,12/1,3"
    assert stills.load(tmp_path / "color/000002.png").shape == (121, 161, 3)


@pytest.fixture
def folder(tmp_path):
    for name, image in zip(["0.png", "1.PNG", "2.tif", "10.png"], flows.frames(4), strict=True):
        stills.save(tmp_path / "frames" / name, image)
    for name in ("notes.txt", "._0.png"):
        (tmp_path / "frames" / name).write_text("not a frame")
    return tmp_path / "frames"


def test_a_folder_is_read_in_numeric_order(saccade, folder):
    outcome = saccade.run("flow", folder, "-o", saccade.output, "--format", "kitti", "--warm-start")

    assert (outcome.status, outcome.stderr) == (0, "")
    fields = sorted(saccade.output.iterdir())
    assert [path.name for path in fields] == ["000000.png", "000001.png", "000002.png"]
    assert max(flows.error_from_shift(flows.load_kitti(path)) for path in fields) < 0.2


def test_a_bad_frame_ends_the_run_and_the_work_so_far_is_kept(saccade, folder, tmp_path):
    flags = ["-o", saccade.output, "--needles", tmp_path / "n.mp4", "--json"]
    saccade.run("flow", folder, *flags)
    stills.save(folder / "10.png", stills.texture(40, 30))
    outcome = saccade.run("flow", folder, *flags)

    assert (outcome.status, outcome.json["fields"]) == (2, 2)
    assert "10.png: this frame is 40x30" in outcome.json["error"]
    assert "000002.flo and any later files are from an earlier run" in outcome.stderr
    assert flows.describe_video(tmp_path / "n.mp4") == "162,122,30/1,2"


def test_bad_streams_are_named(saccade, folder, tmp_path):
    video = flows.save_video(tmp_path / "clip.mkv", flows.frames(8))
    (tmp_path / "cut.mkv").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    for arguments, cause in [
        ([tmp_path / "cut.mkv"], "cut short"),
        ([folder / "notes.txt"], "video"),
        ([tmp_path / "absent.mp4"], "no such file"),
        ([tmp_path], "no PNG, JPEG, TIFF or other frames"),
        ([flows.save_video(tmp_path / "one.mkv", flows.frames(1))], "needs two frames"),
        ([video, "--needles", video], "also the input"),
        ([folder, "--color", f"{folder}/"], "also the input"),
        ([video, "--needles", tmp_path / "n.svg"], "name a folder"),
        ([video, "-o", tmp_path / "out.mp4"], "use --needles"),
        ([video, "--truth", "a.flo"], "for two images"),
    ]:
        outcome = saccade.run("flow", *arguments)
        assert outcome.status == 2, arguments
        assert cause in outcome.stderr

    outcome = saccade.run("flow", video, env={**os.environ, "PATH": str(folder)})
    assert outcome.status == 3
    assert "install ffmpeg" in outcome.stderr


def test_ctrl_c_on_a_terminal_finishes_the_video_after_a_progress_bar(saccade, tmp_path):
    video = flows.save_video(tmp_path / "long.mkv", flows.frames(2, 64, 48) * 5000)
    ours, theirs = pty.openpty()
    command = [saccade.binary, "flow", video, "--needles", tmp_path / "n.mp4", "--backend", "cpu"]
    with subprocess.Popen(command, stderr=theirs, start_new_session=True) as process:
        os.close(theirs)
        assert b"/10000 frames" in os.read(ours, 4096)
        os.killpg(process.pid, signal.SIGINT)
    os.close(ours)

    assert process.returncode == 130
    assert 0 < int(flows.describe_video(tmp_path / "n.mp4").split(",")[-1]) < 9999
