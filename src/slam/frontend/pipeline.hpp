// One frame's work on a device: preprocess, track, integrate and raycast.
#pragma once

#include <chrono>
#include <memory>

#include "saccade/slam.hpp"
#include "slam/map/keyframe.hpp"
#include "tracking/setup.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

struct FrameOutcome {
  TrackReport report{};
  bool map_full = false;
};

/// The offsets of a double-buffered model. Rendering leaves the half that the last search read
/// alone, so that its pixels can still be classified. Call for_search() before each search. Render
/// at back_offset(), and then call on_rendered().
class ModelDoubleBuffer {
 public:
  explicit ModelDoubleBuffer(const Camera& camera) : pixels_(camera.width * camera.height) {}

  [[nodiscard]] std::size_t size() const { return std::size_t{2} * pixels_; }
  /// Returns `params`, pointed at the newest model.
  TrackParams for_search(TrackParams params) {
    params.model_offset = searched_ = newest_;
    return params;
  }
  /// The offset of the newest model.
  [[nodiscard]] int front_offset() const { return newest_; }
  /// The offset at which to render.
  [[nodiscard]] int back_offset() const { return pixels_ - searched_; }
  void on_rendered() { newest_ = back_offset(); }

 private:
  int pixels_;
  int searched_ = 0;
  int newest_ = 0;
};

/// Keeps the model, which is the volume as last raycast for the tracking camera. It starts empty.
///
/// For each frame:
/// 1. Call render_model() if the model is not near the guess, and set_reference() if the keyframe
///    has changed.
/// 2. Call process(). If the frame does not fit, steps 1 and 2 may be repeated with another guess.
/// 3. snapshot() and classify_pixels() then describe that frame, until the next process().
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Tracks the frame against the model. If it fits, renders the model from there, with the
  /// frame fused first if `fuse` says so. Adds to `times` unless that is null.
  virtual FrameOutcome process(const Frame& frame, const TrackParams& params,
                               const Pose& world_from_model, bool fuse, StageTimes* times) = 0;

  /// The frame of the last process(). `with_model` denoises its depth with the model's, which must
  /// have been last rendered at the frame's pose.
  virtual Snapshot snapshot(bool with_model) = 0;

  /// The depths of the newest model, in metres. They last until the next call of any method.
  virtual std::span<const float> model_depths() = 0;

  /// Sets the photometric reference of later frames, at the tracking camera's size.
  virtual void set_reference(std::span<const PackedColor> packed_colors) = 0;

  /// Each pixel's outcome in the last process(), from kNoInput to kPaired.
  virtual std::vector<uchar> classify_pixels() = 0;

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
