// What is free, what is occupied, and how far the nearest obstacle is: for a planner.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"

namespace saccade {

/// A box of cubic cells, along the world's axes.
struct OccupancyGrid {
  static constexpr std::int8_t kFree = -1;
  static constexpr std::int8_t kUnseen = 0;
  static constexpr std::int8_t kOccupied = 1;

  /// The first cell's centre, in metres.
  Vec3 origin;
  /// A cell's side in metres, above 0.
  float cell_size = 0;
  /// The cells along x, y and z: each from 1 to 16,384, and at most 2^28 in all.
  std::array<int, 3> size{};
  /// They go x fastest, and then y. Any negative value is free, and any positive one occupied.
  std::vector<std::int8_t> cells;
};

/// The field at one point. All of it is NaN outside the grid, and in a cell that is unseen.
struct DistanceSample {
  /// It is the distance to the nearest occupied cell's centre, in metres.
  float distance = 0;
  /// It points away from that cell, and has about unit length.
  Vec3 gradient;
};

namespace detail {
class DistanceBackend;
}

/// The exact Euclidean distance transform of a grid. Call compute(), and then the others any number
/// of times. What was never seen is no obstacle, so a planner must keep out of it too. One thread
/// at a time may use it.
class DistanceField {
 public:
  explicit DistanceField(const Device& device);
  DistanceField(DistanceField&& other) noexcept;
  DistanceField& operator=(DistanceField&& other) noexcept;
  ~DistanceField();

  /// The result stays on the device.
  void compute(const OccupancyGrid& grid);

  /// Each cell's distance in metres, in the grid's order. It is NaN for an unseen cell, and
  /// infinity if none is occupied.
  [[nodiscard]] std::vector<float> distances();
  /// The same in the GPU's memory on CUDA, and otherwise in the host's. The field's next compute()
  /// leaves them alone for as long as the pointer is held.
  [[nodiscard]] std::shared_ptr<const float> device_distances();

  /// Interpolates trilinearly between the cells that have been seen, at points of the world.
  [[nodiscard]] std::vector<DistanceSample> sample(std::span<const Vec3> points);

 private:
  std::unique_ptr<detail::DistanceBackend> backend_;
};

}  // namespace saccade
