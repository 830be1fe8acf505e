// From the blocks' winners to each pixel's disparity, on the CPU. The loops over a row are plain
// enough for the compiler to vectorise.
#include <algorithm>
#include <array>
#include <atomic>

#include "imgproc/plane.hpp"
#include "stereo/cpu_paths.hpp"
#include "stereo/cpu_regions.hpp"
#include "stereo/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stereo/cpu_stereo.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

void fit_rows(const StereoParams& params, const AggregatedBlocks& blocks, int top, int bottom,
              FitPlanes& fits) {
  const int columns = params.columns;
  std::vector<int> votes;
  for (int row = top; row < bottom; ++row) {
    const BlockWinner* winners = &blocks.winners[row * columns];
    votes.assign(columns, kNoVote);
    for (int column = 0; column < columns; ++column) {
      const int target = right_column(winners[column], column);
      if (target >= 0) votes[target] = std::min(votes[target], vote_of(winners[column]));
    }
    const uint* left = &blocks.census[2 * row * columns];
    for (int column = 0; column < columns; ++column) {
      const BlockFit fit = fit_block(left, left + 2 * columns * params.rows, votes.data(), columns,
                                     params.max_disparity, column, winners[column]);
      const int index = block_index(params.pitch, column, row);
      fits.coarse[index] = fit.coarse;
      fits.weight[index] = fit.weight;
      fits.pull[index] = fit.pull;
      fits.contrast[index] = fit.contrast;
    }
  }
}

/// Adds one row of each block's window. The row's own sums fit 16 bits.
void add_window_row(const short* __restrict centres, const FitPlanes& fits, int first, int columns,
                    int* __restrict weights, int* __restrict pulls, int* __restrict contrasts) {
  const short* __restrict coarse = &fits.coarse[first];
  const short* __restrict weight = &fits.weight[first];
  const short* __restrict pull = &fits.pull[first];
  const short* __restrict contrast = &fits.contrast[first];
  for (int column = 0; column < columns; ++column) {
    short row_weight = 0;
    short row_pull = 0;
    short row_contrast = 0;
    HWY_UNROLL(5)
    for (int across = -kBlockBorder; across <= kBlockBorder; ++across) {
      const int at = column + across;
      const auto offset = static_cast<short>(coarse[at] - centres[column]);
      const short counts = offset >= -kFitTolerance && offset <= kFitTolerance ? -1 : 0;
      row_weight = static_cast<short>(row_weight + (weight[at] & counts));
      row_pull = static_cast<short>(row_pull + ((pull[at] + weight[at] * offset) & counts));
      row_contrast = static_cast<short>(row_contrast + (contrast[at] & counts));
    }
    weights[column] += row_weight;
    pulls[column] += row_pull;
    contrasts[column] += row_contrast;
  }
}

void refine_rows(const StereoParams& params, const AggregatedBlocks& blocks, const FitPlanes& fits,
                 int top, int bottom, BlockDepth* refined) {
  const int columns = params.columns;
  std::vector<int> sums;
  for (int row = top; row < bottom; ++row) {
    const int first = block_index(params.pitch, 0, row);
    sums.assign(3 * columns, 0);
    for (int down = -kBlockBorder; down <= kBlockBorder; ++down) {
      add_window_row(&fits.coarse[first], fits, first + down * params.pitch, columns, sums.data(),
                     &sums[columns], &sums[2 * columns]);
    }
    for (int column = 0; column < columns; ++column) {
      refined[first + column] =
          refine_block(fits.coarse[first + column], blocks.winners[row * columns + column].margin,
                       {sums[column], sums[columns + column], sums[2 * columns + column]});
    }
  }
}

/// A row of blocks, with each member twice, so that a pixel's column indexes it. It starts with one
/// block of the border.
struct DoubledRow {
  void set(const BlockDepth* blocks, const uchar* block_greys, int columns) {
    for (auto* members : {&greys, &fines, &trusts}) members->resize(2 * columns + 4 + kLanes);
    for (int index = 0; index < columns + 2; ++index) {
      greys[2 * index] = greys[2 * index + 1] = block_greys[index - 1];
      fines[2 * index] = fines[2 * index + 1] = blocks[index - 1].fine;
      trusts[2 * index] = trusts[2 * index + 1] = blocks[index - 1].confidence;
    }
  }

  std::vector<int> greys, fines, trusts;
};

