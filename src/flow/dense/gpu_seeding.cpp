#include "flow/dense/gpu_seeding.hpp"

#include <array>

#include "flow/dense/kernels/seeding.h"

namespace saccade::detail {

extern const Program kFlowProgram;

void GpuSeeding::record_matching(Plan& plan) const {
  std::array motions{&motions_, &other_motions_};
  for (const MatchPassParams& pass : schedule_.match_passes) {
    if (const FlowLevel& level = pass.grid.level; starts_level(pass)) {
      const Shape pixels = one_item_each(2 * area_of(level));
      plan.launch(SACCADE_KERNEL(kFlowProgram, split_gradients), pixels, params_,
                  {level, schedule_.pyramid_size, 0}, pyramids_, blurred_);
      plan.launch(SACCADE_KERNEL(kFlowProgram, blur_orientations), pixels, level, blurred_, roots_);
      plan.launch(SACCADE_KERNEL(kFlowProgram, describe_pixels), pixels, level, roots_,
                  descriptors_);
    }
    plan.launch(SACCADE_KERNEL(kFlowProgram, improve_matches),
                one_item_each(2 * node_count(pass.grid), kMinGroupSize), pass, descriptors_,
                *motions[0], *motions[1]);
    std::swap(motions[0], motions[1]);
  }
}

void GpuSeeding::record_interpolation(Plan& plan, int backward,
                                      const Buffer<PixelMotion>& field) const {
  const MatchGrid& grid = schedule_.match_grid();
  const Shape nodes = one_item_each(node_count(grid), kMinGroupSize);
  plan.launch(SACCADE_KERNEL(kFlowProgram, weigh_matches), nodes, params_,
              {grid.level, schedule_.pyramid_size, backward}, grid, pyramids_, roots_, motions_,
              descriptors_, field, weights_);
  std::array moments{&moments_, &other_moments_};
  for (int fit = 0; fit < kAffineFits; ++fit) {
    plan.launch(SACCADE_KERNEL(kFlowProgram, start_moments), nodes, grid, fit, weights_, moments_);
    for (int pass = 0; pass < kSpreadingPasses; ++pass) {
      plan.launch(
          SACCADE_KERNEL(kFlowProgram, spread_moments),
          one_item_each(kMoments * (pass % 2 == 0 ? grid.rows : grid.columns), kMinGroupSize), grid,
          pass % 2, weights_, *moments[0], *moments[1]);
      std::swap(moments[0], moments[1]);
    }
  }
  plan.launch(SACCADE_KERNEL(kFlowProgram, seed_field), one_item_each(area_of(grid.level)), grid,
              weights_, moments_, field);
}

}  // namespace saccade::detail
