// The public DenseFlow: checks its input, keeps the stream's state, and hands over to an engine.
#include "saccade/flow.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <utility>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "flow/dense/engine.hpp"
#include "imgproc/views.hpp"
#include "runtime/lanes.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr std::array<std::string_view, 3> kPresetNames{"fast", "balanced", "fine"};
constexpr std::array<std::string_view, 3> kPixelNames{"8-bit", "16-bit", "float"};

struct FrameFormat {
  int width = 0;
  int height = 0;
  std::size_t pixel = 0;  ///< An index of kPixelNames.

  friend bool operator==(const FrameFormat&, const FrameFormat&) = default;
};

FrameFormat format_of(const FrameView& frame) {
  return std::visit(
      [&](const auto& view) {
        return FrameFormat{view.width, view.height, frame.index()};
      },
      frame);
}

std::string describe(const FrameFormat& format) {
  return fmt::format("{}x{} {}", format.width, format.height, kPixelNames.at(format.pixel));
}

}  // namespace

class FlowBackend {
 public:
  FlowBackend(Device device, const FlowOptions& options)
      : device_(std::move(device)), options_(options) {
    static_cast<void>(to_string(options.preset));
  }

  FlowField compute(const FrameView& a, const FrameView& b, const FlowView& initial) {
    const std::array frames{checked(a, "first frame"), checked(b, "second frame")};
    if (format_of(a) != format_of(b)) {
      throw InvalidArgument(
          fmt::format("the first frame is {} and the second {}; give two of one size and type",
                      describe(format_of(a)), describe(format_of(b))));
    }
    const FlowView guess = checked_initial(initial, format_of(a));
    begin_stream(format_of(a));
    return run({frames, guess, false});
  }

  FlowField next(const FrameView& view, const FlowView& initial) {
    const FrameView frame = checked(view, "frame");
    if (held_ != Held::nothing && format_of(frame) != format_) {
      throw InvalidArgument(
          fmt::format("the frame is {}, but the stream's are {}; call reset to begin another",
                      describe(format_of(frame)), describe(format_)));
    }
    const FlowView guess = checked_initial(initial, format_of(frame));
    if (held_ != Held::nothing) {
      return run({{&frame, 1}, guess, options_.warm_start && held_ == Held::frame_and_field});
    }
    begin_stream(format_of(frame));
    engine_->start(frame);
    held_ = Held::frame;
    return {};
  }

  void reset() { held_ = Held::nothing; }

 private:
  enum class Held { nothing, frame, frame_and_field };

  /// The view with its stride filled in.
  template <class Pixel>
  ImageView<Pixel> checked(ImageView<Pixel> view, std::string_view name) const {
    if (std::max(view.width, view.height) > kMaxFlowSide ||
        std::int64_t{view.width} * view.height > kMaxFlowPixels) {
      throw LimitExceeded(
          fmt::format("the {} is {}x{}; the limit for flow is {} pixels a side and {} in all", name,
                      view.width, view.height, kMaxFlowSide, kMaxFlowPixels));
    }
    check_image(view, name, device_.backend());
    view.stride_bytes = stride_of(view);
    return view;
  }

  [[nodiscard]] FrameView checked(const FrameView& frame, std::string_view name) const {
    return std::visit([&](const auto& view) { return FrameView(checked(view, name)); }, frame);
  }

  [[nodiscard]] FlowView checked_initial(const FlowView& initial, const FrameFormat& frames) const {
    if (initial.data == nullptr && initial.width == 0 && initial.height == 0) return {};
    if (initial.width != frames.width || initial.height != frames.height) {
      throw InvalidArgument(fmt::format("the initial field is {}x{}, but the frames are {}x{}",
                                        initial.width, initial.height, frames.width,
                                        frames.height));
    }
    return checked(initial, "initial field");
  }

  void begin_stream(const FrameFormat& format) {
    reset();
    if (!engine_ || format.width != format_.width || format.height != format_.height) {
      engine_.reset();  // The device need not hold both.
      const auto make = device_.backend() == Backend::cpu ? make_cpu_flow : make_gpu_flow;
      engine_ = make(device_, {options_.preset, format.width, format.height}, options_.validity);
    }
    format_ = format;
  }

  FlowField run(const FlowInput& input) {
    reset();  // If the device fails, its pyramids are not to be trusted.
    FlowField field = engine_->compute(input);
    held_ = Held::frame_and_field;
    return field;
  }

  Device device_;
  FlowOptions options_;
  FrameFormat format_;
  Held held_ = Held::nothing;
  std::unique_ptr<FlowEngine> engine_;
};

}  // namespace detail

std::string_view to_string(FlowPreset preset) {
  const auto index = static_cast<std::size_t>(preset);
  if (index >= detail::kPresetNames.size()) {
    throw InvalidArgument(fmt::format("the flow preset is {}; give fast, balanced or fine",
                                      static_cast<int>(preset)));
  }
  return detail::kPresetNames[index];
}

DenseFlow::DenseFlow(const Device& device, const FlowOptions& options)
    : backend_(std::make_unique<detail::FlowBackend>(device, options)),
      lanes_(std::make_unique<detail::Lanes<DenseFlow>>(device, options, /*most=*/3)) {}
DenseFlow::DenseFlow(DenseFlow&& other) noexcept = default;
DenseFlow& DenseFlow::operator=(DenseFlow&& other) noexcept = default;
DenseFlow::~DenseFlow() = default;

FlowField DenseFlow::compute(const FrameView& a, const FrameView& b, const FlowView& initial) {
  return backend_->compute(a, b, initial);
}

FlowField DenseFlow::next(const FrameView& frame, const FlowView& initial) {
  return backend_->next(frame, initial);
}

Pending<FlowField> DenseFlow::submit(const FrameView& a, const FrameView& b) {
  return lanes_->submit([=](DenseFlow& lane) {
    FlowField field = lane.compute(a, b);
    static_cast<void>(field.view());
    static_cast<void>(field.validity());
    return field;
  });
}

std::vector<FlowField> DenseFlow::compute_batch(std::span<const FrameView> a,
                                                std::span<const FrameView> b) {
  return detail::run_batch(*this, a, b);
}

void DenseFlow::reset() { backend_->reset(); }

}  // namespace saccade
