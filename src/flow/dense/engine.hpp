// What DenseFlow asks of a back end, once the input is checked.
#pragma once

#include <memory>
#include <span>

#include "flow/dense/schedule.hpp"
#include "flow/field_store.hpp"

namespace saccade::detail {

/// Views have their strides filled in.
struct FlowRequest {
  /// One or two. Each takes the place of the older of the two pyramids.
  std::span<const FrameView> frames;
  FlowView initial;
  bool warm = false;  ///< Whether to try the last field, if `initial` is empty.
};

/// The workspace for frames of one size.
class FlowEngine {
 public:
  virtual ~FlowEngine() = default;

  /// Builds a pyramid for the first frame of a stream.
  virtual void start(const FrameView& frame) = 0;
  /// The flow from the older frame to the newer.
  virtual FlowField compute(const FlowRequest& request) = 0;
};

std::unique_ptr<FlowEngine> make_cpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity);
std::unique_ptr<FlowEngine> make_gpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity);

/// See gain_for.
inline float least_span_of(const FrameView& frame) {
  return std::holds_alternative<ImageView<float>>(frame) ? 1e-30F : 64.0F;
}

}  // namespace saccade::detail
