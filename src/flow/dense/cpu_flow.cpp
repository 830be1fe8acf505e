// Dense flow's workspace on the CPU, and how its steps are cut into tasks.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "flow/dense/cpu_seeding.hpp"
#include "flow/dense/cpu_steps.hpp"
#include "flow/dense/engine.hpp"
#include "imgproc/plane.hpp"
#include "runtime/device_context.hpp"
#include "runtime/slot_pool.hpp"

namespace saccade::detail {
namespace {

/// The greatest tile of a level. A coarse one has too few whole tiles to keep many threads busy. It
/// is cheap, so the borders of smaller tiles cost one thread little.
FlowTile greatest_tile(const FlowLevel& level, bool is_finest) {
  const int whole_tiles = area_of(level) / (kCpuTileWidth * kCpuTileHeight);
  if (is_finest || whole_tiles >= 8) return {0, 0, kCpuTileWidth, kCpuTileHeight};
  // With its border, the narrower one is half as wide.
  return {0, 0, whole_tiles >= 2 ? kCpuTileWidth : kCpuTileWidth / 2 - kTileBorder,
          divide_up(kCpuTileHeight, 3)};
}

class CpuFlow final : public FlowEngine {
 public:
  CpuFlow(const Device& device, FlowSchedule schedule, bool validity)
      : device_(device),
        pool_(DeviceContext::of(device)->pool()),
        schedule_(std::move(schedule)),
        validity_(validity),
        overrun_(search_overrun(schedule_.finest().width)),
        pyramids_(2 * (static_cast<std::size_t>(schedule_.pyramid_size) + overrun_)),
        forward_(area_of(schedule_.finest())),
        backward_(validity ? forward_.size() : 0),
        scratch_(pool_.threads()) {
    for (auto& fits : fits_) fits.resize(patch_count(schedule_.finest()));
    for (auto& field : fields_) field.resize(forward_.size());
    if (!schedule_.match_passes.empty()) seeding_.emplace(pool_, schedule_);
  }

  void start(const FrameView& frame) override {
    newer_ = 1 - newer_;
    FrameView from = frame;
    for (const FlowPyramidParams& step : schedule_.pyramid) {
      float* level = pyramid(newer_) + step.to.offset;
      with_scratch(band_count(step.to.height), [&](int band, float* scratch) {
        filter_rows(from, step, band * kBandRows, std::min((band + 1) * kBandRows, step.to.height),
                    scratch, level);
      });
      from = ImageView<float>{level, step.to.width, step.to.height, sizeof(float) * step.to.width};
    }
  }

  FlowField compute(const FlowInput& input) override {
    const FlowLevel& frame = schedule_.frame;
    const FlowLevel& finest = schedule_.finest();
    const std::shared_ptr<FieldStore>& store = results_.acquire(device_, frame, validity_).store;
    for (const FrameView& view : input.frames) start(view);
    const FlowGreyRange range = measure_range();
    const float gain = gain_for(range, min_range_of(input.frames[0]));
    if (seeding_) seeding_->match({pyramid(1 - newer_), pyramid(newer_)}, gain, range.darkest);
    if (validity_) estimate(newer_, gain, guess_for(input, -1), backward_);
    estimate(1 - newer_, gain, guess_for(input, 1), forward_);

    FlowVector* vectors = store->host_vectors();
    constexpr int kRows = 2 * kBandRows;
    with_scratch(divide_up(finest.height + 1, kRows), [&](int band, float* scratch) {
      upsample_rows(forward_.data(), finest, frame, band * kRows,
                    std::min((band + 1) * kRows, finest.height + 1), scratch, vectors);
    });
    if (uchar* mask = store->host_validity()) {
      pool_.for_each(finest.height, [&](int y) {
        for (int x = 0; x < finest.width; ++x) {
          check_consistency(forward_.data(), backward_.data(), finest, frame, x, y, mask);
        }
      });
    }
    return FieldStore::publish(store);
  }

 private:
  struct Slot {
    Slot(const Device& device, const FlowLevel& frame, bool validity)
        : store(
              std::make_shared<FieldStore>(device, nullptr, frame.width, frame.height, validity)) {}

    std::shared_ptr<FieldStore> store;
  };

  float* pyramid(int index) { return pyramids_.data() + overrun_ + index * schedule_.pyramid_size; }

