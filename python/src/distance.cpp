// saccade/distance_field.hpp.
#include "bind.hpp"

namespace saccade::python {
namespace {

/// A grid's values, which Python indexes by z, y and x.
template <class T>
struct Cells {
  std::shared_ptr<const T> values;
  std::array<int, 3> size{};
  Memory memory = Memory::host;
};

template <class T>
Cells<T> cells_of(std::vector<T> values, const std::array<int, 3>& size) {
  const auto kept = std::make_shared<std::vector<T>>(std::move(values));
  return {{kept, kept->data()}, size};
}

struct PythonDistanceField : DistanceField {
  explicit PythonDistanceField(const Device& device)
      : DistanceField(device),
        memory(device.backend() == Backend::cuda ? Memory::cuda : Memory::host) {}

  Memory memory;
  std::array<int, 3> size{};
};

struct DistanceSamples {
  std::vector<DistanceSample> rows;
};

template <auto kField>
auto distance_column(const DistanceSamples& samples) {
  return column(std::span<const DistanceSample>(samples.rows), kField);
}

}  // namespace

template <class T>
struct Convert<Cells<T>> {
  static std::string type(Role role) {
    return role == Role::argument ? "Array" : array_type(kElement<T>->scalar);
  }
  static nb::object store(const Cells<T>& cells, nb::handle owner) {
    const auto [columns, rows, layers] = cells.size;
    return make_array({cells.values.get(), static_cast<std::size_t>(layers),
                       static_cast<std::size_t>(rows), 0, cells.memory},
                      {kElement<T>->scalar, columns}, Extent::image, owner);
  }
};

void define_distance(nb::module_& module) {
  Field<OccupancyGrid> cells{
      "cells", [](const OccupancyGrid& grid) { return cells_of(grid.cells, grid.size); },
      "They are indexed by z, y and x: -1 is free, 0 unseen and 1 occupied."};
  cells.load = [](void* record, const Given& given, Call& call) {
    const nb::object numpy = nb::module_::import_("numpy");
    const nb::object array = numpy.attr("asarray")(given.object);
    if (nb::cast<int>(array.attr("ndim")) != 3)
      given.refuse("an array that is indexed by z, y and x", PyExc_ValueError);
    // False would read as unseen, where its owner may mean free.
    if (!array.attr("dtype").attr("kind").equal(nb::str("i")))
      given.refuse("signed integers: -1 for free, 0 for unseen, 1 for occupied");
    auto& grid = *static_cast<OccupancyGrid*>(record);
    grid.size =
        Convert<std::array<int, 3>>::load({call.hold(array.attr("shape")), given.name}, call);
    std::ranges::reverse(grid.size);
    const nb::handle flat =
        call.hold(numpy.attr("sign")(array).attr("astype")("int8").attr("ravel")());
    grid.cells = Convert<std::vector<std::int8_t>>::load({flat, given.name}, call);
  };
  define_record<OccupancyGrid>(
      module, "OccupancyGrid", "A box of cubic cells, along the world's axes.",
      {{"origin", &OccupancyGrid::origin, "The first cell's centre, in metres."},
       {"cell_size", &OccupancyGrid::cell_size, "A cell's side, in metres."},
       cells});
  define_record<DistanceSamples>(
      module, "DistanceSamples",
      "The field at some points. All is NaN outside the grid, and where it is unseen.",
      {{"distance", distance_column<&DistanceSample::distance>,
        "The metres to the nearest occupied cell's centre."},
       {"gradient", distance_column<&DistanceSample::gradient>,
        "It points away from that cell, and has about unit length."}},
      "Counted");
  using Self = PythonDistanceField;
  const auto compute = [](Self& field, const OccupancyGrid& grid) {
    field.compute(grid);
    field.size = grid.size;
  };
  const auto distances = [](Self& field) { return cells_of(field.distances(), field.size); };
  const auto on_device = [](Self& field) {
    return Cells<float>{field.device_distances(), field.size, field.memory};
  };
  const auto sample = [](Self& field, std::span<const Vec3> points) {
    return DistanceSamples{field.sample(points)};
  };
  Class<Self>(module, "DistanceField",
              "The exact Euclidean distance transform of a grid. Call compute, and then the "
              "others. What was never "
              "seen is no obstacle, so a planner must keep out of it too.")
      .init<Device>({"device"})
      .method("compute", {"grid"}, compute,
              "Takes an OccupancyGrid. The result stays on the device.")
      .method("distances", {}, distances,
              "Each cell's metres, indexed by z, y and x. It is NaN if the cell is unseen.")
      .method("device_distances", {}, on_device,
              "The same as a CudaArray on the cuda back end, with no copy.")
      .method("sample", {"points"}, sample,
              "Interpolates at points of shape (count, 3), in metres.");
}

}  // namespace saccade::python
