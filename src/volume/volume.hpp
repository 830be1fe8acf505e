// What stands behind a TsdfVolume: the part that all back ends share, and what each must add.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rgbd/color_frame.hpp"
#include "rgbd/surface_storage.hpp"
#include "saccade/volume.hpp"
#include "volume/kernels/samples.h"
#include "volume/meshing.hpp"

namespace saccade::detail {

inline constexpr std::size_t kBlockBytes = kBlockVoxels * sizeof(Voxel);

/// The motion of a camera whose pose is known: it is the base itself.
inline constexpr Motion kAtTheBase{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}, {}, 1};

/// The inverse of cell_index().
inline Block cell_at(int index, int side) {
  return {index % side, index / side % side, index / side / side, kEmptySlot};
}

/// From where, and how far, the volume is looked at.
struct ViewParams {
  Camera camera;      ///< Took the depth frame, if there is one.
  Camera ray_camera;  ///< Sees no more than `camera`.
  Pose world_from_base;
  float reach = 0;  ///< In metres, if beyond max_depth.
};

/// Everything that has been fused, by slot, the empty one included.
struct VolumeContents {
  std::vector<Block> blocks;
  std::vector<Voxel> voxels;
  std::vector<PackedColor> packed_colors;  ///< Empty if there is no colour.
};

class Volume {
 public:
  Volume(std::shared_ptr<DeviceContext> context, const VolumeOptions& options);
  Volume(const Volume&) = delete;
  Volume& operator=(const Volume&) = delete;
  virtual ~Volume() = default;

  // These take input that has been checked.
  virtual bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                         const Pose& world_from_camera) = 0;
  virtual void raycast(SurfaceStorage& into) = 0;
  virtual Mesh mesh(MeshParts parts) = 0;
  virtual void sample(std::span<const Vec3> points, std::span<FieldSample> samples) = 0;
  /// Only if has_color().
  virtual void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) = 0;

  [[nodiscard]] virtual VolumeContents contents() = 0;
  // Each replaces everything. What they take must fit the budget, and have this volume's units.
  virtual void restore(const VolumeContents& contents) = 0;
  /// `other` is on the same device, and is left empty.
  virtual void take(Volume& other) = 0;
  Image<Rgb> render(const Camera& camera, const Pose& world_from_camera, const Vec3& light);
  std::vector<std::int16_t> dense_grid(const Box& box, const std::array<int, 3>& resolution);

  /// Throws LimitExceeded if the camera's view is too large to index.
  void check_view(const Camera& camera) const {
    static_cast<void>(grid_side(camera, options_.max_depth));
  }

  [[nodiscard]] const VolumeOptions& options() const { return options_; }
  [[nodiscard]] DeviceContext& context() const { return *context_; }
  [[nodiscard]] SurfacePool& surfaces() { return surfaces_; }
  [[nodiscard]] std::size_t memory_used() const {
    return (block_count_ - kFirstSlot) * kBlockBytes;
  }
  [[nodiscard]] bool has_color() const { return has_color_; }
  void reset() {
    has_color_ = false;
    block_count_ = kFirstSlot;
    blocks_in_table_ = 0;
  }

 protected:
  /// The pool's blocks by slot, the empty one included.
  [[nodiscard]] virtual std::vector<Block> list_blocks() const = 0;
  /// The pool's voxels in host memory, which is `room` if they have to be copied there.
  virtual const Voxel* host_voxels(std::vector<Voxel>& room) const = 0;
  /// Each pixel's grey. `light` is in the camera's frame.
  virtual std::vector<uchar> shade_view(const ViewParams& sight, Point light) = 0;

  /// Enters new blocks in table(). Returns a number that changes whenever the table does.
  std::size_t update_table();
  [[nodiscard]] const std::vector<Block>& table() const { return table_; }
  [[nodiscard]] SampleParams sample_request(std::size_t count) const;

  /// Everything but the capacity. `depth` may be empty if nothing is fused.
  [[nodiscard]] VolumeParams make_request(const DepthView& depth, const ViewParams& sight) const;

  /// The slots to have when `needed` are in use: room to grow, within the budget.
  [[nodiscard]] int capacity_for(int needed) const;

  /// Of the grid cells that want a block, gives slots to those nearest the camera, as far as the
  /// budget goes, and drops the rest. The choice does not depend on their order.
  void admit_nearest(std::vector<Block>& cells, const View& view) const;

  [[nodiscard]] int slot_limit() const { return slot_limit_; }
  [[nodiscard]] int block_count() const { return block_count_; }
  [[nodiscard]] std::size_t voxel_count() const { return std::size_t{kBlockVoxels} * block_count_; }
  void add_blocks(int count) { block_count_ += count; }
  void set_has_color(bool has_color) { has_color_ = has_color; }

 private:
  [[nodiscard]] int grid_side(const Camera& camera, float reach) const;
  [[nodiscard]] Extent bounds_from_anchor(const std::array<int, 3>& anchor) const;

  std::shared_ptr<DeviceContext> context_;
  VolumeOptions options_;
  Band band_;
  SurfacePool surfaces_;
  int slot_limit_;
  int block_count_ = kFirstSlot;
  bool has_color_ = false;
  std::vector<Block> table_;
  int blocks_in_table_ = 0;
  std::size_t table_version_ = 0;
};

/// Returns them.
const VolumeOptions& check_volume_options(const VolumeOptions& options);

/// On the device's back end.
std::unique_ptr<Volume> make_volume(const Device& device, const VolumeOptions& options);

}  // namespace saccade::detail
