// saccade/flow.hpp and needles.hpp.
#include "bind.hpp"
#include "pending.hpp"

namespace saccade::python {
namespace {

using Initial = std::optional<FlowView>;

void define_dense_flow(nb::module_& module) {
  define_enum<FlowPreset>(
      module, "FlowPreset",
      "'fast' works at a quarter of the frames' resolution, 'balanced' at half and 'fine' at all "
      "of it.",
      {{"fast", FlowPreset::fast}, {"balanced", FlowPreset::balanced}, {"fine", FlowPreset::fine}});
  define_record<FlowOptions>(
      module, "FlowOptions", "How flow is computed.",
      {{"preset", &FlowOptions::preset,
        "The resolution of the flow. A finer preset keeps more detail, and takes longer."},
       {"validity", &FlowOptions::validity,
        "Also computes the backward flow, for FlowField.validity. It doubles the work."},
       {"warm_start", &FlowOptions::warm_start,
        "In a stream, also tries the last field, which helps with fast and steady motion."}});
  const auto validity = [](const FlowField& field) {
    const ImageView<std::uint8_t> mask = field.validity();
    return mask.data != nullptr ? std::optional(mask) : std::nullopt;
  };
  define_record<FlowField>(
      module, "FlowField",
      "A(x, y) looks like B(x + u, y + v). numpy.asarray() of it gives vectors, and DLPack gives "
      "device_vectors.",
      {{"vectors", &FlowField::view,
        "Each pixel's u and v, in pixels, of shape (height, width, 2).", Fetch::on_first_use},
       {"device_vectors", &FlowField::device_view,
        "On the cuda back end, this is the CudaArray that vectors copies. Elsewhere it is vectors.",
        Fetch::device_view},
       {"validity", validity,
        "The forward-backward check gives 255 where the flow back returns to the pixel, else 0. It "
        "is None without the validity option.",
        Fetch::on_first_use},
       {"width", &FlowField::width, "The frames' width, in pixels."},
       {"height", &FlowField::height, "The frames' height, in pixels."}},
      "ArrayRecord");
  const auto compute = [](DenseFlow& flow, FrameView a, FrameView b, Initial initial) {
    return flow.compute(a, b, initial.value_or(FlowView()));
  };
  const auto next = [](DenseFlow& flow, FrameView frame, Initial initial) {
    const FlowField field = flow.next(frame, initial.value_or(FlowView()));
    return field.empty() ? std::nullopt : std::optional(field);
  };
  using Frames = std::vector<FrameView>;
  const auto compute_batch = [](DenseFlow& flow, const Frames& a, const Frames& b) {
    return flow.compute_batch(a, b);
  };
  define_pending<FlowField>(module, "PendingFlow");
  Class<DenseFlow>(
      module, "DenseFlow",
      "Dense optical flow, by inverse search (DIS) and variational refinement. Call compute for a "
      "pair, or next with each frame of a video and reset between videos.")
      .init<Device, FlowOptions>({"device", "options"})
      .method("compute", {"a", "b", "initial"}, compute,
              "The flow between two grey frames of uint8, uint16 or float32. It starts a stream "
              "whose last frame is b. initial is a guess, taken where it fits better.")
      .method("next", {"frame", "initial"}, next,
              "The flow from the stream's last frame to this one; None for its first.")
      .method("submit", {"a", "b"}, &DenseFlow::submit,
              "As compute, but it returns at once, several calls overlap, and the stream stays.")
      .method("compute_batch", {"a", "b"}, compute_batch,
              "Submits each frame of a with its frame of b, and waits for all.")
      .method("reset", {}, &DenseFlow::reset,
              "Ends the stream, so that the next frame starts a new one.");
}

/// Needles' arrays, wherever the job left them.
struct VerticesOnDevice {
  const Vec3* data;
  std::size_t count;
};

}  // namespace

template <>
struct Convert<VerticesOnDevice> : ConvertArray<Vec3> {
  static nb::object store(const VerticesOnDevice& vertices, nb::handle owner) {
    const bool on_gpu = Owned::of(owner)->open_device()->backend() == Backend::cuda;
    return make_array({vertices.data, vertices.count, 1, 0, on_gpu ? Memory::cuda : Memory::host},
                      *kElement<Vec3>, Extent::list, owner);
  }
};

namespace {

template <auto kGet>
VerticesOnDevice on_device(const Needles& needles) {
  constexpr std::size_t kVerticesInCell = 6;
  return {(needles.*kGet)(), kVerticesInCell * needles.rows() * needles.columns()};
}

void define_needles(nb::module_& module) {
  using Options = NeedleOptions;
  define_record<Options>(
      module, "NeedleOptions", "The grid and the scale of a needle map.",
      {{"cell_size", &Options::cell_size,
        "A cell's side, 1 to 256 pixels. Larger cells give fewer, longer needles."},
       {"max_flow", &Options::max_flow,
        "The flow of a full-length needle, in pixels; 0 takes the fastest cell's. Raising it "
        "shortens the needles."},
       {"x_scale", &Options::x_scale, "Multiplies the vertices' x in pixels; 0 means 1 / width."},
       {"y_scale", &Options::y_scale,
        "Multiplies the vertices' y in pixels; 0 means 1 / height."}});
  const auto means = [](const Needles& needles) {
    return FlowView{needles.means().data(), needles.columns(), needles.rows()};
  };
  constexpr Fetch kLater = Fetch::on_first_use;
  define_record<Needles>(
      module, "Needles", "A flow field as one arrow for each cell of a grid.",
      {{"columns", &Needles::columns, "The number of cells across the grid."},
       {"rows", &Needles::rows, "The number of cells down the grid."},
       {"cell_size", &Needles::cell_size, "A cell's side, in pixels."},
       {"max_flow", &Needles::max_flow, "The flow of a full-length needle, in pixels.", kLater},
       {"means", means, "Each cell's mean flow in pixels, of shape (rows, columns, 2).", kLater},
       {"vertices", &Needles::vertices, "Each cell has two triangles, laid out as OpenCV's are.",
        kLater},
       {"colors", &Needles::colors, "Each vertex's red, green and blue, from 0 to 1.", kLater},
       {"device_vertices", on_device<&Needles::device_vertices>,
        "On the cuda back end, this is the vertices as a CudaArray. Elsewhere it is vertices.",
        Fetch::device_view},
       {"device_colors", on_device<&Needles::device_colors>,
        "On the cuda back end, this is the colours as a CudaArray. Elsewhere it is colors.",
        Fetch::device_view}});
  const auto compute = [](NeedleMap& map, const FlowView& field) { return map.compute(field); };
  Class<NeedleMap>(module, "NeedleMap", "Makes needle maps.")
      .init<Device, Options>({"device", "options"})
      .method("compute", {"field"}, compute,
              "Takes a FlowField, or float32 of shape (height, width, 2).");
}

void define_flow_files(nb::module_& module) {
  const auto known = [](const FlowView& field) {
    Image<std::uint8_t> mask(field.width, field.height);
    const auto* bytes = reinterpret_cast<const std::byte*>(field.data);
    const std::size_t stride = std::max(field.stride_bytes, sizeof(FlowVector) * field.width);
    for (int y = 0; y < field.height; ++y) {
      const auto* row = reinterpret_cast<const FlowVector*>(bytes + y * stride);
      for (int x = 0; x < field.width; ++x) mask(x, y) = is_known(row[x]) ? 255 : 0;
    }
    return mask;
  };
  define_function(module, "is_known", {"field"}, +known,
                  "255 where a field's flow is known, and 0 where it is NaN or over 1e9 in size.");
  define_function(module, "read_flow", {"path"}, read_flow,
                  "Reads Middlebury's .flo or KITTI's PNG. Unknown flow is 1e10.");
  define_function(module, "write_flow", {"path", "field"}, write_flow,
                  "Writes KITTI's PNG if the name ends in .png, and otherwise .flo.");
}

}  // namespace

void define_flow(nb::module_& module) {
  define_dense_flow(module);
  define_needles(module);
  define_flow_files(module);
}

}  // namespace saccade::python
