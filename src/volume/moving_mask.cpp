#include "volume/moving_mask.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace saccade::detail {
namespace {

// A cell in free space is a seed only if those this far around it are too. A pose that is a little
// off puts a narrower strip there along each silhouette.
constexpr int kSeedRadius = 2;
// A region off the map's surface moves if this share of it is seeds, and this many.
constexpr double kMinSeedShare = 0.15;
constexpr int kMinSeeds = 6;
// A convex part moves if the first share of it is such a region, or the second moved a frame ago.
constexpr double kMinMarkedShare = 0.2;
constexpr double kMinCarriedShare = 0.5;
// With a larger share of settled cells, a part is partly a still thing that a moving one touches.
constexpr double kMaxSettledShare = 0.2;
// One that was seen to move has stopped when it has this share.
constexpr double kMaxSettledShareIfMoved = 0.6;
// A thing is where it was a frame ago if its depth has changed by under this share.
constexpr float kMaxCarriedStep = 0.08F;
// In frames: how long a thing is followed without new evidence. Those in which it is seen from a
// known pose to stand in the foreground, and not to have settled, are not counted.
constexpr uchar kLife = 20;
// A part that has not settled moves if so many ends of its rows touch something that does: within
// so many cells, and metres. An arm that comes into view is found so.
constexpr int kMinContacts = 2;
constexpr int kReachOfContact = 5;
constexpr float kMaxContactGap = 0.4F;
// It must have just appeared, and has less life, so that the chain ends.
constexpr double kMaxShareSeenBefore = 0.3;
constexpr int kLifeLostInContact = 6;
// A part moves if this share of it lies between things that do, each within so many metres.
constexpr double kMinEnclosedShare = 0.5;
constexpr float kMaxEnclosingGap = 0.2F;

}  // namespace

/// Each counts the cells of a convex part that are so, unless it says otherwise.
struct MovingMask::Votes {
  int cells = 0;
  int marked = 0;
  int carried = 0;
  int carried_lives = 0;  // It is a sum.
  int was_still = 0;
  int suspect = 0;
  int in_front = 0;
  int settled = 0;
  int contacts = 0;      // It counts ends of rows.
  int contact_life = 0;  // It is the longest of what they touch.

  /// It is 0 for a part that is still.
  [[nodiscard]] int life(bool has_pose) const;
  [[nodiscard]] bool is_mixed() const;
};

void MovingMask::clear() {
  lives_.clear();
  moving_.clear();
}

void MovingMask::look_up(FreeSpace& space, const std::optional<Pose>& world_from_camera) {
  has_pose_ = world_from_camera.has_value();
  classes_.assign(cells_.size(), PlaceClass::unknown);
  if (has_pose_) space.classify(cells_, *world_from_camera, classes_);
}

void MovingMask::find(const Clues& clues) {
  std::swap(last_lives_, lives_);
  std::swap(last_moving_, moving_);
  clear();
  for (const uchar flag : clues.moving) lives_.push_back(flag * kLife);
  // A still scene needs only the first step.
  const bool follows = !last_lives_.empty() || !clues.suspects.empty();
  if (!follows) mark_intruders();
  if (!follows && lives_.empty()) return;
  context_->pool().for_each(3, [&](int step) {
    if (step == 0) parts_ = find_regions(cells_, find_uncreased(cells_));
    if (step == 1) is_foreground_ = find_foreground(cells_);
    if (step == 2 && follows) mark_intruders();
  });
  mark_parts(clues.suspects);
  if (lives_.empty()) return;
  mark_enclosed_parts();
  moving_ = widened(cells_, lives_);
  last_metres_.assign(cells_.metres().begin(), cells_.metres().end());
}

