// The models' minimal solvers and errors. A GPU's work-item runs them on floats. The CPU runs the
// same code on vectors, with a sample or a match in each lane. So they never branch on a value, and
// have no include guard. The includer has layout.h, and defines:
//
//   Real               a float, or a vector with its operators
//   real(float)        that value in every lane
//   real_sqrt(Real)

// clang-format off
#include "robust/pose/kernels/real_algebra.h"
#include "robust/pose/kernels/epipolar.h"
#include "robust/pose/kernels/essential.h"
#include "robust/pose/kernels/absolute_pose.h"
// clang-format on

// Fills solution_count_of(kind) models. The first entry of one that is void is NaN.
DEVICE void solve_pose_sample(int kind, const Real* sample, Real* models) {
  if (kind == kEssentialModel) solve_essential(sample, models);
  if (kind == kFundamentalModel) solve_fundamental(sample, models);
  if (kind == kAbsoluteModel) solve_absolute(sample, models);
}

// In pixels, squared. It may be NaN, which is no inlier.
DEVICE Real pose_error(int kind, const Real* model, const Real* match) {
  return kind == kAbsoluteModel ? reprojection_error(model, match) : epipolar_error(model, match);
}

// MSAC's score of a match, given -1 over the squared threshold.
DEVICE Real msac_gain(Real error, float slope) {
  const Real gain = real(1.0f) + real(slope) * error;
  return gain > real(0.0f) ? gain : real(0.0f);
}
