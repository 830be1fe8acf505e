// A frame on the CPU: the four stages, one after another.
#include <algorithm>

#include "slam/frontend/pipeline.hpp"
#include "tracking/cpu_tracker.hpp"
#include "volume/cpu_volume.hpp"

namespace saccade::detail {
namespace {

class CpuPipeline final : public Pipeline {
 public:
  CpuPipeline(std::shared_ptr<CpuVolume> volume, const TrackerSetup& setup)
      : volume_(std::move(volume)),
        camera_(setup.camera()),
        model_camera_(setup.tracking_camera()),
        tracker_(volume_->context().pool(), setup) {}

  FrameOutcome process(const Frame& frame, const TrackParams& params, const Pose& world_from_model,
                       bool fuse, StageTimes* times) override {
    FrameOutcome outcome;
    params_ = model_buffers_.for_search(params);
    has_color_ = has_pixels(frame.color);
    run_stage(times, &StageTimes::preprocess, [&] {
      tracker_.preprocess(params_, frame.depth);
      if (!has_color_) return;
      color_.set(volume_->context().pool(), frame.color,
                 make_color_params(frame.color, camera_, params.ratio, {}), tracker_.metres());
      if (params.has_reference != 0) tracker_.set_color(color_.packed_colors());
    });
    run_stage(times, &StageTimes::track,
              [&] { outcome.report = tracker_.search(params_, models_); });
    search_ = outcome.report.search;
    const Motion motion = motion_of(&params_, search_);
    if (motion.accepted == 0) return outcome;
    run_stage(times, fuse ? &StageTimes::integrate : &StageTimes::raycast, [&] {
      volume_->index().open(&tracker_.metres(), {camera_, model_camera_, world_from_model}, motion);
      if (fuse)
        outcome.map_full =
            !volume_->integrator().integrate_open_view(has_color_ ? &color_ : nullptr);
    });
    run_stage(times, &StageTimes::raycast, [&] { raycast_model(); });
    return outcome;
  }

  Snapshot snapshot(bool with_model) override {
    return make_snapshot(volume_->context().pool(), model_camera_, volume_->options().max_depth,
                         tracker_.finest_depths().packed(),
                         with_model ? volume_->raycaster().depths().packed() : std::vector<float>{},
                         has_color_ ? color_.packed_colors() : std::span<const PackedColor>{});
  }

  std::span<const float> model_depths() override {
    model_depths_.resize(pixel_count(model_camera_));
    std::ranges::transform(
        std::span(models_).subspan(model_buffers_.front_offset(), model_depths_.size()),
        model_depths_.begin(), &Surfel::depth);
    return model_depths_;
  }

  void set_reference(std::span<const PackedColor> packed_colors) override {
    tracker_.set_reference(packed_colors);
  }

  std::vector<uchar> classify_pixels() override {
    return tracker_.classify(params_, search_, models_);
  }

  void render_model(const Pose& world_from_model) override {
    volume_->index().open(nullptr, {camera_, model_camera_, world_from_model}, kIdentityMotion);
    raycast_model();
  }

  void clear_model() override { std::ranges::fill(models_, Surfel{}); }

 private:
  void raycast_model() {
    volume_->raycaster().raycast_open_view(
        std::span(models_).subspan(model_buffers_.back_offset()));
    model_buffers_.on_rendered();
  }

  std::shared_ptr<CpuVolume> volume_;
  Camera camera_;
  Camera model_camera_;
  CpuTracker tracker_;
  ModelDoubleBuffer model_buffers_{model_camera_};
  std::vector<Surfel> models_ = std::vector<Surfel>(model_buffers_.size());
  std::vector<float> model_depths_;
  TrackParams params_{};
  Search search_{};
  CpuColor color_;
  bool has_color_ = false;
};

}  // namespace

std::unique_ptr<Pipeline> make_cpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const TrackerSetup& setup) {
  return std::make_unique<CpuPipeline>(std::static_pointer_cast<CpuVolume>(volume), setup);
}

}  // namespace saccade::detail
