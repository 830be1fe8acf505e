// saccade/stereo.hpp, odometry.hpp and odometry_run.hpp.
#include "bind.hpp"

namespace saccade::python {
namespace {

using Path = std::filesystem::path;

void define_rig(nb::module_& module) {
  define_record<StereoRig>(module, "StereoRig",
                           "Two calibrated cameras, whose frames have one size.",
                           {{"left", &StereoRig::left, "The left camera."},
                            {"right", &StereoRig::right, "The right camera."},
                            {"right_from_left", &StereoRig::right_from_left,
                             "The 4x4 motion of cv2.stereoCalibrate's R and T, in metres."}});
  define_record<StereoPair>(module, "StereoPair", "Two images that were taken together.",
                            {{"left", &StereoPair::left, "The left camera's."},
                             {"right", &StereoPair::right, "The right camera's."}});
  Class<StereoRectifier>(module, "StereoRectifier",
                         "Resamples a rig's images so that each point is on one row in both.")
      .init<Device, StereoRig>({"device", "rig"})
      .property("rig", &StereoRectifier::rig, "The rig that the results seem to come from.")
      .property("rectified_from_left", &StereoRectifier::rectified_from_left,
                "The rotation from the real left camera's frame to that rig's, 4x4.")
      .method("rectify", {"left", "right"}, &StereoRectifier::rectify,
              "Takes two grey uint8 images of the rig's size.");
  define_function(module, "read_stereo_rig", {"path", "second"}, read_stereo_rig,
                  "Reads a rig as KITTI, Middlebury, Kalibr, OpenCV or ORB-SLAM write it, or from "
                  "the left and the right camera's files of ROS or EuRoC.");
}

void define_matching(nb::module_& module) {
  using Options = StereoOptions;
  define_record<Options>(
      module, "StereoOptions", "How two images are matched.",
      {{"max_disparity", &Options::max_disparity,
        "Disparities from 0 up to this are found, in pixels, at most 512."},
       {"min_confidence", &Options::min_confidence, "Pixels with less become holes; 0 to 255."},
       {"fill_holes", &Options::fill_holes,
        "Whether holes are guessed from the background beside them."},
       {"check_images", &Options::check_images,
        "Whether images that look swapped or unrectified raise InvalidArgument."}});
  define_record<Disparity>(
      module, "Disparity", "The left image's disparities.",
      {{"pixels", &Disparity::pixels,
        "How far to the left each pixel lies in the right image. A hole is infinity."},
       {"confidence", &Disparity::confidence, "It is 0 for a hole, and otherwise 1 to 255."},
       {"valid_share", &Disparity::valid_share, "The share of the pixels that were matched."},
       {"warning", &Disparity::warning, "It is empty, or says what is doubtful in the images."}});
  define_record<StereoDepth>(module, "StereoDepth", "The left image's depth.",
                             {{"metres", &StereoDepth::metres,
                               "It has 0 for a hole. On the cuda back end it is a CudaArray, which "
                               "Slam reads in place."}});
  Class<StereoMatcher>(module, "StereoMatcher",
                       "Census and semi-global matching of rectified grey uint8 images.")
      .init<Device, Options>({"device", "options"})
      .method("match", {"left", "right"}, &StereoMatcher::match, "Each pixel's disparity.")
      .method("depth", {"left", "right", "rig"}, &StereoMatcher::depth,
              "The same as depth, for a rig that is rectified.");
  define_function(module, "read_disparity", {"path"}, read_disparity,
                  "Reads a PFM or KITTI's PNG. A hole is infinity.");
  define_function(module, "write_disparity", {"path", "disparity"}, write_disparity,
                  "Writes KITTI's PNG if the name ends in .png, and otherwise a PFM.");
  define_function(module, "draw_disparity", {"disparity"}, draw_disparity,
                  "From blue for far to red for near, and black for holes.");
}

void define_odometry(nb::module_& module) {
  using Reason = OdometryReason;
  define_enum<Reason>(module, "OdometryReason", "Why a frame has no pose.",
                      {{"none", Reason::none},
                       {"too_few_corners", Reason::too_few_corners},
                       {"mismatched_images", Reason::mismatched_images},
                       {"too_few_tracks", Reason::too_few_tracks},
                       {"no_consistent_motion", Reason::no_consistent_motion}});
  using Options = StereoOdometryOptions;
  define_record<Options>(
      module, "StereoOdometryOptions", "How much stereo odometry works with.",
      {{"max_points", &Options::max_points, "The most points that are followed, 50 to 10,000."},
       {"window", &Options::window, "The keyframes that are adjusted together, 2 to 32."}});
  using Result = OdometryResult;
  define_record<Result>(
      module, "OdometryResult", "A frame's pose, or the reason for none. It is true if it has one.",
      {{"reason", &Result::reason, "Why the frame has no pose."},
       {"world_from_camera", &Result::world_from_camera,
        "The left camera's pose in its segment, or else the last known one."},
       {"covariance", &Result::covariance,
        "That of the step from the last pose: 6x6, for translation and then rotation."},
       {"segment", &Result::segment, "It rises when odometry starts again, in a new world."},
       {"inliers", &Result::inliers, "The number of points that agree with the pose."},
       {"is_keyframe", &Result::is_keyframe, "Whether the right image was used."},
       {"disparity_bias", &Result::disparity_bias,
        "What the rig's disparities have been found to lack, in pixels. It is allowed for."}},
      "Verdict");
  Class<StereoOdometry>(module, "StereoOdometry", "A stereo camera's motion, frame by frame.")
      .init<Device, StereoRig, Options>({"device", "rig", "options"})
      .method("process", {"left", "right"}, &StereoOdometry::process,
              "Takes the next pair of grey uint8 images, as the rig's cameras gave them.")
      .method("reset", {}, &StereoOdometry::reset, "Has the next frame start afresh.");
}

}  // namespace

void define_stereo(nb::module_& module) {
  define_rig(module);
  define_matching(module);
  define_odometry(module);
}

void define_odometry_run(nb::module_& module) {
  using Options = OdometryRunOptions;
  define_record<Options>(
      module, "OdometryRunOptions",
      "What a run reads and writes. The fields of odometry and sequence can be given directly.",
      {{"output", &Options::output, "This folder gets trajectory.txt and frames.csv."},
       {"odometry", &Options::odometry, "These say how much odometry works with."},
       {"sequence", &Options::sequence, "Its frames, threads, rig and stereo topics count."},
       {"truth", &Options::truth, "The trajectory is scored against this file's poses."}});
  using Run = OdometryRun;
  define_record<Run>(
      module, "OdometryRun", "What odometry found in a recording.",
      {{"trajectory", &Run::trajectory, "The left camera's poses in the first segment."},
       {"segments", &Run::segments, "These follow it, each in a world of its own."},
       {"truth", &Run::truth, "It is empty if there is no ground truth."},
       {"ate", &Run::ate, "It is the error against the truth, if two poses pair up."},
       {"warnings", &Run::warnings, "Each is a sentence about something doubtful or left out."},
       {"layout", &Run::layout, "It names the recording's layout, such as 'kitti'."},
       {"rig", &Run::rig, "The images were taken to come from this rig."},
       {"frames", &Run::frames, "It counts the pairs that were read."},
       {"tracked", &Run::tracked, "It counts the poses in the trajectory."},
       {"length", &Run::length, "It is that path's, in metres."},
       {"milliseconds", &Run::milliseconds, "It is the median frame's time, without reading."}});
  const auto run = [](const Device& device, const Path& path, Options options) {
    options.on_progress = [](std::size_t, std::size_t) { return should_stop(); };
    return run_odometry(device, path, options);
  };
  define_function(module, "run_odometry", {"device", "path", "options"}, +run,
                  "Does what `saccade odometry` does.");
}

}  // namespace saccade::python
