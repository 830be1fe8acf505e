#include "robust/cpu_scoring.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "robust/cpu_scoring.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/packer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats row_at(const Point& row, Floats x, Floats y) {
  return hn::MulAdd(all(row.x), x, hn::MulAdd(all(row.y), y, all(row.z)));
}

struct Residuals {
  Floats x, y;  // The first points, transferred to the second image.
  Floats residual_x, residual_y, squares;
};

HWY_INLINE Residuals residuals_of(const PlanarTransform& map, const PairBlocks::Block& block,
                                  int first) {
  const Floats x1 = load(&block.x1[first]);
  const Floats y1 = load(&block.y1[first]);
  const Floats inverse_w = all(1.0F) / row_at(map.w, x1, y1);
  const Floats x = row_at(map.x, x1, y1) * inverse_w;
  const Floats y = row_at(map.y, x1, y1) * inverse_w;
  const Floats residual_x = load(&block.x2[first]) - x;
  const Floats residual_y = load(&block.y2[first]) - y;
  return {x, y, residual_x, residual_y, hn::MulAdd(residual_x, residual_x, squared(residual_y))};
}

float score_blocks(const PlanarTransform& shared_map, std::span<const PairBlocks::Block> blocks,
                   float radius, bool is_msac, float score_to_beat) {
  const PlanarTransform map = shared_map;
  const Floats limit = all(square(radius));
  const Floats slope = all(is_msac ? -1.0F / square(radius) : 0.0F);
  const float needed_per_block = score_to_beat / static_cast<float>(blocks.size());
  Floats scores = all(0.0F);
  float expected = 0;
  for (const PairBlocks::Block& block : blocks) {
    for (int first = 0; first < PairBlocks::kLength; first += kLanes) {
      const Floats squares = residuals_of(map, block, first).squares;
      scores += where(squares < limit, hn::MulAdd(squares, slope, all(1.0F)));
    }
    // Bail out once the score is three standard deviations of a Poisson count below the pace that
    // it needs.
    expected += needed_per_block;
    if (expected > 9.0F && sum_of(scores) < expected - 3.0F * std::sqrt(expected)) return 0;
  }
  return sum_of(scores);
}

void store_errors(const PlanarTransform& shared_map, std::span<const PairBlocks::Block> blocks,
                  float* errors) {
  const PlanarTransform map = shared_map;
  const Floats infinite = all(std::numeric_limits<float>::infinity());
  for (const PairBlocks::Block& block : blocks) {
    for (int first = 0; first < PairBlocks::kLength; first += kLanes, errors += kLanes) {
      const Floats squares = residuals_of(map, block, first).squares;
      store(hn::IfThenElse(squares < infinite, squares, infinite), errors);
    }
  }
}

/// Whether the sample's four triangles all keep their orientation, or all reverse it.
HWY_INLINE bool may_be_unfolded(const PointPair& a, const PointPair& b, const PointPair& c,
                                const PointPair& d) {
  const QuadAreas before =
      quad_areas({b.x1 - a.x1, b.y1 - a.y1, c.x1 - a.x1, c.y1 - a.y1, d.x1 - a.x1, d.y1 - a.y1});
  const QuadAreas after =
      quad_areas({b.x2 - a.x2, b.y2 - a.y2, c.x2 - a.x2, c.y2 - a.y2, d.x2 - a.x2, d.y2 - a.y2});
  const auto flips = [](float one, float other) {
    return float_to_bits(one) ^ float_to_bits(other);
  };
  const uint whole = flips(before.whole, after.whole);
  const uint differs = (whole ^ flips(before.parts.x, after.parts.x)) |
                       (whole ^ flips(before.parts.y, after.parts.y)) |
                       (whole ^ flips(before.parts.z, after.parts.z));
  return differs >> 31U == 0;
}

