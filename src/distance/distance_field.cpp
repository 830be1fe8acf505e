// The public DistanceField: checks its input, and hands it to the device's back end.
#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "core/checks.hpp"
#include "distance/engine.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {

class DistanceBackend {
 public:
  explicit DistanceBackend(Device device)
      : device_(std::move(device)),
        engine_(device_.backend() == Backend::cpu
                    ? make_cpu_distances(DeviceContext::of(device_)->pool())
                    : make_gpu_distances(device_)) {}

  void compute(const OccupancyGrid& grid) {
    const auto [columns, rows, layers] = grid.size;
    const std::size_t cells = checked_grid_cells({1.0 * columns, 1.0 * rows, 1.0 * layers});
    if (grid.cells.size() != cells) {
      throw InvalidArgument(fmt::format("the grid is {}x{}x{}, but has {} cells", columns, rows,
                                        layers, grid.cells.size()));
    }
    if (!(std::isnormal(grid.cell_size) && grid.cell_size > 0) ||
        !std::isfinite(grid.origin.x + grid.origin.y + grid.origin.z))
      throw InvalidArgument("the grid's cell size must be above 0, and its origin finite");
    cells_ = 0;
    engine_->compute({columns, rows, layers, grid.cell_size, std::bit_cast<Point>(grid.origin)},
                     grid.cells);
    cells_ = cells;
  }

  DistanceEngine& computed() {
    if (cells_ == 0) throw InvalidArgument("the distance field is empty; call compute() first");
    return *engine_;
  }

  std::vector<float> distances() {
    std::vector<float> metres(cells_);
    computed().read(metres);
    return metres;
  }

 private:
  Device device_;
  std::unique_ptr<DistanceEngine> engine_;
  std::size_t cells_ = 0;
};

}  // namespace detail

DistanceField::DistanceField(const Device& device)
    : backend_(std::make_unique<detail::DistanceBackend>(device)) {}
DistanceField::DistanceField(DistanceField&& other) noexcept = default;
DistanceField& DistanceField::operator=(DistanceField&& other) noexcept = default;
DistanceField::~DistanceField() = default;

void DistanceField::compute(const OccupancyGrid& grid) { backend_->compute(grid); }

std::vector<float> DistanceField::distances() { return backend_->distances(); }

std::shared_ptr<const float> DistanceField::device_distances() {
  if (std::shared_ptr<const float> shared = backend_->computed().share()) return shared;
  const auto copy = std::make_shared<std::vector<float>>(distances());
  return {copy, copy->data()};
}

std::vector<DistanceSample> DistanceField::sample(std::span<const Vec3> points) {
  // A chunk's points and samples take 28 MB of a device's memory.
  constexpr std::size_t kPointsInChunk = std::size_t{1} << 20U;
  detail::DistanceEngine& engine = backend_->computed();
  std::vector<DistanceSample> samples(points.size());
  for (std::size_t first = 0; first < points.size(); first += kPointsInChunk) {
    const std::size_t count = std::min(kPointsInChunk, points.size() - first);
    engine.sample(points.subspan(first, count), std::span(samples).subspan(first, count));
  }
  return samples;
}

}  // namespace saccade
