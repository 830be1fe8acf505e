import cv2
import numpy as np
import stills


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
