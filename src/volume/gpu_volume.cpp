#include "volume/gpu_volume.hpp"

#include <bit>

#include "volume/kernels/volume.h"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

// Kernels loop over their work, so any shape is right; these cover a VGA frame in one round.
constexpr Shape kOverBlocks{64, 256};
constexpr Shape kOverSamples{900, 256};
constexpr Shape kOverVisibleBlocks{2048, kRunsInBlock};
constexpr Shape kOverFootprints{512, 256};
constexpr int kRaysInGroup = 64;
constexpr int kVgaPixels = 640 * 480;

constexpr BlockCounts kNoBlocks{};

}  // namespace

GpuVolume::GpuVolume(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options)
    : Volume(context, options), stream_(context->gpu()) {
  voxels_.fill_bytes(0);
  claims_.fill_bytes(0);

  for (const bool distorted : {false, true}) {
    for (const bool with_color : {false, true}) {
      Plan& plan = integrate_plans_[distorted][with_color];
      depth_.record_upload(plan, distorted);
      if (with_color) color_.record_upload(plan, depth_);
      record_known_pose(plan);
      record_open(plan);
      record_integrate(plan, with_color);
      record_close(plan);
    }
  }
  for (Plan* plan : {&raycast_plan_, &shade_plan_}) {
    record_known_pose(*plan);
    record_open(*plan);
    record_raycast(*plan, false, surface_, kVgaPixels);
    record_close(*plan);
  }
  shade_plan_.upload(light_buffer_, &light_);
  shade_plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, shade_surface), over_pixels(kVgaPixels),
                             request_buffer_, surface_, light_buffer_, greys_);

  for (Plan* plan : {&sample_plan_, &sample_paints_plan_}) {
    plan->upload(sample_request_buffer_, &sample_request_);
    plan->upload_rows(points_, &point_rows_);
  }
  sample_paints_plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, read_paints),
                                     over_pixels(kVgaPixels), sample_request_buffer_, table_buffer_,
                                     paints_, points_, paint_samples_);
  sample_plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, sample_field), over_pixels(kVgaPixels),
                              sample_request_buffer_, table_buffer_, voxels_, points_, samples_);
}

bool GpuVolume::integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                          const Pose& world_from_camera) {
  prepare(depth, {camera, camera, world_from_camera});
  if (has_pixels(color)) prepare_color(color, camera, usual_ratio(camera));
  Plan& plan = integrate_plans_[is_distorted(camera)][has_pixels(color)];
  plan.run();
  return commit(plan);
}

void GpuVolume::raycast(SurfaceStorage& into) {
  prepare({}, {into.camera, into.camera, into.world_from_camera});
  surface_.grow(pixel_count(into.camera));
  raycast_plan_.run();
  into.on_gpu->copy_from(surface_, pixel_count(into.camera));
}

std::vector<uchar> GpuVolume::shade_view(const ViewParams& sight, Point light) {
  const std::size_t pixels = pixel_count(sight.ray_camera);
  prepare({}, sight);
  light_ = light;
  surface_.grow(pixels);
  greys_.grow(pixels);
  shade_plan_.run();
  return greys_.read(pixels);
}

Mesh GpuVolume::mesh(MeshParts parts) {
  if (!mesher_) mesher_ = std::make_unique<GpuMesher>(stream_, voxels_, options().voxel_size);
  return mesher_->mesh(context().pool(), list_blocks(), parts);
}

void GpuVolume::prepare_samples(std::span<const Vec3> points) {
  if (const std::size_t version = update_table(); version != uploaded_table_version_) {
    table_buffer_.write(table());
    uploaded_table_version_ = version;
  }
  sample_request_ = sample_request(points.size());
  point_rows_ = {points.data(), points.size_bytes()};
  points_.grow(points.size());
}

void GpuVolume::sample(std::span<const Vec3> points, std::span<FieldSample> samples) {
  prepare_samples(points);
  samples_.grow(points.size());
  sample_plan_.run();
  samples_.read_into(samples);
}

void GpuVolume::sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) {
  prepare_samples(points);
  paint_samples_.grow(points.size());
  sample_paints_plan_.run();
  paint_samples_.read_into(samples);
}

VolumeContents GpuVolume::contents() {
  return {list_blocks(), voxels_.read(voxel_count()),
          paints_.read(has_color() ? voxel_count() : 0)};
}

void GpuVolume::restore(const VolumeContents& contents) {
  start_over(static_cast<int>(contents.blocks.size()), !contents.packed_colors.empty());
  blocks_.write(contents.blocks);
  voxels_.write(contents.voxels);
  paints_.write(contents.packed_colors);
}

// Plans are bound to the buffers, and a copy costs less than binding them all anew.
void GpuVolume::take(Volume& other) {
  auto& from = static_cast<GpuVolume&>(other);
  start_over(from.block_count(), from.has_color());
  blocks_.copy_from(from.blocks_, block_count());
  voxels_.copy_from(from.voxels_, voxel_count());
  paints_.copy_from(from.paints_, has_color() ? voxel_count() : 0);
  from.reset();
}

