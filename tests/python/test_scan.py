"""saccade.scan and the command are one scan."""

import pickle

import numpy as np
import pytest
import recordings

import saccade


@pytest.mark.parametrize(("flags", "color"), [([], True), (["--no-color"], False)])
def test_a_scan_writes_the_commands_files(command, cpu, colored_room, flags, color, tmp_path):
    command("slam", colored_room, "-o", tmp_path / "a", "--voxel-size=0.02", "--frames=1:", *flags)
    result = saccade.scan(
        colored_room, tmp_path / "b", cpu, voxel_size=0.02, frames=slice(1, None), color=color
    )
    for name in ("trajectory.txt", "mesh.ply", "preview.png"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert (result.tracked, result.written, len(result.mesh.colors) > 0) == (7, True, color)
    assert pickle.loads(pickle.dumps(result)) == result
    preview = saccade.draw_mesh(result.mesh, result.trajectory)
    assert np.array_equal(preview, saccade.read_color(tmp_path / "a/preview.png"))


def test_keywords_change_a_copy_of_nested_options(cpu, room):
    options = saccade.ScanOptions(slam=saccade.SlamOptions(voxel_size=0.04))
    result = saccade.scan(room, device=cpu, options=options, tracking_rate=2)
    assert (result.tracked, result.skipped) == (4, 4)
    assert result.map_bytes < saccade.scan(room, voxel_size=0.02).map_bytes / 2
    assert options.slam.tracking_rate == 1
    with pytest.raises(TypeError, match="no argument called voxel"):
        saccade.scan(room, voxel=0.02)


def test_wrong_units_raise_and_lost_frames_warn(cpu, room):
    with pytest.raises(saccade.InvalidArgument, match="If the units are wrong"):
        saccade.scan(room, device=cpu, depth_scale=100)
    recordings.write_depth(room / "3.png", np.zeros((120, 160)))
    with pytest.warns(UserWarning, match=r"frame 3 \(3.png\): lost") as heard:
        result = saccade.scan(room, device=cpu, voxel_size=0.02)
    assert [str(warning.message) for warning in heard] == result.warnings


def test_ctrl_c_keeps_the_work_so_far(room, run_python, tmp_path):
    script = """
        import os, signal, sys, saccade
        def press(step):
            if step.frames_done == 3:
                os.kill(os.getpid(), signal.SIGINT)
        try:
            saccade.scan(sys.argv[1], "out", on_frame=press, voxel_size=0.02)
        except KeyboardInterrupt:
            print(len(saccade.read_trajectory("out/trajectory.txt")))
    """
    assert run_python(script, room) == "3\n"


def test_a_scanner_shows_the_map_and_stops_where_the_loop_does(device, room):
    scanner = saccade.Scanner(device, room, voxel_size=0.02)
    for step in scanner:
        assert step.frame.index + 1 == step.frames_done == scanner.result.frames
        if step.frames_done == 3:
            break
    mesh = scanner.volume.mesh()
    assert scanner.slam.render_tracking().shape == (120, 160, 3)
    result = scanner.finish()
    assert (result.mesh, result.stopped, len(result.trajectory)) == (mesh, True, 3)
    assert list(scanner) == []