  /// Calls task(index, scratch) for each index below `count`. No result depends on which worker's
  /// scratch a task gets.
  template <class Task>
  void with_scratch(int count, const Task& task) {
    const int workers = std::min(count, pool_.threads());
    for (int worker = 0; worker < workers; ++worker) {
      if (scratch_[worker]) continue;
      const std::size_t floats =
          std::max<std::size_t>(tile_scratch_floats(), 4 * (schedule_.frame.width + 8));
      scratch_[worker] = hwy::AllocateAligned<float>(floats);
      if (!scratch_[worker]) throw std::bad_alloc();
      std::fill_n(scratch_[worker].get(), floats, 0.0F);
    }
    std::atomic<int> next = 0;
    pool_.for_each(workers, [&](int worker) {
      for (int index = next++; index < count; index = next++) task(index, scratch_[worker].get());
    });
  }

  FlowGreyRange measure_range() {
    FlowGreyRange range{kMaxGreyMagnitude, -kMaxGreyMagnitude};
    for (int index = 0; index < range_sample_count(schedule_.coarsest()); ++index) {
      range = range_with_sample(range, pyramid(0), schedule_.pyramid_size, schedule_.finest(),
                                schedule_.coarsest(), index);
    }
    return range;
  }

  [[nodiscard]] FlowGuess guess_for(const FlowInput& input, float sign) const {
    if (input.initial.data != nullptr) {
      return {&input.initial.data->u, schedule_.frame,
              static_cast<int>(input.initial.stride_bytes / sizeof(float)), sign};
    }
    if (!input.warm) return {};
    return {&forward_.front().u, schedule_.finest(), 2 * schedule_.finest().width, sign};
  }

  /// The flow from pyramid `from` to the other. `result` is written last, so it may be the guess.
  void estimate(int from, float gain, const FlowGuess& guess, std::vector<PixelMotion>& result) {
    for (const FlowStage& stage : schedule_.stages) {
      const FlowLevel& level = stage.level;
      const LevelPair pair{pyramid(from) + level.offset, pyramid(1 - from) + level.offset,
                           level.width, level.height, gain};
      for (const SearchPassParams& pass : stage.passes) search(pair, pass, guess);
      pool_.for_each(divide_up(level.height, kFlowPatchStep), [&](int row) {
        densify_cell_row(pair, fits_[0].data(), row, fields_[0].data());
      });
      if (stage.is_seeded) seeding_->interpolate(from == newer_ ? 1 : 0, fields_[0].data());
      const FlowTile greatest = greatest_tile(level, &stage == &schedule_.stages.back());
      for (int round = 0; round < stage.refinements; ++round)
        refine(pair, stage.refine_params, greatest);
    }
    std::swap(fields_[0], result);
  }

  void search(const LevelPair& pair, const SearchPassParams& pass, const FlowGuess& guess) {
    pool_.for_each(patches_along(pair.height), [&](int row) {
      search_patch_row(pair, pass, fields_[0].data(), guess, fits_[0].data(), row, fits_[1].data());
    });
    std::swap(fits_[0], fits_[1]);
  }

  void refine(const LevelPair& pair, const FlowRefineParams& refine_params,
              const FlowTile& greatest) {
    const int columns = divide_up(pair.width, greatest.width);
    const int rows = divide_up(pair.height, greatest.height);
    with_scratch(columns * rows, [&](int index, float* scratch) {
      const int left = index % columns * greatest.width;
      const int top = index / columns * pair.height / rows;
      const FlowTile tile{left, top, std::min(greatest.width, pair.width - left),
                          (index / columns + 1) * pair.height / rows - top};
      refine_tile(pair, refine_params, tile, fields_[0].data(), scratch, fields_[1].data());
    });
    std::swap(fields_[0], fields_[1]);
  }

  Device device_;
  ThreadPool& pool_;
  FlowSchedule schedule_;
  bool validity_;
  int overrun_;
  std::vector<float> pyramids_;
  int newer_ = 0;
  // These are ping-pong buffers: a step reads the first and writes the second, and then they swap.
  std::array<std::vector<PatchFit>, 2> fits_;
  std::array<std::vector<PixelMotion>, 2> fields_;
  std::vector<PixelMotion> forward_;
  std::vector<PixelMotion> backward_;
  std::vector<hwy::AlignedFreeUniquePtr<float[]>> scratch_;
  std::optional<CpuSeeding> seeding_;
  SlotPool<Slot> results_;
};

}  // namespace

std::unique_ptr<FlowEngine> make_cpu_flow(const Device& device, FlowSchedule schedule,
                                          bool validity) {
  return std::make_unique<CpuFlow>(device, std::move(schedule), validity);
}

}  // namespace saccade::detail