void MovingMask::mark_intruders() {
  const int count = cells_.size();
  const int reach = kSeedRadius * cells_.camera().width;
  std::vector<uchar> flags(2 * static_cast<std::size_t>(count));
  uchar* __restrict is_seed = flags.data();
  const auto* __restrict classes = reinterpret_cast<const std::int8_t*>(classes_.data());
  int seeds = 0;
  for (int cell = reach; cell < count - reach; ++cell) {
    // Only a free cell is negative.
    is_seed[cell] = (classes[cell] & classes[cell - kSeedRadius] & classes[cell + kSeedRadius] &
                     classes[cell - reach] & classes[cell + reach]) < 0
                        ? 1
                        : 0;
    seeds += is_seed[cell];
  }
  if (seeds < kMinSeeds) return;
  uchar* __restrict is_off_map = is_seed + count;
  const float* __restrict metres = cells_.metres().data();
  for (int cell = 0; cell < count; ++cell)
    is_off_map[cell] = (classes[cell] <= 0 ? 1 : 0) & (metres[cell] > 0 ? 1 : 0);
  const std::vector<CellRun> runs = find_regions(cells_, std::span(flags).subspan(count));
  std::vector<std::pair<int, int>> sizes_and_seeds(runs.size());
  for (const auto& [first, end, region] : runs) {
    sizes_and_seeds[region].first += end - first;
    sizes_and_seeds[region].second += std::reduce(is_seed + first, is_seed + end, 0);
  }
  for (const auto& [first, end, region] : runs) {
    const auto [size, own_seeds] = sizes_and_seeds[region];
    if (own_seeds < std::max<double>(kMinSeeds, kMinSeedShare * size)) continue;
    lives_.resize(count);
    std::fill_n(&lives_[first], end - first, kLife);
  }
}

void MovingMask::count_votes(const CellRun& run, std::span<const uchar> suspects,
                             Votes& total) const {
  const auto [first, end, region] = run;
  const float* __restrict metres = cells_.metres().data();
  const float* __restrict last_metres = last_metres_.data();
  const uchar* __restrict last_lives = last_lives_.data();
  const uchar* __restrict last_moving = last_moving_.data();
  const uchar* __restrict lives = lives_.data();
  const uchar* __restrict in_front = is_foreground_.data();
  const PlaceClass* __restrict classes = classes_.data();
  Votes votes = total;
  votes.cells += end - first;
  for (int cell = first; cell < end; ++cell) {
    const int stayed =
        std::abs(metres[cell] - last_metres[cell]) < kMaxCarriedStep * metres[cell] ? 1 : 0;
    const int carried = last_lives[cell] * stayed;
    votes.was_still += stayed & (last_moving[cell] ^ 1);
    votes.marked += lives[cell] != 0 ? 1 : 0;
    votes.carried += carried != 0 ? 1 : 0;
    votes.carried_lives += carried;
    votes.in_front += in_front[cell];
    votes.settled += classes[cell] == PlaceClass::settled ? 1 : 0;
  }
  if (!suspects.empty())
    votes.suspect += std::reduce(&suspects[first], &suspects[first] + (end - first), 0);
  const int columns = cells_.camera().width;
  const int row = first - first % columns;
  for (const auto& [own, beside] :
       {std::pair(first, std::max(first - kReachOfContact, row)),
        {end - 1, std::min(end - 1 + kReachOfContact, row + columns - 1)}}) {
    if (last_lives[beside] <= kLifeLostInContact ||
        std::abs(last_metres[beside] - metres[own]) > kMaxContactGap)
      continue;
    ++votes.contacts;
    votes.contact_life = std::max<int>(votes.contact_life, last_lives[beside]);
  }
  total = votes;
}

int MovingMask::Votes::life(bool has_pose) const {
  if (marked >= kMinMarkedShare * cells) return kLife;
  if (is_mixed()) return 0;
  const bool is_in_front = has_pose && 2 * in_front > cells;
  if (carried >= kMinCarriedShare * cells)
    return (2 * carried_lives + carried) / (2 * carried) - (is_in_front ? 0 : 1);
  if (contacts >= kMinContacts && was_still < kMaxShareSeenBefore * cells)
    return contact_life - kLifeLostInContact;
  return suspect >= kMinCarriedShare * cells ? 1 : 0;
}

bool MovingMask::Votes::is_mixed() const {
  const bool surely_moved =
      carried >= kMinCarriedShare * cells && carried_lives > (kLife - 1) * carried;
  return settled > (surely_moved ? kMaxSettledShareIfMoved : kMaxSettledShare) * cells;
}

