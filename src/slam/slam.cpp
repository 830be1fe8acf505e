#include "saccade/slam.hpp"

#include <fmt/core.h>

#include <limits>

#include "saccade/error.hpp"
#include "slam/system.hpp"

namespace saccade {

Slam::Slam(const Device& device, const Camera& camera, const SlamOptions& options)
    : system_(std::make_unique<detail::SlamSystem>(device, camera, options)) {}
Slam::Slam(Slam&& other) noexcept = default;
Slam& Slam::operator=(Slam&& other) noexcept = default;
Slam::~Slam() = default;

SlamResult Slam::process(const Frame& frame) { return system_->process(frame); }

Pose Slam::corrected_pose(const SlamResult& result) const {
  return system_->corrected_pose(result);
}

bool Slam::finish() { return system_->advance_correction(std::numeric_limits<int>::max()); }

std::string_view Slam::loop_closure() const { return system_->loop_closure(); }

TsdfVolume& Slam::volume() { return system_->public_volume(); }

Mesh Slam::mesh() { return volume().mesh(); }

std::optional<Image<Rgb>> Slam::render_model(const std::optional<Pose>& viewpoint,
                                             const std::optional<Vec3>& light) {
  return system_->render_model(viewpoint, light);
}

Image<Rgb> Slam::render_tracking() { return system_->render_tracking(); }

Image<std::uint8_t> Slam::moving_mask() const {
  return system_->mask().image(system_->camera().width, system_->camera().height);
}

void Slam::reset() { system_->reset(); }

detail::SavedMap detail::SavedMap::of(Slam& slam) {
  slam.finish();
  return SlamSystem::of(slam).save();
}

Slam detail::SavedMap::resume(const Device& device, const Camera& camera, SlamOptions options) && {
  options.voxel_size = voxel_size;
  options.truncation = truncation;
  options.free_space |= free_space.cell_size > 0;
  Slam slam(device, camera, options);
  const std::size_t bytes = (volume.blocks.size() - kFirstSlot) * kBlockBytes;
  if (bytes > options.memory_budget) {
    throw LimitExceeded(fmt::format("the map's voxels take {} bytes, but memory_budget is {}",
                                    bytes, options.memory_budget));
  }
  SlamSystem::of(slam).load(std::move(*this));
  return slam;
}

}  // namespace saccade
