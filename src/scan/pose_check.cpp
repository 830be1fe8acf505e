#include "scan/pose_check.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/rigid.hpp"
#include "scan/depth_units.hpp"
#include "tracking/coarse_alignment.hpp"

namespace saccade::detail {
namespace {

// In view_distance()'s radians: a pair is this far apart, so that a wrong motion shows.
constexpr double kBaseline = 0.15;
// Poses in too large a unit never get that far, so a pair also ends after this many frames.
constexpr int kMaxFramesInPair = 30;
constexpr int kPairs = 8;
// The poses are wrong if they fit under this share as well as others do.
constexpr float kMinShareOfFit = 0.75F;

Pose scaled_by(Pose pose, double factor) {
  for (double& part : pose.translation) part *= factor;
  return pose;
}

struct Reading {
  std::string_view cause;
  Pose (*corrected)(const Pose&);
};

constexpr std::array kReadings{
    Reading{"", [](const Pose& pose) { return pose; }},
    Reading{"are in millimetres; give them in metres",
            [](const Pose& pose) { return scaled_by(pose, 0.001); }},
    Reading{"are in centimetres; give them in metres",
            [](const Pose& pose) { return scaled_by(pose, 0.01); }},
    Reading{"are camera-from-world; give their inverses, the camera's poses in the world",
            [](const Pose& pose) { return inverse(pose); }},
    Reading{"have qw first; put it last, or name the columns in a heading",
            [](const Pose& pose) {
              const auto [w, x, y, z] = to_quaternion(pose.rotation);
              return Pose{to_rotation({x, y, z, w}), pose.translation};
            }},
    Reading{"have OpenGL's axes, with y up and z back; give them with y down and z forward",
            [](const Pose& pose) {
              return pose * Pose{{1, 0, 0, 0, -1, 0, 0, 0, -1}};
            }},
    Reading{"have a robot's axes, with x forward and z up; give them with x right and z forward",
            [](const Pose& pose) {
              return pose * Pose{{0, 0, 1, -1, 0, 0, 0, -1, 0}};
            }}};

float fit_of(const Evidence& evidence) {
  // One surfel in free space outweighs this many that agree.
  constexpr float kConflictCost = 3;
  return evidence.overlap * std::max(1 - kConflictCost * evidence.conflict, 0.0F);
}

}  // namespace

std::optional<std::string> PoseCheck::add(const SequenceFrame& frame,
                                          const Pose& world_from_camera) {
  if (is_done_) return std::nullopt;
  latest_ = {frame, world_from_camera};
  if (!reference_ || ++frames_since_ >= kMaxFramesInPair ||
      view_distance(inverse(reference_->world_from_camera) * world_from_camera,
                    reference_->surface.range) > kBaseline) {
    compare_with_latest();
  }
  return pairs_ >= kPairs ? judge() : std::nullopt;
}

std::optional<std::string> PoseCheck::finish() {
  if (is_done_) return std::nullopt;
  if (latest_) compare_with_latest();
  return judge();
}

void PoseCheck::compare_with_latest() {
  // A shape that lets the camera slide fits any poses that move it less.
  constexpr float kMinConstraint = 0.002F;
  // Views that are too far apart to be aligned tell nothing.
  constexpr float kMinFit = 0.4F;
  const auto [frame, pose] = *std::exchange(latest_, std::nullopt);
  frames_since_ = 0;
  const std::optional<View> earlier = std::exchange(
      reference_, View{CoarseView(coarsened(threads_, camera_, metres_of(frame.depth))), pose});
  if (!earlier) return;
  const CoarseView& first = earlier->surface;
  const CoarseView& second = reference_->surface;
  std::array<float, kReadings.size()> fits{};
  std::array<Evidence, kReadings.size()> aligned{};
  threads_.for_each(kReadings.size(), [&](int index) {
    const auto corrected = kReadings[index].corrected;
    const Pose step =
        inverse(corrected(earlier->world_from_camera)) * corrected(reference_->world_from_camera);
    fits[index] = fit_of(compare_views(first, second, step));
    aligned[index] = compare_views(
        first, second, align_views(first, second, step, {.stride = 2}).first_from_second);
  });
  const Evidence best = std::ranges::max(aligned, {}, fit_of);
  if (fit_of(best) < kMinFit || best.constraint < kMinConstraint) return;
  ++pairs_;
  aligned_fit_ += fit_of(best);
  fits_.resize(fits.size());
  std::ranges::transform(fits, fits_, fits_.begin(), std::plus{});
}

std::optional<std::string> PoseCheck::judge() {
  is_done_ = true;
  latest_.reset();
  if (pairs_ == 0 || fits_[0] >= kMinShareOfFit * aligned_fit_) return std::nullopt;
  const auto best = std::ranges::max_element(fits_);
  const std::string start = "the poses do not fit the depth, so the mesh will be wrong: ";
  if (*best < kMinShareOfFit * aligned_fit_)
    return start + "check that they are this camera's, on its clock, and the depth scale";
  return start + "it seems that they " + std::string(kReadings[best - fits_.begin()].cause);
}

}  // namespace saccade::detail
