// Stereo matching's workspace and launches on a GPU.
#include <optional>

#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"
#include "runtime/slot_pool.hpp"
#include "stereo/engine.hpp"
#include "stereo/kernels/stereo.h"

namespace saccade::detail {

extern const Program kStereoProgram;

namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is part of a name.
#define PASSES(words)                                      \
  std::array {                                             \
    SACCADE_KERNEL(kStereoProgram, pass_right_##words),    \
        SACCADE_KERNEL(kStereoProgram, pass_left_##words), \
        SACCADE_KERNEL(kStereoProgram, pass_down_##words), \
        SACCADE_KERNEL(kStereoProgram, pass_up_##words)    \
  }

auto passes_for(int disparities) {
  if (disparities <= 4 * kTeamSize) return PASSES(1);
  return disparities <= 8 * kTeamSize ? PASSES(2) : PASSES(4);
}

Shape over(int elements, int items = kMaxGroupSize) { return {divide_up(elements, items), items}; }

class GpuStereo final : public StereoEngine {
 public:
  explicit GpuStereo(const Device& device) : stream_(DeviceContext::of(device)->gpu()) {}

  int match(const StereoParams& params, const GreyView& left, const GreyView& right,
            const StereoOutput& output) override {
    if (params.width != params_.width || params.height != params_.height) plan_.reset();
    params_ = params;
    if (!plan_) {
      reserve();
      record(plan_.emplace(stream_));
    }
    const std::size_t pixels = static_cast<std::size_t>(params.width) * params.height;
    const std::size_t second = image_bytes(params.width, params.height);
    pieces_.assign({{rows_of(left)}, {rows_of(right), second}});
    value_bytes_ = std::as_writable_bytes(std::span(output.values, output.values ? pixels : 0));
    confidence_bytes_ =
        std::as_writable_bytes(std::span(output.confidences, output.confidences ? pixels : 0));
    plan_->run();
    return matched_;
  }

  std::shared_ptr<const float> copy_on_device() override {
    const auto& copy = copies_.acquire(stream_).store;
    copy->copy_from(values_, static_cast<std::size_t>(params_.width) * params_.height);
    return {copy, static_cast<const float*>(copy->storage()->memory.get())};
  }

 private:
  struct Copy {
    explicit Copy(const Stream& stream) : store(std::make_shared<Buffer<float>>(stream)) {}
    std::shared_ptr<Buffer<float>> store;
  };

  void reserve() {
    const std::size_t blocks = static_cast<std::size_t>(params_.columns) * params_.rows;
    const std::size_t bytes = image_bytes(params_.width, params_.height);
    images_.grow(2 * bytes);
    census_.grow(4 * blocks);
    costs_.grow(blocks * params_.disparities / 4);
    sums_.grow(blocks * params_.disparities / 4);
    winners_.grow(blocks);
    votes_.grow(blocks);
    greys_.grow(plane_size(params_));
    fits_.grow(plane_size(params_));
    blocks_.grow(plane_size(params_));
    for (Buffer<int>* plane : {&parents_, &run_scores_, &region_scores_, &distinct_cells_})
      plane->grow(plane_size(params_));
    values_.grow(bytes);
    confidences_.grow(bytes);
  }

  void record(Plan& plan) {
    const int blocks = params_.columns * params_.rows;
    const Shape over_plane = over(plane_size(params_));
    plan.upload(params_buffer_, &params_);
    plan.upload_pieces(images_, &pieces_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, take_census), over(4 * blocks),
                        params_buffer_, images_, census_, greys_, votes_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, compute_costs),
                        over(blocks * (params_.disparities / 16)), params_buffer_, census_, costs_);
    for (int pass = kPassRight; const auto& kernel : passes_for(params_.disparities)) {
      plan.launch(kernel, {pass++ < kPassDown ? params_.rows : params_.columns, kTeamSize},
                  params_buffer_, greys_, costs_, sums_);
    }
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, choose_disparities), over(blocks),
                        params_buffer_, sums_, winners_, votes_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, fit_blocks), over_plane, params_buffer_,
                        census_, winners_, votes_, fits_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, refine_blocks), over_plane, params_buffer_,
                        winners_, fits_, blocks_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, find_runs),
                        over(plane_size(params_) / kRunSegment, kMinGroupSize), params_buffer_,
                        blocks_, parents_, run_scores_, region_scores_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, join_runs), over_plane, params_buffer_,
                        blocks_, parents_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, score_regions), over_plane, params_buffer_,
                        run_scores_, parents_, region_scores_, distinct_cells_, matched_buffer_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, remove_regions), over_plane, params_buffer_,
                        region_scores_, parents_, blocks_, distinct_cells_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, remove_remote_blocks), over_plane,
                        params_buffer_, distinct_cells_, blocks_);
    plan.launch_looping(SACCADE_KERNEL(kStereoProgram, write_pixels), over(4 * blocks),
                        params_buffer_, images_, greys_, blocks_, values_, confidences_,
                        matched_buffer_);
    plan.download_bytes(&value_bytes_, values_);
    plan.download_bytes(&confidence_bytes_, confidences_);
    plan.download(&matched_, matched_buffer_);
  }

  Stream stream_;
  StereoParams params_{};
  std::vector<Piece> pieces_;
  std::span<std::byte> value_bytes_;
  std::span<std::byte> confidence_bytes_;
  int matched_ = 0;
  Buffer<StereoParams> params_buffer_{stream_};
  Buffer<uchar> images_{stream_};
  Buffer<uint> census_{stream_};
  Buffer<uchar> greys_{stream_, 1, NewRoom::zeroed};
  Buffer<uint> costs_{stream_};
  Buffer<uint> sums_{stream_};
  Buffer<BlockWinner> winners_{stream_};
  Buffer<int> votes_{stream_};
  Buffer<BlockFit> fits_{stream_};
  Buffer<BlockDepth> blocks_{stream_};
  Buffer<int> parents_{stream_};
  Buffer<int> run_scores_{stream_};
  Buffer<int> region_scores_{stream_};
  Buffer<int> distinct_cells_{stream_};
  Buffer<float> values_{stream_};
  Buffer<uchar> confidences_{stream_};
  Buffer<int> matched_buffer_{stream_};
  std::optional<Plan> plan_;
  SlotPool<Copy> copies_;
};

}  // namespace

std::unique_ptr<StereoEngine> make_gpu_stereo(const Device& device) {
  return std::make_unique<GpuStereo>(device);
}

}  // namespace saccade::detail
