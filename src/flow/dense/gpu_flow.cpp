// Dense flow's workspace and launches on a GPU.
#include <array>
#include <optional>

#include "flow/dense/engine.hpp"
#include "flow/dense/gpu_seeding.hpp"
#include "flow/dense/kernels/flow.h"
#include "imgproc/views.hpp"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"
#include "runtime/slot_pool.hpp"

namespace saccade::detail {

extern const Program kFlowProgram;

namespace {

class GpuFlow final : public FlowEngine {
 public:
  GpuFlow(const Device& device, FlowSchedule schedule, bool validity)
      : device_(device),
        stream_(DeviceContext::of(device)->gpu()),
        schedule_(std::move(schedule)),
        validity_(validity) {
    if (!schedule_.match_passes.empty())
      seeding_.emplace(stream_, schedule_, params_buffer_, pyramids_);
    record_pyramids(start_plan_);
  }

  void start(const FrameView& frame) override {
    set_input({.frames = {&frame, 1}});
    start_plan_.run();
  }

  FlowField compute(const FlowInput& input) override {
    Slot& slot = results_.acquire(this);
    set_input(input);
    slot.plan.run();
    return FieldStore::publish(slot.store);
  }

 private:
  /// A plan is bound to its buffers, so each result has a plan of its own.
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

  void set_input(const FlowInput& input) {
    const int frames = static_cast<int>(input.frames.size());
    const int pixel_bytes =
        std::visit([](const auto& view) { return int{sizeof(*view.data)}; }, input.frames[0]);
    const std::size_t spacing = frame_bytes(schedule_.frame, pixel_bytes);
    input_.grow(frames * spacing);
    pieces_.clear();
    for (int age = 0; age < frames; ++age) {
      const auto rows = [](const auto& view) { return rows_of(view); };
      pieces_.push_back({std::visit(rows, input.frames[frames - 1 - age]), age * spacing});
    }
    const bool has_initial = input.initial.data != nullptr;
    initial_rows_ = has_initial ? rows_of(input.initial) : Rows{};
    initial_.grow(initial_rows_.bytes() / sizeof(float));
    params_ = {.frames = frames,
               .pixel_bytes = pixel_bytes,
               .newer = (params_.newer + frames) % 2,
               .guess = has_initial ? kInitialGuess : (input.warm ? kWarmGuess : kNoGuess),
               .min_range = min_range_of(input.frames[0])};
  }

  void record_pyramids(Plan& plan) {
    plan.upload(params_buffer_, &params_);
    plan.lend_pieces(input_, &pieces_);
    const FlowPyramidParams& first = schedule_.pyramid.front();
    plan.launch(SACCADE_KERNEL(kFlowProgram, import_frames), one_item_each(area_of(first.to)),
                params_buffer_, first, schedule_.pyramid_size, input_, pyramids_);
    for (const FlowPyramidParams& step : std::span(schedule_.pyramid).subspan(1)) {
      plan.launch(SACCADE_KERNEL(kFlowProgram, halve_frames), one_item_each(2 * area_of(step.to)),
                  params_buffer_, step, schedule_.pyramid_size, pyramids_);
    }
  }

  void record(Plan& plan, const FieldStore& result) {
    const FlowLevel& frame = schedule_.frame;
    const FlowLevel& finest = schedule_.finest();
    plan.upload_rows(initial_, &initial_rows_);
    record_pyramids(plan);
    plan.launch(SACCADE_KERNEL(kFlowProgram, measure_gain), {1, kMaxGroupSize}, finest,
                schedule_.coarsest(), schedule_.pyramid_size, pyramids_, params_buffer_);
    if (seeding_) seeding_->record_matching(plan);
    // The backward flow comes first, because both directions take the last forward field as their
    // guess.
    if (validity_) record_estimate(plan, 1, backward_);
    record_estimate(plan, 0, forward_);
    plan.launch(SACCADE_KERNEL(kFlowProgram, upsample_field), one_item_each(area_of(frame)), finest,
                frame, forward_, result.gpu_vectors());
    if (!validity_) return;
    plan.launch(SACCADE_KERNEL(kFlowProgram, mark_valid), one_item_each(area_of(finest)), finest,
                frame, forward_, backward_, result.gpu_validity());
  }

  void record_estimate(Plan& plan, int backward, const Buffer<PixelMotion>& result) {
    // These are ping-pong buffers: a step reads the first and writes the second, and then they
    // swap.
    std::array fits{&fits_, &other_fits_};
    std::array fields{&field_, &other_field_};
    for (const FlowStage& stage : schedule_.stages) {
      const FlowLevel& level = stage.level;
      const FlowLevelParams level_params{level, schedule_.pyramid_size, backward};
      for (const SearchPassParams& pass : stage.passes) {
        plan.launch(SACCADE_KERNEL(kFlowProgram, search_patches),
                    one_item_each(patch_count(level) * kFlowPatchSide, kSearchGroupSize),
                    params_buffer_, level_params, pass, {schedule_.frame, schedule_.finest()},
                    pyramids_, *fields[0], initial_, forward_, *fits[0], *fits[1]);
        std::swap(fits[0], fits[1]);
      }
      plan.launch(SACCADE_KERNEL(kFlowProgram, densify_patches), one_item_each(area_of(level)),
                  params_buffer_, level_params, pyramids_, *fits[0], *fields[0]);
      if (stage.is_seeded) seeding_->record_interpolation(plan, backward, *fields[0]);
      const Shape tiles{divide_up(level.width, kKeptSide) * divide_up(level.height, kKeptSide)};
      for (int round = 1; round <= stage.refinements; ++round) {
        const bool last = &stage == &schedule_.stages.back() && round == stage.refinements;
        plan.launch(SACCADE_KERNEL(kFlowProgram, refine_tiles), tiles, params_buffer_, level_params,
                    stage.refine_params, pyramids_, *fields[0], last ? result : *fields[1]);
        std::swap(fields[0], fields[1]);
      }
    }
  }

  Device device_;
  Stream stream_;
  FlowSchedule schedule_;
  bool validity_;
  FlowParams params_{};
  std::vector<Piece> pieces_;
  Rows initial_rows_;
  Buffer<FlowParams> params_buffer_{stream_};
  Buffer<uchar> input_{stream_};
  Buffer<float> initial_{stream_};
  Buffer<float> pyramids_{stream_, 2 * static_cast<std::size_t>(schedule_.pyramid_size)};
  Buffer<PatchFit> fits_{stream_, static_cast<std::size_t>(patch_count(schedule_.finest()))};
  Buffer<PatchFit> other_fits_{stream_, fits_.size()};
  Buffer<PixelMotion> field_{stream_, static_cast<std::size_t>(area_of(schedule_.finest()))};
  Buffer<PixelMotion> other_field_{stream_, field_.size()};
  Buffer<PixelMotion> forward_{stream_, field_.size()};
  Buffer<PixelMotion> backward_{stream_, validity_ ? field_.size() : 0};
  std::optional<GpuSeeding> seeding_;
  Plan start_plan_{stream_};
  SlotPool<Slot> results_;
};

}  // namespace

std::unique_ptr<FlowEngine> make_gpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity) {
  return std::make_unique<GpuFlow>(device, std::move(schedule), validity);
}

}  // namespace saccade::detail
