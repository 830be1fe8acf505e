// saccade/io.hpp, video.hpp, trajectory.hpp and sequence.hpp.
#include <cmath>
#include <utility>

#include "bind.hpp"

namespace saccade::python {
namespace {

using Path = std::filesystem::path;
using Shape = std::variant<Mesh, PointCloud>;

/// A Trajectory as Python has it: two arrays.
struct TrajectoryArrays {
  std::vector<double> timestamps;
  std::vector<Matrix4> world_from_camera;
};

/// What a Features holds in Python, where it may be a copy or a pickle.
struct FeatureArrays {
  std::span<const Keypoint> keypoints;
  ImageOf<std::uint8_t, float> descriptors;
};

}  // namespace

std::string Convert<Trajectory>::type(Role role) { return Convert<TrajectoryArrays>::type(role); }

Trajectory Convert<Trajectory>::load(const Given& given, Call& call) {
  const auto [timestamps, poses] = Convert<TrajectoryArrays>::load(given, call);
  if (timestamps.size() != poses.size()) {
    throw InvalidArgument(std::string(given.name) + " has " + std::to_string(timestamps.size()) +
                          " timestamps and " + std::to_string(poses.size()) +
                          " poses; give one for each");
  }
  Trajectory trajectory;
  for (std::size_t index = 0; index < poses.size(); ++index) {
    trajectory.push_back({timestamps[index], to_pose(poses[index], "a pose")});
  }
  return trajectory;
}

nb::object Convert<Trajectory>::store(const Trajectory& trajectory, nb::handle /*owner*/) {
  TrajectoryArrays arrays;
  for (const auto& [timestamp, pose] : trajectory) {
    arrays.timestamps.push_back(timestamp);
    arrays.world_from_camera.push_back(to_matrix(pose));
  }
  return give(std::move(arrays));
}

template <>
struct Convert<FeatureArrays> {
  static std::string type(Role /*role*/) { return "Features"; }
  static FeatureArrays load(const Given& given, Call& call) {
    if (!record_of<Features>->is_instance(given.object)) given.refuse("a saccade.Features");
    FeatureArrays features;
    load_attribute(features.keypoints, given, "keypoints", call);
    load_attribute(features.descriptors, given, "descriptors", call);
    return features;
  }
};

template <>
struct Convert<Shape> {
  static std::string type(Role /*role*/) { return "Mesh | PointCloud"; }
  static Shape load(const Given& given, Call& call) {
    if (record_of<Mesh>->is_instance(given.object)) return Convert<Mesh>::load(given, call);
    if (!record_of<PointCloud>->is_instance(given.object)) given.refuse("a Mesh or a PointCloud");
    return Convert<PointCloud>::load(given, call);
  }
};

template <>
struct Convert<FrameRange> {
  static std::string type(Role /*role*/) { return "slice"; }
  static FrameRange load(const Given& given, Call& call) {
    if (!nb::isinstance<nb::slice>(given.object)) given.refuse("a slice, such as slice(0, 100, 2)");
    const auto part = [&](const char* name, std::size_t otherwise) {
      const std::string full_name = std::string(given.name) + "." + name;
      const nb::object value = given.object.attr(name);
      return value.is_none() ? otherwise : Convert<std::size_t>::load({value, full_name}, call);
    };
    const FrameRange all;
    return {part("start", all.first), part("stop", all.end), part("step", all.step)};
  }
  static nb::object store(const FrameRange& range, nb::handle /*owner*/) {
    const nb::object end = range.end == FrameRange().end ? nb::none() : nb::cast(range.end);
    return nb::builtins()["slice"](range.first, end, range.step);
  }
};

namespace {

void define_trajectories(nb::module_& module) {
  define_record<TrajectoryArrays>(
      module, "Trajectory", "A camera's path. len() counts its poses.",
      {{"timestamps", &TrajectoryArrays::timestamps,
        "In seconds; the frames' numbers where a recording has no clock."},
       {"world_from_camera", &TrajectoryArrays::world_from_camera,
        "Of shape (count, 4, 4). A lost frame's is not finite."}},
      "Counted");
  define_record<TrajectoryError>(
      module, "TrajectoryError", "How far a path lies from the true one.",
      {{"rmse", &TrajectoryError::rmse, "Of the aligned positions, in metres."},
       {"pairs", &TrajectoryError::pairs, "How many of the estimate's poses had a true one."},
       {"truth_from_estimate", &TrajectoryError::truth_from_estimate, "The alignment, 4x4."}});
  const auto matrices_at = [](const Trajectory& trajectory, const std::vector<double>& timestamps) {
    std::vector<Matrix4> matrices;
    for (const std::optional<Pose>& pose : poses_at(trajectory, timestamps)) {
      matrices.push_back(to_matrix(pose.value_or(Pose())));
      if (!pose) matrices.back().fill(NAN);
    }
    return matrices;
  };
  define_function(module, "poses_at", {"trajectory", "timestamps"}, +matrices_at,
                  "The 4x4 pose for each timestamp, paired as the TUM benchmark does, or NaN where "
                  "none is within 0.02 s.");
  define_function(module, "absolute_trajectory_error", {"estimate", "truth"},
                  absolute_trajectory_error,
                  "The TUM benchmark's ATE, or None if fewer than two poses pair up.");
  define_function(module, "read_trajectory", {"path"}, read_trajectory,
                  "Reads TUM's rows, columns that a heading names, Redwood's .log, or matrices.");
  define_function(module, "write_trajectory_log", {"path", "trajectory"}, write_trajectory_log,
                  "Writes Redwood's .log. Each timestamp must be a frame's number.");
  define_function(module, "write_trajectory", {"path", "trajectory"}, write_trajectory,
                  "Writes TUM's format, with digits enough to read the same numbers back.");
}

void define_images_and_meshes(nb::module_& module) {
  define_function(module, "read_color", {"path"}, read_color,
                  "Reads an image as red, green and blue, turned as its EXIF says.");
  define_function(
      module, "read_color_set", {"paths"}, read_color_set,
      "As read_color, for the parts of one picture: 16-bit and float ones get one scale.");
  define_function(module, "read_grey", {"path"}, read_grey,
                  "As read_color, with the colours weighted as OpenCV does.");
  define_function(
      module, "read_grey_full_depth", {"path"}, read_grey_full_depth,
      "As read_grey, but uint16 and float32 samples keep their values. Use it for flow, "
      "since read_grey scales each frame by its own range.");
  define_record<GreyPair>(module, "GreyPair", "Two images that will be compared.",
                          {{"a", &GreyPair::a, "The first."}, {"b", &GreyPair::b, "The second."}});
  define_function(module, "read_grey_pair", {"a", "b"}, read_grey_pair,
                  "As read_grey, but 16-bit and float images of like ranges get one scale.");
  define_record<MaskedImage>(
      module, "MaskedImage", "An image, and a mask that is turned to fit it.",
      {{"image", &MaskedImage::image, "It is what read_grey gives."},
       {"mask", &MaskedImage::mask, "It is 255 where the mask's file is not 0, and 0 elsewhere."},
       {"warning", &MaskedImage::warning,
        "It is empty, unless the mask's orientation is in doubt."}});
  define_function(module, "read_grey_with_mask", {"image", "mask"}, read_grey_with_mask,
                  "Reads an image and a mask of the same size, which follows the image's EXIF.");
  define_function(module, "read_depth_png", {"path"}, read_depth_png,
                  "Reads a 16-bit grey PNG, with its values as stored.");
  const auto png = [](const Path& path, ImageOf<std::uint8_t, std::uint16_t, Rgb> image) {
    std::visit([&](const auto& view) { write_png(path, view); }, image);
  };
  define_function(module, "write_png", {"path", "image"}, +png,
                  "Writes grey uint8 or uint16, or uint8 red, green and blue.");
  const auto ply = [](const Path& path, const Shape& shape) {
    std::visit([&](const auto& value) { write_ply(path, value); }, shape);
  };
  define_function(module, "write_ply", {"path", "shape"}, +ply, "Writes a binary PLY.");
}

void define_tables(nb::module_& module) {
  define_record<CameraFile>(
      module, "CameraFile", "What a camera's file says.",
      {{"camera", &CameraFile::camera,
        "Its width and height are 0 if the file does not give them."},
       {"depth_scale", &CameraFile::depth_scale, "It counts depth units in a metre, or is None."},
       {"warnings", &CameraFile::warnings, "Each names something in the file that is not used."}});
  define_function(
      module, "read_camera", {"path"}, read_camera,
      "Reads the JSON, YAML or XML of ROS, OpenCV, Kalibr and others, or a matrix as text.");
  define_record<PointMatches>(
      module, "PointMatches", "Matched points. len() counts them.",
      {{"points", &PointMatches::points, "It has rows of x1, y1, x2, y2, in pixels."},
       {"distances", &PointMatches::distances,
        "It is empty, or has each pair's descriptor distance."}},
      "Counted");
  define_function(module, "read_points", {"path"}, read_points,
                  "Reads rows of x and y, as read_matches does.");
  define_function(
      module, "read_sightings", {"path"}, read_sightings,
      "Reads rows that are headed x,y,X,Y,Z, or gives None if there is no such header.");
  define_function(module, "read_matches", {"path"}, read_matches,
                  "Reads CSV rows of x1, y1, x2, y2, and any column headed 'distance'.");
  define_function(module, "write_matches", {"path", "matches"}, write_matches,
                  "Writes x1,y1,x2,y2,distance under a header, or no distances if there are none.");
  const auto features = [](const Path& path, const FeatureArrays& arrays) {
    const Metric metric = arrays.descriptors.index() == 1 ? Metric::l2 : Metric::hamming;
    const auto write = [&](const auto& rows) {
      write_features(path, arrays.keypoints,
                     {rows.data, rows.height, rows.width, metric, rows.stride_bytes, rows.memory});
    };
    std::visit(write, arrays.descriptors);
  };
  define_function(module, "write_features", {"path", "features"}, +features,
                  "Writes a CSV row for each keypoint, with its descriptor.");
}

void define_videos(nb::module_& module) {
  Class<VideoReader>(module, "VideoReader",
                     "Reads a video through ffmpeg, or a folder of frames. Call read_color or "
                     "read_grey until it returns None.")
      .init<Path>({"path"})
      .method("read_color", {}, &VideoReader::read_color, "The next frame, as red, green and blue.")
      .method("read_grey", {}, &VideoReader::read_grey,
              "The next frame in grey: uint8 from a video, and at its full depth from a folder.")
      .property("frames_per_second", &VideoReader::frames_per_second,
                "The mean rate, or 30 if there is none.")
      .property("pixel_aspect", &VideoReader::pixel_aspect, "A pixel's width over its height.")
      .property("expected_frames", &VideoReader::expected_frames, "The count in the header, or 0.");

  struct Writer : VideoWriter {
    Writer(const Path& path, int width, int height, std::optional<double> rate,
           std::optional<double> aspect)
        : VideoWriter(path, width, height, rate.value_or(30), aspect.value_or(1)) {}
  };
  const auto write = [](Writer& writer, ImageOf<std::uint8_t, Rgb> frame) {
    std::visit([&](const auto& view) { writer.write(view); }, frame);
  };
  Class<Writer>(
      module, "VideoWriter",
      "Writes a video through ffmpeg, by default at 30 frames a second. Call write for each "
      "frame and then finish, without which nothing is left behind.")
      .init<Path, int, int, std::optional<double>, std::optional<double>>(
          {"path", "width", "height", "frames_per_second", "pixel_aspect"})
      .method("write", {"frame"}, write, "Takes uint8 grey, or red, green and blue.")
      .method("finish", {}, &VideoWriter::finish, "Completes the file, and gives it its name.");
}

/// One pass over a Sequence.
struct Pass {
  Sequence::Iterator position;
  bool has_begun = false;

