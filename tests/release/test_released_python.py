"""The Python names of version 0.1.0, and its pickles.

python_0.1.0.txt is what python_names.py printed for that release, and python_0.1.0.pickle is what
make_samples() gave there. Neither may be made again from later code.
"""

import ast
import pickle
import re
from pathlib import Path

import numpy as np
import python_names

import saccade

HERE = Path(__file__).parent


def by_key(entries):
    """From each entry's name and form to the rest of it."""
    parts = (re.fullmatch(r"([\w.]+(?:\(| == | < )?)(.*)", entry) for entry in entries)
    return dict(part.groups() for part in parts)


def parse_call(rest):
    """The names that go by position; those that go by keyword, with * and **; and the defaults."""
    found = ast.parse(f"def f({rest}: ...").body[0].args
    names = [argument.arg for argument in found.posonlyargs + found.args + found.kwonlyargs]
    nodes = found.defaults + found.kw_defaults
    defaults = [None] * (len(names) - len(nodes)) + [node and ast.unparse(node) for node in nodes]
    positional = names[: len(names) - len(found.kwonlyargs)]
    keywords = set(names[len(found.posonlyargs) :])
    stars = {star for star, taken in (("*", found.vararg), ("**", found.kwarg)) if taken}
    return positional, keywords | stars, dict(zip(names, defaults, strict=True))


def still_takes(released, current):
    positional, keywords, defaults = parse_call(released)
    positional_now, keywords_now, defaults_now = parse_call(current)

    def keeps_default(name):
        if name in defaults and defaults[name] != "...":
            return defaults[name] in (None, defaults_now[name])
        return defaults_now[name] is not None

    return (
        positional_now[: len(positional)] == positional
        and keywords_now >= keywords
        and all(map(keeps_default, defaults_now))
    )


def still_holds(key, released, current):
    if key.endswith("("):
        return still_takes(released, current)
    if key.endswith(" == "):
        items = ast.literal_eval(released)
        return ast.literal_eval(current)[: len(items)] == items
    return set(current.split(", ")) >= set(released.split(", "))


def test_every_released_name_works_as_it_did():
    text = (HERE / "python_0.1.0.txt").read_text()
    current = by_key(python_names.entries())
    faults = []
    for key, released in by_key(text.replace("\n    ", " ").splitlines()).items():
        if key not in current:
            faults.append(f"{key}{released} is gone")
        elif not still_holds(key, released, current[key]):
            faults.append(f"{key}{released} has become {key}{current[key]}")
    assert not faults, "\n".join(faults)


def make_samples():
    """Options that are not the defaults, a tiny result of each job, and what else pickles."""
    device = saccade.Device(backend="cpu", threads=1)
    camera = saccade.Camera(8, 8, 3.5, 3.5, 8, 8, saccade.Distortion(0.01))
    grey, depth = np.zeros((8, 8), np.uint8), np.ones((8, 8), np.float32)
    features = saccade.Orb(device).detect(grey)
    field = saccade.DenseFlow(device).compute(grey, grey)
    volume = saccade.TsdfVolume(device, voxel_size=0.05)
    return [
        saccade.OrbOptions(max_features=9, score="fast", subpixel=True),
        saccade.RegistrationOptions(seed=9, surf=saccade.SurfOptions(max_features=9)),
        saccade.MatcherOptions(mutual=True),
        saccade.HomographyOptions(seed=9),
        saccade.FlowOptions(warm_start=True),
        saccade.NeedleOptions(y_scale=9),
        saccade.TrackerOptions(reduction_shape=(1, 32)),
        saccade.VolumeOptions(bounds=saccade.Box((1, 2, 3), (4, 5, 6))),
        saccade.SlamOptions(close_loops=False),
        saccade.SequenceOptions(camera, frames=slice(1, 9, 2)),
        features,
        saccade.Matcher(device).match(features, features),
        saccade.HomographyEstimator(device).estimate(np.zeros((2, 4))),
        saccade.Registration(device, tilted_views=False).align(grey, grey),
        field,
        saccade.NeedleMap(device, cell_size=8).compute(field),
        volume.raycast(camera, np.eye(4)),
        volume.mesh(),
        saccade.Slam(device, camera, voxel_size=0.05).process(depth),
        saccade.Trajectory(np.zeros(1), np.eye(4)[None]),
        saccade.BadFile("a"),
        device,
    ]


def test_released_pickles_load():
    loaded = pickle.loads((HERE / "python_0.1.0.pickle").read_bytes())
    samples = make_samples()
    assert list(map(type, loaded)) == list(map(type, samples))
    for old, new in zip(loaded, samples, strict=True):
        # A later release may compute other results, or add to them.
        if type(old).__name__.endswith("Options"):
            assert old == new
    assert (loaded[-1].backend, loaded[-1].threads) == ("cpu", 1)
