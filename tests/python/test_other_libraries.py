"""Saccade in one process with libraries that are too large for CI. Without one, its tests skip."""

import pickle

import numpy as np
import pytest

import saccade

# GPU clock cycles: tens of milliseconds, far longer than any call here.
A_LONG_TIME = 100_000_000


def optional(name):
    return pytest.importorskip(name, reason=f"{name} is too large for CI, and is not installed")


class Torch:
    def __init__(self):
        self.module = optional("torch")
        self.Stream = self.module.cuda.Stream
        self.on = self.module.cuda.stream

    def upload(self, array):
        return self.module.from_numpy(np.ascontiguousarray(array)).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def stall(self):
        self.module.cuda._sleep(A_LONG_TIME)

    def address(self, tensor):
        return tensor.data_ptr()


class CuPy:
    def __init__(self):
        self.module = optional("cupy")
        self.upload, self.download = self.module.asarray, self.module.asnumpy

    def Stream(self):  # noqa: N802
        return self.module.cuda.Stream(non_blocking=True)

    def on(self, stream):
        return stream

    def stall(self):
        body = f"for (auto end = clock64() + {A_LONG_TIME}; clock64() < end;) {{}}"
        kernel = self.module.RawKernel(f'extern "C" __global__ void stall() {{ {body} }}', "stall")
        kernel((1,), (1,), ())

    def address(self, array):
        return array.data.ptr


@pytest.fixture(params=[Torch, CuPy])
def gpu(request, cuda):
    return request.param()


@pytest.mark.parametrize("name", ["cv2", "open3d", "torch"])
@pytest.mark.parametrize("order", ["saccade, {}", "{}, saccade"])
def test_either_may_be_imported_first(run_python, name, order):
    optional(name)
    work = {
        "cv2": "len(cv2.ORB_create().detect(cv2.imread('a.png')))",
        "open3d": "len(open3d.geometry.PointCloud(open3d.utility.Vector3dVector("
        "np.dstack([image] * 3).reshape(-1, 3))).voxel_down_sample(2.0).points)",
        "torch": "len(orb.detect(torch.from_numpy(image).float().to(torch.uint8)))",
    }
    script = f"""
        import numpy as np, {order.format(name)}
        image = np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8)
        saccade.write_png("a.png", image)
        orb = saccade.Orb(saccade.Device())
        before = orb.detect(image)
        print({work[name]} > 100, orb.detect(saccade.read_grey("a.png")) == before)
    """
    assert run_python(script).split()[-2:] == ["True", "True"]


def test_open3d_takes_a_mesh(cpu, camera, depths):
    open3d = optional("open3d")
    slam = saccade.Slam(cpu, camera, voxel_size=0.04)
    slam.process(depths[0])
    mesh, utility = slam.mesh(), open3d.utility
    theirs = open3d.geometry.TriangleMesh(
        utility.Vector3dVector(mesh.vertices), utility.Vector3iVector(mesh.triangles)
    )
    assert theirs.get_surface_area() > 1


def test_torch_shares_host_memory_both_ways(cpu, image):
    torch = optional("torch")
    orb = saccade.Orb(cpu)
    features = orb.detect(torch.from_numpy(image.T.copy()).T)
    assert features == orb.detect(image)
    assert torch.from_dlpack(features.descriptors).data_ptr() == features.descriptors.ctypes.data
    for unreadable in (torch.ones(9, 9, requires_grad=True), torch.ones(9, 9).bfloat16()):
        with pytest.raises(TypeError, match=r"dtype is torch\..*give an array of uint8"):
            orb.detect(unreadable)


def test_every_job_reads_gpu_memory(gpu, cuda, views, camera, depths):
    def run(place):
        a, b = map(place, views)
        orb = saccade.Orb(cuda)
        features = orb.detect(a[5:200, 7:301], a[5:200, 7:301] > 50)
        rows = place(features.descriptors)
        slam = saccade.Slam(cuda, camera)
        return [
            features,
            orb.detect_batch([a, b]),
            saccade.Matcher(cuda).match(rows[::2], rows),
            saccade.Registration(cuda).align(a, b),
            [slam.process(place(depth)) for depth in depths],
        ]

    assert run(gpu.upload) == run(np.asarray)


def test_a_wrong_tensor_is_named(gpu, cuda, cpu, image):
    tensor = gpu.upload(image)
    with pytest.raises(ValueError, match="image is on cuda:0, but the cpu back end needs host"):
        saccade.Orb(cpu).detect(tensor)
    with pytest.raises(TypeError, match=r"float32 \(300, 400\); give an array of uint8"):
        saccade.Orb(cuda).detect(gpu.upload(image.astype(np.float32)))
    with pytest.raises(ValueError, match="400 between columns; give rows with no gaps"):
        saccade.Orb(cuda).detect(tensor.T)
    with pytest.raises(ValueError, match="empty"):
        saccade.Orb(cuda).detect(tensor[:0])


@pytest.mark.parametrize("runs_on", ["its own stream", "the producer's", "a third"])
def test_input_is_read_after_its_producer_has_written_it(gpu, cuda, image, runs_on):
    stream = gpu.Stream()
    chosen = {"the producer's": stream, "a third": gpu.Stream()}.get(runs_on)
    orb = saccade.Orb(saccade.Device(backend="cuda", cuda_stream=chosen))
    expected = orb.detect(image)
    source = gpu.upload(image)
    # The first rounds allocate and compile, which waits for everything.
    for _ in range(3):
        target = gpu.upload(0 * image)
        with gpu.on(stream):
            gpu.stall()
            target[:] = source
            assert orb.detect(target) == expected


def test_a_field_goes_out_with_no_copy(gpu, cuda, shifted):
    flow = saccade.DenseFlow(cuda)
    field = flow.compute(*map(gpu.upload, shifted))
    tensor = gpu.module.from_dlpack(field)
    assert gpu.address(tensor) == gpu.address(gpu.module.from_dlpack(field.device_vectors))
    assert np.array_equal(gpu.download(tensor), flow.compute(*shifted).vectors)
    assert flow.compute(*shifted, initial=tensor) == flow.compute(*shifted, initial=field)
    tensor[:] = 7
    assert (gpu.download(tensor) == 7).all()
    assert (pickle.loads(pickle.dumps(field)).device_vectors == 7).all()


def test_a_field_is_not_reused_while_a_consumer_has_work_queued_on_it(gpu, cuda, shifted):
    a, b = shifted
    flow = saccade.DenseFlow(cuda)
    expected = flow.compute(a, b).vectors.copy()
    stream = gpu.Stream()
    # The first rounds allocate and compile, which waits for everything.
    for _ in range(3):
        copy = gpu.upload(0 * expected)
        with gpu.on(stream):
            tensor = gpu.module.from_dlpack(flow.compute(a, b))
            gpu.stall()
            copy[:] = tensor
            del tensor
        for _ in range(4):
            flow.compute(b, a)
        stream.synchronize()
        assert np.array_equal(gpu.download(copy), expected)


def test_needles_stay_on_the_gpu(gpu, cuda):
    needles = saccade.NeedleMap(cuda).compute(gpu.upload(np.ones((40, 50, 2), np.float32)))
    for name in ("vertices", "colors"):
        tensor = gpu.module.from_dlpack(getattr(needles, "device_" + name))
        assert np.array_equal(gpu.download(tensor), getattr(needles, name))
