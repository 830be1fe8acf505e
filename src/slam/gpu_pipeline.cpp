// A frame on a GPU: one plan, in which the tracker hands its pose to the volume on the device.
#include "slam/pipeline.hpp"
#include "tracking/gpu_tracker.hpp"
#include "volume/gpu_volume.hpp"

namespace saccade::detail {
namespace {

class GpuPipeline final : public Pipeline {
 public:
  GpuPipeline(std::shared_ptr<GpuVolume> volume, const TrackerSetup& setup)
      : volume_(std::move(volume)),
        camera_(setup.camera()),
        model_camera_(setup.tracking_camera()),
        tracker_(volume_->stream(), setup) {
    model_.fill_bytes(0);

    record_preprocess(whole_frame_);
    record_search(whole_frame_);
    record_mapping(whole_frame_);
    record_mapping(mapping_);

    record_preprocess(unfused_frame_);
    record_search(unfused_frame_);
    record_raycast(unfused_frame_, true);
    tracker_.record_judging(judging_, model_, outcomes_);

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
                       const Pose& world_from_model, bool fuse, StageTimes* times) override {
    tracker_.prepare(halves_.for_search(request));
    prepare_volume(depth, world_from_model);
    bool fits = true;
    if (times != nullptr) {
      run_stage(times, &StageTimes::preprocess, [&] { preprocess_stage_.run(); });
      run_stage(times, &StageTimes::track, [&] { search_stage_.run(); });
      if (fuse) {
        run_stage(times, &StageTimes::integrate, [&] {
          integrate_stage_.run();
          fits = volume_->commit(integrate_stage_);
        });
        // Again, now that the volume has the frame's new blocks.
        prepare_volume(depth, world_from_model);
      }
      run_stage(times, &StageTimes::raycast, [&] { raycast_stage_.run(); });
    } else if (fuse) {
      whole_frame_.run();
      fits = volume_->commit(mapping_);
    } else {
      unfused_frame_.run();
    }
    if (tracker_.report().search.verdict == kFits) halves_.note_rendered();
    return {tracker_.report(), !fits};
  }

  std::vector<uchar> judge_pixels() override {
    outcomes_.grow(pixel_count(model_camera_));
    judging_.run();
    return outcomes_.read(pixel_count(model_camera_));
  }

  void render_model(const Pose& world_from_model) override {
    prepare_volume({}, world_from_model);
    render_.run();
    halves_.note_rendered();
  }

  void clear_model() override { model_.fill_bytes(0); }

 private:
  void prepare_volume(const DepthView& depth, const Pose& world_from_model) {
    volume_->prepare(depth, {camera_, model_camera_, world_from_model}, halves_.spare());
  }

  void record_preprocess(Plan& plan) {
    volume_->depth().record_upload(plan, is_distorted(camera_));
    tracker_.record_preprocess(plan, volume_->depth());
  }

  void record_search(Plan& plan) { tracker_.record_search(plan, model_, volume_->motion()); }

  void record_mapping(Plan& plan) {
    volume_->record_open(plan);
    volume_->record_integrate(plan);
    volume_->record_raycast(plan, true, model_, pixel_count(model_camera_));
    volume_->record_close(plan);
  }

  void record_raycast(Plan& plan, bool guided_by_frame) {
    volume_->record_open(plan);
    volume_->record_raycast(plan, guided_by_frame, model_, pixel_count(model_camera_));
    volume_->record_close(plan);
  }

  std::shared_ptr<GpuVolume> volume_;
  Camera camera_;
  Camera model_camera_;
  GpuTracker tracker_;
  ModelHalves halves_{model_camera_};
  Buffer<Surfel> model_{volume_->stream(), halves_.size()};
  Buffer<uchar> outcomes_{volume_->stream()};

  Plan whole_frame_{volume_->stream()};
  Plan mapping_{volume_->stream()};  // The frame's second half, for when the pool overflowed.
  Plan unfused_frame_{volume_->stream()};
  Plan render_{volume_->stream()};
  Plan judging_{volume_->stream()};
  // The same launches as the whole frame, cut where they are timed.
  Plan preprocess_stage_{volume_->stream()};
  Plan search_stage_{volume_->stream()};
  Plan integrate_stage_{volume_->stream()};
  Plan raycast_stage_{volume_->stream()};
};

}  // namespace

std::unique_ptr<Pipeline> make_gpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const TrackerSetup& setup) {
  return std::make_unique<GpuPipeline>(std::static_pointer_cast<GpuVolume>(volume), setup);
}

}  // namespace saccade::detail
