// The volume on a GPU.
#pragma once

#include "rgbd/gpu_depth.hpp"
#include "runtime/plan.hpp"
#include "volume/kernels/rays.h"
#include "volume/volume.hpp"

namespace saccade::detail {

class GpuVolume final : public Volume {
 public:
  GpuVolume(const std::shared_ptr<DeviceContext>& context, const VolumeOptions& options);

  bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                 const Pose& world_from_camera) override;
  void raycast(SurfaceStorage& into) override;
  Mesh mesh(MeshParts parts) override;
  void sample(std::span<const Vec3> points, std::span<FieldSample> samples) override;
  void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) override;
  [[nodiscard]] VolumeContents contents() override;
  void restore(const VolumeContents& contents) override;
  void take(Volume& other) override;

  // For a plan that also tracks. Record open, then either or both of the next two, then close.
  // They take the camera's pose from motion(), and the frame from depth().
  void record_open(Plan& plan);
  void record_integrate(Plan& plan, bool with_color);
  /// `pixels` is the number of rays to expect, which sets the speed but not the result.
  void record_raycast(Plan& plan, bool guided_by_frame, const Buffer<Surfel>& surface, int pixels);
  void record_close(Plan& plan);

  /// Sets up the next run of such a plan, whose raycast starts at that pixel of its buffer.
  void prepare(const DepthView& depth, const ViewParams& sight, int surface_offset = 0);

  /// After prepare(), for a plan with colour, which is resampled at the depth's size over `ratio`.
  void prepare_color(const ColorView& color, const Camera& camera, int ratio);

  /// Call after a run that integrated. If the pool overflowed, the run changed nothing; this then
  /// makes room and runs `again`, which must repeat it. Returns false if the map is full.
  bool commit(Plan& again);

  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] GpuDepth& depth() { return depth_; }
  [[nodiscard]] const GpuColor& color() const { return color_; }
  /// Of the last raycast.
  [[nodiscard]] const Buffer<float>& ray_depths() const { return ray_depths_; }
  [[nodiscard]] const Buffer<Motion>& motion() const { return motion_; }

  /// Makes the plan's camera the base itself, for a plan with no tracker.
  void record_known_pose(Plan& plan) const;

 private:
  [[nodiscard]] std::vector<Block> list_blocks() const override;
  const Voxel* host_voxels(std::vector<Voxel>& room) const override;
  std::vector<uchar> shade_view(const ViewParams& sight, Point light) override;

  void reserve(int slots);
  void start_color();
  void prepare_samples(std::span<const Vec3> points);
  /// Empties the volume, and gives it that many slots to fill.
  void start_over(int slots, bool with_color);
  [[nodiscard]] std::vector<Block> claimed_cells() const;

  Stream stream_;
  VolumeParams request_{};
  BlockCounts counts_{};

  GpuDepth depth_{stream_};
  GpuColor color_{stream_};
  Buffer<Motion> motion_{stream_};
  Buffer<VolumeParams> request_buffer_{stream_};
  Buffer<BlockCounts> counts_buffer_{stream_};
  Buffer<View> view_{stream_};
  Buffer<Voxel> voxels_{stream_, kBlockVoxels};
  // With colour, as many as voxels, and 0 past those in use.
  Buffer<PackedColor> paints_{stream_, 1, NewRoom::zeroed};
  Buffer<Block> blocks_{stream_, 1, NewRoom::zeroed};
  Buffer<Block> visible_{stream_};
  Buffer<int> grid_{stream_};    // Empty between runs,
  Buffer<int> claims_{stream_};  // and so is this.
  Buffer<RayBounds> bounds_{stream_};
  Buffer<float> ray_depths_{stream_};
  Buffer<Surfel> surface_{stream_};
  Point light_{};
  Buffer<Point> light_buffer_{stream_};
  Buffer<uchar> greys_{stream_};

  SampleParams sample_request_{};
  Buffer<SampleParams> sample_request_buffer_{stream_};
  Buffer<Block> table_buffer_{stream_};
  std::size_t uploaded_table_version_ = 0;
  Rows point_rows_;
  Buffer<Point> points_{stream_};
  Buffer<FieldValue> samples_{stream_};
  Buffer<PackedColor> paint_samples_{stream_};

  // By whether the camera is distorted, and then by whether the frame has colour.
  Plan integrate_plans_[2][2]{{Plan(stream_), Plan(stream_)}, {Plan(stream_), Plan(stream_)}};
  Plan raycast_plan_{stream_};
  Plan shade_plan_{stream_};
  Plan sample_plan_{stream_};
  Plan sample_paints_plan_{stream_};
  std::unique_ptr<GpuMesher> mesher_;  // Made at first use.
};

}  // namespace saccade::detail
