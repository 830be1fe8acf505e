"""The JSON of version 0.1.0, as shapes.

A shape is a type, a value, a dict of the keys that must be there, a list of the one shape that
every item has, or a tuple of each item's shape. A float must not print as an integer, which a typed
reader would notice.
"""


def check(value, shape, where="json"):
    if isinstance(shape, dict):
        assert isinstance(value, dict), f"{where} is {value!r}"
        for key, inner in shape.items():
            assert key in value, f"{where} lacks {key!r}"
            check(value[key], inner, f"{where}.{key}")
    elif isinstance(shape, list | tuple):
        assert isinstance(value, list), f"{where} is {value!r}"
        shapes = shape * max(len(value), 1) if isinstance(shape, list) else shape
        assert len(value) == len(shapes), f"{where} has {len(value)} items"
        for index, (item, inner) in enumerate(zip(value, shapes, strict=True)):
            check(item, inner, f"{where}[{index}]")
    elif isinstance(shape, type):
        assert type(value) is shape, f"{where} is {value!r}, which is no {shape.__name__}"
    else:
        assert (type(value), value) == (type(shape), shape), f"{where} is {value!r}, not {shape!r}"


def ints(keys):
    return dict.fromkeys(keys.split(), int)


def floats(keys):
    return dict.fromkeys(keys.split(), float)


COMMON = {"backend": "cpu", "device": str, "milliseconds": float}
ERROR = {"error": str}

FEATURES = ints("count width height")
MATCH = {"matches": int, "counts": (int, int)}
MODEL = {"homography": ((float,) * 3,) * 3} | ints("matches inliers") | floats("residual threshold")
NO_MODEL = {"homography": None, "reason": str, "matches": int, "inliers": 0} | ERROR
HOMOGRAPHY = MODEL | {"status": "found", "iterations": int}
REGISTER = MODEL | {"tilted_views": bool}

MAGNITUDES = floats("mean_magnitude max_magnitude")
FLOW = MAGNITUDES | ints("width height") | {"preset": str}
FLOW_ERROR = {"endpoint_error": float, "truth_pixels": int}

CAMERA = floats("fx fy cx cy") | ints("width height")
FRAME_COUNTS = ints("frames tracked under_constrained lost")
STAGES = {"stage_milliseconds": floats("preprocess track integrate raycast")}
SLAM = (
    FRAME_COUNTS
    | ints("skipped relocalized loops_closed map_bytes vertices triangles")
    | floats("depth_scale frames_per_second")
    | {"layout": str, "camera": CAMERA, "map_full": bool, "written": bool, "warnings": list}
    | {"seconds": floats("start frames save")}
)
