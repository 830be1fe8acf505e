"""A full disk and a kill both leave results that are whole."""

import fcntl
import resource

import stills


def limit(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_disk_that_fills_leaves_all_of_the_earlier_scan(saccade, room):
    saccade.backend = "cpu"
    assert saccade.slam(room, "--frames=:4").status == 0
    before = contents(saccade.output)
    outcome = saccade.slam(room, **limit(resource.RLIMIT_FSIZE, 50_000))
    assert (outcome.status, "mesh.ply: cannot be written" in outcome.stderr) == (3, True)
    assert contents(saccade.output) == before


def test_a_first_scans_poses_outlast_a_mesh_that_cannot_be_written(saccade, room):
    saccade.backend = "cpu"
    outcome = saccade.slam(room, **limit(resource.RLIMIT_FSIZE, 50_000))
    assert outcome.status == 3
    assert set(contents(saccade.output)) == {"trajectory.txt", "frames.csv"}
    assert len(saccade.trajectory()) == 8


def test_a_table_and_its_picture_are_both_new_or_both_old(saccade, tmp_path):
    image = stills.save(tmp_path / "in" / "a.png", stills.texture())
    folder = tmp_path / "out"
    folder.mkdir()
    command = "features", image, "--backend=cpu", "-o", folder / "a.csv", "--draw", folder / "a.png"
    saccade.run(*command, "--max-features=9")
    before = contents(folder)
    assert saccade.run(*command, "--max-features=20", **limit(resource.RLIMIT_FSIZE, 9000)).status
    assert contents(folder) == before


def test_what_a_killed_run_left_is_cleared_and_modes_are_kept(saccade, room):
    saccade.slam(room)
    names = ".saccade-0123abcd.tmp", ".saccade-89abcdef.mp4", ".saccade-notes.txt"
    abandoned, in_use, own = (saccade.output / name for name in names)
    for path in (abandoned, in_use, own):
        path.write_text("a")
    (saccade.output / "mesh.ply").chmod(0o640)
    with in_use.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert saccade.slam(room).status == 0
    assert [path.exists() for path in (abandoned, in_use, own)] == [False, True, True]
    assert (saccade.output / "mesh.ply").stat().st_mode & 0o777 == 0o640
