// Dense flow's workspace and launches on a GPU.
#include <array>

#include "flow/dense/engine.hpp"
#include "flow/dense/kernels/flow.h"
#include "imgproc/views.hpp"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"
#include "runtime/slot_pool.hpp"

namespace saccade::detail {

extern const Program kFlowProgram;

namespace {

Shape an_item_each(int count, int group_size = kMaxGroupSize) {
  return {divide_up(count, group_size), group_size};
}

class GpuFlow final : public FlowEngine {
 public:
  GpuFlow(const Device& device, FlowSchedule schedule, bool validity)
      : device_(device),
        stream_(DeviceContext::of(device)->gpu()),
        schedule_(std::move(schedule)),
        validity_(validity) {
    record_pyramids(start_plan_);
  }

  void start(const FrameView& frame) override {
    order({.frames = {&frame, 1}});
    start_plan_.run();
  }

  FlowField compute(const FlowRequest& request) override {
    Slot& slot = results_.acquire(this);
    order(request);
    slot.plan.run();
    return FieldStore::publish(slot.store);
  }

 private:
  /// A plan names its buffers, so each result has a plan of its own.
  struct Slot {
    explicit Slot(GpuFlow* flow)
        : store(std::make_shared<FieldStore>(flow->device_, &flow->stream_,
                                             flow->schedule_.frame.width,
                                             flow->schedule_.frame.height, flow->validity_)),
          plan(flow->stream_) {
      flow->record(plan, *store);
    }

    std::shared_ptr<FieldStore> store;
    Plan plan;
  };

  void order(const FlowRequest& request) {
    const int frames = static_cast<int>(request.frames.size());
    const int pixel_bytes =
        std::visit([](const auto& view) { return int{sizeof(*view.data)}; }, request.frames[0]);
    const std::size_t spacing = frame_bytes(schedule_.frame, pixel_bytes);
    input_.grow(frames * spacing);
    pieces_.clear();
    for (int age = 0; age < frames; ++age) {
      const auto rows = [](const auto& view) { return rows_of(view); };
      pieces_.push_back({std::visit(rows, request.frames[frames - 1 - age]), age * spacing});
    }
    const bool has_initial = request.initial.data != nullptr;
    initial_rows_ = has_initial ? rows_of(request.initial) : Rows{};
    initial_.grow(initial_rows_.bytes() / sizeof(float));
    order_ = {.frames = frames,
              .pixel_bytes = pixel_bytes,
              .newer = (order_.newer + frames) % 2,
              .guess = has_initial ? kInitialGuess : (request.warm ? kWarmGuess : kNoGuess),
              .least_span = least_span_of(request.frames[0])};
  }

  void record_pyramids(Plan& plan) {
    plan.upload(order_buffer_, &order_);
    plan.upload_pieces(input_, &pieces_);
    const PyramidStep& first = schedule_.pyramid.front();
    plan.launch(SACCADE_KERNEL(kFlowProgram, import_frames), an_item_each(area_of(first.to)),
                order_buffer_, first, schedule_.pyramid_size, input_, pyramids_);
    for (const PyramidStep& step : std::span(schedule_.pyramid).subspan(1)) {
      plan.launch(SACCADE_KERNEL(kFlowProgram, halve_frames), an_item_each(2 * area_of(step.to)),
                  order_buffer_, step, schedule_.pyramid_size, pyramids_);
    }
  }

  void record(Plan& plan, const FieldStore& result) {
    const FlowLevel& frame = schedule_.frame;
    const FlowLevel& finest = schedule_.finest();
    plan.upload_rows(initial_, &initial_rows_);
    record_pyramids(plan);
    plan.launch(SACCADE_KERNEL(kFlowProgram, measure_gain), {1, kMaxGroupSize}, finest,
                schedule_.coarsest(), schedule_.pyramid_size, pyramids_, order_buffer_);
    // The flow back comes first, because both take the last forward one as their guess.
    if (validity_) record_estimate(plan, 1, backward_);
    record_estimate(plan, 0, forward_);
    plan.launch(SACCADE_KERNEL(kFlowProgram, enlarge_field), an_item_each(area_of(frame)), finest,
                frame, forward_, result.gpu_vectors());
    if (!validity_) return;
    plan.launch(SACCADE_KERNEL(kFlowProgram, mark_valid), an_item_each(area_of(finest)), finest,
                frame, forward_, backward_, result.gpu_validity());
  }

  void record_estimate(Plan& plan, int backward, const Buffer<PixelMotion>& result) {
    // A step reads the first of two and writes the second; then they change places.
    std::array fits{&fits_, &other_fits_};
    std::array fields{&field_, &other_field_};
    for (const FlowStage& stage : schedule_.stages) {
      const FlowLevel& level = stage.level();
      const LevelChoice choice{level, schedule_.pyramid_size, backward};
      for (const SearchPass& pass : stage.passes) {
        plan.launch(SACCADE_KERNEL(kFlowProgram, search_patches),
                    an_item_each(patch_count(level) * kFlowPatchSide, kSearchGroupSize),
                    order_buffer_, choice, pass, {schedule_.frame, schedule_.finest()}, pyramids_,
                    *fields[0], initial_, forward_, *fits[0], *fits[1]);
        std::swap(fits[0], fits[1]);
      }
      plan.launch(SACCADE_KERNEL(kFlowProgram, blend_patches), an_item_each(area_of(level)),
                  order_buffer_, choice, pyramids_, *fits[0], *fields[0]);
      const Shape tiles{divide_up(level.width, kKeptSide) * divide_up(level.height, kKeptSide)};
      for (int round = 1; round <= stage.refinements; ++round) {
        const bool last = &stage == &schedule_.stages.back() && round == stage.refinements;
        plan.launch(SACCADE_KERNEL(kFlowProgram, refine_tiles), tiles, order_buffer_, choice,
                    stage.effort, pyramids_, *fields[0], last ? result : *fields[1]);
        std::swap(fields[0], fields[1]);
      }
    }
  }

  Device device_;
  Stream stream_;
  FlowSchedule schedule_;
  bool validity_;
  FlowParams order_{};
  std::vector<Piece> pieces_;
  Rows initial_rows_;
  Buffer<FlowParams> order_buffer_{stream_};
  Buffer<uchar> input_{stream_};
  Buffer<float> initial_{stream_};
  Buffer<float> pyramids_{stream_, 2 * static_cast<std::size_t>(schedule_.pyramid_size)};
  Buffer<PatchFit> fits_{stream_, static_cast<std::size_t>(patch_count(schedule_.finest()))};
  Buffer<PatchFit> other_fits_{stream_, fits_.size()};
  Buffer<PixelMotion> field_{stream_, static_cast<std::size_t>(area_of(schedule_.finest()))};
  Buffer<PixelMotion> other_field_{stream_, field_.size()};
  Buffer<PixelMotion> forward_{stream_, field_.size()};
  Buffer<PixelMotion> backward_{stream_, validity_ ? field_.size() : 0};
  Plan start_plan_{stream_};
  SlotPool<Slot> results_;
};

}  // namespace

std::unique_ptr<FlowEngine> make_gpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity) {
  return std::make_unique<GpuFlow>(device, std::move(schedule), validity);
}

}  // namespace saccade::detail
