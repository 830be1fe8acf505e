// The variational refinement of one tile on the CPU. A vector holds every other pixel of a row.
#include <algorithm>
#include <array>

#include "flow/dense/cpu_steps.hpp"
#include "flow/dense/kernels/tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/dense/cpu_refine.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// The planes that follow the warped ones.
enum {
  kConstraintPlanes = kWarpedPlanes,
  kRightEdgeWeightPlane = kConstraintPlanes + 9,
  kDownEdgeWeightPlane,
  kRightDiffusivityPlane,
  kDownDiffusivityPlane,
  kEquationPlanes,
  kPlanes = kEquationPlanes + 5
};

// A row of the tile holds that row of each plane in turn. The extra cache line keeps rows from
// mapping to the same cache sets.
constexpr int kPlaneRow = 128;
constexpr int kHalfRow = kPlaneRow / 2;
constexpr int kTileRow = kPlanes * kPlaneRow + 16;
constexpr int kTileRows = kCpuTileHeight + 2 * kTileBorder;
static_assert(kCpuTileWidth + 2 * kTileBorder <= kPlaneRow);

using Real = Floats;
HWY_INLINE Real real(float value) { return all(value); }
HWY_INLINE Real least(Real a, Real b) { return hn::IfThenElse(a < b, a, b); }
HWY_INLINE Real greatest(Real a, Real b) { return hn::IfThenElse(a > b, a, b); }
HWY_INLINE Real inverse_root(Real value) { return hn::ApproximateReciprocalSqrt(value); }
HWY_INLINE Real if_positive(Real test, Real yes, Real no) {
  return hn::IfThenElse(test > all(0), yes, no);
}

struct TilePlace {
  float* values;
  int parity;
};

HWY_INLINE Real tile_value(TilePlace place, int plane, int across, int down) {
  return load(place.values + plane * kPlaneRow + down * kTileRow +
              split_offset(place.parity, across, kHalfRow));
}

HWY_INLINE Real get(TilePlace place, int plane) { return tile_value(place, plane, 0, 0); }

template <class... Values>
HWY_INLINE void put(TilePlace place, int first_plane, Values... values) {
  (store(values, place.values + first_plane++ * kPlaneRow), ...);
}

#include "flow/dense/kernels/energy.h"

HWY_INLINE NeighbourWeights diffusivities_at(TilePlace place) {
  return {tile_value(place, kRightDiffusivityPlane, -1, 0), get(place, kRightDiffusivityPlane),
          tile_value(place, kDownDiffusivityPlane, 0, -1), get(place, kDownDiffusivityPlane)};
}

HWY_INLINE Floats clamped(Floats values, int count) {
  return least(greatest(values, all(0)), all(static_cast<float>(count - 1)));
}

// Samples B bicubically at points that lie within it.
HWY_INLINE Floats sample_b(const LevelPair& pair, Floats x, Floats y) {
  const Ints left = truncated(x);
  const Ints top = truncated(y);
  const CubicWeights across = cubic_weights(x - to_floats(left));
  const CubicWeights down = cubic_weights(y - to_floats(top));
  const auto moved = [](Ints index, int by, int count) HWY_ATTR {
    return hn::Min(hn::Max(index + all_ints(by), all_ints(0)), all_ints(count - 1));
  };
  const bool whole_runs =
      hn::AllTrue(kFloats, all_of(x >= all(1), x < all(static_cast<float>(pair.width - 2))));
  const auto along_row = [&](int row) HWY_ATTR {
    const Ints start = moved(top, row, pair.height) * all_ints(pair.width);
    if (whole_runs) {
      std::array<int, kLanes> starts;
      hn::StoreU(start + left, kInts, starts.data());
      const Runs runs = runs_at(pair.b - 1, starts.data());
      return cubic_sum(across, runs.first, runs.second, runs.third, runs.fourth);
    }
    const auto at = [&](int column) HWY_ATTR {
      return hn::GatherIndex(kFloats, pair.b, start + moved(left, column, pair.width));
    };
    return cubic_sum(across, at(-1), at(0), at(1), at(2));
  };
  return cubic_sum(down, along_row(-1), along_row(0), along_row(1), along_row(2));
}

// Returns `count` values of a row from `first` on, with its border replicated.
template <class Value>
HWY_INLINE const float* with_replicated_border(const Value* row, int width, int first, int count,
                                               Value* room) {
  if (first >= 0 && first + count <= width) return reinterpret_cast<const float*>(row + first);
  const int before = max_int(-first, 0);
  const int within = min_int(first + count, width) - (first + before);
  std::fill_n(room, before, row[0]);
  std::copy_n(row + first + before, within, room + before);
  std::fill(room + before + within, room + count, row[width - 1]);
  return reinterpret_cast<const float*>(room);
}