void MovingMask::mark_parts(std::span<const uchar> suspects) {
  bool has_any = !lives_.empty();
  lives_.resize(cells_.size());
  last_lives_.resize(cells_.size());
  last_moving_.resize(cells_.size());
  last_metres_.resize(cells_.size());
  std::vector<Votes> parts(parts_.size());
  for (const CellRun& run : parts_) count_votes(run, suspects, parts[run.region]);
  for (const auto& [first, end, region] : parts_) {
    const auto life = static_cast<uchar>(parts[region].life(has_pose_));
    if (life == 0) continue;
    has_any = true;
    const PlaceClass most = parts[region].is_mixed() ? PlaceClass::unknown : PlaceClass::settled;
    uchar* __restrict lives = lives_.data();
    const PlaceClass* __restrict classes = classes_.data();
    for (int cell = first; cell < end; ++cell)
      lives[cell] = classes[cell] <= most ? std::max(lives[cell], life) : lives[cell];
  }
  if (!has_any) lives_.clear();
}

void MovingMask::mark_enclosed_parts() {
  const int columns = cells_.camera().width;
  const std::span<const float> metres = cells_.metres();
  struct Tally {
    int cells = 0;
    int enclosed = 0;
    uchar life = 0;
  };
  std::vector<Tally> parts(parts_.size());
  for (const auto& [first, end, region] : parts_) {
    const int row = first - first % columns;
    const auto life_beside = [&](int own, int beside) -> uchar {
      const bool is_near = beside >= row && beside < row + columns &&
                           std::abs(metres[beside] - metres[own]) < kMaxEnclosingGap;
      return is_near ? lives_[beside] : 0;
    };
    const uchar life = std::min(life_beside(first, first - kReachOfContact),
                                life_beside(end - 1, end - 1 + kReachOfContact));
    Tally& part = parts[region];
    part.cells += end - first;
    part.enclosed += life != 0 ? end - first : 0;
    part.life = std::max(part.life, life);
  }
  for (const auto& [first, end, region] : parts_) {
    const Tally& part = parts[region];
    if (part.enclosed < kMinEnclosedShare * part.cells) continue;
    for (int cell = first; cell < end; ++cell) lives_[cell] = std::max(lives_[cell], part.life);
  }
}

DepthView MovingMask::still_depth() {
  const DepthView& frame = cells_.frame();
  if (moving_.empty()) return frame;
  const Rows from = rows_of(frame);
  if (still_bytes_ < from.bytes()) {
    still_ = context_->gpu() ? context_->gpu()->allocate_pinned(from.bytes())
                             : std::shared_ptr<void>(std::make_unique<float[]>(from.bytes() / 2));
    still_bytes_ = from.bytes();
  }
  constexpr int kRowsInTask = 64;
  const int columns = cells_.camera().width;
  const std::size_t cell_bytes = from.row_bytes / frame.width() * cells_.side();
  context_->pool().for_each_run(frame.height(), kRowsInTask, [&](int top, int bottom) {
    for (int y = top; y < bottom; ++y) {
      auto* row = static_cast<std::byte*>(still_.get()) + y * from.row_bytes;
      std::memcpy(row, static_cast<const std::byte*>(from.data) + y * from.stride_bytes,
                  from.row_bytes);
      const uchar* flags = &moving_[y / cells_.side() * columns];
      for (const uchar* run = flags;
           (run = std::find(run, flags + columns, 1)) != flags + columns;) {
        const uchar* end = std::find(run, flags + columns, 0);
        std::fill(row + (run - flags) * cell_bytes,
                  row + std::min((end - flags) * cell_bytes, from.row_bytes), std::byte{0});
        run = end;
      }
    }
  });
  return with_pixels(frame, still_.get());
}

Image<std::uint8_t> MovingMask::image(int width, int height) const {
  Image<std::uint8_t> mask(width, height);
  for (int y = 0; y < height && !moving_.empty(); ++y) {
    for (int x = 0; x < width; ++x)
      mask(x, y) =
          moving_[y / cells_.side() * cells_.camera().width + x / cells_.side()] != 0 ? 255 : 0;
  }
  return mask;
}

}  // namespace saccade::detail
