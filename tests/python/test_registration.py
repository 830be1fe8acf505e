"""Registration's hints and depths, and stitching."""

import cv2
import numpy as np
import pytest
import stills

import saccade

DEPTHS = {
    "uint16": lambda image: image.astype(np.uint16) * 9 + 20_000,
    "float32": lambda image: image.astype(np.float32) / 255,
    "colour": lambda image: np.dstack([image] * 3),
}


@pytest.mark.parametrize("convert", DEPTHS.values(), ids=DEPTHS)
def test_images_of_any_depth_are_aligned_and_keep_it_when_warped(cpu, views, convert):
    first, second = map(convert, views)
    registration = saccade.Registration(cpu)
    fit = registration.align(first, second)
    assert stills.corner_error(fit.homography) < 0.1
    assert fit.coverage > 0.9

    back = registration.warp(second, fit.homography, 400, 300, sampling="bicubic")
    assert (back.dtype, back.shape) == (first.dtype, first.shape)
    middle = np.s_[100:200, 100:300]
    assert np.abs(back[middle].astype(float) - first[middle]).mean() < 0.02 * np.ptp(first)


def test_bicubic_bytes_are_the_rounded_floats(device, image):
    registration = saccade.Registration(device)
    exact = registration.warp(np.float32(image), stills.TRUTH, 411, 305, sampling="bicubic")
    rounded = registration.warp(image, stills.TRUTH, 411, 305, sampling="bicubic")
    assert np.abs(rounded - exact.clip(0, 255)).max() < 0.52


def test_masks_choose_between_two_motions(cpu, image):
    second = np.roll(image, 9, axis=0)
    second[:, 200:] = np.roll(image, -14, axis=0)[:, 200:]
    registration = saccade.Registration(cpu, model="translation")
    for columns, shift in ((np.s_[:200], 9), (np.s_[200:], -14)):
        mask = np.zeros_like(image)
        mask[:, columns] = 255
        fit = registration.align(image, second, first_mask=mask, second_mask=mask)
        assert fit.homography[:2, 2] == pytest.approx([0, shift], abs=0.05)


def test_a_guess_settles_a_repeated_pattern(cpu, image):
    pattern = np.tile(image[:64, :64], (7, 8))
    first, second = pattern[:360, :400], pattern[5:365, 11:411]
    registration = saccade.Registration(cpu)
    assert registration.align(first, second).reason == saccade.FitReason.ambiguous
    fit = registration.align(first, second, guess=[[1, 0, 50], [0, 1, 0], [0, 0, 1]])
    assert fit.homography[:2, 2] == pytest.approx([53, -5], abs=0.05)


def test_a_mosaic_has_each_tile_where_it_was_cut_and_names_the_rest(cpu):
    scene = stills.texture(700, 260)
    lefts = (360, 0, 180)
    tiles = [scene[:, left : left + 340] for left in lefts]
    blank = np.zeros_like(tiles[0])
    mosaic = saccade.Stitcher(cpu, projection="flat").stitch([*tiles, blank])

    assert list(mosaic.placed) == [0, 1, 2]
    assert mosaic.left_out == [saccade.LeftOutImage(3, saccade.LeftOutReason.blank)]
    assert [matrix[0, 2] for matrix in mosaic.homographies] == pytest.approx(lefts, abs=0.05)
    assert cv2.absdiff(mosaic.image, scene).mean() < 0.5
    assert mosaic.mask.all()
