// kernels/distance.h on the CPU. A vector holds cells that are side by side along x.
#include <algorithm>
#include <bit>

#include "distance/engine.hpp"
#include "runtime/cpu/large_vector.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distance/cpu_distances.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

void sweep_along_z(const DistanceParams& params, const std::int8_t* __restrict cells, int first,
                   int end, int* __restrict squares) {
  const int area = params.columns * params.rows;
  std::vector<int> line(end - first, kNoObstacle);
  int* __restrict distances = line.data();
  for (int layer = 0; layer < params.layers; ++layer) {
    for (int index = 0, at = layer * area + first; index < end - first; ++index, ++at)
      squares[at] = distances[index] =
          cells[at] > 0 ? 0 : min_int(distances[index] + 1, kNoObstacle);
  }
  for (int layer = params.layers - 1; layer >= 0; --layer) {
    for (int index = 0, at = layer * area + first; index < end - first; ++index, ++at) {
      distances[index] = min_int(distances[index] + 1, squares[at]);
      squares[at] = distances[index] * distances[index];
    }
  }
}

/// `nearer_of(steps)` gives the lesser of the two vectors that are so many steps away.
template <class Load>
HWY_INLINE Ints nearest_within(Ints least, int reach, const Load& nearer_of) {
  for (int first = 1; first <= reach && !hn::AllFalse(kInts, least > all_ints(first * first));
       first += 2) {
    least = hn::Min(least, hn::Min(nearer_of(first) + all_ints(first * first),
                                   nearer_of(first + 1) + all_ints((first + 1) * (first + 1))));
  }
  return least;
}

/// A layer's squares may be read a vector past their end.
void finish_layer(const DistanceParams& params, const std::int8_t* cells, const int* squares,
                  float* metres) {
  const int columns = params.columns;
  const int margin = columns + 1;
  std::vector<int> padded(columns + 2 * margin + kLanes, kNoObstacle * kNoObstacle);
  std::vector<int> states(columns + kLanes);
  std::vector<float> distances(columns + kLanes);
  int* line = &padded[margin];
  for (int y = 0; y < params.rows; ++y, cells += columns, metres += columns) {
    const bool is_seen =
        std::any_of(cells, cells + columns, [](std::int8_t cell) { return cell != 0; });
    std::fill_n(metres, is_seen ? 0 : columns, NAN);
    if (!is_seen) continue;
    const int after = params.rows - 1 - y;
    for (int x = 0; x < columns; x += kLanes) {
      const int* own = squares + y * columns + x;
      const auto is_cell = counting_from(x) < all_ints(columns);
      const Ints least = nearest_within(
          hn::IfThenElseZero(is_cell, load(own)), std::max(y, after), [&](int steps) HWY_ATTR {
            return hn::Min(load(own - std::min(steps, y) * columns),
                           load(own + std::min(steps, after) * columns));
          });
      store(hn::IfThenElse(is_cell, least, all_ints(kNoObstacle * kNoObstacle)), line + x);
    }
    std::copy_n(cells, columns, states.begin());
    for (int x = 0; x < columns; x += kLanes) {
      const auto is_unseen = load(&states[x]) == all_ints(0);
      const Ints least = nearest_within(
          hn::IfThenZeroElse(is_unseen, load(line + x)), columns - 1, [&](int steps) HWY_ATTR {
            return hn::Min(load(line + x - steps), load(line + x + steps));
          });
      const Mask has_obstacle =
          hn::RebindMask(kFloats, least < all_ints(kNoObstacle * kNoObstacle));
      const Floats distance = hn::IfThenElse(
          has_obstacle, all(params.cell_size) * hn::Sqrt(to_floats(least)), all(INFINITY));
      store(hn::IfThenElse(hn::RebindMask(kFloats, is_unseen), all(NAN), distance), &distances[x]);
    }
    std::copy_n(distances.begin(), columns, metres);
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(sweep_along_z);
HWY_EXPORT(finish_layer);

namespace {

class CpuDistances final : public DistanceEngine {
 public:
  explicit CpuDistances(ThreadPool& pool) : pool_(pool) {}

  void compute(const DistanceParams& params, std::span<const std::int8_t> cells) override {
    constexpr int kLinesInTask = 2048;
    constexpr int kWidestVector = 16;
    params_ = params;
    if (metres_.use_count() != 1) metres_ = std::make_shared<LargeVector<float>>();
    metres_->resize(cells.size());
    squares_.resize(cells.size() + kWidestVector);
    std::fill_n(&squares_[cells.size()], kWidestVector, 0);
    const int area = params.columns * params.rows;
    pool_.for_each_run(area, kLinesInTask, [&](int first, int end) {
      HWY_DYNAMIC_DISPATCH(sweep_along_z)(params, cells.data(), first, end, squares_.data());
    });
    pool_.for_each(params.layers, [&](int layer) {
      const std::size_t first = static_cast<std::size_t>(layer) * area;
      HWY_DYNAMIC_DISPATCH(finish_layer)
      (params, &cells[first], &squares_[first], &(*metres_)[first]);
    });
  }

  void read(std::span<float> metres) override { std::ranges::copy(*metres_, metres.begin()); }
  std::shared_ptr<const float> share() override { return {metres_, metres_->data()}; }

  void sample(std::span<const Vec3> points, std::span<DistanceSample> samples) override {
    constexpr int kPointsInTask = 4096;
    pool_.for_each_run(static_cast<int>(points.size()), kPointsInTask, [&](int first, int end) {
      for (int index = first; index < end; ++index) {
        samples[index] = std::bit_cast<DistanceSample>(
            sample_distance(params_, metres_->data(), std::bit_cast<Point>(points[index])));
      }
    });
  }

 private:
  ThreadPool& pool_;
  DistanceParams params_{};
  LargeVector<int> squares_;
  std::shared_ptr<LargeVector<float>> metres_;
};

}  // namespace

std::unique_ptr<DistanceEngine> make_cpu_distances(ThreadPool& pool) {
  return std::make_unique<CpuDistances>(pool);
}

}  // namespace saccade::detail
#endif