// The compiler vectorises these plain loops, and only the loads between them are scalar.
HWY_FLATTEN int draw_run(const FitParams& params, std::span<const PointPair> subset, int first,
                         int count, Sample* HWY_RESTRICT samples) {
  const int size = static_cast<int>(subset.size());
  const int doublings = prosac_doublings(size);
  const uint seed = params.seed;
  for (int at = 0; at < count; ++at) samples[at] = draw_sample(seed, first + at, size, doublings);
  if (params.sample_size != kHomographySample) return count;
  PointPair points[kHomographySample][kSampleRun];
  for (int at = 0; at < count; ++at) {
    for (int point = 0; point < kHomographySample; ++point)
      points[point][at] = subset[samples[at].index[point]];
  }
  int is_kept[kSampleRun];
  for (int at = 0; at < count; ++at)
    is_kept[at] =
        may_be_unfolded(points[0][at], points[1][at], points[2][at], points[3][at]) ? 1 : 0;
  int kept = 0;
  for (int at = 0; at < count; ++at) {
    samples[kept] = samples[at];
    kept += is_kept[at];
  }
  return kept;
}

HWY_FLATTEN int sum_chance_hits(const PlanarTransform& shared_map,
                                std::span<const PointPair> subset, float radius) {
  const PlanarTransform map = shared_map;
  const int size = static_cast<int>(subset.size());
  int hits = 0;
  for (int first = 0; first < null_pair_count(size); first += kSampleRun) {
    const int count = std::min(kSampleRun, null_pair_count(size) - first);
    int owns[kSampleRun];
    int others[kSampleRun];
    for (int at = 0; at < count; ++at) {
      const uint bits = null_pair_bits(first + at);
      owns[at] = random_below(bits, size);
      others[at] = random_below(bits >> 16U, size);
    }
    PointPair own[kSampleRun];
    PointPair other[kSampleRun];
    for (int at = 0; at < count; ++at) {
      own[at] = subset[owns[at]];
      other[at] = subset[others[at]];
    }
    for (int at = 0; at < count; ++at) {
      hits += packed_hits(squared_error(map, {own[at].x1, own[at].y1, other[at].x2, other[at].y2}),
                          squared_gap(own[at], other[at]), radius);
    }
  }
  return hits;
}

/// The matches within the gate, compacted. They are few, and accumulating them costs far more than
/// finding them.
struct GatedMatches {
  static constexpr int kBlocks = 8;
  static constexpr int kRoom = kBlocks * PairBlocks::kLength + kLanes;
  int count = 0;
  float x[kRoom], y[kRoom], residual_x[kRoom], residual_y[kRoom];
};

HWY_INLINE Floats gated_squares(const Gate& gate, Floats x, Floats y) {
  return hn::MulAdd(hn::MulAdd(all(gate.xx), x, all(gate.xy) * y), x, all(gate.yy) * squared(y));
}

HWY_INLINE void pass_gate(const Hypothesis& current, const Gate& gate,
                          std::span<const PairBlocks::Block> blocks, GatedMatches& kept,
                          Floats* sums) {
  int count = 0;
  for (const PairBlocks::Block& block : blocks) {
    for (int first = 0; first < PairBlocks::kLength; first += kLanes) {
      const Residuals residuals = residuals_of(current.map, block, first);
      const Mask is_inlier = residuals.squares < all(square(current.radius));
      sums[kInlierCount] += where(is_inlier, all(1.0F));
      sums[kInlierSquares] += where(is_inlier, residuals.squares);
      const Packer packer(hn::Abs(gated_squares(gate, residuals.residual_x, residuals.residual_y)) <
                          all(square(gate.cutoff)));
      packer.store_packed(residuals.x, kept.x + count);
      packer.store_packed(residuals.y, kept.y + count);
      packer.store_packed(residuals.residual_x, kept.residual_x + count);
      packer.store_packed(residuals.residual_y, kept.residual_y + count);
      count += packer.count();
    }
  }
  kept.count = count;
}

