#include "flow/needles/cpu_needles.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/needles/cpu_needles.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

/// Columns of pixels are averaged this many at a time, so that their means stay in the L1 cache.
constexpr int kStripColumns = 1024;

struct ColumnMeans {
  std::array<float, kStripColumns> u, v, weight;
};

/// mean_of_column() for the kLanes columns from `x` on. A mean with no weight is not a number.
HWY_INLINE void average_columns(const float* top, const NeedleParams& params, int x,
                                ColumnMeans& means) {
  const Floats zero = all(0);
  Floats first_u = zero;
  Floats first_v = zero;
  Floats sum_u = zero;
  Floats sum_v = zero;
  Floats weight = zero;
  for (int y = 0; y < params.cell_size; ++y) {
    Floats u;
    Floats v;
    hn::LoadInterleaved2(kFloats, top + static_cast<std::size_t>(y) * params.row_floats + 2 * x, u,
                         v);
    const Mask known =
        all_of(hn::Abs(u) <= all(kLongestKnownFlow), hn::Abs(v) <= all(kLongestKnownFlow));
    first_u = hn::IfThenElse(weight == zero, u, first_u);
    first_v = hn::IfThenElse(weight == zero, v, first_v);
    sum_u += where(known, u - first_u);
    sum_v += where(known, v - first_v);
    weight += where(known, all(1));
  }
  store(first_u + sum_u / weight, &means.u[x]);
  store(first_v + sum_v / weight, &means.v[x]);
  store(weight, &means.weight[x]);
}

/// Returns the speed of the row's fastest cell.
float average_row(const NeedleParams& params, const float* field, int row, float* result) {
  const int side = params.cell_size;
  const int strip_cells = kStripColumns / side;
  ColumnMeans means;
  float fastest = 0;
  for (int first = 0; first < params.columns; first += strip_cells) {
    const int cells = std::min(strip_cells, params.columns - first);
    const float* const top =
        field + static_cast<std::size_t>(row * side) * params.row_floats + 2 * first * side;
    int x = 0;
    for (; x + kLanes <= cells * side; x += kLanes) average_columns(top, params, x, means);
    for (; x < cells * side; ++x) {
      const FlowMean mean = mean_of_column(top + 2 * x, params.row_floats, side);
      means.u[x] = mean.u;
      means.v[x] = mean.v;
      means.weight[x] = mean.weight;
    }
    for (int cell = 0; cell < cells; ++cell) {
      const int left = cell * side;
      fastest =
          std::max(fastest, write_cell_mean(&means.u[left], &means.v[left], &means.weight[left],
                                            side, row * params.columns + first + cell, result));
    }
  }
  return fastest;
}

void lay_out_row(const NeedleParams& shared_params, int row, float* result) {
  const NeedleParams params = shared_params;
  for (int cell = row * params.columns; cell < (row + 1) * params.columns; ++cell) {
    const Needle needle = needle_of_cell(params, cell, result);
    for (int corner = 0; corner < kNeedleVertices; ++corner) {
      write_needle_vertex(params, needle, cell, corner, result);
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(average_row);
HWY_EXPORT(lay_out_row);

void map_needles_on_cpu(ThreadPool& threads, NeedleParams params, const float* field,
                        float* result) {
  std::atomic<float> fastest = 0;
  threads.for_each(params.rows, [&](int row) {
    const float speed = HWY_DYNAMIC_DISPATCH(average_row)(params, field, row, result);
    for (float seen = fastest; speed > seen && !fastest.compare_exchange_weak(seen, speed);) {
    }
  });
  params.fastest_bits = static_cast<int>(float_to_bits(fastest));
  result[0] = full_length_flow(params);
  threads.for_each(params.rows, [&](int row) {
    HWY_DYNAMIC_DISPATCH(lay_out_row)(params, row, result);
  });
}

}  // namespace saccade::detail
#endif
