#include "robust/pose/cpu_models.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "robust/pose/cpu_models.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/packer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// The compiler's own vectors have the conditional operator, which the shared code needs.
using Real = float __attribute__((vector_size(sizeof(float) * kLanes)));

HWY_INLINE Real real(float value) { return value - Real{}; }
HWY_INLINE Real real_at(const float* values) {
  Real vector;
  std::memcpy(&vector, values, sizeof(vector));
  return vector;
}
HWY_INLINE Floats as_floats(const Real& vector) {
  return load(reinterpret_cast<const float*>(&vector));
}
HWY_INLINE Real real_sqrt(Real vector) {
  store(hn::Sqrt(as_floats(vector)), reinterpret_cast<float*>(&vector));
  return vector;
}

#include "robust/pose/kernels/models.h"

template <int kCount>
struct Reals {
  Real at[kCount];
};

HWY_INLINE Reals<kMatchSize> matches_at(const MatchColumns& matches, int first) {
  Reals<kMatchSize> match;  // NOLINT(*-member-init): it is filled at once.
  for (int index = 0; index < kMatchSize; ++index)
    match.at[index] = real_at(matches.column(index) + first);
  return match;
}

template <class Value>
HWY_INLINE Reals<kModelSize> in_all_lanes(const Value* model) {
  Reals<kModelSize> spread;  // NOLINT(*-member-init): it is filled at once.
  for (int entry = 0; entry < kModelSize; ++entry)
    spread.at[entry] = real(static_cast<float>(model[entry]));
  return spread;
}

float score_model(const PoseTask& task, const float* entries, float score_to_beat) {
  const Reals<kModelSize> model = in_all_lanes(entries);
  const MatchColumns matches = task.matches;
  const float slope = -1 / square(task.threshold);
  const float needed_per_block = score_to_beat * MatchColumns::kBlock / matches.padded_count();
  Real scores = real(0);
  float expected = 0;
  for (int block = 0; block < matches.count; block += MatchColumns::kBlock) {
    for (int first = block; first < std::min(block + MatchColumns::kBlock, matches.count);
         first += kLanes)
      scores += msac_gain(pose_error(task.kind, model.at, matches_at(matches, first).at), slope);
    // Bail out once the score is three standard deviations of a Poisson count below the pace that
    // it needs.
    expected += needed_per_block;
    if (expected > 9 && sum_of(as_floats(scores)) < expected - 3 * std::sqrt(expected)) return 0;
  }
  return sum_of(as_floats(scores));
}

ScoredPose search_samples(const PoseTask& task, int first, int end, float score_to_beat) {
  const int size = sample_size_of(task.kind);
  ScoredPose best{};
  Real sample[kMaxSampleSize * kMatchSize] = {};
  Real models[kMaxSolutions * kModelSize] = {};
  for (int start = first; start < end; start += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      std::array<int, kMaxSampleSize> indices{};
      draw_indices(task.seed, start + lane, size, task.matches.count, indices.data());
      for (int drawn = 0; drawn < size; ++drawn) {
        for (int index = 0; index < kMatchSize; ++index) {
          reinterpret_cast<float*>(&sample[kMatchSize * drawn + index])[lane] =
              task.matches.at(indices[drawn], index);
        }
      }
    }
    solve_pose_sample(task.kind, sample, models);
    for (int lane = 0; lane < std::min(kLanes, end - start); ++lane) {
      for (int solution = 0; solution < solution_count_of(task.kind); ++solution) {
        const Real* model = models + kModelSize * solution;
        if (std::isnan(model[0][lane])) continue;
        ScoredPose next{};
        for (int entry = 0; entry < kModelSize; ++entry) next.model[entry] = model[entry][lane];
        next.score = score_model(task, next.model, score_to_beat);
        if (next.score <= score_to_beat) continue;
        best = next;
        score_to_beat = next.score;
      }
    }
  }
  return best;
}

float store_pose_errors(const PoseTask& task, const PoseModel& entries, float* errors) {
  const Reals<kModelSize> model = in_all_lanes(entries.data());
  const MatchColumns matches = task.matches;
  const float slope = -1 / square(task.threshold);
  Real scores = real(0);
  for (int first = 0; first < matches.padded_count(); first += kLanes) {
    const Real error = pose_error(task.kind, model.at, matches_at(matches, first).at);
    store(as_floats(error), errors + first);
    scores += msac_gain(error, slope);
  }
  return sum_of(as_floats(scores));
}

