"""The ATE that the command prints is the one that evo computes from the file that it wrote."""

import numpy as np
import pytest
import recordings
from evo.core import metrics, sync
from evo.tools.file_interface import read_tum_trajectory_file


def evo_ate(truth_path, estimate_path):
    truth, estimate = sync.associate_trajectories(
        read_tum_trajectory_file(truth_path), read_tum_trajectory_file(estimate_path), max_diff=0.02
    )
    estimate.align(truth)
    error = metrics.APE(metrics.PoseRelation.translation_part)
    error.process_data((truth, estimate))
    return error.get_statistic(metrics.StatisticsType.rmse), estimate.num_poses


def assert_ate_is_evos(saccade, recording, *flags):
    report = saccade.slam(recording, *flags).json
    rmse, pairs = evo_ate(recording / "groundtruth.txt", saccade.output / "trajectory.txt")
    assert report["ate_pairs"] == pairs
    assert report["ate_rmse"] == pytest.approx(rmse, rel=1e-9)
    return report


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_noisy_truth_with_a_gap_and_a_clock_of_its_own(saccade, tmp_path, mirror):
    folder = recordings.write_folder(tmp_path / "frames", frames=20, scale=5000)
    start = 1305031102.16
    rows = [f"{start + frame / 30:.6f} {frame}.png\n" for frame in range(20)]
    (folder / "depth.txt").write_text("".join(rows))
    times = [time for time in np.arange(-0.103, 0.8, 0.01) if not 0.2 < time < 0.35]
    truth = np.loadtxt([recordings.pose_row(start + time, 30 * time) for time in times])
    noise = np.random.default_rng(1).normal(0, 0.004, (len(truth), 3))
    truth[:, 1:4] = (truth[:, 1:4] + noise) * [1, mirror, 1] @ recordings.rotation(300) + 5
    np.savetxt(folder / "groundtruth.txt", truth, fmt="%.4f")

    report = assert_ate_is_evos(saccade, folder)
    assert report["ate_pairs"] < report["tracked"]


def test_a_real_recording(saccade, real_recordings):
    recording = real_recordings / "rgbd_dataset_freiburg1_xyz"
    report = assert_ate_is_evos(saccade, recording, "--frames=:20")
    assert (report["layout"], report["camera"]["fx"], report["tracked"]) == ("tum", 517.3, 20)
