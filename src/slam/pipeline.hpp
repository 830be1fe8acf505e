// One frame's work on a back end. Slam decides what to ask of it.
#pragma once

#include <chrono>
#include <memory>

#include "saccade/slam.hpp"
#include "tracking/kernels/search.h"
#include "volume/volume.hpp"

namespace saccade::detail {

struct FrameOutcome {
  TrackReport report{};
  bool map_full = false;
};

/// It keeps the model: the volume as the tracking camera last saw it. The model starts empty.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Tracks the frame against the model. If it fits, fuses it and renders the model from there.
  /// Adds to `times` unless that is null.
  virtual FrameOutcome process(const DepthView& depth, const TrackRequest& request,
                               const Pose& world_from_model, StageTimes* times) = 0;

  virtual void render_model(const Pose& world_from_model) = 0;
  virtual void clear_model() = 0;
};

// `volume` must be on that kind of device.
std::unique_ptr<Pipeline> make_gpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const Camera& camera);
std::unique_ptr<Pipeline> make_cpu_pipeline(const std::shared_ptr<Volume>& volume,
                                            const Camera& camera);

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
