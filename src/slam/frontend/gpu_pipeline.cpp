// A frame on a GPU: one plan, in which the tracker hands its pose to the volume on the device.
#include "slam/frontend/pipeline.hpp"
#include "tracking/gpu_tracker.hpp"
#include "volume/gpu_volume.hpp"

namespace saccade::detail {
namespace {

/// The plans that differ between frames with colour and without.
struct FramePlans {
  const Stream& stream;
  Plan whole{stream};          // Tracks, integrates and raycasts.
  Plan mapping{stream};        // Integrates and raycasts again after the pool has overflowed.
  Plan tracking_only{stream};  // Tracks and raycasts only.
  // Stages are the same launches as the whole frame, cut where they are timed.
  Plan preprocess_stage{stream};
  Plan integrate_stage{stream};
};

class GpuPipeline final : public Pipeline {
 public:
  GpuPipeline(std::shared_ptr<GpuVolume> volume, const TrackerSetup& setup)
      : volume_(std::move(volume)),
        camera_(setup.camera()),
        model_camera_(setup.tracking_camera()),
        tracker_(volume_->stream(), setup) {
    model_.fill_bytes(0);
    // Starting the host's threads takes over a millisecond, which the first frame is spared.
    ThreadPool& threads = volume_->context().pool();
    threads.for_each(threads.threads(), [](int /*task*/) {});

    record_frames(depth_plans_, false);
    record_frames(color_plans_, true);
    tracker_.record_classification(classification_, model_, outcomes_);
    record_search(search_stage_, true);
    record_raycast(raycast_stage_, true);
    reference_plan_.upload_rows(reference_colors_, &reference_rows_);
    tracker_.record_reference(reference_plan_, reference_colors_);

    volume_->index().record_known_pose(render_);
    record_raycast(render_, false);
    depths_plan_.upload(front_offset_buffer_, &front_offset_);
    tracker_.record_model_depths(depths_plan_, model_, front_offset_buffer_, model_depths_);
    depths_plan_.download_bytes(&host_model_bytes_, model_depths_);
  }

  FrameOutcome process(const Frame& frame, const TrackParams& params, const Pose& world_from_model,
                       bool fuse, StageTimes* times) override {
    tracker_.prepare(model_buffers_.for_search(params));
    prepare_view(frame.depth, world_from_model);
    has_color_ = has_pixels(frame.color);
    volume_->integrator().prepare(frame.color, camera_, params.ratio);
    if (fuse && has_color_) volume_->pool().enable_color();
    FramePlans& plans = has_color_ ? color_plans_ : depth_plans_;
    bool fits = true;
    if (times != nullptr) {
      run_stage(times, &StageTimes::preprocess, [&] { plans.preprocess_stage.run(); });
      run_stage(times, &StageTimes::track, [&] { search_stage_.run(); });
      if (fuse) {
        run_stage(times, &StageTimes::integrate, [&] {
          plans.integrate_stage.run();
          fits = volume_->integrator().commit(plans.integrate_stage);
        });
        // The raycast's parameters must count the blocks that the frame has just added.
        prepare_view(frame.depth, world_from_model);
      }
      run_stage(times, &StageTimes::raycast, [&] { raycast_stage_.run(); });
    } else if (fuse) {
      plans.whole.run();
      fits = volume_->integrator().commit(plans.mapping);
    } else {
      plans.tracking_only.run();
    }
    if (tracker_.report().search.verdict == kFits) model_buffers_.on_rendered();
    return {tracker_.report(), !fits};
  }

  Snapshot snapshot(bool with_model) override {
    const std::size_t pixels = pixel_count(model_camera_);
    const auto fetch = [&]<class T>(std::vector<T>& copy, const Buffer<T>& from, bool is_wanted) {
      const std::span<T> values = std::span(copy).first(is_wanted ? pixels : 0);
      from.read_into(values);
      return values;
    };
    return make_snapshot(
        volume_->context().pool(), model_camera_, volume_->options().max_depth,
        fetch(host_readings_, tracker_.depths(), true),
        fetch(host_model_, volume_->raycaster().depths(), with_model),
        fetch(host_colors_, volume_->integrator().color().packed_colors(), has_color_));
  }

