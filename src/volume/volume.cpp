#include "volume/volume.hpp"

namespace saccade::detail {

Volume::Volume(std::unique_ptr<VoxelPool> pool)
    : pool_(std::move(pool)), surfaces_(pool_->context()), cells_(pool_->context()) {
  clear_free_space();
}

bool Volume::integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                       const Pose& world_from_camera, const Twist& readout) {
  const bool fits = integrate_voxels(depth, color, camera, world_from_camera, readout);
  if (free_space_) cells_.set(depth, camera, options().min_depth);
  return on_fused(camera, world_from_camera, cells_, {}) && fits;
}

bool Volume::on_fused(const Camera& camera, const Pose& world_from_camera, const DepthCells& cells,
                      std::span<const uchar> moving) {
  tiles_.on_fused(camera, world_from_camera);
  if (!free_space_) return true;
  free_space_->put_off(cells, world_from_camera, moving);
  return !free_space_->is_full();
}

void Volume::erase_ghosts() {
  const double side = 1.0 * kBlockSide * options().voxel_size;
  std::vector<Erasure> erasures;
  for (const Block& block : pool_->list_blocks()) {
    const int octants =
        free_space_->clear_octants({block.x * side, block.y * side, block.z * side}, side);
    if (octants == 0 || block.slot == kEmptySlot) continue;
    erasures.push_back({block.slot, octants});
    tiles_.on_erased(block.slot);
  }
  if (!erasures.empty()) erase(erasures);
}

std::size_t Volume::memory_held() const {
  return pool_->memory_held() + (free_space_ ? free_space_->memory_used() : 0);
}

void Volume::restore(const VolumeContents& contents, FreeSpaceContents free_space) {
  pool_->restore(contents);
  tiles_.on_replaced();
  clear_free_space();
  if (free_space.cell_size > 0)
    free_space_.emplace(pool_->threads(), std::move(free_space), options().max_depth,
                        options().memory_budget);
}

void Volume::take(Volume& other) {
  pool_->take(other.pool());
  tiles_.on_replaced();
  std::swap(free_space_, other.free_space_);
  other.clear_free_space();
}

void Volume::reset() {
  pool_->reset();
  tiles_.on_replaced();
  clear_free_space();
}

void Volume::clear_free_space() {
  free_space_.reset();
  if (!options().free_space) return;
  free_space_.emplace(pool_->threads(), FreeSpaceContents{free_cell_size(options().max_depth)},
                      options().max_depth, options().memory_budget);
}

}  // namespace saccade::detail
