#include "odometry/pose_terms.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "odometry/pose_terms.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

/// A vector of landmarks, on the plane z = 1.
struct Projected {
  Floats x, y, inverse_depth;
  Floats first_error, second_error, squared_error;
};

HWY_INLINE Projected project(const PoseTerms::Columns& columns, int first, const Pose& pose) {
  using enum PoseTerms::Column;
  constexpr float kMinDepth = 1e-3F;
  const auto column = [&](int which) HWY_ATTR { return load(&columns[which][first]); };
  const auto moved = [&](int axis) HWY_ATTR {
    Floats sum = column(kInverseDepth) * all(static_cast<float>(pose.translation[axis]));
    for (int other = 0; other < 3; ++other)
      sum += column(kX + other) * all(static_cast<float>(pose.rotation[3 * axis + other]));
    return sum;
  };
  const Floats z = moved(2);
  const Floats inverse = all(1) / hn::Max(z, all(kMinDepth));
  const Floats x = moved(0) * inverse;
  const Floats y = moved(1) * inverse;
  const Floats along = column(kWhiteU) * (x - column(kU));
  const Floats across = column(kWhiteUV) * (x - column(kU)) + column(kWhiteV) * (y - column(kV));
  return {x,
          y,
          column(kInverseDepth) * inverse,
          along,
          across,
          hn::IfThenElse(z > all(kMinDepth), squared(along) + squared(across), all(INFINITY))};
}

void measure_errors(const PoseTerms::Columns& columns, int count, const Pose& pose, float* errors) {
  for (int first = 0; first < count; first += kLanes)
    store(project(columns, first, pose).squared_error, errors + first);
}

PoseEquations sum_terms(const PoseTerms::Columns& columns, int count, const Pose& pose,
                        bool only_proven, float width) {
  using enum PoseTerms::Column;
  Floats sums[6][7];
  for (auto& row : sums) {
    for (Floats& sum : row) sum = all(0);
  }
  for (int first = 0; first < count; first += kLanes) {
    const auto column = [&](int which) HWY_ATTR { return load(&columns[which][first]); };
    const Projected at = project(columns, first, pose);
    const Floats scaled_error = at.squared_error * all(1 / (width * width));
    const Mask counts = all_of(scaled_error < all(25), column(kProven) >= all(only_proven ? 1 : 0));
    const Floats weight = all(1) / (all(1) + scaled_error);
    const Floats x_by_step[6] = {hn::Neg(at.inverse_depth), all(0),
                                 at.x * at.inverse_depth,   at.x * at.y,
                                 all(-1) - squared(at.x),   at.y};
    const Floats y_by_step[6] = {all(0),
                                 hn::Neg(at.inverse_depth),
                                 at.y * at.inverse_depth,
                                 all(1) + squared(at.y),
                                 hn::Neg(at.x * at.y),
                                 hn::Neg(at.x)};
    Floats upper[7];
    Floats lower[7];
    for (int index = 0; index < 6; ++index) {
      upper[index] = column(kWhiteU) * x_by_step[index];
      lower[index] = column(kWhiteUV) * x_by_step[index] + column(kWhiteV) * y_by_step[index];
    }
    upper[6] = at.first_error;
    lower[6] = at.second_error;
    for (int row = 0; row < 6; ++row) {
      for (int other = row; other < 7; ++other)
        sums[row][other] +=
            where(counts, weight * (upper[row] * upper[other] + lower[row] * lower[other]));
    }
  }
  PoseEquations equations;
  for (int row = 0; row < 6; ++row) {
    for (int other = row; other < 6; ++other)
      equations.hessian[6 * row + other] = equations.hessian[6 * other + row] =
          sum_of(sums[row][other]);
    equations.gradient[row] = sum_of(sums[row][6]);
  }
  return equations;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(measure_errors);
HWY_EXPORT(sum_terms);

void PoseTerms::clear(const Camera& camera, int count) {
  // A row of zeros has no depth, so the end of the last vector counts for nothing.
  constexpr int kWidestVector = 16;
  camera_ = camera;
  count_ = 0;
  for (std::vector<float>& column : columns_) column.assign(count + kWidestVector, 0);
  errors_.resize(count + kWidestVector);
}

void PoseTerms::add(Vec3 ray, float inverse_depth, Point2 pixel, std::array<float, 3> covariance,
                    bool is_proven) {
  // The whitening is the inverse of the covariance's Cholesky factor.
  const auto [xx, xy, yy] = covariance;
  const float across = 1 / std::sqrt(yy - xy * xy / xx);
  const std::array<float, kColumns> row{ray.x,
                                        ray.y,
                                        ray.z,
                                        inverse_depth,
                                        (pixel.x - camera_.cx) / camera_.fx,
                                        (pixel.y - camera_.cy) / camera_.fy,
                                        camera_.fx / std::sqrt(xx),
                                        -camera_.fx * across * xy / xx,
                                        camera_.fy * across,
                                        is_proven ? 1.0F : 0.0F};
  for (int column = 0; column < kColumns; ++column) columns_[column][count_] = row[column];
  ++count_;
}

std::span<const float> PoseTerms::squared_errors(const Pose& camera_from_guess) {
  HWY_DYNAMIC_DISPATCH(measure_errors)(columns_, count_, camera_from_guess, errors_.data());
  return std::span(errors_).first(count_);
}

float PoseTerms::median_error(const Pose& camera_from_guess, bool only_proven) {
  constexpr float kHopelessError = 1e6F;
  int count = 0;
  for (int index = 0; const float error : squared_errors(camera_from_guess)) {
    errors_[count] = error < kHopelessError ? error : kHopelessError;
    count += !only_proven || columns_[kProven][index++] != 0 ? 1 : 0;
  }
  std::nth_element(errors_.begin(), errors_.begin() + count / 2, errors_.begin() + count);
  return std::sqrt(errors_[count / 2]);
}

PoseEquations PoseTerms::sum(const Pose& camera_from_guess, bool only_proven, float width) const {
  return HWY_DYNAMIC_DISPATCH(sum_terms)(columns_, count_, camera_from_guess, only_proven, width);
}

}  // namespace saccade::detail
#endif
