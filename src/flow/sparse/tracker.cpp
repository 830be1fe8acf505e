// The public PointTracker: checks its input, and keeps the points of a video.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "flow/sparse/corner_choice.hpp"
#include "flow/sparse/engines.hpp"
#include "imgproc/narrowing.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr int kMaxCorners = 1 << 20;
constexpr int kAllCorners = std::numeric_limits<int>::max();
// A level has at least this many pixels a side.
constexpr int kMinLevelSide = 12;
// Corners are sought again once this share of the points is lost, or after so many frames.
constexpr double kLostShareToRefill = 0.05;
constexpr int kMaxFramesToRefill = 10;

void check_options(const PointTrackerOptions& options) {
  const auto check = [](std::string_view name, float value, float least, float most) {
    if (value >= least && value <= most) return;
    throw InvalidArgument(fmt::format("{} is {}; give {} to {}", name, value, least, most));
  };
  check_range("max_points", options.max_points, 0, kMaxCorners);
  check("quality", options.quality, 1e-12F, 1);
  check("spacing", options.spacing, 0, kMaxImageSide);
  check_range("block_size", options.block_size, 2, kMaxCornerBlock);
  check("harris_k", options.harris_k, 0, 0.25F);
  check_range("levels", options.levels, 1, kMaxTrackLevels);
  check("max_backward_error", options.max_backward_error, 0, kMaxImageSide);
}

void check_same_size(int width, int height, const GreyView& later, std::string_view way_out) {
  if (later.width == width && later.height == height) return;
  throw InvalidArgument(fmt::format("the frames are {}x{} and {}x{}; {}", width, height,
                                    later.width, later.height, way_out));
}

void append(Tracks& tracks, Point2 first, const TrackEnd& end, std::uint32_t id) {
  tracks.first.push_back(first);
  tracks.second.push_back({end.x, end.y});
  tracks.tracked.push_back(end.is_tracked != 0 ? 1 : 0);
  tracks.errors.push_back(end.error);
  tracks.ids.push_back(id);
}

bool allows(const GreyView& mask, Point2 point) {
  const auto pixel = [](float place, int side) {
    return std::clamp(static_cast<int>(std::lround(place)), 0, side - 1);
  };
  return mask.data == nullptr ||
         row_of(mask, pixel(point.y, mask.height))[pixel(point.x, mask.width)] != 0;
}

}  // namespace

class PointTrackerBackend {
 public:
  PointTrackerBackend(Device device, const PointTrackerOptions& options)
      : device_(std::move(device)), options_(options) {
    check_options(options);
  }

  std::vector<Point2> detect(const GreyView& image, const GreyView& mask) {
    check_masked_images({&image, 1}, {&mask, 1}, device_.backend());
    return find_corners(image, mask, max_points());
  }

  Tracks track(const GreyView& first, const GreyView& second, std::span<const Point2> points,
               std::span<const Point2> guesses) {
    check_image(first, "first frame", device_.backend());
    check_image(second, "second frame", device_.backend());
    check_same_size(first.width, first.height, second, "they must have one size");
    check_keypoint_count(points.size());
    if (!guesses.empty() && guesses.size() != points.size()) {
      throw InvalidArgument(fmt::format("there are {} guesses for {} points; give one each or none",
                                        guesses.size(), points.size()));
    }
    follow(pair_engine_, &first, second, points, guesses.empty() ? points : guesses);
    const std::size_t count = points.size();
    Tracks tracks{{points.begin(), points.end()},
                  std::vector<Point2>(count),
                  std::vector<std::uint8_t>(count),
                  std::vector<float>(count),
                  std::vector<std::uint32_t>(count)};
    std::ranges::transform(ends_, tracks.second.begin(), [](TrackEnd end) {
      return Point2{end.x, end.y};
    });
    std::ranges::transform(ends_, tracks.tracked.begin(),
                           [](TrackEnd end) { return end.is_tracked != 0; });
    std::ranges::transform(ends_, tracks.errors.begin(), &TrackEnd::error);
    std::iota(tracks.ids.begin(), tracks.ids.end(), 0);
    return tracks;
  }

  Tracks next(const FrameView& given, const GreyView& mask) {
    const GreyView frame = std::visit(
        [&]<class Pixel>(const ImageView<Pixel>& view) {
          if constexpr (std::is_same_v<Pixel, std::uint8_t>) {
            return view;
          } else {
            return narrowing_.narrow(view);
          }
        },
        given);
    if (mask.memory != Memory::host) throw InvalidArgument("a video's mask must be in host memory");
    check_masked_images({&frame, 1}, {&mask, 1}, device_.backend());
    if (video_.width > 0) check_same_size(video_.width, video_.height, frame, "call reset() first");
    // After a failure from here on, the points would not be those of the engine's frame.
    Video video = std::exchange(video_, {});
    follow(video_engine_, video.width > 0 ? nullptr : &frame, frame, video.points, video.points);

    Tracks tracks;
    SpacedPoints taken(frame.width, frame.height, options_.spacing);
    for (std::size_t index = 0; index < video.points.size(); ++index) {
      const Point2 place{ends_[index].x, ends_[index].y};
      // Of two that have run together, the older stays.
      if (ends_[index].is_tracked == 0 || !allows(mask, place) ||
          taken.has_near(place, options_.spacing / 2))
        continue;
      taken.add(place);
      append(tracks, video.points[index], ends_[index], video.ids[index]);
    }
    if (tracks.ids.size() <= (1 - kLostShareToRefill) * video.count_at_refill ||
        ++video.frames_since_refill >= kMaxFramesToRefill) {
      refill(frame, mask, taken, tracks);
      video.count_at_refill = tracks.ids.size();
      video.frames_since_refill = 0;
    }
    video.width = frame.width;
    video.height = frame.height;
    video.points = tracks.second;
    video.ids = tracks.ids;
    video_ = std::move(video);
    return tracks;
  }

