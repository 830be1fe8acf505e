#include "saccade/needles.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "flow/field_store.hpp"
#include "flow/needles/cpu_needles.hpp"
#include "flow/needles/gpu_needles.hpp"
#include "flow/needles/store.hpp"
#include "imgproc/views.hpp"
#include "runtime/device_context.hpp"
#include "runtime/slot_pool.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

static_assert(kUnknownFlow == FlowVector{kUnknownFlowMark, kUnknownFlowMark});

const NeedleOptions& checked(const NeedleOptions& options) {
  if (options.cell_size < 1 || options.cell_size > kMaxGroupSize) {
    throw InvalidArgument(
        fmt::format("the cell size is {}; give 1 to {} pixels", options.cell_size, kMaxGroupSize));
  }
  if (!std::isfinite(options.max_flow) || options.max_flow < 0) {
    throw InvalidArgument(
        fmt::format("the max flow is {}; give a length in pixels, or 0 for the fastest cell's",
                    options.max_flow));
  }
  if (!std::isfinite(options.x_scale) || !std::isfinite(options.y_scale)) {
    throw InvalidArgument(fmt::format("the scales are {} and {}; give finite ones", options.x_scale,
                                      options.y_scale));
  }
  return options;
}

}  // namespace

class NeedleBackend {
 public:
  NeedleBackend(const Device& device, const NeedleOptions& options)
      : device_(device), options_(checked(options)) {
    if (const std::shared_ptr<Gpu>& gpu = DeviceContext::of(device)->gpu()) stream_.emplace(gpu);
  }

  Needles compute(const FlowView& field) {
    check_image(field, "flow field", device_.backend());
    Slot& slot = prepare_slot(field);
    NeedleStore& store = *slot.store;
    if (slot.gpu) {
      slot.gpu->run(store.params(), rows_of(field));
    } else {
      map_needles_on_cpu(DeviceContext::of(device_)->pool(), store.params(), &field.data->u,
                         store.on_host());
    }
    return NeedleStore::publish(slot.store);
  }

  Needles compute(const FlowField& field) {
    const FieldStore* const source = FieldStore::of(field);
    if (source == nullptr || DeviceContext::of(source->device()) != DeviceContext::of(device_)) {
      return compute(field.view());
    }
    // Only OpenCL's memory has no address for a view to hold.
    if (device_.backend() != Backend::opencl) return compute(field.device_view());
    Slot& slot = prepare_slot({nullptr, field.width(), field.height()});
    slot.gpu->run(slot.store->params(), source->gpu_vectors());
    return NeedleStore::publish(slot.store);
  }

 private:
  /// A plan is bound to its result's memory, so each store has its own.
  struct Slot {
    Slot(const std::optional<Stream>& stream, Backend backend)
        : store(std::make_shared<NeedleStore>(stream, backend)) {
      if (stream) gpu.emplace(*stream, store->on_gpu());
    }

    std::shared_ptr<NeedleStore> store;
    std::optional<GpuNeedles> gpu;
  };

  [[nodiscard]] NeedleParams params_for(const FlowView& field) const {
    const auto scale = [](float given, int side) { return given != 0 ? given : 1.0F / side; };
    const NeedleParams params{.cell_size = options_.cell_size,
                              .columns = field.width / options_.cell_size,
                              .rows = field.height / options_.cell_size,
                              .x_scale = scale(options_.x_scale, field.width),
                              .y_scale = scale(options_.y_scale, field.height),
                              .max_flow = options_.max_flow,
                              .row_floats = static_cast<uint>(stride_of(field) / sizeof(float))};
    if (params.columns * params.rows > kMaxNeedleCells) {
      throw LimitExceeded(
          fmt::format("the field has {}x{} cells, and the limit is {}; give a larger cell size",
                      params.columns, params.rows, kMaxNeedleCells));
    }
    return params;
  }

  Slot& prepare_slot(const FlowView& field) {
    const NeedleParams params = params_for(field);
    Slot& slot = slots_.acquire(stream_, device_.backend());
    slot.store->prepare(params);
    return slot;
  }

  Device device_;
  NeedleOptions options_;
  std::optional<Stream> stream_;
  SlotPool<Slot> slots_;
};

}  // namespace detail

NeedleMap::NeedleMap(const Device& device, const NeedleOptions& options)
    : backend_(std::make_unique<detail::NeedleBackend>(device, options)) {}
NeedleMap::NeedleMap(NeedleMap&& other) noexcept = default;
NeedleMap& NeedleMap::operator=(NeedleMap&& other) noexcept = default;
NeedleMap::~NeedleMap() = default;

Needles NeedleMap::compute(const FlowView& field) { return backend_->compute(field); }
Needles NeedleMap::compute(const FlowField& field) { return backend_->compute(field); }

}  // namespace saccade
