#include "robust/pose/validation.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

#include "robust/fit_params.hpp"

namespace saccade::detail {
namespace {

constexpr int kNullMatches = 1024;
// Null matches seldom fall within the radius itself, so they are counted within this many.
constexpr float kNullRadii = 12;
// Inliers in one cell of this many radii count once. So many are looked at.
constexpr float kCellRadii = 3;
constexpr int kMaxCountedInliers = 256;
// Points along a line constrain a model as this many would.
constexpr int kLineFreedoms = 3;
constexpr int kLineTries = 12;

constexpr std::size_t kMaxPlaneMatches = 64;
constexpr int kPlaneIterations = 128;

/// The probability that a match with another's second half is within the radius.
float chance_of_inlier(const PoseTask& task, const PoseModel& model, float radius) {
  const MatchColumns& matches = task.matches;
  MatchTable nulls;
  nulls.reserve(kNullMatches);
  // The matches are shuffled already, so each run pairs them with those a little further on.
  for (int done = 0, shift = 1; done < kNullMatches; shift = shift % (matches.count - 1) + 1) {
    const int run = std::min(matches.count - shift, kNullMatches - done);
    for (int index = 0; index < kMatchSize; ++index)
      std::copy_n(matches.column(index) + (index < 3 ? 0 : shift), run, nulls.column(index) + done);
    done += run;
  }
  nulls.finish(kNullMatches);
  std::vector<float> errors;
  find_errors({task.kind, nulls.columns(), task.threshold}, model, errors);
  const auto hits = [&](float radii) {
    const float limit = square(radii * radius);
    return static_cast<float>(
        std::ranges::count_if(errors, [&](float error) { return error < limit; }));
  };
  // The inliers' region is a disc or a band. Structured matches may crowd it more than its margin.
  const float growth = task.kind == kAbsoluteModel ? square(kNullRadii) : kNullRadii;
  return std::max((hits(kNullRadii) + 1) / growth, hits(1) - 1) / kNullMatches;
}

/// Those of the rows whose pixel in that view shares its cell with no earlier one's.
std::vector<int> without_duplicates(const MatchColumns& matches, std::span<const int> rows,
                                    int column, float radius) {
  std::bitset<1 << 14> is_taken;
  std::vector<int> distinct;
  distinct.reserve(rows.size());
  const float per_cell = 1 / (kCellRadii * radius * std::sqrt(matches.at(rows[0], column + 2)));
  for (const int row : rows) {
    const auto cell = [&](int axis) {
      const float place = std::clamp(matches.at(row, column + axis) * per_cell, -1e9F, 1e9F);
      return static_cast<uint>(static_cast<int>(place + 1e6F));
    };
    auto taken = is_taken[hash32(cell(0) * 0x9e3779b9U + cell(1)) % is_taken.size()];
    if (!taken) distinct.push_back(row);
    taken = true;
  }
  return distinct;
}

/// The most of the rows that lie on one line in that view.
int count_on_a_line(const MatchColumns& matches, std::span<const int> rows, int column,
                    float radius) {
  const int count = static_cast<int>(rows.size());
  std::vector<float> xs(count);
  std::vector<float> ys(count);
  for (int index = 0; index < count; ++index) {
    xs[index] = matches.at(rows[index], column);
    ys[index] = matches.at(rows[index], column + 1);
  }
  const float reach = square(2 * radius) * matches.at(rows[0], column + 2);
  int most = 0;
  for (int number = 0; number < kLineTries; ++number) {
    std::array<int, kMaxSampleSize> ends{};
    draw_indices(0, number, 2, count, ends.data());
    const float x = xs[ends[0]];
    const float y = ys[ends[0]];
    const float across = xs[ends[1]] - x;
    const float down = ys[ends[1]] - y;
    const float limit = reach * (square(across) + square(down));
    int near = 0;
    for (int index = 0; index < count; ++index)
      near += square(across * (ys[index] - y) - down * (xs[index] - x)) <= limit ? 1 : 0;
    most = std::max(most, near);
  }
  return most;
}

}  // namespace

std::vector<int> rows_within(const std::vector<float>& errors, float radius) {
  std::vector<int> rows(errors.size() + 1);
  std::size_t count = 0;
  for (int row = 0; row < std::ssize(errors); ++row) {
    rows[count] = row;
    count += errors[row] < square(radius) ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

FitReason judge_support(const PoseTask& task, const PoseModel& model,
                        const std::vector<float>& errors) {
  const int size = sample_size_of(task.kind);
  std::vector<int> rows = rows_within(errors, task.threshold);
  const int inliers = static_cast<int>(rows.size());
  if (inliers <= size) return FitReason::chance_support;
  // Errors far below the threshold are stronger evidence.
  float squares = 0;
  for (const int row : rows) squares += errors[row];
  const float radius =
      std::clamp(4 * std::sqrt(squares / (inliers - size)), task.threshold / 256, task.threshold);

  const int counted = std::min(inliers, kMaxCountedInliers);
  rows.resize(counted);
  const int views = task.kind == kAbsoluteModel ? 1 : 2;
  for (int view = 0; view < views; ++view)
    rows = without_duplicates(task.matches, rows, 3 * view, radius);
  const int distinct = static_cast<int>(rows.size());
  if (distinct <= size)
    return 2 * inliers > task.matches.count ? FitReason::degenerate : FitReason::chance_support;
  int on_a_line = 0;
  for (int view = 0; view < views; ++view)
    on_a_line = std::max(on_a_line, count_on_a_line(task.matches, rows, 3 * view, radius));

  const float chance = chance_of_inlier(task, model, radius);
  const auto is_significant = [&](int independent) {
    return independent > size &&
           log_nfa(task.matches.count, size, independent, chance) +
                   std::log(static_cast<float>(solution_count_of(task.kind))) <
               kMaxLogNfa;
  };
  if (!is_significant(distinct * inliers / counted)) return FitReason::chance_support;
  const bool is_line =
      2 * on_a_line > distinct && !is_significant((distinct - on_a_line) * inliers / counted +
                                                  std::min(on_a_line, kLineFreedoms));
  return is_line ? FitReason::degenerate : FitReason::none;
}

bool are_mostly_collinear(const PoseTask& task) {
  std::vector<int> rows(std::min(task.matches.count, kMaxCountedInliers));
  std::iota(rows.begin(), rows.end(), 0);
  return 2 * (count_on_a_line(task.matches, rows, 0, task.threshold) - 1) > std::ssize(rows);
}

std::optional<RayMap> find_plane(const PoseTask& task, std::span<const int> rows,
                                 CpuHomography& fitter) {
  if (rows.empty()) return std::nullopt;
  const MatchColumns& matches = task.matches;
  // The fit wants pixels, and one size serves for all.
  const float focal = 1 / std::sqrt(matches.at(rows[0], 5));
  std::vector<PointPair> pairs;
  for (const int row : rows.first(std::min(rows.size(), kMaxPlaneMatches))) {
    pairs.push_back({focal * matches.at(row, 0), focal * matches.at(row, 1),
                     focal * matches.at(row, 3), focal * matches.at(row, 4)});
  }
  const HomographyOptions options{.threshold = 1.5F * min_parallax(task),
                                  .max_iterations = kPlaneIterations,
                                  .seed = task.seed};
  const FitReport report = fitter.fit(make_fit_params(options, {focal, focal}, false), pairs, {});
  if (report.status != kFitFound) return std::nullopt;
  const auto [x, y, w] = report.map;
  return RayMap{x.x, x.y, x.z / focal, y.x, y.y, y.z / focal, w.x * focal, w.y * focal, w.z};
}

std::vector<float> parallax_from(const MatchColumns& matches, const RayMap& map) {
  std::array<float, 9> h{};
  std::ranges::copy(map, h.begin());
  std::vector<float> squares(matches.count);
  const auto fill = [&](float* __restrict to) {
    for (int row = 0; row < matches.count; ++row) {
      const float x = matches.at(row, 0);
      const float y = matches.at(row, 1);
      const float w = h[6] * x + h[7] * y + h[8];
      to[row] = (square(h[0] * x + h[1] * y + h[2] - w * matches.at(row, 3)) +
                 square(h[3] * x + h[4] * y + h[5] - w * matches.at(row, 4))) /
                (w * w * matches.at(row, 5));
    }
  };
  fill(squares.data());
  return squares;
}

int count_real_parallax(const std::vector<float>& errors, float threshold,
                        const std::vector<float>& parallax, float least) {
  // A match that is off by r in a random direction comes within the threshold t of its epipolar
  // line with the probability asin(sqrt(2) t / r) * 2 / pi. This is a bound on that for r > 2 t.
  const std::size_t count = parallax.size();
  least *= least;
  float expected = 0;
  int candidates = 0;
  int inliers = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const bool is_off = parallax[row] > least;
    candidates += is_off ? 1 : 0;
    inliers += static_cast<int>(is_off) & static_cast<int>(errors[row] < square(threshold));
    expected += static_cast<float>(is_off) * threshold / std::sqrt(fmaxf(parallax[row], least));
  }
  // Any two matches give an epipole. The rest must beat Chernoff's bound on Poisson's tail.
  const auto more = static_cast<float>(inliers - 2);
  if (more <= expected) return 0;
  const float log_chance = more - expected - more * std::log(more / expected);
  return log_binomial(static_cast<float>(candidates), 2) + log_chance < kMaxLogNfa ? inliers : 0;
}

}  // namespace saccade::detail