float void_errors_behind(const PoseTask& task, const PoseModel& entries, float* errors) {
  const Reals<kModelSize> motion = in_all_lanes(entries.data());
  const Triple shift = row_of_matrix(motion.at, 3);
  const MatchColumns matches = task.matches;
  const float slope = -1 / square(task.threshold);
  const Real least = real(square(min_parallax(task)));
  Real scores = real(0);
  for (int first = 0; first < matches.padded_count(); first += kLanes) {
    const Reals<kMatchSize> match = matches_at(matches, first);
    const Triple from = times3(motion.at, first_ray(match.at));
    const Triple to = second_ray(match.at);
    const Triple normal = cross3(from, to);
    // These have the signs of the two depths.
    const Real first_depth = dot3(cross3(to, shift), normal);
    const Real second_depth = dot3(cross3(from, shift), normal);
    const Real given = real_at(errors + first);
    const Real in_front =
        (first_depth < second_depth ? first_depth : second_depth) > real(0) ? given : no_real();
    const Real error =
        dot3(normal, normal) > least * match.at[5] * dot3(from, from) ? in_front : given;
    store(as_floats(error), errors + first);
    scores += msac_gain(error, slope);
  }
  return sum_of(as_floats(scores));
}

int pack_within(const MatchColumns& matches, const float* errors, float radius, MatchTable& kept) {
  int count = 0;
  for (int first = 0; first < matches.count; first += kLanes) {
    const Packer packer(load(errors + first) < all(square(radius)));
    for (int index = 0; index < kMatchSize; ++index)
      packer.store_packed(load(matches.column(index) + first), kept.column(index) + count);
    count += packer.count();
  }
  return count;
}

template <int kFreedoms>
class NormalSums {
 public:
  explicit NormalSums(RobustLoss loss) : loss_(loss) {}

  /// Adds one residual of matches whose whole squared error is `error`.
  HWY_INLINE void add(Real error, Real residual, Real (&derivatives)[kFreedoms]) {
    // Every factor is masked, since 0 times NaN is NaN.
    const auto gated = [&](Real value) HWY_ATTR {
      return error < real(square(loss_.cutoff)) ? value : real(0);
    };
    const Real weight = gated(real(square(loss_.scale)) / (real(square(loss_.scale)) + error));
    residual = gated(residual);
    for (int row = 0; row < kFreedoms; ++row) {
      derivatives[row] = gated(derivatives[row]);
      const Real weighted = weight * derivatives[row];
      gradient_[row] += weighted * residual;
      for (int column = 0; column <= row; ++column)
        hessian_[row][column] += weighted * derivatives[column];
    }
  }

  [[nodiscard]] PoseNormalEquations totals() const {
    PoseNormalEquations equations;
    for (int row = 0; row < kFreedoms; ++row) {
      equations.gradient[row] = sum_of(as_floats(gradient_[row]));
      for (int column = 0; column <= row; ++column)
        equations.hessian[row][column] = sum_of(as_floats(hessian_[row][column]));
    }
    return equations;
  }

 private:
  RobustLoss loss_;
  Real hessian_[kFreedoms][kFreedoms] = {};
  Real gradient_[kFreedoms] = {};
};

