// What DenseFlow asks of a back end, once the input is checked.
#pragma once

#include <memory>
#include <span>

#include "flow/dense/schedule.hpp"
#include "flow/field_store.hpp"

namespace saccade::detail {

/// The input of one computation. Its views have their strides filled in.
struct FlowInput {
  /// There are one or two frames. Each replaces the older of the two pyramids.
  std::span<const FrameView> frames;
  FlowView initial;
  bool warm = false;  ///< Whether to try the last field, if `initial` is empty.
};

/// The workspace for frames of one size. Call compute with two frames, or start with one. After
/// either, compute may take one frame at a time.
class FlowEngine {
 public:
  virtual ~FlowEngine() = default;

  /// Builds a pyramid for the first frame of a stream.
  virtual void start(const FrameView& frame) = 0;
  /// The flow from the older frame to the newer.
  virtual FlowField compute(const FlowInput& input) = 0;
};

std::unique_ptr<FlowEngine> make_cpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity);
std::unique_ptr<FlowEngine> make_gpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity);

/// The least grey range that is stretched to full contrast: see gain_for.
inline float min_range_of(const FrameView& frame) {
  return std::holds_alternative<ImageView<float>>(frame) ? 1e-30F : 64.0F;
}

}  // namespace saccade::detail