  /// It steps before it reads, so that a frame that raised is left behind by the next call.
  SequenceFrame next() {
    if (std::exchange(has_begun, true) && position != Sequence::end()) ++position;
    if (position == Sequence::end()) throw nb::stop_iteration();
    return *position;
  }
};

ImageOf<std::uint16_t, float> depth_of(const SequenceFrame& frame) {
  const DepthView& depth = frame.depth;
  const auto view = [&]<class Pixel>(Pixel) -> ImageView<Pixel> {
    return {static_cast<const Pixel*>(depth.data()), depth.width(), depth.height(),
            depth.stride_bytes(), depth.memory()};
  };
  if (depth.is_float()) return view(float{});
  return view(std::uint16_t{});
}

void define_sequences(nb::module_& module) {
  using Options = SequenceOptions;
  define_record<Options>(
      module, "SequenceOptions", "How a recording is read.",
      {{"camera", &Options::camera, "Replaces the layout's. A size of 0 takes the first frame's."},
       {"depth_scale", &Options::depth_scale, "Stored units in a metre. Replaces the layout's."},
       {"frames", &Options::frames, "Which frames, counted from 0."},
       {"threads", &Options::threads, "Decoding threads; 0 means one for each core, up to 16."},
       {"device", &Options::device, "Frames are decoded into its pinned memory, to save a copy."},
       {"color", &Options::color, "Whether frames come with their colour."},
       {"distortion", &Options::distortion, "Replaces the camera's lens, and keeps the rest."},
       {"mask", &Options::mask,
        "Depth is dropped where this image, or each of this folder's, is black."},
       {"min_confidence", &Options::min_confidence,
        "Readings under this level of ARKit's confidence, 0 to 2, are dropped."},
       {"depth_topic", &Options::depth_topic, "A bag's topic of depth, where it has several."},
       {"color_topic", &Options::color_topic, "The same for colour."},
       {"rig", &Options::rig, "Replaces a stereo recording's calibration."},
       {"max_disparity", &Options::max_disparity, "A stereo recording is matched up to this."},
       {"left_topic", &Options::left_topic, "A bag's left camera, where that is in doubt."},
       {"right_topic", &Options::right_topic, "Its right camera."}});
  define_record<SequenceColor>(
      module, "SequenceColor", "How a recording's colour images relate to its depth frames.",
      {{"camera", &SequenceColor::camera, "At the colour images' own size."},
       {"color_from_depth", &SequenceColor::color_from_depth, "Between the two cameras, 4x4."},
       {"registered", &SequenceColor::registered, "Whether both are seen from exactly one place."},
       {"frames_without", &SequenceColor::frames_without, "Selected frames that have no colour."}});
  const auto color = [](const SequenceFrame& frame) {
    return frame.color_image ? std::optional(frame.color_image->view()) : std::nullopt;
  };
  const auto color_view = [](const SequenceFrame& frame) {
    return frame.color.pixels.width > 0 ? std::optional(frame.color) : std::nullopt;
  };
  const auto scale = [](const SequenceFrame& frame) { return frame.depth.units_per_metre(); };
  define_record<SequenceFrame>(
      module, "SequenceFrame", "A decoded frame, which Slam.process takes as it is.",
      {{"depth", depth_of, "As stored: uint16, or float32 metres."},
       {"depth_scale", scale, "Its units in a metre."},
       {"prior", &SequenceFrame::prior, "None, until it is set to a guess of world_from_camera."},
       {"timestamp", &SequenceFrame::timestamp, "In seconds, or the frame's number."},
       {"index", &SequenceFrame::index, "Its place in the whole recording."},
       {"path", &SequenceFrame::path, "The depth's file."},
       {"color_image", color, "Red, green and blue, if the option color is set and it has any."},
       {"color_path", &SequenceFrame::color_path, "The colour's file, or empty."},
       {"color", color_view, "That image with its camera, as Slam uses it."},
       {"color_fault", &SequenceFrame::color_fault,
        "Why the colour's file could not be read, or empty."},
       Field<SequenceFrame>(
           "timestamp_text", &SequenceFrame::timestamp_text,
           "The time as the recording has it, if `timestamp` cannot show that; or empty.")
           .with_default()});

  Class<Pass>(module, "SequenceIterator",
              "One pass over a Sequence. After a frame has raised BadFile, it can go on.")
      .method("__next__", {}, &Pass::next, "");
  define(class_of<Pass>, Kind::method, "__iter__", "",
         {{}, "SequenceIterator", [](Call& call, auto) { return nb::borrow(call.target); }});
  const auto begin = [](Sequence& sequence) {
    return std::make_shared<Pass>(Pass{sequence.begin()});
  };
  Class<Sequence>(module, "Sequence", "A recording's frames, decoded ahead on other threads.")
      .method("__iter__", {}, begin, "Starts a pass of its own.")
      .method("__len__", {}, &Sequence::size, "How many frames are selected; 0 for a pipe.")
      .method("ground_truth", {}, &Sequence::ground_truth,
              "Reads the recording's reference poses; empty if it has none.")
      .method("odometry", {}, &Sequence::odometry,
              "Reads the poses that the recording's device estimated; empty if it has none.")
      .method("read_poses", {"path"}, &Sequence::read_poses,
              "As read_trajectory, with this recording's timestamps and axes.")
      .method("color", {}, &Sequence::color, "Reads the first colour image; None if there is none.")
      .property("timestamps", &Sequence::timestamps, "Those of the selected frames.")
      .property("layout", &Sequence::layout, "The name of the recording's layout, such as 'tum'.")
      .property("camera", &Sequence::camera, "The depth frames' camera.")
      .property("depth_scale", &Sequence::depth_scale, "Stored units in a metre.")
      .property("warnings", &Sequence::warnings, "Sentences about what is doubtful.");
  const auto open = [](const Path& path, Options options) {
    options.stop_waiting = should_stop;
    return std::make_shared<Sequence>(open_sequence(path, options));
  };
  define_function(module, "open_sequence", {"path", "options"}, +open,
                  "Recognises the layout of a folder or a file, and reads its list of frames. A "
                  "FIFO, or '-' for standard input, is read as it is asked for, and only once.");
}

}  // namespace

void define_files(nb::module_& module) {
  define_images_and_meshes(module);
  define_tables(module);
  define_videos(module);
  define_trajectories(module);
  define_sequences(module);
}

}  // namespace saccade::python
