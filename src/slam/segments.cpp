#include "slam/segments.hpp"

#include <algorithm>
#include <utility>

#include "rgbd/color_frame.hpp"

namespace saccade::detail {
namespace {

// Each has a volume of its own. With this many apart, a lost camera stays lost until one places it.
constexpr std::size_t kMaxSegmentsApart = 8;
// A shorter segment that stays apart is dropped, as a few blurred or blocked frames are no map.
constexpr std::size_t kMinFrames = 10;
// A first segment with no more frames than this is a false start.
constexpr std::size_t kMaxFalseStart = 2;
// While it is tracked, every so many frames are offered to another segment, and so is each
// keyframe.
constexpr std::size_t kOfferPeriod = 4;

bool is_placed(const Placing& placing) { return placing.anchor.segment >= 0; }

}  // namespace

Segments::Segments(Slam first, Device device, const Camera& camera, const SlamOptions& options)
    : device_(std::move(device)), camera_(camera), options_(options) {
  segments_.push_back({std::move(first)});
  was_loaded_ = system(0).graph().size() > 0;
}

Placing Segments::process(const Frame& frame, const MotionHints& hints) {
  const int keyframes = system(active_).graph().size();
  Placing placing = process_in(active_, frame, hints);
  const SlamResult& result = placing.result;
  ++frames_;
  // A box, a prior and a tracking rate all belong to the first segment's world and clock.
  const bool may_split =
      !options_.localize && !options_.bounds && !frame.prior && options_.tracking_rate == 1;
  if (is_placed(placing)) {
    const bool is_due = frames_ % kOfferPeriod == 0 || segments_[active_].frames < kMinFrames ||
                        system(active_).graph().size() > keyframes;
    if (const std::optional<Placing> other = is_due ? offer(frame) : std::nullopt) {
      placing = other->anchor.segment < active_ ? join(*other, placing) : join(placing, *other);
    }
  } else if (may_split && result.status == TrackingStatus::lost &&
             result.reason != TrackingReason::too_few_readings) {
    const std::optional<Placing> other = offer(frame);
    drop_if_short(active_);
    if (other) {
      placing = *other;
    } else if (apart_.size() < kMaxSegmentsApart &&
               room() > options_.memory_budget / kMaxSegmentsApart) {
      placing = start_segment(frame);
    } else {
      refused_segment_ = true;
    }
  }
  if (is_placed(placing)) active_ = placing.anchor.segment;
  if (!segments_[active_].slam) active_ = 0;
  if (active_ != 0 || placing.anchor.segment > 0) {
    const SlamResult own = std::exchange(placing.result, last_in_first_);
    placing.result.map_full = own.map_full;
    if (!is_placed(placing)) placing.result.reason = own.reason;
  }
  return placing;
}

int Segments::finish() {
  drop_if_short(active_);
  active_ = 0;
  finish_corrections();
  if (segments_[0].frames > kMaxFalseStart || was_loaded_ || apart_.size() == 1) return 0;
  const int successor = apart_[1];
  std::swap(segments_[0], segments_[successor]);
  retire(successor);
  return successor;
}

std::optional<Placing> Segments::retry(const Frame& frame, const Anchor& was) {
  const Placing placing = process_in(0, frame, {});
  if (!is_placed(placing)) return std::nullopt;
  return was.segment > 0 ? join(placing, {.anchor = was}) : placing;
}

void Segments::finish_corrections() {
  for (const int segment : apart_) finish_correction(segment);
}

std::size_t Segments::room() {
  std::size_t bytes = options_.memory_budget - std::min(reserved_, options_.memory_budget);
  for (const int segment : apart_) bytes -= std::min(bytes, system(segment).memory_held());
  return bytes;
}

Anchor Segments::resolve(Anchor anchor) const {
  while (anchor.segment >= 0 && !segments_[anchor.segment].slam) {
    anchor.keyframe += segments_[anchor.segment].keyframe_offset;
    anchor.segment = segments_[anchor.segment].joined_to;
  }
  return anchor;
}

Pose Segments::pose_of(const Anchor& anchor) {
  return system(anchor.segment).graph().pose_of(anchor.keyframe) * anchor.keyframe_from_camera;
}

Placing Segments::process_in(int segment, const Frame& frame, const MotionHints& hints) {
  SlamSystem& slam = system(segment);
  slam.limit_growth(room(), has_pixels(frame.color));
  Placing placing{slam.process(frame, hints)};
  const SlamResult& result = placing.result;
  if (result.closed_loop) on_loop_closed(segment);
  if (segment == 0) last_in_first_ = result;
  if (result.status != TrackingStatus::tracked && !result.fused) return placing;
  ++segments_[segment].frames;
  placing.anchor = {segment, result.keyframe, result.keyframe_from_camera};
  placing.confidence = result.confidence;
  placing.fused = result.fused;
  placing.by_odometry = slam.relied_on_odometry();
  placing.readout = slam.last_readout();
  placing.moving.assign(slam.mask().moving().begin(), slam.mask().moving().end());
  return placing;
}

std::optional<Placing> Segments::offer(const Frame& frame) {
  std::vector<int> others = apart_;
  std::erase(others, active_);
  if (others.empty()) return std::nullopt;
  // The oldest matters most, so it has every other turn.
  const std::size_t turn = offers_++;
  const int segment = turn % 2 == 0 ? others.front() : others[(turn / 2) % others.size()];
  const Placing placing = process_in(segment, frame, {});
  return is_placed(placing) ? std::optional(placing) : std::nullopt;
}

Placing Segments::start_segment(const Frame& frame) {
  const int segment = static_cast<int>(segments_.size());
  if (!spare_) spare_.emplace(device_, camera_, options_);
  segments_.push_back({std::exchange(spare_, std::nullopt)});
  apart_.push_back(segment);
  const Placing placing = process_in(segment, frame, {});
  if (!is_placed(placing)) retire(segment);
  return placing;
}

Placing Segments::join(const Placing& older, const Placing& younger) {
  const auto& [into, first, first_from_camera] = older.anchor;
  const auto& [from, second, second_from_camera] = younger.anchor;
  finish_correction(into);
  finish_correction(from);
  segments_[from].joined_to = into;
  segments_[from].keyframe_offset = system(into).graph().size();
  segments_[into].frames += segments_[from].frames;
  segments_[into].is_coarse = true;
  system(into).limit_growth(room() + system(from).volume_memory(), false);
  Placing placing = older;
  placing.result.map_full |= !system(into).absorb(
      system(from), {first, second, first_from_camera * inverse(second_from_camera)});
  placing.result.world_from_camera = pose_of(placing.anchor);
  retire(from);
  return placing;
}

void Segments::drop_if_short(int segment) {
  if (segment > 0 && segments_[segment].frames < kMinFrames) retire(segment);
}

void Segments::retire(int segment) {
  spare_ = std::exchange(segments_[segment].slam, std::nullopt);
  spare_->reset();
  std::erase(apart_, segment);
}

void Segments::finish_correction(int segment) {
  if (slam(segment).finish()) on_loop_closed(segment);
}

void Segments::on_loop_closed(int segment) {
  ++loops_closed_;
  segments_[segment].is_coarse = true;
}

}  // namespace saccade::detail
