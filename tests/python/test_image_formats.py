"""Stills and videos as other programs write them, against what Pillow and OpenCV read."""

import shutil
import subprocess

import numpy as np
import pytest
import stills
from PIL import Image, ImageOps
from real_data import find_real

import saccade


@pytest.fixture(scope="module")
def picture():
    return Image.fromarray(stills.texture(75, 50))


def pillows(path):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB")).astype(int)


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("bmp", "RGB"), ("bmp", "P"), ("ppm", "RGB"), ("pgm", "L"), ("webp", "RGB"), ("avif", "L")]
    + [("tif", mode) for mode in ("1", "P", "CMYK", "LA")],
)
def test_a_still_is_read_as_pillow_reads_it(suffix, mode, picture, tmp_path):
    path = tmp_path / f"100%d.{suffix}"
    picture.convert(mode).save(path, lossless=True)
    if suffix == "avif" and "Lavf58" in ffmpeg(
        "-f", "lavfi", "-i", "nullsrc=d=0.1", "-f", "framecrc"
    ):
        pytest.skip("ffmpeg reads AVIF from version 5.1")
    assert np.abs(saccade.read_color(path) - pillows(path)).max() <= (suffix == "avif")


def test_a_webp_is_turned(picture, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    picture.save(tmp_path / "a.webp", lossless=True, exif=exif)
    assert np.array_equal(saccade.read_color(tmp_path / "a.webp"), np.rot90(picture, -1))


def test_a_heic_is_read(picture, tmp_path):
    picture.convert("L").save(tmp_path / "a.png")
    command = ["heif-enc", "-q", "100", "-o", tmp_path / "a.heic", tmp_path / "a.png"]
    if not shutil.which("heif-enc") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("libheif has no HEVC encoder here")
    assert np.abs(saccade.read_color(tmp_path / "a.heic") - pillows(tmp_path / "a.png")).mean() < 2


@pytest.mark.parametrize(
    ("start", "name"), [(b"\0\0\0\x18ftypheic", "HEIC"), (b"RIFF\0\0\0\0WEBP", "WebP")]
)
def test_a_missing_decoder_and_damage_name_the_format(start, name, tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(start + bytes(99))
    with pytest.raises(saccade.BadFile, match=f"the {name} is damaged"):
        saccade.read_grey(tmp_path / "a.jpg")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(saccade.DeviceFailure, match=f"{name} needs the program .*; install"):
        saccade.read_grey(tmp_path / "a.jpg")


def test_real_tiffs_are_read_as_pillow_reads_them():
    paths = list(find_real("../cases/tiff").iterdir())
    assert paths
    for path in paths:
        assert np.abs(saccade.read_color(path) - pillows(path)).max() <= 2, path.name


def with_outliers(values, low, high):
    values[::17, ::23], values[5::19, 7::29] = low, high
    return values


DEEP = {
    "thermal.png": lambda grey: np.uint16(29000 + 2 * grey),
    "dead.png": lambda grey: with_outliers(np.uint16(29000 + 2 * grey), 0, 65535),
    "hot.png": lambda grey: with_outliers(np.uint16(4 * grey), 1, 60000),
    "signed.tif": lambda grey: np.int16(7 * grey - 1000),
    "unit.tif": lambda grey: np.float32(grey / 255),
    "kelvin.tif": lambda grey: with_outliers(np.float32(290 + grey / 99), np.nan, 1e30),
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_stills_keep_their_contrast(name, image, tmp_path):
    found = saccade.read_grey(stills.save(tmp_path / name, DEEP[name](image.astype(float))))
    assert np.corrcoef(found.ravel(), image.ravel())[0, 1] > 0.97
    assert found.std() > 0.9 * image.std()


@pytest.mark.parametrize("name", ["thermal.png", "hot.png"])
def test_an_array_is_scaled_as_its_file_is(device, name, image, tmp_path):
    values = DEEP[name](image.astype(float))
    orb = saccade.Orb(device)
    features = orb.detect(values)
    assert len(features) == 500
    assert features == orb.detect(saccade.read_grey(stills.save(tmp_path / name, values)))


def test_a_few_stars_are_not_taken_for_outliers(tmp_path):
    sky = np.random.default_rng(0).normal(900, 20, (200, 300))
    sky[50:53, 70:73], sky[90:93, 10:13] = 40000, 20000
    found = saccade.read_grey(stills.save(tmp_path / "a.png", np.uint16(sky)))
    assert (found[51, 71], found[91, 11], np.median(found)) == (40000 >> 8, 20000 >> 8, 3)


def test_images_that_are_compared_get_one_scale_if_they_are_alike(image, tmp_path):
    a, b = (np.uint16(29000 + 2.0 * image) for _ in range(2))
    b[:60] += 200
    paths = [stills.save(tmp_path / f"{n}.png", each) for n, each in enumerate((a, b, b - 20000))]
    pair = saccade.read_grey_pair(*paths[:2])
    assert np.array_equal(pair.a[60:], pair.b[60:])
    assert not np.array_equal(pair.a, saccade.read_grey(paths[0]))
    assert np.array_equal(saccade.read_grey_pair(*paths[::2]).a, saccade.read_grey(paths[0]))


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", *map(str, arguments), "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode("latin-1")


def film(path, size, filters="null", container="matroska"):
    source = "-f", "lavfi", "-i", f"testsrc=s={size}:d=0.2"
    with path.open("ab") as file:
        data = ffmpeg(*source, "-vf", filters, "-c:v", "mjpeg", "-f", container)
        file.write(data.encode("latin-1"))
    return path


def test_a_video_that_changes_its_size_stops_there(tmp_path):
    for size in ("64x48", "48x64"):
        path = film(tmp_path / "a.mjpeg", size, container="mjpeg")
    video = saccade.VideoReader(path)
    assert [video.read_grey().shape for _ in range(5)] == [(48, 64)] * 5
    with pytest.raises(saccade.BadFile, match="frame 5 is not 64x48"):
        video.read_grey()


def test_frames_that_come_closer_than_the_videos_rate_are_all_read(tmp_path):
    source = "-f", "lavfi", "-i", "testsrc=s=64x48:d=0.8", "-vf", "settb=1/1000,setpts=N*N"
    options = "-enc_time_base", "1:1000", "-c:v", "mjpeg"
    (tmp_path / "a.mkv").write_bytes(ffmpeg(*source, *options, "-f", "matroska").encode("latin-1"))
    video = saccade.VideoReader(tmp_path / "a.mkv")
    assert sum(1 for _ in iter(lambda: video.read_grey() is None, True)) == 20


def test_the_shape_of_a_videos_pixels_reaches_the_needles(command, tmp_path):
    path = film(tmp_path / "a.mkv", "64x48", "setsar=64/45")
    command("flow", path, "--needles", tmp_path / "b.mp4")
    assert saccade.VideoReader(tmp_path / "b.mp4").pixel_aspect == pytest.approx(64 / 45)
