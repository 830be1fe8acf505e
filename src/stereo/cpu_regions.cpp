#include "stereo/cpu_regions.hpp"

#include <algorithm>

namespace saccade::detail {

int RegionFilter::root_of(int run) {
  while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
  return run;
}

void RegionFilter::remove_weak(const StereoParams& params, std::span<BlockDepth> blocks) {
  // Holes belong to the first run.
  run_of_block_.assign(blocks.size(), 0);
  parents_.assign(1, 0);
  scores_.assign(1, 0);
  const int end = static_cast<int>(blocks.size());
  for (int index = 0; index < end; ++index) {
    if (blocks[index].fine == kNoDisparity) continue;
    const int run = static_cast<int>(parents_.size());
    parents_.push_back(run);
    int score = 0;
    for (int last_joined = 0;; ++index) {
      run_of_block_[index] = run;
      score += score_of(blocks[index]);
      const int above = run_of_block_[index - params.pitch];
      if (above != last_joined && are_joined(blocks[index], blocks[index - params.pitch])) {
        const auto [low, high] = std::minmax({root_of(run), root_of(above)});
        parents_[high] = low;
        last_joined = above;
      }
      if (!are_joined(blocks[index], blocks[index + 1])) break;
    }
    scores_.push_back(score);
  }
  // A parent comes before its children, so one pass points each run to its root.
  for (std::size_t run = 0; run < parents_.size(); ++run) {
    const std::size_t root = parents_[run] = parents_[parents_[run]];
    if (root != run) scores_[root] += scores_[run];
  }
  for (int index = 0; index < end; ++index) {
    if (scores_[parents_[run_of_block_[index]]] < kMinRegionScore)
      blocks[index] = {kNoDisparity, 0, 0};
  }
}

void RegionFilter::remove_remote(const StereoParams& params, std::span<BlockDepth> blocks) {
  const int columns = params.pitch / kCellBlocks;
  const int rows = static_cast<int>(blocks.size()) / params.pitch;
  const auto for_each_part = [&](const auto& visit) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        visit(row / kCellBlocks * columns + column,
              blocks.subspan(row * params.pitch + column * kCellBlocks, kCellBlocks));
      }
    }
  };
  distinct_cells_.assign(columns * divide_up(rows, kCellBlocks), 0);
  for_each_part([&](int cell, std::span<BlockDepth> part) {
    for (const BlockDepth block : part) distinct_cells_[cell] |= block.is_distinct;
  });
  distances_.resize(distinct_cells_.size());
  for (int cell = 0; cell < std::ssize(distances_); ++cell)
    distances_[cell] = cells_to_evidence(distinct_cells_.data(), params.pitch, params.rows, cell);
  for_each_part([&](int cell, std::span<BlockDepth> part) {
    if (distances_[cell] <= 1 && params.min_confidence == 0) return;
    for (BlockDepth& block : part) block = weakened(block, distances_[cell], params.min_confidence);
  });
}

}  // namespace saccade::detail