  void reset() { video_ = {}; }

 private:
  struct Video {
    int width = 0;  ///< It is 0 before the first frame.
    int height = 0;
    std::vector<Point2> points;
    std::vector<std::uint32_t> ids;
    std::size_t count_at_refill = 0;
    int frames_since_refill = 0;
  };

  [[nodiscard]] bool is_on_cpu() const { return device_.backend() == Backend::cpu; }
  [[nodiscard]] ThreadPool& pool() const { return DeviceContext::of(device_)->pool(); }
  [[nodiscard]] int max_points() const {
    return options_.max_points > 0 ? options_.max_points : kAllCorners;
  }

  std::vector<Point2> find_corners(const GreyView& image, const GreyView& mask, int most) {
    if (std::min(image.width, image.height) < 3) return {};
    if (!corner_engine_)
      corner_engine_ = is_on_cpu() ? make_cpu_corners(pool()) : make_gpu_corners(device_);
    return corner_engine_->detect({image.width, image.height, options_.block_size,
                                   options_.score == CornerScore::harris ? 1 : 0, options_.harris_k,
                                   options_.quality, options_.spacing, most},
                                  image, mask);
  }

  /// Fills `ends_`.
  void follow(std::unique_ptr<TrackEngine>& engine, const GreyView* first, const GreyView& second,
              std::span<const Point2> points, std::span<const Point2> guesses) {
    if (!engine)
      engine = is_on_cpu() ? make_cpu_tracks(pool()) : make_gpu_tracks(device_, options_.levels);
    PointTrackParams params{second.width, second.height, options_.levels,
                            options_.max_backward_error};
    while (params.levels > 1 &&
           std::min(params.width, params.height) >> (params.levels - 1) < kMinLevelSide)
      --params.levels;
    starts_.resize(points.size());
    ends_.resize(points.size());
    std::ranges::transform(points, guesses, starts_.begin(), [](Point2 point, Point2 guess) {
      return TrackStart{point.x, point.y, guess.x, guess.y};
    });
    engine->track(params, first, second, starts_, ends_);
  }

  /// The frame is cut into as many cells as there may be points, and each empty one gets its
  /// strongest corner. So a busy part cannot take all.
  void refill(const GreyView& frame, const GreyView& mask, const SpacedPoints& taken,
              Tracks& tracks) {
    const double side = std::max(std::sqrt(1.0 * frame.width * frame.height / max_points()), 2.0);
    const int columns = static_cast<int>(frame.width / side) + 1;
    std::vector<bool> is_filled(columns * (static_cast<int>(frame.height / side) + 1));
    const auto cell_of = [&](Point2 point) {
      return is_filled[static_cast<int>(point.y / side) * columns +
                       static_cast<int>(point.x / side)];
    };
    for (const Point2 point : tracks.second) cell_of(point) = true;
    for (const Point2 corner : find_corners(frame, mask, kAllCorners)) {
      if (std::ssize(tracks.ids) >= max_points()) break;
      if (cell_of(corner) || taken.has_near(corner, options_.spacing)) continue;
      cell_of(corner) = true;
      append(tracks, corner, {corner.x, corner.y}, next_id_++);
    }
  }

  Device device_;
  PointTrackerOptions options_;
  Narrowing narrowing_{device_};
  std::unique_ptr<CornerEngine> corner_engine_;
  std::unique_ptr<TrackEngine> pair_engine_;
  std::unique_ptr<TrackEngine> video_engine_;
  std::vector<TrackStart> starts_;
  std::vector<TrackEnd> ends_;
  Video video_;
  std::uint32_t next_id_ = 0;
};

}  // namespace detail

PointTracker::PointTracker(const Device& device, const PointTrackerOptions& options)
    : backend_(std::make_unique<detail::PointTrackerBackend>(device, options)) {}
PointTracker::PointTracker(PointTracker&& other) noexcept = default;
PointTracker& PointTracker::operator=(PointTracker&& other) noexcept = default;
PointTracker::~PointTracker() = default;

std::vector<Point2> PointTracker::detect(const ImageView<std::uint8_t>& image,
                                         const ImageView<std::uint8_t>& mask) {
  return backend_->detect(image, mask);
}

Tracks PointTracker::track(const ImageView<std::uint8_t>& first,
                           const ImageView<std::uint8_t>& second, std::span<const Point2> points,
                           std::span<const Point2> guesses) {
  return backend_->track(first, second, points, guesses);
}

Tracks PointTracker::next(const FrameView& frame, const ImageView<std::uint8_t>& mask) {
  return backend_->next(frame, mask);
}

void PointTracker::reset() { backend_->reset(); }

}  // namespace saccade
