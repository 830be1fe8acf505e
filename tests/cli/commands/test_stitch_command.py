import numpy as np
import pytest
import stills


@pytest.mark.parametrize("convert", [np.asarray, stills.grey])
def test_the_mosaic_is_the_scene_that_was_cut_up(saccade, tmp_path, convert):
    scene = convert(stills.texture(700, 260))
    parts = [stills.save(tmp_path / f"חלק {x}.png", scene[:, x : x + 340]) for x in (360, 0, 180)]
    stray = stills.save(tmp_path / "stray.png", stills.texture(seed=5))
    outcome = saccade.run("stitch", *parts, stray, "-o", tmp_path / "whole.png", "--json")

    assert (outcome.status, outcome.json["placed"]) == (0, 3)
    assert outcome.json["left_out"] == [str(stray)]
    assert "stray.png is left out: it fits nowhere" in outcome.stderr
    whole = stills.load(tmp_path / "whole.png")
    assert whole.shape == scene.shape
    assert np.abs(whole.astype(int) - scene).mean() < 0.5


def test_tiles_of_16_bits_get_one_scale(saccade, tmp_path):
    scene = stills.grey(stills.texture(700, 260)).astype(np.uint16) * 16
    scene[:, :400] //= 4
    parts = [stills.save(tmp_path / f"{x}.png", scene[:, x : x + 340]) for x in (360, 0, 180)]
    outcome = saccade.run("stitch", *parts, "-o", tmp_path / "whole.png", "--keep-exposure")

    assert outcome.status == 0
    assert np.abs(stills.load(tmp_path / "whole.png") - scene / 16).mean() < 1


def test_no_overlap_gives_status_1_and_bad_usage_2(saccade, tmp_path):
    image = stills.save(tmp_path / "a.png", stills.texture())
    output = tmp_path / "out.png"
    twice = saccade.run("stitch", image, image, "-o", output)
    assert twice.status == 1
    assert "repeats an earlier image" in twice.stderr

    for arguments, words in (
        ([image, "-o", output], "at least 2 images"),
        ([image, image, "-o", image], "also an input"),
        ([image, tmp_path / "absent.png", "-o", output], "absent.png"),
    ):
        outcome = saccade.run("stitch", *arguments)
        assert outcome.status == 2
        assert words in outcome.stderr
    assert not output.exists()
