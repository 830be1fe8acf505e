import cv2
import numpy as np
import stills
from real_data import find_real


def test_a_is_laid_over_b_in_colour(saccade, backend, tmp_path):
    a, b = stills.save_views(tmp_path)
    warped, picture = tmp_path / "warped.png", tmp_path / "matches.png"
    flags = ["-o", warped, "--draw", picture, "--backend", backend, "--repeat", 2, "--json"]
    report = saccade.run("register", a, b, *flags).json

    assert stills.corner_error(report["homography"]) < 0.2
    assert 100 < report["inliers"] <= report["matches"]
    assert np.median(cv2.absdiff(stills.load(warped), stills.load(b)), axis=(0, 1)).max() <= 1
    assert stills.load(picture).shape == (310, 400 + 8 + 420, 3)


def test_a_grey_image_stays_grey(saccade, tmp_path):
    image = stills.grey(stills.texture())
    a, b = stills.save(tmp_path / "a.png", image), stills.save(tmp_path / "b.png", image[20:, 30:])
    outcome = saccade.run("register", a, b, "-o", tmp_path / "out.png", "--model", "similarity")

    assert outcome.status == 0, outcome.stderr
    assert cv2.absdiff(stills.load(tmp_path / "out.png"), image[20:, 30:]).mean() < 1.5


def test_unrelated_images_give_status_1_and_no_files(saccade, tmp_path):
    a, b = (stills.save(tmp_path / f"{seed}.png", stills.texture(seed=seed)) for seed in (1, 2))
    for flags, tilted_views in (([], True), (["--no-tilted-views"], False)):
        outcome = saccade.run("register", a, b, "-o", tmp_path / "out.png", "--json", *flags)

        assert (outcome.status, outcome.json["homography"]) == (1, None)
        assert outcome.json["reason"] in outcome.stderr
        assert outcome.json["tilted_views"] == tilted_views
        assert not (tmp_path / "out.png").exists()


def test_the_warp_never_replaces_an_input(saccade, tmp_path):
    a, b = stills.save_views(tmp_path)
    outcome = saccade.run("register", a, b, "-o", a)
    assert outcome.status == 2
    assert "also an input" in outcome.stderr


def test_surf_finds_the_motion_and_obeys_its_flags(saccade, backend, tmp_path):
    a, b = stills.save_views(tmp_path)
    surf = ["register", a, b, "--features", "surf", "--no-tilted-views", "--json"]
    for flags in ([], ["--extended", "--upright"]):
        report = saccade.run(*surf, "--backend", backend, *flags).json
        assert stills.corner_error(report["homography"]) < 0.2

    assert saccade.run(*surf, "--hessian-threshold", "1e9").json["homography"] is None
    assert "needs --features surf" in saccade.run("register", a, b, "--upright").stderr


def test_sift_finds_the_motion_and_the_coverage_is_given(saccade, tmp_path):
    a, b = stills.save_views(tmp_path)
    sift = ["register", a, b, "--features", "sift", "--no-tilted-views", "--json"]
    report = saccade.run(*sift, "--root", "--layers", 2).json
    assert stills.corner_error(report["homography"]) < 0.2
    assert 0.8 < report["coverage"] <= 1
    assert saccade.run(*sift, "--contrast-threshold", 9).json["homography"] is None
    assert "needs --features sift" in saccade.run("register", a, b, "--root").stderr


def test_a_guess_or_a_mask_chooses_between_two_motions(saccade, tmp_path):
    scene = stills.grey(stills.texture(460, 340))
    a = stills.save(tmp_path / "a.png", scene[:300, :400])
    b = stills.save(tmp_path / "b.png", np.vstack([scene[:150, 60:], scene[180:330, :400]]))
    upper = np.repeat(np.uint8([255, 0]), 150 * 400).reshape(300, 400)

    def shift(*flags):
        outcome = saccade.run("register", a, b, "--model", "translation", "--json", *flags)
        assert outcome.status == 0, outcome.stderr
        (tmp_path / "last.json").write_text(outcome.stdout)
        return np.round(outcome.json["homography"], 1)[:2, 2].tolist()

    assert shift("--mask-b", stills.save(tmp_path / "upper.png", upper)) == [-60, 0]
    assert shift("--mask-a", stills.save(tmp_path / "lower.png", ~upper)) == [0, -30]
    assert shift("--guess", tmp_path / "last.json") == [0, -30]
    guess = tmp_path / "guess.txt"
    for text in ("1 0 -52\n0 1 4\n0 0 1\n", "\ufeff1,0,-52\r\n0,1,4\r\n"):
        guess.write_text(text)
        assert shift("--guess", guess) == [-60, 0]
    guess.write_text("1 0 0 1")
    assert "needs 9 numbers" in saccade.run("register", a, b, "--guess", guess).stderr


def test_a_16_bit_image_is_warped_at_its_depth(saccade, tmp_path):
    image = stills.grey(stills.texture()).astype(np.uint16) * 3 + 20_000
    a, b = stills.save(tmp_path / "a.png", image), stills.save(tmp_path / "b.png", image[20:, 30:])
    saccade.run("register", a, b, "-o", tmp_path / "out.png", "--sampling", "bicubic")
    assert np.median(cv2.absdiff(stills.load(tmp_path / "out.png"), image[20:, 30:])) <= 1


def test_the_two_halves_of_a_grid_give_no_model(saccade):
    a, b = (find_real(f"../cases/images/sudoku_lr_{side}.png") for side in "ab")
    for pair in ((a, b), (b, a)):
        assert saccade.run("register", *pair, "--json").json["homography"] is None