template <int kFreedoms>
PoseNormalEquations linearize_epipolar(const MatchColumns& matches, const Real* model,
                                       std::span<const std::array<double, 9>> directions,
                                       RobustLoss loss) {
  Real along[kFreedoms][9];
  for (int entry = 0; entry < 9 * kFreedoms; ++entry)
    along[entry / 9][entry % 9] = real(static_cast<float>(directions[entry / 9][entry % 9]));
  NormalSums<kFreedoms> sums(loss);
  for (int first = 0; first < matches.count; first += kLanes) {
    const Reals<kMatchSize> match = matches_at(matches, first);
    const Triple from = first_ray(match.at);
    const Triple to = second_ray(match.at);
    const Triple line = times3(model, from);
    const Triple back =
        triple(dot3(column_of_matrix(model, 0), to), dot3(column_of_matrix(model, 1), to), real(0));
    const Real per_length = real(1) / real_sqrt(match.at[5] * (line.x * line.x + line.y * line.y) +
                                                match.at[2] * dot3(back, back));
    const Real residual = dot3(line, to) * per_length;
    // The derivative by the matrix is left * from' + to * right'.
    const Real shrink = -residual * per_length * per_length;
    const Triple left = mix3(to, per_length, triple(line.x, line.y, real(0)), shrink * match.at[5]);
    const Triple right = scale3(back, shrink * match.at[2]);
    Real d_residual_d_model[9];
    set_row(d_residual_d_model, 0, mix3(from, left.x, right, to.x));
    set_row(d_residual_d_model, 1, mix3(from, left.y, right, to.y));
    set_row(d_residual_d_model, 2, mix3(from, left.z, right, to.z));
    Real derivatives[kFreedoms];
    for (int index = 0; index < kFreedoms; ++index)
      derivatives[index] = dot9(d_residual_d_model, along[index]);
    sums.add(residual * residual, residual, derivatives);
  }
  return sums.totals();
}

PoseNormalEquations linearize_absolute(const MatchColumns& matches, const Real* model,
                                       RobustLoss loss) {
  NormalSums<6> sums(loss);
  for (int first = 0; first < matches.count; first += kLanes) {
    const Reals<kMatchSize> match = matches_at(matches, first);
    const Triple turned = times3(model, world_point(match.at));
    const Triple seen = in_camera(model, match.at);
    const Real error = reprojection_error(model, match.at);
    const Real per_depth = real(1) / seen.z;
    const Real pixels = real(1) / real_sqrt(match.at[2]);
    for (const int axis : {0, 1}) {
      const Real projected = (axis == 0 ? seen.x : seen.y) * per_depth;
      const Triple by_shift =
          scale3(triple(real(axis == 0 ? 1 : 0), real(axis), -projected), pixels * per_depth);
      const Triple by_turn = cross3(turned, by_shift);
      Real derivatives[6] = {by_turn.x, by_turn.y, by_turn.z, by_shift.x, by_shift.y, by_shift.z};
      sums.add(error, (projected - match.at[axis]) * pixels, derivatives);
    }
  }
  return sums.totals();
}

PoseNormalEquations linearize_model(const PoseTask& task, const PoseModel& entries,
                                    std::span<const std::array<double, 9>> directions,
                                    RobustLoss loss) {
  const Reals<kModelSize> model = in_all_lanes(entries.data());
  if (task.kind == kAbsoluteModel) return linearize_absolute(task.matches, model.at, loss);
  return task.kind == kEssentialModel
             ? linearize_epipolar<5>(task.matches, model.at, directions, loss)
             : linearize_epipolar<7>(task.matches, model.at, directions, loss);
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(search_samples);
HWY_EXPORT(store_pose_errors);
HWY_EXPORT(void_errors_behind);
HWY_EXPORT(pack_within);
HWY_EXPORT(linearize_model);

ScoredPose best_of_samples(const PoseTask& task, int first, int end, float score_to_beat) {
  return HWY_DYNAMIC_DISPATCH(search_samples)(task, first, end, score_to_beat);
}

float find_errors(const PoseTask& task, const PoseModel& model, std::vector<float>& errors) {
  errors.resize(task.matches.padded_count());
  return HWY_DYNAMIC_DISPATCH(store_pose_errors)(task, model, errors.data());
}

float void_behind(const PoseTask& task, const Pose& second_from_first, std::vector<float>& errors) {
  PoseModel motion{};
  std::ranges::copy(second_from_first.translation,
                    std::ranges::copy(second_from_first.rotation, motion.begin()).out);
  return HWY_DYNAMIC_DISPATCH(void_errors_behind)(task, motion, errors.data());
}

void keep_within(const MatchColumns& matches, const std::vector<float>& errors, float radius,
                 MatchTable& kept) {
  kept.reserve(matches.count);
  kept.finish(HWY_DYNAMIC_DISPATCH(pack_within)(matches, errors.data(), radius, kept));
}

PoseNormalEquations linearize_pose(const PoseTask& task, const PoseModel& model,
                                   std::span<const std::array<double, 9>> directions,
                                   RobustLoss loss) {
  return HWY_DYNAMIC_DISPATCH(linearize_model)(task, model, directions, loss);
}

}  // namespace saccade::detail
#endif
