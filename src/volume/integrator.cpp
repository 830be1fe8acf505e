#include "volume/integrator.hpp"

#include <algorithm>
#include <bit>

#include "volume/kernels/color_fusion.h"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

// The kernels loop over their work, so any number of groups is right; these cover a VGA frame in
// one round.
constexpr Shape kOverSamples{900, 256};
constexpr Shape kOverVisibleBlocks{2048, kQuadsInBlock};

}  // namespace

bool CpuIntegrator::integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                              const Pose& world_from_camera, const Twist& readout) {
  depth_.set(pool_.threads(), depth, camera, pool_.options().min_depth, pool_.options().max_depth);
  index_.open(&depth_.metres(), {camera, camera, world_from_camera},
              {kIdentityMotion.base_from_camera, readout, 1});
  if (!has_pixels(color)) return integrate_open_view(nullptr);
  color_.set(pool_.threads(), color,
             make_color_params(color, camera, default_downsample_ratio(camera), {}),
             depth_.metres());
  return integrate_open_view(&color_);
}

bool CpuIntegrator::integrate_open_view(const CpuColor* color) {
  const bool fits = allocate();
  if (color != nullptr) pool_.enable_color();
  PackedColor* colors = color != nullptr ? pool_.colors() : nullptr;
  const CpuView view = index_.view();
  const std::span<const Block> visible = index_.visible();
  // A task fuses its blocks' colour while their voxels are still in the cache.
  pool_.threads().for_each_run(static_cast<int>(visible.size()), kItemsInTask,
                               [&](int first, int end) {
                                 const auto cells = visible.subspan(first, end - first);
                                 integrate_cells(view, cells);
                                 if (color != nullptr)
                                   integrate_cell_colors(view, *color, cells, colors);
                               });
  return fits;
}

bool CpuIntegrator::allocate() {
  const CpuView view = index_.view();
  const int rows = divide_up(view.params.camera.height, view.params.allocation_stride);
  missing_by_task_.resize(band_count(rows));
  for_each_band(pool_.threads(), rows, [&](int first, int end) {
    std::vector<int>& missing = missing_by_task_[first / kBandRows];
    missing.clear();
    find_missing_cells(view, first, end, missing);
  });
  missing_.clear();
  for (const auto& part : missing_by_task_)
    missing_.insert(missing_.end(), part.begin(), part.end());
  if (view.params.may_allocate == 0) return missing_.empty();
  std::ranges::sort(missing_);
  missing_.erase(std::unique(missing_.begin(), missing_.end()), missing_.end());
  new_cells_.clear();
  for (const int cell : missing_) new_cells_.push_back(cell_at(cell, view.params.grid_side));

  pool_.assign_slots(new_cells_, {view.corner, view.grid_from_camera});
  const int added = static_cast<int>(new_cells_.size());
  pool_.grow_to_fit(pool_.block_count() + added);
  for (const Block& cell : new_cells_) pool_.blocks()[cell.slot] = in_world(view.corner, cell);
  index_.insert(new_cells_);
  pool_.add_blocks(added);
  return new_cells_.size() == missing_.size();
}

GpuIntegrator::GpuIntegrator(GpuVoxelPool& pool, GpuViewIndex& index) : pool_(pool), index_(index) {
  claims_.fill_bytes(0);
  for (const bool distorted : {false, true}) {
    for (const bool with_color : {false, true}) {
      Plan& plan = plans_[distorted][with_color];
      index_.depth.record_upload(plan, distorted);
      if (with_color) color_.record_upload(plan, index_.depth);
      plan.upload(index_.motion, &motion_);
      index_.record_open(plan);
      record(plan, with_color);
      index_.record_close(plan);
    }
  }
}

bool GpuIntegrator::integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                              const Pose& world_from_camera, const Twist& readout) {
  index_.prepare(depth, {camera, camera, world_from_camera});
  motion_.readout = readout;
  if (has_pixels(color)) pool_.enable_color();
  prepare(color, camera, default_downsample_ratio(camera));
  Plan& plan = plans_[is_distorted(camera)][has_pixels(color)];
  plan.run();
  return commit(plan);
}

void GpuIntegrator::record(Plan& plan, bool with_color) {
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, allocate_blocks), kOverSamples,
                      index_.params_buffer, index_.motion, index_.placement, index_.depth.bytes(),
                      pool_.blocks(), index_.counts, index_.grid, claims_, index_.visible);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, integrate_blocks), kOverVisibleBlocks,
                      index_.params_buffer, index_.motion, index_.placement, index_.counts,
                      index_.visible, index_.depth.bytes(), index_.grid, claims_, pool_.voxels());
  if (with_color) {
    plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, integrate_colors), kOverVisibleBlocks,
                        index_.params_buffer, index_.motion, index_.placement, index_.counts,
                        index_.visible, color_.params(), color_.packed_colors(), color_.depths(),
                        pool_.voxels(), pool_.colors());
  }
  plan.download(&counts_, index_.counts);
}

void GpuIntegrator::prepare(const ColorView& color, const Camera& camera, int ratio) {
  if (claims_.grow(cell_count(index_.params) / 32 + 1)) claims_.fill_bytes(0);
  if (has_pixels(color))
    color_.set(color, make_color_params(color, camera, ratio, index_.params.depth));
}

bool GpuIntegrator::commit(Plan& retry) {
  VolumeParams& params = index_.params;
  const int needed = pool_.block_count() + counts_.new_blocks;
  if (needed > pool_.capacity()) {
    const bool over_budget = needed > pool_.slot_limit();
    std::vector<Block> cells = over_budget ? claimed_cells() : std::vector<Block>{};
    claims_.fill_bytes(0);
    pool_.grow_to_fit(needed);
    params.capacity = pool_.capacity();
    index_.visible.grow(params.capacity);
    if (over_budget) {
      // The host chooses the last blocks, since on the device the choice would be a race.
      const GridPlacement placement = index_.placement.read(1)[0];
      pool_.assign_slots(cells, placement);
      std::vector<Block> blocks = pool_.list_blocks();
      for (const Block& cell : cells) blocks.push_back(in_world(placement.corner, cell));
      pool_.blocks().write(blocks);
      params.block_count = pool_.slot_limit();
      params.may_allocate = 0;
    }
    retry.run();
  }
  pool_.add_blocks(params.block_count - pool_.block_count() + counts_.new_blocks);
  return counts_.map_full == 0;
}

std::vector<Block> GpuIntegrator::claimed_cells() const {
  std::vector<Block> cells;
  int first_in_word = 0;
  for (const int word : claims_.read(claims_.size())) {
    for (auto bits = static_cast<unsigned>(word); bits != 0; bits &= bits - 1) {
      cells.push_back(cell_at(first_in_word + std::countr_zero(bits), index_.params.grid_side));
    }
    first_in_word += 32;
  }
  return cells;
}

}  // namespace saccade::detail