void GpuVolume::start_over(int slots, bool with_color) {
  if (slots > request_.capacity) reserve(capacity_for(slots));
  reset();
  if (with_color) start_color();
  add_blocks(slots - kFirstSlot);
}

void GpuVolume::start_color() {
  paints_.grow(voxels_.size());
  paints_.fill_bytes(0);
  set_has_color(true);
}

std::vector<Block> GpuVolume::list_blocks() const { return blocks_.read(block_count()); }

const Voxel* GpuVolume::host_voxels(std::vector<Voxel>& room) const {
  room = voxels_.read(voxel_count());
  return room.data();
}

void GpuVolume::record_known_pose(Plan& plan) const { plan.upload(motion_, &kAtTheBase); }

void GpuVolume::record_open(Plan& plan) {
  plan.upload(request_buffer_, &request_);
  plan.upload(counts_buffer_, &kNoBlocks);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, open_view), kOverBlocks, request_buffer_,
                      motion_, blocks_, view_, counts_buffer_, grid_, visible_, bounds_);
}

void GpuVolume::record_integrate(Plan& plan, bool with_color) {
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, allocate_blocks), kOverSamples,
                      request_buffer_, motion_, view_, depth_.bytes(), blocks_, counts_buffer_,
                      grid_, claims_, visible_);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, integrate_blocks), kOverVisibleBlocks,
                      request_buffer_, motion_, view_, counts_buffer_, visible_, depth_.bytes(),
                      grid_, claims_, voxels_);
  if (with_color) {
    plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, paint_blocks), kOverVisibleBlocks,
                        request_buffer_, motion_, view_, counts_buffer_, visible_, color_.request(),
                        color_.packed_colors(), color_.depths(), voxels_, paints_);
  }
  plan.download(&counts_, counts_buffer_);
}

void GpuVolume::record_raycast(Plan& plan, bool guided_by_frame, const Buffer<Surfel>& surface,
                               int pixels) {
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, bound_rays), kOverFootprints, request_buffer_,
                      view_, counts_buffer_, visible_, bounds_);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, cast_rays), over_pixels(pixels, kRaysInGroup),
                      request_buffer_, motion_, view_, counts_buffer_, grid_, voxels_, bounds_,
                      depth_.bytes(), static_cast<int>(guided_by_frame), ray_depths_);
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, shape_surface), over_pixels(pixels),
                      request_buffer_, motion_, counts_buffer_, ray_depths_, surface);
}

void GpuVolume::record_close(Plan& plan) {
  plan.launch_looping(SACCADE_KERNEL(kVolumeProgram, close_view), kOverBlocks, request_buffer_,
                      counts_buffer_, visible_, grid_);
}

void GpuVolume::prepare(const DepthView& depth, const ViewParams& sight, int surface_offset) {
  const int capacity = std::max<int>(request_.capacity, kFirstSlot);
  request_ = make_request(depth, sight);
  request_.surface_offset = surface_offset;
  request_.capacity = capacity;
  if (depth.data() != nullptr) {
    depth_.set(depth, sight.camera, options().min_depth, options().max_depth);
  }
  const std::size_t side = request_.grid_side;
  const std::size_t cells = side * side * side;
  if (claims_.grow(cells / 32 + 1)) claims_.fill_bytes(0);
  if (grid_.grow(cells)) grid_.fill_bytes(kEmptySlot);
  bounds_.grow(tile_count(request_.ray_camera));
  ray_depths_.grow(pixel_count(sight.ray_camera));
}

void GpuVolume::prepare_color(const ColorView& color, const Camera& camera, int ratio) {
  color_.set(color, make_color_request(color, camera, ratio, request_.depth));
  if (!has_color()) start_color();
}

bool GpuVolume::commit(Plan& again) {
  const int needed = block_count() + counts_.new_blocks;
  if (needed > request_.capacity) {
    std::vector<Block> cells = needed > slot_limit() ? claimed_cells() : std::vector<Block>{};
    claims_.fill_bytes(0);
    reserve(capacity_for(needed));
    if (needed > slot_limit()) {
      const View view = view_.read(1)[0];
      admit_nearest(cells, view);
      std::vector<Block> blocks = list_blocks();
      for (const Block& cell : cells) blocks.push_back(in_world(view.corner, cell));
      blocks_.write(blocks);
      request_.block_count = slot_limit();
      request_.may_allocate = 0;
    }
    again.run();
  }
  add_blocks(request_.block_count - block_count() + counts_.new_blocks);
  return counts_.starved == 0;
}

void GpuVolume::reserve(int slots) {
  voxels_.grow(std::size_t{kBlockVoxels} * slots, voxel_count());
  if (has_color()) paints_.grow(voxels_.size(), voxel_count());
  blocks_.grow(slots, block_count());
  visible_.grow(slots);
  request_.capacity = slots;
}

std::vector<Block> GpuVolume::claimed_cells() const {
  std::vector<Block> cells;
  int first_in_word = 0;
  for (const int word : claims_.read(claims_.size())) {
    for (auto bits = static_cast<unsigned>(word); bits != 0; bits &= bits - 1) {
      cells.push_back(cell_at(first_in_word + std::countr_zero(bits), request_.grid_side));
    }
    first_in_word += 32;
  }
  return cells;
}

}  // namespace saccade::detail