/// It is choose_block(), pick() and interpolate_disparity() for a row. Returns how many are
/// matched.
int write_row(const StereoParams& params, const uchar* image, const DoubledRow& own,
              const DoubledRow& stacked, int* __restrict scratch, float* __restrict values,
              uchar* __restrict confidences) {
  const int width = params.width;
  int* fines = scratch;
  int* trusts = scratch + width + kLanes;
  std::copy_n(image, width, fines);
  const Ints tolerance = all_ints(kSurfaceTolerance * (kFineUnits / kCoarseUnits));
  for (int x = 0; x < width; x += kLanes) {
    const auto is_even = (counting_from(x) & all_ints(1)) == all_ints(0);
    const auto member = [&](std::vector<int> DoubledRow::*which, int block) HWY_ATTR {
      const int* at = &((block < 2 ? own : stacked).*which)[x + 2];
      return block % 2 == 0 ? load(at) : hn::IfThenElse(is_even, load(at - 1), load(at + 1));
    };
    const Ints pixel = load(fines + x);
    Ints least = hn::Abs(pixel - member(&DoubledRow::greys, 0));
    Ints chosen = member(&DoubledRow::fines, 0);
    Ints trust = member(&DoubledRow::trusts, 0);
    HWY_UNROLL(3)
    for (int block = 1; block < 4; ++block) {
      const Ints fine = member(&DoubledRow::fines, block);
      const Ints unlikeness = hn::Abs(pixel - member(&DoubledRow::greys, block));
      const auto is_better = hn::And(unlikeness<least, fine> all_ints(kNoDisparity));
      least = hn::IfThenElse(is_better, unlikeness, least);
      chosen = hn::IfThenElse(is_better, fine, chosen);
      trust = hn::IfThenElse(is_better, member(&DoubledRow::trusts, block), trust);
    }
    Ints sum = hn::ShiftLeft<4>(chosen) + all_ints(8);
    HWY_UNROLL(4)
    for (int block = 0; block < 4; ++block) {
      const Ints offset = member(&DoubledRow::fines, block) - chosen;
      const Ints weight = all_ints((3 - block % 2 * 2) * (3 - block / 2 * 2));
      sum += hn::IfThenZeroElse(hn::Abs(offset) > tolerance, weight * offset);
    }
    const Ints fine = hn::ShiftRight<4>(sum);
    const Floats disparity = to_floats(fine) * all(1.0F / kFineUnits);
    const Mask is_matched = disparity >= all(0);
    const Floats total = disparity + all(params.disparity_offset);
    const Floats value =
        params.focal_baseline != 0
            ? where(all_of(is_matched, total > all(0)), all(params.focal_baseline) / total)
            : hn::IfThenElse(is_matched, disparity, all(INFINITY));
    store(hn::BitCast(kInts, value), fines + x);
    store(trust, trusts + x);
  }
  std::memcpy(values, fines, sizeof(float) * width);
  int matched = 0;
  for (int x = 0; x < width; ++x) {
    confidences[x] = static_cast<uchar>(trusts[x]);
    matched += trusts[x] > 0 ? 1 : 0;
  }
  return matched;
}

int write_rows(const StereoParams& params, const GreyView& left, const uchar* greys,
               const BlockDepth* blocks, int top, int bottom, const StereoOutput& output) {
  std::array<DoubledRow, 3> rows;
  const auto set = [&](int row) HWY_ATTR {
    const int first = block_index(params.pitch, 0, row);
    rows[(row + 1) % 3].set(blocks + first, greys + first, params.columns);
  };
  set(top - 1);
  set(top);
  std::vector<int> scratch(2 * (params.width + kLanes));
  int matched = 0;
  for (int y = 2 * top; y < std::min(2 * bottom, params.height); ++y) {
    if (y % 2 == 0) set(y / 2 + 1);
    const std::size_t first = static_cast<std::size_t>(y) * params.width;
    matched +=
        write_row(params, row_of(left, y), rows[(y / 2 + 1) % 3], rows[(y / 2 + y % 2 * 2) % 3],
                  scratch.data(), output.values + first, output.confidences + first);
  }
  return matched;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(fit_rows);
HWY_EXPORT(refine_rows);
HWY_EXPORT(write_rows);

namespace {

class CpuStereo final : public StereoEngine {
 public:
  explicit CpuStereo(ThreadPool& pool) : pool_(pool) {}

  int match(const StereoParams& params, const GreyView& left, const GreyView& right,
            const StereoOutput& output) override {
    aggregate_blocks(pool_, params, left, right, aggregated_);
    fits_.coarse.assign(plane_size(params), kNoDisparity);
    for (auto* plane : {&fits_.weight, &fits_.pull, &fits_.contrast})
      plane->resize(plane_size(params));
    refined_.assign(plane_size(params), {kNoDisparity, 0, 0});
    for_each_band(pool_, params.rows, [&](int top, int bottom) {
      HWY_DYNAMIC_DISPATCH(fit_rows)(params, aggregated_, top, bottom, fits_);
    });
    for_each_band(pool_, params.rows, [&](int top, int bottom) {
      HWY_DYNAMIC_DISPATCH(refine_rows)(params, aggregated_, fits_, top, bottom, refined_.data());
    });
    regions_.remove_weak(params, refined_);
    regions_.remove_remote(params, refined_);
    std::atomic<int> matched = 0;
    pool_.for_each_run(params.rows, 2 * kBandRows, [&](int top, int bottom) {
      matched += HWY_DYNAMIC_DISPATCH(write_rows)(params, left, aggregated_.greys.data(),
                                                  refined_.data(), top, bottom, output);
    });
    return matched;
  }

 private:
  ThreadPool& pool_;
  AggregatedBlocks aggregated_;
  FitPlanes fits_;
  std::vector<BlockDepth> refined_;
  RegionFilter regions_;
};

}  // namespace

std::unique_ptr<StereoEngine> make_cpu_stereo(ThreadPool& pool) {
  return std::make_unique<CpuStereo>(pool);
}

}  // namespace saccade::detail
#endif
