#include "volume/cell_regions.hpp"

#include <algorithm>
#include <cmath>

namespace saccade::detail {
namespace {

bool is_one_surface(float depth, float other) {
  constexpr float kMaxStepShare = 0.04F;
  return std::abs(depth - other) < kMaxStepShare * depth;
}

}  // namespace

std::vector<CellRun> find_regions(const DepthCells& cells, std::span<const uchar> is_member) {
  const int count = cells.size();
  const int columns = cells.camera().width;
  const float* __restrict metres = cells.metres().data();
  const uchar* __restrict members = is_member.data();
  std::vector<uchar> links(2 * static_cast<std::size_t>(count) + 1);
  uchar* __restrict joins_left = links.data();
  uchar* __restrict joins_above = joins_left + count + 1;
  for (int cell = 1; cell < count; ++cell)
    joins_left[cell] = members[cell] & members[cell - 1] &
                       (is_one_surface(metres[cell], metres[cell - 1]) ? 1 : 0);
  for (int cell = 0; cell < count; cell += columns) joins_left[cell] = 0;
  for (int cell = columns; cell < count; ++cell)
    joins_above[cell] = members[cell] & members[cell - columns] &
                        (is_one_surface(metres[cell], metres[cell - columns]) ? 1 : 0);

  std::vector<CellRun> runs;
  const auto root_of = [&](int run) {
    while (runs[run].region != run) run = runs[run].region = runs[runs[run].region].region;
    return run;
  };
  int above = 0;
  for (int cell = 0; (cell = static_cast<int>(std::find(members + cell, members + count, 1) -
                                              members)) < count;) {
    const int first = cell;
    cell = static_cast<int>(std::find(joins_left + first + 1, joins_left + count, 0) - joins_left);
    const int own = static_cast<int>(runs.size());
    runs.push_back({first, cell, own});
    while (runs[above].end + columns <= first) ++above;
    for (int other = above; runs[other].first + columns < cell; ++other) {
      const uchar* end = joins_above + std::min(runs[other].end + columns, cell);
      const uchar* start = joins_above + std::max(runs[other].first + columns, first);
      if (std::find(start, end, 1) == end) continue;
      const int own_root = root_of(own);
      const int other_root = root_of(other);
      runs[std::max(own_root, other_root)].region = std::min(own_root, other_root);
    }
  }
  for (CellRun& run : runs) run.region = runs[run.region].region;
  return runs;
}

std::vector<uchar> find_uncreased(const DepthCells& cells) {
  // A plane's inverse depth is linear in the image. Its second difference over this many cells must
  // show a fold of about 40 degrees, and more than a Kinect's steps do.
  constexpr int kReach = 2;
  constexpr float kMinFold = 0.7F;
  constexpr float kMinInverseMetres = 0.008F;
  const int count = cells.size();
  const int down = kReach * cells.camera().width;
  const float least_share = kMinFold * kReach / std::abs(cells.camera().fx);
  const float* __restrict metres = cells.metres().data();
  std::vector<float> padded(count + 2 * static_cast<std::size_t>(down));
  float* __restrict inverses = &padded[down];
  for (int cell = 0; cell < count; ++cell)
    inverses[cell] = (metres[cell] > 0 ? 1.0F : 0.0F) / fmaxf(metres[cell], 1e-6F);
  std::vector<uchar> is_uncreased(count);
  uchar* __restrict flags = is_uncreased.data();
  for (int cell = 0; cell < count; ++cell) {
    const float own = inverses[cell];
    const float fold = fmaxf(inverses[cell - kReach] + inverses[cell + kReach],
                             inverses[cell - down] + inverses[cell + down]) -
                       2 * own;
    flags[cell] = (own > 0 ? 1 : 0) & (fold < fmaxf(least_share * own, kMinInverseMetres) ? 1 : 0);
  }
  return is_uncreased;
}

std::vector<uchar> widened(const DepthCells& cells, std::span<const uchar> flags) {
  constexpr int kFringe = 2;
  const int columns = cells.camera().width;
  const int rows = cells.camera().height;
  std::vector<uchar> line(columns + 2 * kFringe);
  std::vector<uchar> wide(flags.size());
  for (int y = 0; y < rows; ++y) {
    uchar* __restrict stacked = &line[kFringe];
    std::fill_n(stacked, columns, 0);
    for (int other = std::max(y - kFringe, 0); other <= std::min(y + kFringe, rows - 1); ++other) {
      const uchar* __restrict from = &flags[other * columns];
      for (int x = 0; x < columns; ++x) stacked[x] |= from[x] != 0 ? 1 : 0;
    }
    uchar* __restrict to = &wide[y * columns];
    for (int shift = -kFringe; shift <= kFringe; ++shift) {
      for (int x = 0; x < columns; ++x) to[x] |= stacked[x + shift];
    }
  }
  return wide;
}

std::vector<uchar> find_foreground(const DepthCells& cells) {
  // Both are in metres.
  constexpr float kMinJump = 0.15F;
  constexpr float kMaxWidth = 1.2F;
  const int columns = cells.camera().width;
  const std::span<const float> metres = cells.metres();
  const auto distance_between = [&](int cell, int other) {
    return std::hypot(cells.ray_x()[cell] * metres[cell] - cells.ray_x()[other] * metres[other],
                      metres[cell] - metres[other]);
  };
  std::vector<uchar> is_foreground(cells.size());
  for (int row = 0; row < cells.size(); row += columns) {
    // Each thing that is open began with a jump towards the camera, or at the row's start.
    std::vector<int> open;
    int first = -1;
    int last = -1;
    const auto close = [&] {
      if (!open.empty() && distance_between(open.back(), last) < kMaxWidth)
        std::transform(&metres[open.back()], &metres[last] + 1, &is_foreground[open.back()],
                       [](float depth) { return depth > 0 ? 1 : 0; });
      if (!open.empty()) open.pop_back();
    };
    for (int cell = row; cell < row + columns; ++cell) {
      if (metres[cell] == 0) continue;
      if (first < 0) first = open.emplace_back(cell);
      const float jump = last < 0 ? 0 : metres[cell] - metres[last];
      const float least = kMinJump + 6 * depth_noise(metres[cell]);
      if (jump < -least) open.push_back(cell);
      if (jump > least) close();
      last = cell;
    }
    if (!open.empty() && open.back() != first) close();
  }
  return is_foreground;
}

}  // namespace saccade::detail
