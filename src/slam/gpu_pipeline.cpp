// A frame on a GPU: one plan, in which the tracker hands its pose to the volume on the device.
#include "slam/pipeline.hpp"
#include "tracking/gpu_tracker.hpp"
#include "tracking/request.hpp"
#include "volume/gpu_volume.hpp"

namespace saccade::detail {
namespace {

class GpuPipeline final : public Pipeline {
 public:
  GpuPipeline(std::shared_ptr<GpuVolume> volume, const Camera& camera)
      : volume_(std::move(volume)), camera_(camera), model_camera_(tracking_camera(camera)) {
    model_.fill_bytes(0);

    record_preprocess(whole_frame_);
    record_search(whole_frame_);
    record_mapping(whole_frame_);
    record_mapping(mapping_);

    record_preprocess(preprocess_stage_);
    record_search(search_stage_);
    volume_->record_open(integrate_stage_);
    volume_->record_integrate(integrate_stage_);
    volume_->record_close(integrate_stage_);
    record_raycast(raycast_stage_, true);

    volume_->record_known_pose(render_);
    record_raycast(render_, false);
  }

  FrameOutcome process(const DepthView& depth, const TrackRequest& request,
                       const Pose& world_from_model, StageTimes* times) override {
    tracker_.prepare(request);
    volume_->prepare(depth, camera_, model_camera_, world_from_model);
    bool fits = true;
    if (times == nullptr) {
      whole_frame_.run();
      fits = volume_->commit(mapping_);
    } else {
      run_stage(times, &StageTimes::preprocess, [&] { preprocess_stage_.run(); });
      run_stage(times, &StageTimes::track, [&] { search_stage_.run(); });
      run_stage(times, &StageTimes::integrate, [&] {
        integrate_stage_.run();
        fits = volume_->commit(integrate_stage_);
      });
      // Again, now that the volume has the frame's new blocks.
      volume_->prepare(depth, camera_, model_camera_, world_from_model);
      run_stage(times, &StageTimes::raycast, [&] { raycast_stage_.run(); });
    }
    return {tracker_.report(), !fits};
  }

  void render_model(const Pose& world_from_model) override {
    volume_->prepare({}, camera_, model_camera_, world_from_model);
    render_.run();
  }

  void clear_model() override { model_.fill_bytes(0); }

 private:
  void record_preprocess(Plan& plan) {
    volume_->depth().record_upload(plan);
    tracker_.record_preprocess(plan, volume_->depth());
  }

  void record_search(Plan& plan) { tracker_.record_search(plan, model_, volume_->motion()); }

  void record_mapping(Plan& plan) {
    volume_->record_open(plan);
    volume_->record_integrate(plan);
    volume_->record_raycast(plan, true, model_);
    volume_->record_close(plan);
  }

  void record_raycast(Plan& plan, bool guided_by_frame) {
    volume_->record_open(plan);
    volume_->record_raycast(plan, guided_by_frame, model_);
    volume_->record_close(plan);
  }

  std::shared_ptr<GpuVolume> volume_;
  Camera camera_;
  Camera model_camera_;
  GpuTracker tracker_{volume_->stream()};
  Buffer<Surfel> model_{volume_->stream(), static_cast<std::size_t>(pixel_count(model_camera_))};

  Plan whole_frame_{volume_->stream()};
  Plan mapping_{volume_->stream()};  // The frame's second half, for when the pool overflowed.
  Plan render_{volume_->stream()};
  // The same launches as the whole frame, cut where they are timed.
  Plan preprocess_stage_{volume_->stream()};
  Plan search_stage_{volume_->stream()};
  Plan integrate_stage_{volume_->stream()};
  Plan raycast_stage_{volume_->stream()};
};

}  // namespace

std::unique_ptr<Pipeline> make_gpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const Camera& camera) {
  return std::make_unique<GpuPipeline>(std::static_pointer_cast<GpuVolume>(volume), camera);
}

}  // namespace saccade::detail
