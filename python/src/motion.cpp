// saccade/tracks.hpp, pose.hpp and stabilize.hpp.
#include "bind.hpp"
#include "masks.hpp"

namespace saccade::python {
namespace {

using GreyView = ImageView<std::uint8_t>;
using Points = std::span<const Point2>;
using Matches = std::span<const Correspondence<double>>;

/// As booleans, so that it can index other arrays.
std::span<const bool> as_booleans(const std::vector<std::uint8_t>& mask) {
  return {reinterpret_cast<const bool*>(mask.data()), mask.size()};
}

void define_tracks(nb::module_& module) {
  define_enum<CornerScore>(
      module, "CornerScore", "What ranks corners.",
      {{"shi_tomasi", CornerScore::shi_tomasi}, {"harris", CornerScore::harris}});
  using Options = PointTrackerOptions;
  define_record<Options>(
      module, "PointTrackerOptions", "Which corners are found, and how points are followed.",
      {{"max_points", &Options::max_points, "The most corners, up to 1,048,576; 0 keeps all."},
       {"quality", &Options::quality,
        "The share of the strongest corner's score that a corner must exceed."},
       {"spacing", &Options::spacing, "The least distance between corners, in pixels."},
       {"score", &Options::score, "What ranks corners."},
       {"block_size", &Options::block_size,
        "The side of the square that a score is summed over, 2 to 15 pixels."},
       {"harris_k", &Options::harris_k, "From 0 to 0.25. Raising it rejects more edges."},
       {"levels", &Options::levels,
        "The pyramid's levels, 1 to 8. Each doubles the motion that can be followed."},
       {"max_backward_error", &Options::max_backward_error,
        "How near to its start a point must return when it is followed backwards, in pixels. 0 "
        "leaves that check out."}});
  define_record<Tracks>(
      module, "Tracks", "Points in two frames. Each array has an entry for each point.",
      {{"first", &Tracks::first, "Its x and y in the earlier frame."},
       {"second", &Tracks::second,
        "Those in the later one, which are not to be trusted unless it is tracked."},
       {"tracked", [](const Tracks& tracks) { return as_booleans(tracks.tracked); },
        "Whether it was followed. From next, a point that was not is new in this frame."},
       {"errors", &Tracks::errors, "The RMS difference between its patches, in grey levels."},
       {"ids", &Tracks::ids, "From track, its index. From next, a number that it keeps."}});
  const auto detect = [](PointTracker& tracker, GreyView image, Mask mask) {
    return tracker.detect(image, mask_view(mask));
  };
  const auto track = [](PointTracker& tracker, GreyView first, GreyView second, Points points,
                        std::optional<Points> guesses) {
    return tracker.track(first, second, points, guesses.value_or(Points()));
  };
  const auto next = [](PointTracker& tracker, FrameView frame, Mask mask) {
    return tracker.next(frame, mask_view(mask));
  };
  Class<PointTracker>(
      module, "PointTracker",
      "Finds corners in grey uint8 images, and follows points by pyramidal Lucas-Kanade.")
      .init<Device, Options>({"device", "options"})
      .method("detect", {"image", "mask"}, detect,
              "Rows of x and y, strongest first, where the mask is not zero.")
      .method("track", {"first", "second", "points", "guesses"}, track,
              "Follows rows of x and y between two frames. guesses says roughly where they are in "
              "the second.")
      .method("next", {"frame", "mask"}, next,
              "Follows the last frame's points into this one, drops those that are lost, and adds "
              "corners where there are none.")
      .method("reset", {}, &PointTracker::reset, "Has the next frame start afresh.");
}

void define_pose(nb::module_& module) {
  using Options = PoseOptions;
  define_record<Options>(
      module, "PoseOptions", "How a pose is fitted.",
      {{"epipolar_threshold", &Options::epipolar_threshold,
        "For two views: an inlier's greatest Sampson distance, in pixels."},
       {"reprojection_threshold", &Options::reprojection_threshold,
        "For sightings: an inlier's greatest error, in pixels."},
       {"max_iterations", &Options::max_iterations, "The most minimal samples to draw."},
       {"seed", &Options::seed, "Seeds the samples, 0 to 2**32 - 1."}});
  const auto pose = [](const PoseFit& fit) {
    const bool has_pose = fit.pose != Pose{} || (fit && fit.matrix == std::array<double, 9>{});
    return has_pose || fit.reason == FitReason::pure_rotation ? std::optional(fit.pose)
                                                              : std::nullopt;
  };
  const auto matrix = [](const PoseFit& fit) {
    return fit.matrix != std::array<double, 9>{} ? std::optional(fit.matrix) : std::nullopt;
  };
  define_record<PoseFit>(
      module, "PoseFit", "A model, or the reason for none. It is true if there is one.",
      {{"status", &PoseFit::status, "Whether a model was found."},
       {"reason", &PoseFit::reason, "Why there is no model."},
       {"pose", pose,
        "From relative, the 4x4 second_from_first, with a translation of unit length, or of none "
        "for a pure rotation. From absolute, camera_from_world. Otherwise None."},
       {"matrix", matrix, "The essential or the fundamental matrix, or None."},
       {"mask", [](const PoseFit& fit) { return as_booleans(fit.mask); },
        "For each row, whether it is an inlier."},
       {"points", &PoseFit::points,
        "From relative, each match's place in the first camera's frame, in baselines, or NaN."},
       {"inliers", &PoseFit::inliers, "The number of inliers."},
       {"residual", &PoseFit::residual, "The inliers' RMS error, in pixels."},
       {"iterations", &PoseFit::iterations, "The number of minimal samples drawn."}},
      "Verdict");
  const auto relative = [](PoseEstimator& estimator, Matches matches, const Camera& first,
                           const std::optional<Camera>& second) {
    return estimator.relative(matches, first, second.value_or(first));
  };
  Class<PoseEstimator>(module, "PoseEstimator",
                       "Finds a camera's pose from matched points, many of them wrong.")
      .init<Device, Options>({"device", "options"})
      .method("relative", {"matches", "first", "second"}, relative,
              "The motion between two views, from rows of x1, y1, x2, y2. The second camera is the "
              "first unless it is given.")
      .method("fundamental", {"matches"}, &PoseEstimator::fundamental,
              "The fundamental matrix, for cameras that are not known.")
      .method("absolute", {"sightings", "camera"}, &PoseEstimator::absolute,
              "The camera's pose among known points (PnP), from rows of x, y, X, Y, Z.");
}

void define_stabilizing(nb::module_& module) {
  define_record<StabilizeOptions>(
      module, "StabilizeOptions", "How steady a video is made.",
      {{"smoothing", &StabilizeOptions::smoothing,
        "Motion that is slower than about this many seconds is kept."},
       {"max_crop", &StabilizeOptions::max_crop,
        "The greatest share of each side that may be cropped away, up to 0.5."}});
  define_record<Stabilized>(
      module, "Stabilized", "What was done to a video.",
      {{"frames", &Stabilized::frames, "The number of frames."},
       {"cuts", &Stabilized::cuts, "The frames that start a shot, other than the first."},
       {"crop", &Stabilized::crop,
        "The share of each side that was cropped away, in the shot that lost most."},
       {"shake_before", &Stabilized::shake_before,
        "The picture's RMS acceleration, in pixels per frame squared."},
       {"shake_after", &Stabilized::shake_after, "What that implies for the result."},
       {"warnings", &Stabilized::warnings, "A sentence for each thing that could not be kept."}});
  define_function(module, "stabilize", {"device", "input", "output", "options"}, stabilize,
                  "Writes a steady copy of a video, with its sound and its frames' times.");
}

}  // namespace

void define_motion(nb::module_& module) {
  define_tracks(module);
  define_pose(module);
  define_stabilizing(module);
}

}  // namespace saccade::python
