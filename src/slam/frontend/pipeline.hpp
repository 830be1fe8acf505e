// One frame's work on a back end. Slam decides what to ask of it.
#pragma once

#include <chrono>
#include <memory>

#include "saccade/slam.hpp"
#include "slam/map/keyframe.hpp"
#include "tracking/request.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

struct FrameOutcome {
  TrackReport report{};
  bool map_full = false;
};

/// A model buffer has two halves. Rendering leaves the one that the last search read alone, so that
/// its pixels can still be judged.
class ModelHalves {
 public:
  explicit ModelHalves(const Camera& camera) : pixels_(camera.width * camera.height) {}

  [[nodiscard]] std::size_t size() const { return std::size_t{2} * pixels_; }
  /// The request, pointed at the newest model.
  TrackParams for_search(TrackParams request) {
    request.model_offset = searched_ = newest_;
    return request;
  }
  /// Where to render.
  [[nodiscard]] int spare() const { return pixels_ - searched_; }
  void note_rendered() { newest_ = spare(); }

 private:
  int pixels_;
  int searched_ = 0;
  int newest_ = 0;
};

/// It keeps the model: the volume as the tracking camera last saw it. The model starts empty.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Tracks the frame against the model. If it fits, renders the model from there, with the
  /// frame fused first if `fuse` says so. Adds to `times` unless that is null.
  virtual FrameOutcome process(const Frame& frame, const TrackParams& request,
                               const Pose& world_from_model, bool fuse, StageTimes* times) = 0;

  /// The frame of the last process(). `with_model` is for one that was tracked, if nothing has been
  /// rendered since.
  virtual Snapshot snapshot(bool with_model) = 0;

  /// What later frames' colour is compared with, at the tracking camera's size.
  virtual void set_reference(std::span<const PackedColor> packed_colors) = 0;

  /// What became of each pixel in the last process().
  virtual std::vector<uchar> judge_pixels() = 0;

  virtual void render_model(const Pose& world_from_model) = 0;
  virtual void clear_model() = 0;
};

// `volume` must be on that kind of device.
std::unique_ptr<Pipeline> make_gpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const TrackerSetup& setup);
std::unique_ptr<Pipeline> make_cpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const TrackerSetup& setup);

/// Runs `work`, and adds its time to one of `times` unless that is null.
template <class Work>
void run_stage(StageTimes* times, double StageTimes::*stage, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  if (times == nullptr) return;
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  times->*stage += taken.count();
}

}  // namespace saccade::detail