class TileSolver {
 public:
  HWY_INLINE TileSolver(const LevelPair& pair, const FlowRefineParams& refine_params,
                        const FlowTile& tile, float* scratch)
      : pair_(pair),
        effort_(refine_params),
        tile_(tile),
        scratch_(scratch),
        left_(tile.left - kTileBorder),
        top_(tile.top - kTileBorder),
        half_width_(divide_up(tile.width + 2 * kTileBorder, 2 * kLanes) * kLanes),
        first_(max_int(tile.top - kTileMargin, 0)),
        end_(min_int(tile.top + tile.height + kTileMargin, pair.height)) {}

  HWY_INLINE void solve(const PixelMotion* field, PixelMotion* refined) {
    for (int y = first_ - kTileHalo; y < end_ + kTileHalo; ++y) {
      warp_row(field, y);
      if (y - kTileHalo >= first_) linearise_row(y - kTileHalo);
    }
    store_edge_weights(first_ - 1);
    // The half sweeps run as a wavefront, each one row behind the last, so that few rows are in use
    // at a time.
    const int halves = 2 * effort_.sweeps;
    for (int round = 0; round < effort_.reweightings; ++round) {
      store_diffusivities(first_ - 1);
      for (int lead = first_; lead < end_ + halves; ++lead) {
        if (lead < end_) store_equations(lead);
        for (int half = max_int(lead - end_, 0); half < min_int(halves, lead - first_); ++half) {
          const int y = lead - 1 - half;
          (y + left_ + half) % 2 == 0 ? sor_row<0>(y) : sor_row<1>(y);
        }
      }
    }
    for (int y = tile_.top; y < tile_.top + tile_.height; ++y) write_median_row(y, refined);
  }

 private:
  [[nodiscard]] HWY_INLINE TilePlace place_of(int y, int parity, int index) const {
    return {scratch_ + (y - top_) * kTileRow + parity * kHalfRow + index, parity};
  }

  [[nodiscard]] HWY_INLINE Floats columns_of(int parity, int index) const {
    return hn::Iota(kFloats, 0) * all(2) + all(static_cast<float>(left_ + 2 * index + parity));
  }

  // Calls work(place, x) for all of a row.
  template <class Work>
  HWY_INLINE void for_each_vector(int y, const Work& work) const {
    for (int index = 0; index < half_width_; index += kLanes) {
      work(place_of(y, 0, index), columns_of(0, index));
      work(place_of(y, 1, index), columns_of(1, index));
    }
  }

  static HWY_INLINE Mask between(Floats values, int first, int end) {
    return all_of(values > all(static_cast<float>(first) - 0.5F),
                  values < all(static_cast<float>(end) - 0.5F));
  }

  HWY_INLINE void warp_row(const PixelMotion* field, int y) const {
    const LevelPair pair = pair_;
    const int row = clamp_index(y, pair.height);
    std::array<PixelMotion, kPlaneRow> motion_room;
    std::array<float, kPlaneRow> grey_room;
    const float* motions = with_replicated_border(field + row * pair.width, pair.width, left_,
                                                  2 * half_width_, motion_room.data());
    const float* greys = with_replicated_border(pair.a + row * pair.width, pair.width, left_,
                                                2 * half_width_, grey_room.data());
    for (int index = 0; index < half_width_; index += kLanes) {
      Floats u[2], v[2], a[2];
      hn::LoadInterleaved4(kFloats, motions + 4 * index, u[0], v[0], u[1], v[1]);
      hn::LoadInterleaved2(kFloats, greys + 2 * index, a[0], a[1]);
      for (int parity = 0; parity < 2; ++parity) {
        const Floats to_x = clamped(columns_of(parity, index), pair.width) + u[parity];
        const Floats to_y = all(static_cast<float>(row)) + v[parity];
        const Floats b = sample_b(pair, clamped(to_x, pair.width), clamped(to_y, pair.height));
        const Mask in_bounds = all_of(between(to_x, 0, pair.width), between(to_y, 0, pair.height));
        put(place_of(y, parity, index), kUPlane, u[parity], v[parity],
            all(pair.gain / 2) * (a[parity] + b), all(pair.gain) * (b - a[parity]),
            where(in_bounds, all(1)));
      }
    }
  }

