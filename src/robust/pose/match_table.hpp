// Matches as the pose models read them: see kMatchSize.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "robust/pose/kernels/layout.h"
#include "saccade/pose.hpp"

namespace saccade::detail {

/// Columns of floats. They end in NaN up to a multiple of kBlock, unless a whole number of blocks
/// has been cut from longer ones.
struct MatchColumns {
  static constexpr int kBlock = 128;

  [[nodiscard]] const float* column(int index) const {
    return values + std::size_t{1} * index * pitch;
  }
  [[nodiscard]] float at(int row, int index) const { return column(index)[row]; }
  [[nodiscard]] int padded_count() const { return divide_up(count, kBlock) * kBlock; }
  /// The part that is searched.
  [[nodiscard]] MatchColumns subset() const {
    return {values, pitch, min_int(count, kMaxSubsetSize)};
  }

  const float* values = nullptr;
  int pitch = 0;
  int count = 0;
};

/// Call reserve(), write the columns, and then call finish().
class MatchTable {
 public:
  void reserve(int count);
  [[nodiscard]] float* column(int index) {
    return values_.data() + std::size_t{1} * index * pitch_;
  }
  void finish(int count);
  [[nodiscard]] MatchColumns columns() const { return {values_.data(), pitch_, count_}; }

 private:
  std::vector<float> values_;
  int pitch_ = 0;
  int count_ = 0;
};

/// A world point is `centre` + `scale` times its entry in the table.
struct WorldFrame {
  std::array<double, 3> centre{};
  double scale = 1;
};

/// The rows that are finite and that the lens can account for, shuffled.
struct PoseProblem {
  /// These two throw InvalidArgument if the points do not fit the camera's size.
  void assign(std::span<const Correspondence<double>> matches, const Camera& first,
              const Camera& second);
  WorldFrame assign(std::span<const Sighting> sightings, const Camera& camera);

  MatchTable table;
  std::vector<int> rows;  ///< Each one's index in the input.
};

/// Cameras that bring each view's points about the origin, as Hartley's normalisation does.
std::array<Camera, 2> conditioning_cameras(std::span<const Correspondence<double>> matches);

}  // namespace saccade::detail