  std::span<const float> model_depths() override {
    front_offset_ = model_buffers_.front_offset();
    depths_plan_.run();
    return host_model_;
  }

  void set_reference(std::span<const PackedColor> packed_colors) override {
    reference_rows_ = {packed_colors.data(), packed_colors.size_bytes()};
    reference_colors_.grow(packed_colors.size());
    reference_plan_.run();
  }

  std::vector<uchar> classify_pixels() override {
    outcomes_.grow(pixel_count(model_camera_));
    classification_.run();
    return outcomes_.read(pixel_count(model_camera_));
  }

  void render_model(const Pose& world_from_model) override {
    prepare_view({}, world_from_model);
    render_.run();
    model_buffers_.on_rendered();
  }

  void clear_model() override { model_.fill_bytes(0); }

 private:
  void prepare_view(const DepthView& depth, const Pose& world_from_model) {
    volume_->index().prepare(depth, {camera_, model_camera_, world_from_model},
                             model_buffers_.back_offset());
    volume_->raycaster().prepare();
  }

  void record_frames(FramePlans& plans, bool with_color) {
    for (Plan* plan : {&plans.whole, &plans.tracking_only, &plans.preprocess_stage})
      record_preprocess(*plan, with_color);
    for (Plan* plan : {&plans.whole, &plans.tracking_only}) record_search(*plan, with_color);
    for (Plan* plan : {&plans.whole, &plans.mapping, &plans.integrate_stage}) {
      volume_->index().record_open(*plan);
      volume_->integrator().record(*plan, with_color);
      if (plan != &plans.integrate_stage)
        volume_->raycaster().record(*plan, true, model_, pixel_count(model_camera_));
      volume_->index().record_close(*plan);
    }
    record_raycast(plans.tracking_only, true);
  }

  void record_preprocess(Plan& plan, bool with_color) {
    volume_->index().depth.record_upload(plan, is_distorted(camera_));
    tracker_.record_preprocess(plan, volume_->index().depth);
    if (!with_color) return;
    volume_->integrator().color().record_upload(plan, volume_->index().depth);
    tracker_.record_local_contrast(plan, volume_->integrator().color().packed_colors());
  }

  void record_search(Plan& plan, bool with_color) {
    tracker_.record_search(plan, model_, volume_->index().motion, with_color);
  }

  void record_raycast(Plan& plan, bool guided_by_frame) {
    volume_->index().record_open(plan);
    volume_->raycaster().record(plan, guided_by_frame, model_, pixel_count(model_camera_));
    volume_->index().record_close(plan);
  }

  std::shared_ptr<GpuVolume> volume_;
  Camera camera_;
  Camera model_camera_;
  GpuTracker tracker_;
  ModelDoubleBuffer model_buffers_{model_camera_};
  Buffer<Surfel> model_{volume_->stream(), model_buffers_.size()};
  Buffer<uchar> outcomes_{volume_->stream()};
  Buffer<PackedColor> reference_colors_{volume_->stream()};
  Rows reference_rows_;
  bool has_color_ = false;

  int front_offset_ = 0;
  Buffer<int> front_offset_buffer_{volume_->stream()};
  Buffer<float> model_depths_{volume_->stream(), model_buffers_.size() / 2};
  // These are kept, since the page faults of new memory take longer than the download.
  std::vector<float> host_readings_ = std::vector<float>(model_depths_.size());
  std::vector<float> host_model_ = host_readings_;
  std::vector<PackedColor> host_colors_ = std::vector<PackedColor>(model_depths_.size());
  std::span<std::byte> host_model_bytes_ = std::as_writable_bytes(std::span(host_model_));

  FramePlans depth_plans_{volume_->stream()};
  FramePlans color_plans_{volume_->stream()};
  Plan search_stage_{volume_->stream()};
  Plan raycast_stage_{volume_->stream()};
  Plan render_{volume_->stream()};
  Plan classification_{volume_->stream()};
  Plan reference_plan_{volume_->stream()};
  Plan depths_plan_{volume_->stream()};
};

}  // namespace

std::unique_ptr<Pipeline> make_gpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const TrackerSetup& setup) {
  return std::make_unique<GpuPipeline>(std::static_pointer_cast<GpuVolume>(volume), setup);
}

}  // namespace saccade::detail
