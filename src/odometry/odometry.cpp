// The public StereoOdometry: follows the points, judges each pose, and chooses the keyframes.
#include "saccade/odometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "flow/sparse/corner_choice.hpp"
#include "flow/sparse/engines.hpp"
#include "odometry/keyframe_window.hpp"
#include "runtime/device_context.hpp"
#include "saccade/pose.hpp"
#include "stereo/pair_check.hpp"
#include "stereo/rig.hpp"

namespace saccade {
namespace detail {
namespace {

// The pyramid ends at about this width, in pixels, which reaches a tenth of the image.
constexpr int kMinLevelWidth = 40;
constexpr int kMinLevelSide = 12;
// In pixels.
constexpr float kMaxBackwardError = 0.5F;
constexpr float kCornerSpacing = 8;
constexpr float kMaxRowDifference = 1.5F;

constexpr int kCornerBlock = 5;
constexpr float kCornerQuality = 0.002F;

constexpr int kMinInliers = 15;
constexpr int kMinLandmarks = 25;
// If a smaller share of the points agrees with the fit from the guess, RANSAC gets a try.
constexpr double kSureInlierShare = 0.6;
constexpr double kMinInlierShare = 0.3;
// Inliers that are so few must spread over this share of what the points did.
constexpr double kMinSpreadShare = 0.4;
// A keyframe is due once only the first share of the last one's points are left and some frames
// have passed, or only the second share.
constexpr double kKeyframeShare = 0.7;
constexpr double kUrgentKeyframeShare = 0.4;
constexpr int kMinKeyframeGap = 3;
// A camera that backs away or circles keeps its points, though they slide. So one is due too when
// they have moved by this share of the width.
constexpr double kKeyframeTravel = 0.08;
// So many frames in a row may fail before a new segment starts.
constexpr int kMaxBridgedFrames = 5;

Pose repeated(const Pose& step, int times) {
  Pose all;
  for (int time = 0; time < times; ++time) all = all * step;
  return all;
}

/// The sum of the interquartile ranges of the columns and of the rows.
double spread_of(std::vector<Point2> points) {
  double spread = 0;
  for (const auto axis : {&Point2::x, &Point2::y}) {
    std::ranges::sort(points, {}, axis);
    spread += points[3 * points.size() / 4].*axis - points[points.size() / 4].*axis;
  }
  return spread;
}

/// The same covariance for a frame that is turned by `new_from_old`.
std::array<double, 36> turned(const std::array<double, 36>& covariance, const Pose& new_from_old) {
  const auto& r = new_from_old.rotation;
  std::array<double, 36> result{};
  for (int entry = 0; entry < 36; ++entry) {
    const int row = entry / 6;
    const int column = entry % 6;
    for (int term = 0; term < 9; ++term) {
      result[entry] += r[row % 3 * 3 + term / 3] * r[column % 3 * 3 + term % 3] *
                       covariance[(row / 3 * 3 + term / 3) * 6 + column / 3 * 3 + term % 3];
    }
  }
  return result;
}

}  // namespace

class OdometryBackend {
 public:
  OdometryBackend(Device device, const StereoRig& rig, const StereoOdometryOptions& options)
      : device_(std::move(device)),
        options_(options),
        rectifier_(device_, rig),
        is_rectified_(is_rectified(rig)) {
    check_range("max_points", options.max_points, 50, 10'000);
    check_range("window", options.window, 2, 32);
    while (params_.levels > 1 && (params_.width >> (params_.levels - 1) < kMinLevelWidth ||
                                  params_.height >> (params_.levels - 1) < kMinLevelSide))
      --params_.levels;
    const bool is_on_cpu = device_.backend() == Backend::cpu;
    ThreadPool& pool = DeviceContext::of(device_)->pool();
    corners_ = is_on_cpu ? make_cpu_corners(pool) : make_gpu_corners(device_);
    for (auto* engine : {&along_time_, &across_rig_})
      *engine = is_on_cpu ? make_cpu_tracks(pool) : make_gpu_tracks(device_, params_.levels);
  }

  OdometryResult process(const GreyView& left, const GreyView& right) {
    const StereoPair pair = rectified(left, right);
    OdometryResult result = segment_ ? follow(pair) : OdometryResult{};
    if (!result && (!segment_ || ++segment_->frames_missed > kMaxBridgedFrames)) {
      const OdometryResult first = start_segment(pair);
      if (first || !segment_) result = first;
    }
    result.segment = std::max(segments_ - 1, 0);
    if (!segment_) return result;
    const Pose& turn = rectifier_.rectified_from_left();
    result.world_from_camera = inverse(turn) * segment_->world_from_camera * turn;
    result.disparity_bias = static_cast<float>(segment_->window.disparity_bias());
    if (!is_rectified_) result.covariance = turned(result.covariance, inverse(turn));
    return result;
  }

  void reset() {
    segment_.reset();
    segments_ = 0;
  }

 private:
  struct Segment {
    KeyframeWindow window;
    Pose world_from_camera;
    Pose step;  ///< It is the camera's motion in one frame.
    int frames_missed = 0;
    int frames_since_keyframe = 0;
    double travel_since_keyframe = 0;  ///< It is the points' mean, in pixels.
    std::size_t points_at_keyframe = 0;
  };

  StereoPair rectified(const GreyView& left, const GreyView& right) {
    if (!is_rectified_) return rectifier_.rectify(left, right);
    check_stereo_images(left, right, device_.backend());
    check_rig_size(rectifier_.rig(), left);
    return {left, right};
  }

  OdometryResult start_segment(const StereoPair& pair) {
    Segment segment{{rectifier_.rig(), options_.window}};
    if (const OdometryReason reason = add_keyframe(segment, pair); reason != OdometryReason::none)
      return {reason};
    const int points = static_cast<int>(segment.points_at_keyframe);
    along_time_->track(params_, &pair.left, pair.left, {}, {});
    segment_ = std::move(segment);
    ++segments_;
    return {.reason = OdometryReason::none, .inliers = points, .is_keyframe = true};
  }

  OdometryResult follow(const StereoPair& pair) {
    Segment& segment = *segment_;
    const Pose guess =
        segment.world_from_camera * repeated(segment.step, 1 + segment.frames_missed);
    std::optional<FramePose> fit = track_and_fit(pair.left, guess);
    const auto is_poor = [&] {
      return !fit || 2 * fit->inliers < std::ssize(segment.window.live());
    };
    // A second search from a first, rough pose finds the points that a bad guess has lost.
    if (is_poor()) {
      const Pose second_guess = fit ? fit->world_from_camera : segment.world_from_camera;
      const std::vector<FollowedLandmark> first_followed = followed_;
      along_time_->drop_second_frame();
      const std::optional<FramePose> second = track_and_fit(pair.left, second_guess);
      if (second && (!fit || second->inliers > fit->inliers)) {
        fit = second;
      } else {
        followed_ = first_followed;
      }
    }
    if (!fit) {
      along_time_->drop_second_frame();
      return {std::ssize(followed_) < 2 * kMinInliers ? OdometryReason::too_few_tracks
                                                      : OdometryReason::no_consistent_motion};
    }
    advance(segment, *fit);
    const bool is_keyframe =
        needs_keyframe(segment) && add_keyframe(segment, pair) == OdometryReason::none;
    return {OdometryReason::none, {}, fit->covariance, 0, fit->inliers, is_keyframe};
  }

  /// Fills `followed_`.
  std::optional<FramePose> track_and_fit(const GreyView& image, const Pose& guess) {
    KeyframeWindow& window = segment_->window;
    const Pose camera_from_world = inverse(guess);
    starts_.clear();
    for (const OdometryLandmark& landmark : window.live()) {
      const std::optional<Prediction> seen = window.predict(landmark, camera_from_world);
      const Point2 to = seen ? seen->pixel : landmark.pixel;
      starts_.push_back({landmark.pixel.x, landmark.pixel.y, to.x, to.y});
    }
    ends_.resize(starts_.size());
    along_time_->track(params_, nullptr, image, starts_, ends_);
    followed_.clear();
    for (std::size_t index = 0; index < ends_.size(); ++index) {
      if (ends_[index].is_tracked != 0)
        followed_.push_back({&window.live()[index], {ends_[index].x, ends_[index].y}});
    }
    const auto count = static_cast<double>(followed_.size());
    if (count < kMinInliers) return std::nullopt;
    FramePose fit = window.fit_pose(followed_, guess);
    if (fit.inliers < kSureInlierShare * count) {
      // Proven landmarks count for more, as the others may be on a vehicle.
      const auto support = [](const FramePose& each) {
        return each.inliers + 3 * each.proven_inliers;
      };
      const std::optional<Pose> sampled = sample_pose();
      if (FramePose other = sampled ? window.fit_pose(followed_, *sampled) : FramePose{};
          support(other) > support(fit))
        fit = std::move(other);
    }
    const bool is_supported = fit.inliers >= std::max(1.0 * kMinInliers, kMinInlierShare * count) ||
                              fit.proven_inliers >= 2 * kMinInliers;
    return is_supported && !is_one_object(fit) ? std::optional(std::move(fit)) : std::nullopt;
  }

  /// Whether all that is left is a small part of the view, which may be moving with the camera.
  [[nodiscard]] bool is_one_object(const FramePose& fit) {
    const std::vector<OdometryLandmark>& live = segment_->window.live();
    if (fit.inliers > kMinInlierShare * static_cast<double>(live.size())) return false;
    std::vector<Point2> all;
    std::vector<Point2> inliers;
    all.reserve(live.size());
    for (const OdometryLandmark& landmark : live) all.push_back(landmark.pixel);
    for (std::size_t index = 0; index < followed_.size(); ++index) {
      if (fit.is_inlier[index]) inliers.push_back(followed_[index].landmark->pixel);
    }
    return spread_of(inliers) < kMinSpreadShare * spread_of(all);
  }

  std::optional<Pose> sample_pose() {
    std::vector<Sighting> sightings;
    for (const auto& [landmark, pixel] : followed_) {
      if (const auto place = segment_->window.place_of(*landmark))
        sightings.push_back({pixel.x, pixel.y, *place});
    }
    if (std::ssize(sightings) < kMinInliers) return std::nullopt;
    if (!estimator_)
      estimator_.emplace(device_, PoseOptions{.reprojection_threshold = 2, .max_iterations = 2000});
    const PoseFit fit = estimator_->absolute(sightings, rectifier_.rig().left);
    return fit ? std::optional(inverse(fit.pose)) : std::nullopt;
  }

  void advance(Segment& segment, const FramePose& fit) {
    std::vector<OdometryLandmark>& live = segment.window.live();
    std::vector<bool> is_kept(live.size());
    for (std::size_t index = 0; index < followed_.size(); ++index) {
      if (!fit.is_inlier[index]) continue;
      const auto& [landmark, pixel] = followed_[index];
      segment.travel_since_keyframe +=
          (std::abs(pixel.x - landmark->pixel.x) + std::abs(pixel.y - landmark->pixel.y)) /
          static_cast<float>(fit.inliers);
      is_kept[landmark - live.data()] = true;
      live[landmark - live.data()].pixel = pixel;
    }
    segment.window.keep_following(is_kept);
    if (std::exchange(segment.frames_missed, 0) == 0)
      segment.step = inverse(segment.world_from_camera) * fit.world_from_camera;
    segment.world_from_camera = fit.world_from_camera;
    ++segment.frames_since_keyframe;
  }

  [[nodiscard]] bool needs_keyframe(Segment& segment) const {
    const auto points = static_cast<double>(segment.window.live().size());
    const double share = points / static_cast<double>(segment.points_at_keyframe);
    if (share < kUrgentKeyframeShare || points < 3 * kMinInliers) return true;
    return segment.frames_since_keyframe >= kMinKeyframeGap &&
           (share < kKeyframeShare ||
            segment.travel_since_keyframe > kKeyframeTravel * params_.width);
  }

  /// Appends to `starts_` the strongest corners of the cells that have too few points. Each round
  /// lets a cell have one more, so a busy part or a near vehicle cannot take all.
  void add_corners(const GreyView& image) {
    constexpr int kPointsInCell = 4;
    const double side = std::max(
        std::sqrt(1.0 * kPointsInCell * image.width * image.height / options_.max_points), 8.0);
    const int columns = static_cast<int>(image.width / side) + 1;
    std::vector<int> counts(columns * (static_cast<int>(image.height / side) + 1));
    const auto count_at = [&](float x, float y) -> int& {
      return counts[static_cast<int>(y / side) * columns + static_cast<int>(x / side)];
    };
    SpacedPoints taken(image.width, image.height, kCornerSpacing);
    for (const TrackStart& start : starts_) {
      ++count_at(start.x, start.y);
      taken.add({start.x, start.y});
    }
    std::vector<Point2> corners =
        corners_->detect({image.width, image.height, kCornerBlock, 0, 0, kCornerQuality,
                          kCornerSpacing, 8 * options_.max_points},
                         image, {});
    std::erase_if(corners, [&](Point2 each) { return taken.has_near(each, kCornerSpacing); });
    for (int most = 1; most <= 2 * kPointsInCell; ++most) {
      std::erase_if(corners, [&](Point2 each) {
        if (std::ssize(starts_) >= options_.max_points || count_at(each.x, each.y) >= most)
          return false;
        ++count_at(each.x, each.y);
        starts_.push_back({each.x, each.y, each.x, each.y});
        return true;
      });
    }
  }

  /// If it fails, nothing has changed.
  OdometryReason add_keyframe(Segment& segment, const StereoPair& pair) {
    KeyframeWindow& window = segment.window;
    const Pose camera_from_world = inverse(segment.world_from_camera);
    starts_.clear();
    for (const OdometryLandmark& landmark : window.live()) {
      const auto [x, y] = landmark.pixel;
      starts_.push_back(
          {x, y, x - window.predict(landmark, camera_from_world).value_or(Prediction{}).disparity,
           y});
    }
    if (std::min(params_.width, params_.height) >= kMinLevelSide) add_corners(pair.left);
    ends_.resize(starts_.size());
    across_rig_->track(params_, &pair.left, pair.right, starts_, ends_);

    // A point at infinity has this disparity, less its error.
    const float least = rectifier_.rig().left.cx - rectifier_.rig().right.cx - 1;
    std::vector<std::optional<float>> disparities(starts_.size());
    int tracked = 0;
    int matched = 0;
    for (std::size_t index = 0; index < starts_.size(); ++index) {
      if (ends_[index].is_tracked == 0) continue;
      ++tracked;
      const float disparity = starts_[index].x - ends_[index].x;
      if (std::abs(ends_[index].y - starts_[index].y) > kMaxRowDifference || disparity < least)
        continue;
      ++matched;
      disparities[index] = disparity;
    }
    if (tracked >= kMinLandmarks && 2 * matched < tracked) return OdometryReason::mismatched_images;
    if (matched < kMinLandmarks) return OdometryReason::too_few_corners;

    const int keyframe = window.add_keyframe(segment.world_from_camera);
    const std::size_t old = window.live().size();
    for (std::size_t index = 0; index < starts_.size(); ++index) {
      const Point2 pixel{starts_[index].x, starts_[index].y};
      if (index < old)
        window.live()[index].sightings.push_back({keyframe, pixel, disparities[index]});
    }
    segment.world_from_camera = window.adjust();
    for (std::size_t index = old; index < starts_.size(); ++index) {
      if (const std::optional<float> disparity = disparities[index])
        window.add_landmark({starts_[index].x, starts_[index].y}, *disparity);
    }
    segment.frames_since_keyframe = 0;
    segment.travel_since_keyframe = 0;
    segment.points_at_keyframe = window.live().size();
    return OdometryReason::none;
  }

  Device device_;
  StereoOdometryOptions options_;
  StereoRectifier rectifier_;
  bool is_rectified_;
  PointTrackParams params_{rectifier_.rig().left.width, rectifier_.rig().left.height,
                           kMaxTrackLevels, kMaxBackwardError};
  std::unique_ptr<CornerEngine> corners_;
  std::unique_ptr<TrackEngine> along_time_;  // It holds the last left image that had a pose.
  std::unique_ptr<TrackEngine> across_rig_;
  std::optional<PoseEstimator> estimator_;
  std::vector<TrackStart> starts_;
  std::vector<TrackEnd> ends_;
  std::vector<FollowedLandmark> followed_;
  std::optional<Segment> segment_;
  int segments_ = 0;
};

}  // namespace detail

std::string_view to_string(OdometryReason reason) {
  switch (reason) {
    case OdometryReason::none:
      return "none";
    case OdometryReason::too_few_corners:
      return "too few corners are in both images";
    case OdometryReason::mismatched_images:
      return "the two images are swapped or not rectified or were not taken together";
    case OdometryReason::too_few_tracks:
      return "too few points could be followed";
    case OdometryReason::no_consistent_motion:
      return "the points do not move as a still scene would";
  }
  return "unknown";
}

StereoOdometry::StereoOdometry(const Device& device, const StereoRig& rig,
                               const StereoOdometryOptions& options)
    : backend_(std::make_unique<detail::OdometryBackend>(device, rig, options)) {}
StereoOdometry::StereoOdometry(StereoOdometry&& other) noexcept = default;
StereoOdometry& StereoOdometry::operator=(StereoOdometry&& other) noexcept = default;
StereoOdometry::~StereoOdometry() = default;

OdometryResult StereoOdometry::process(const ImageView<std::uint8_t>& left,
                                       const ImageView<std::uint8_t>& right) {
  return backend_->process(left, right);
}

void StereoOdometry::reset() { backend_->reset(); }

}  // namespace saccade