void sum_matches(const IrlsState& shared_state, std::span<const PairBlocks::Block> blocks,
                 FitSums& totals) {
  const Hypothesis current = shared_state.current;
  const Gate gate = shared_state.gate;
  const Floats scale = all(current.scale);
  Floats sums[kFitSumCount];
  for (Floats& sum : sums) sum = all(0.0F);
  GatedMatches kept;
  for (std::size_t done = 0; done < blocks.size(); done += GatedMatches::kBlocks) {
    pass_gate(
        current, gate,
        blocks.subspan(done, std::min<std::size_t>(GatedMatches::kBlocks, blocks.size() - done)),
        kept, sums);
    for (int first = 0; first < kept.count; first += kLanes) {
      // Every factor is masked, since 0 times NaN is NaN.
      const Mask counts = hn::FirstN(kFloats, std::min(kept.count - first, kLanes));
      const Floats residual_x = where(counts, load(kept.residual_x + first));
      const Floats residual_y = where(counts, load(kept.residual_y + first));
      const Floats squares = gated_squares(gate, residual_x, residual_y);
      const Floats weight =
          where(counts, squared(all(1.0F) - squared(squares * all(1 / square(gate.cutoff)))));
      const Floats u = where(counts, (load(kept.x + first) - all(current.centre_x)) * scale);
      const Floats v = where(counts, (load(kept.y + first) - all(current.centre_y)) * scale);
      ADD_TO_NORMAL_EQUATIONS(Floats, sums, weight, u, v, residual_x * scale, residual_y * scale);
      sums[kWeightedSquares] += weight * squares;
    }
  }
  for (int index = 0; index < kFitSumCount; ++index) totals[index] = sum_of(sums[index]);
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(draw_run);
HWY_EXPORT(sum_chance_hits);
HWY_EXPORT(score_blocks);
HWY_EXPORT(store_errors);
HWY_EXPORT(sum_matches);

void PairBlocks::assign(std::span<const PointPair> matches, std::size_t step) {
  blocks_.resize((matches.size() + kLength - 1) / kLength);
  if (blocks_.empty()) return;
  blocks_.back().x1.fill(std::numeric_limits<float>::quiet_NaN());
  std::size_t from = 0;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    Block& block = blocks_[index / kLength];
    block.x1[index % kLength] = matches[from].x1;
    block.y1[index % kLength] = matches[from].y1;
    block.x2[index % kLength] = matches[from].x2;
    block.y2[index % kLength] = matches[from].y2;
    from += step;
    if (from >= matches.size()) from -= matches.size();
  }
}

std::span<const Sample> draw_unfolded_samples(const FitParams& params,
                                              std::span<const PointPair> subset, int first, int end,
                                              std::array<Sample, kSampleRun>& room) {
  return std::span(room).first(
      HWY_DYNAMIC_DISPATCH(draw_run)(params, subset, first, end - first, room.data()));
}

int count_chance_hits(const PlanarTransform& map, std::span<const PointPair> subset, float radius) {
  return HWY_DYNAMIC_DISPATCH(sum_chance_hits)(map, subset, radius);
}

float score_map(const PlanarTransform& map, const PairBlocks& pairs, float radius, bool is_msac,
                float score_to_beat) {
  return HWY_DYNAMIC_DISPATCH(score_blocks)(map, pairs.blocks(), radius, is_msac, score_to_beat);
}

void find_squared_errors(const PlanarTransform& map, const PairBlocks& pairs,
                         std::vector<float>& errors) {
  errors.resize(pairs.blocks().size() * PairBlocks::kLength);
  HWY_DYNAMIC_DISPATCH(store_errors)(map, pairs.blocks(), errors.data());
}

FitSums sum_blocks(const IrlsState& state, const PairBlocks& pairs) {
  FitSums sums{};
  HWY_DYNAMIC_DISPATCH(sum_matches)(state, pairs.blocks(), sums);
  return sums;
}

}  // namespace saccade::detail
#endif
