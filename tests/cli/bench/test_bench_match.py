import cv2
import numpy as np

METRICS = {"hamming": (np.uint8, cv2.NORM_HAMMING), "l2": (np.float32, cv2.NORM_L2)}


def test_the_matcher_and_opencv_find_the_partners_planted_in_the_saved_inputs(saccade, tmp_path):
    saved = tmp_path / "saved"
    flags = ["--jobs", "match", "--backend", "cpu", "--save-inputs", saved, "--json"]
    report = saccade.run("bench", *flags).json

    assert [row["inliers"] for row in report["rows"]] == [2000, 10000, 10000, 10000]
    for index, source in enumerate(report["inputs"]):
        dtype, norm = METRICS[source["metric"]]
        queries, train = (
            np.fromfile(saved / str(index) / name, dtype).reshape(-1, source["length"])
            for name in ("queries.bin", "train.bin")
        )
        found = cv2.BFMatcher(norm).match(queries[:100], train)
        assert [match.trainIdx for match in found] == [len(train) - 1 - row for row in range(100)]
