import base64
from xml.etree import ElementTree

import cv2
import flows
import numpy as np
import stills

SVG = "{http://www.w3.org/2000/svg}"


def test_the_svg_has_an_arrow_for_each_known_cell_and_a_key(saccade, backend, tmp_path):
    field = np.tile([3.0, -4.0], (100, 170, 1))
    field[:16, :24] = 1e10
    frame = stills.save(tmp_path / "frame.png", stills.grey(stills.texture(170, 100)))
    flags = ["-o", tmp_path / "a.svg", "--image", frame, "--max-flow", 10, "--backend", backend]
    report = saccade.run(
        "needles", flows.save_flo(tmp_path / "a.flo", field), *flags, "--json"
    ).json

    assert (report["arrows"], report["columns"], report["rows"]) == (59, 10, 6)
    assert report["max_flow"] == 10
    assert report["mean_magnitude"] == report["max_magnitude"] == 5
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert svg.find(f"{SVG}text").text == "10 px"
    *arrows, _key_box, _key_arrow = svg.findall(f"{SVG}polygon")
    tips = [arrow.get("points").split()[3].split(",") for arrow in arrows]
    centres = [(16 * x + 7.5, 16 * y + 7.5) for y in range(6) for x in range(10)][1:]
    np.testing.assert_allclose(np.float64(tips) - centres, [(4.2, -5.6)] * 59, atol=0.01)
    link = svg.find(f"{SVG}image").get("{http://www.w3.org/1999/xlink}href")
    png = np.frombuffer(base64.b64decode(link.split(",")[1], validate=True), np.uint8)
    shown = cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)
    grey = np.int32(stills.load(frame))
    np.testing.assert_array_equal(shown, grey - grey**2 // 640)


def test_kittis_marks_and_the_cell_size_are_respected(saccade, tmp_path):
    stored = np.tile(np.uint16([1, 32768, 32768 + 128]), (40, 60, 1))
    stored[:, 25:] = [0, 65535, 65535]
    field = stills.save(tmp_path / "שדה 1.png", stored)
    flags = ["-o", tmp_path / "a.png", "--color", tmp_path / "c.png", "--cell-size", 10, "--json"]
    report = saccade.run("needles", field, *flags).json

    assert (report["arrows"], report["max_flow"]) == (3 * 4, 2)
    assert stills.load(tmp_path / "a.png").shape == (40, 60, 3)
    wheel = stills.load(tmp_path / "c.png")
    assert (wheel[:, :25] == [0, 0, 255]).all()
    assert not wheel[:, 25:].any()


def test_a_field_smaller_than_a_cell_has_no_arrows(saccade, tmp_path):
    field = flows.save_flo(tmp_path / "a.flo", np.ones((1, 1, 2)))
    outcome = saccade.run("needles", field, "-o", tmp_path / "a.png", "--json")
    assert (outcome.status, outcome.json["arrows"]) == (0, 0)


def test_bad_input_is_named_and_writes_nothing(saccade, tmp_path):
    field = flows.save_flo(tmp_path / "a.flo", np.ones((32, 48, 2)))
    (tmp_path / "cut.flo").write_bytes(field.read_bytes()[:-1])
    frame = stills.save(tmp_path / "frame.png", stills.texture(40, 30))
    for arguments, cause in [
        ([tmp_path / "cut.flo"], "cut.flo: the file is cut short"),
        ([frame], "not a flow field"),
        ([field, "--image", frame], "frame.png: this is 40x30, but the flow is 48x32"),
        ([field, "--image", frame, "-o", frame], "also an input"),
        ([field, "-o", tmp_path / "a.jpg"], "end in .svg or .png"),
        ([field, "--cell-size", 0], "cell size is 0"),
        ([field, "--max-flow", -1], "max flow is -1"),
    ]:
        outcome = saccade.run("needles", "-o", tmp_path / "out.svg", *arguments)
        assert (outcome.status, outcome.stdout) == (2, ""), arguments
        assert cause in outcome.stderr
    assert len(list(tmp_path.iterdir())) == 3


def test_the_benchmark_has_a_row(saccade, backend, tmp_path):
    pair = [stills.save(tmp_path / f"{i}.png", image) for i, image in enumerate(flows.frames(2))]
    flags = ["--jobs", "needles", "--no-room", "--backend", backend, "--json"]
    (row,) = saccade.run("bench", "--images", *pair, *flags).json["rows"]
    assert (row["job"], row["arrows"]) == ("needles", 70)
    assert ("resident_milliseconds" in row) == (backend != "cpu")
