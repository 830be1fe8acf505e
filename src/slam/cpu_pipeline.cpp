// A frame on the CPU: the four stages, one after another.
#include <algorithm>

#include "imgproc/conversions.hpp"
#include "slam/pipeline.hpp"
#include "tracking/cpu_tracker.hpp"
#include "tracking/request.hpp"
#include "volume/cpu_volume.hpp"

namespace saccade::detail {
namespace {

class CpuPipeline final : public Pipeline {
 public:
  CpuPipeline(std::shared_ptr<CpuVolume> volume, const Camera& camera)
      : volume_(std::move(volume)), camera_(camera) {}

  FrameOutcome process(const DepthView& depth, const TrackRequest& request,
                       const Pose& world_from_model, StageTimes* times) override {
    FrameOutcome outcome;
    run_stage(times, &StageTimes::preprocess, [&] {
      convert_depth(volume_->context().pool(), depth, request.depth, metres_);
      tracker_.preprocess(request, metres_);
    });
    run_stage(times, &StageTimes::track,
              [&] { outcome.report = tracker_.search(request, model_); });
    const Motion motion = motion_of(&request, outcome.report.search);
    if (motion.accepted == 0) return outcome;
    run_stage(times, &StageTimes::integrate, [&] {
      volume_->open_view(&metres_, camera_, model_camera_, world_from_model, motion);
      outcome.map_full = !volume_->fuse();
    });
    run_stage(times, &StageTimes::raycast, [&] { volume_->render(model_); });
    return outcome;
  }

  void render_model(const Pose& world_from_model) override {
    volume_->open_view(nullptr, camera_, model_camera_, world_from_model, kAtTheBase);
    volume_->render(model_);
  }

  void clear_model() override { std::ranges::fill(model_, Surfel{}); }

 private:
  std::shared_ptr<CpuVolume> volume_;
  Camera camera_;
  Camera model_camera_ = tracking_camera(camera_);
  CpuTracker tracker_{volume_->context().pool()};
  Plane metres_;
  std::vector<Surfel> model_ = std::vector<Surfel>(pixel_count(model_camera_));
};

}  // namespace

std::unique_ptr<Pipeline> make_cpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const Camera& camera) {
  return std::make_unique<CpuPipeline>(std::static_pointer_cast<CpuVolume>(volume), camera);
}

}  // namespace saccade::detail
