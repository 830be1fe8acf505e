"""Misuse raises, and never crashes or hangs the interpreter."""

import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import saccade

CLASSES = [value for value in vars(saccade).values() if type(value) is type(saccade.Orb)]

PRELUDE = """
import os, sys, threading, time, warnings
import numpy as np
import saccade
warnings.simplefilter("ignore", DeprecationWarning)  # About fork with threads.
image = np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8)
device = saccade.Device(backend=sys.argv[1])
orb = saccade.Orb(device)
features = orb.detect(image)
"""


@pytest.mark.filterwarnings("ignore:nanobind")
@pytest.mark.parametrize("bound", CLASSES)
def test_an_object_without_init_or_of_another_class_raises(bound, image):
    blank = bound.__new__(bound)
    for name, member in vars(bound).items():
        function = getattr(member, "fget", member)
        if not hasattr(function, "__nb_signature__"):
            continue
        for target in (image, None) if name == "__init__" else (blank, image, None):
            with pytest.raises(TypeError):
                function(target)


def test_init_runs_once(cpu, image):
    with pytest.raises(TypeError, match="__init__ has not run"):
        saccade.Orb(saccade.Device.__new__(saccade.Device))
    orb = saccade.Orb(cpu, max_features=10)
    with pytest.raises(TypeError, match="already run"):
        orb.__init__(cpu)
    with pytest.raises(TypeError):
        orb.__class__ = saccade.Matcher
    assert len(orb.detect(image)) == 10


def test_threads_may_share_an_object(device, image):
    orb = saccade.Orb(device)
    crops = [image[: 100 + 25 * index] for index in range(8)] * 2
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(orb.detect, crops)) == list(map(orb.detect, crops))


def test_a_slam_and_its_volume_share_a_lock(cpu, camera, depths):
    slam = saccade.Slam(cpu, camera, voxel_size=0.04)
    calls = [lambda: slam.process(depths[0]), slam.volume.mesh, slam.volume.reset, slam.reset] * 20
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda call: call(), calls))
    slam.reset()
    assert slam.process(depths[0]).fused


def test_a_call_lets_other_threads_run(cpu, image):
    """With no switching by the clock, only a call that releases the GIL lets the other one in."""
    orb = saccade.Orb(cpu)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(orb.detect(image) and ran.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_results_outlive_everything(device, image, camera, depths, room):
    def make():
        own = saccade.Device(backend=device.backend)
        slam = saccade.Slam(own, camera, voxel_size=0.04)
        slam.process(depths[0])
        return (
            saccade.Orb(own).detect(image).points[5:],
            next(iter(saccade.open_sequence(room, device=own))).depth,
            slam.volume.raycast(camera, np.eye(4)),
            slam.volume,
        )

    first = make()
    gc.collect()
    second = make()
    assert all(map(np.array_equal, first[:2], second[:2]))
    assert (first[2], first[3].mesh()) == (second[2], second[3].mesh())


def test_calls_leak_no_references(cpu, image):
    orb = saccade.Orb(cpu, levels=1)
    crop = image[:80, :80][::-1]

    def blocks_after_calls():
        for _ in range(500):
            orb.detect(crop, crop)
            with pytest.raises(TypeError):
                orb.detect(crop, "a")
        gc.collect()
        return sys.getallocatedblocks(), sys.getrefcount(crop)

    before, after = blocks_after_calls(), blocks_after_calls()
    assert after[0] - before[0] < 200
    assert after[1] == before[1]


def test_a_forked_child_is_told_what_it_cannot_use(device, room, run_python):
    script = """
frames = iter(saccade.open_sequence(sys.argv[2], device=device))
busy = threading.Thread(target=lambda: [orb.detect(image) for _ in range(20)])
busy.start()
if os.fork() == 0:
    for call in (lambda: orb.detect(image), lambda: next(frames), lambda: saccade.Orb(device)):
        try:
            call()
        except saccade.DeviceFailure as failure:
            print(failure)
    print(saccade.Orb(saccade.Device(backend="cpu")).detect(image) == features)
    del orb, frames, device, features
    sys.exit()
print(os.wait()[1], len(list(frames)))
"""
    *refusals, child, parent = run_python(PRELUDE + script, device.backend, room).splitlines()
    assert ["made before the process forked" in line for line in refusals] == [True] * 3
    assert (child, parent) == ("True", "0 8")


def test_the_interpreter_exits_while_daemon_threads_are_at_work(device, room, run_python):
    script = """
def detect():
    while True:
        orb.detect(image)
def read():
    while True:
        list(saccade.open_sequence(sys.argv[2]))
for work in (detect, detect, read):
    threading.Thread(target=work, daemon=True).start()
frames = iter(saccade.open_sequence(sys.argv[2], device=device))
time.sleep(0.1)
print("done")
"""
    assert run_python(PRELUDE + script, device.backend, room) == "done\n"


def test_a_silent_pipe_holds_up_neither_ctrl_c_nor_the_exit(run_python):
    script = """
        import os, signal, threading, saccade
        os.mkfifo("pipe")
        writer = os.open("pipe", os.O_RDWR)
        def wait():
            try:
                saccade.open_sequence("pipe", camera=saccade.Camera(9, 9, 4, 4, 9, 9))
            except saccade.BadFile:
                pass
        threading.Thread(target=wait, daemon=True).start()
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            wait()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(script) == "interrupted\n"


@pytest.mark.parametrize("count", [1, 3])
def test_ctrl_c_ends_a_long_fit(run_python, device, count):
    script = """
        import os, signal, sys, threading
        import numpy as np, saccade
        device = saccade.Device(backend=sys.argv[1])
        estimator = saccade.HomographyEstimator(device, max_iterations=10**8)
        noise = np.random.default_rng(0).uniform(0, 999, (4000, 4))
        timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
        search = lambda: estimator.estimate_batch([noise[:3]] * (int(sys.argv[2]) - 1) + [noise])
        timer.start()
        try:
            while True:  # A large GPU gets through one search before the signal.
                search()
        except KeyboardInterrupt:
            print(bool(estimator.estimate(np.tile(noise[:, :2], 2))))
        """
    assert run_python(script, device.backend.name, count) == "True\n"
