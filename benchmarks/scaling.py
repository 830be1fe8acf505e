"""Tables of each job's cold start, its growth with its input and its speed-up with threads.

Every figure comes from a fresh run of `one_job`. Only Python's own library is needed, so this runs
in a bundle too.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable

JOBS = "slam,color,orb,surf,sift,hamming,l2,homography,register,fast,balanced,fine,needles"

#: Runs the job with more flags, and returns what `one_job` printed.
Measure = Callable[..., dict[str, float]]


def start(measure: Measure) -> dict[str, str]:
    measure("--calls=1", "--seconds=0")  # Fills the driver's cache of kernels.
    runs = [measure("--calls=1", "--seconds=0") for _ in range(3)]
    middle = sorted(runs, key=lambda run: run["first_ms"])[1]
    return {
        "opening the device, ms": f"{middle['open_ms']:.1f}",
        "then the first result, ms": f"{middle['first_ms']:.1f}",
    }


def growth(measure: Measure) -> dict[str, str]:
    usual, large = measure(), measure("--tenfold")
    return {
        "ms": f"{usual['steady_ms']:.3f}",
        "MB": f"{usual['bytes'] / 2**20:.1f}",
        "tenfold time": f"{large['steady_ms'] / usual['steady_ms']:.1f}x",
        "tenfold memory": f"{large['bytes'] / max(usual['bytes'], 1):.1f}x",
    }


def threads(measure: Measure) -> dict[str, str]:
    times = {count: measure(f"--threads={count}")["steady_ms"] for count in (1, 2, 4, 8, 16)}
    alone = times.pop(1)
    speed_ups = {f"{count} threads": f"{alone / time:.1f}x" for count, time in times.items()}
    return {"ms on 1 thread": f"{alone:.2f}", **speed_ups}


TABLES = {"start": start, "growth": growth, "threads": threads}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        usage="%(prog)s [--jobs NAME,...] TABLE PATH/one_job A B RECORDING [ITS FLAGS]",
    )
    parser.add_argument("--jobs", default=JOBS, help=f"by default {JOBS}")
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    for number, job in enumerate(options.jobs.split(",")):

        def measure(*flags: str, job: str = job) -> dict[str, float]:
            command = [options.program, job, *options.arguments, *flags]
            run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
            if run.returncode != 0:
                sys.exit(run.returncode)  # It has said why.
            return dict(json.loads(run.stdout))

        row = {"job": job, **TABLES[options.table](measure)}
        if number == 0:
            print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