  HWY_INLINE void store_edge_weights(int y) const {
    const float smoothness = effort_.smoothness;
    const float downwards = y >= 0 && y + 1 < pair_.height ? smoothness : 0;
    for_each_vector(y, [&](TilePlace place, Floats x) HWY_ATTR {
      put(place, kRightEdgeWeightPlane,
          where(between(x, 0, pair_.width - 1), edge_weight_to(place, 1, 0, smoothness)),
          edge_weight_to(place, 0, 1, downwards));
    });
  }

  HWY_INLINE void linearise_row(int y) const {
    for_each_vector(y, [](TilePlace place, Floats /*x*/) HWY_ATTR {
      const auto [a, b, c] = constraints_at(place);
      put(place, kConstraintPlanes, a.x, a.y, a.t, b.x, b.y, b.t, c.x, c.y, c.t);
    });
    store_edge_weights(y);
  }

  HWY_INLINE void store_diffusivities(int y) const {
    for_each_vector(y, [](TilePlace place, Floats /*x*/) HWY_ATTR {
      put(place, kRightDiffusivityPlane,
          diffusivity_to(place, 1, 0, get(place, kRightEdgeWeightPlane)),
          diffusivity_to(place, 0, 1, get(place, kDownEdgeWeightPlane)));
    });
  }

  HWY_INLINE void store_equations(int y) const {
    store_diffusivities(y);
    const int first = max_int(tile_.left - kTileMargin, 0);
    const int end = min_int(tile_.left + tile_.width + kTileMargin, pair_.width);
    for_each_vector(y, [=](TilePlace place, Floats x) HWY_ATTR {
      const auto constraint = [&](int plane) HWY_ATTR {
        return FlowConstraint{get(place, plane), get(place, plane + 1), get(place, plane + 2)};
      };
      const auto [rate_u, rate_v, coupling, constant_u, constant_v] =
          equations_at(place,
                       {constraint(kConstraintPlanes), constraint(kConstraintPlanes + 3),
                        constraint(kConstraintPlanes + 6)},
                       diffusivities_at(place), where(between(x, first, end), all(1)));
      put(place, kEquationPlanes, rate_u, rate_v, coupling, constant_u, constant_v);
    });
  }

  template <int kParity>
  HWY_INLINE void sor_row(int y) const {
    TilePlace place = place_of(y, kParity, 0);
    for (const float* end = place.values + half_width_; place.values < end;
         place.values += kLanes) {
      const PixelEquations equations{get(place, kEquationPlanes), get(place, kEquationPlanes + 1),
                                     get(place, kEquationPlanes + 2),
                                     get(place, kEquationPlanes + 3),
                                     get(place, kEquationPlanes + 4)};
      const RealMotion motion = sor_update(place, equations, diffusivities_at(place));
      put(place, kUPlane, motion.u, motion.v);
    }
  }

  HWY_INLINE void write_median_row(int y, PixelMotion* refined) const {
    std::array<PixelMotion, kPlaneRow> row;
    for (int index = 0; index < half_width_; index += kLanes) {
      const TilePlace even = place_of(y, 0, index);
      const TilePlace odd = place_of(y, 1, index);
      hn::StoreInterleaved4(median_at(even, kUPlane), median_at(even, kVPlane),
                            median_at(odd, kUPlane), median_at(odd, kVPlane), kFloats,
                            reinterpret_cast<float*>(&row[2 * index]));
    }
    std::copy_n(&row[kTileBorder], tile_.width, refined + y * pair_.width + tile_.left);
  }

  LevelPair pair_;
  FlowRefineParams effort_;
  FlowTile tile_;
  float* scratch_;
  int left_, top_;  // Where the scratch starts, in the level.
  int half_width_;
  int first_, end_;  // The rows that are solved.
};

HWY_FLATTEN void solve_tile(const LevelPair& pair, const FlowRefineParams& refine_params,
                            const FlowTile& tile, const PixelMotion* field, float* scratch,
                            PixelMotion* refined) {
  TileSolver(pair, refine_params, tile, scratch).solve(field, refined);
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(solve_tile);

std::size_t tile_scratch_floats() { return HWY_NAMESPACE::kTileRow * HWY_NAMESPACE::kTileRows; }

void refine_tile(const LevelPair& pair, const FlowRefineParams& refine_params, const FlowTile& tile,
                 const PixelMotion* field, float* scratch, PixelMotion* refined) {
  HWY_DYNAMIC_DISPATCH(solve_tile)(pair, refine_params, tile, field, scratch, refined);
}

}  // namespace saccade::detail
#endif
