// ICL-NUIM (Handa et al. 2014), in TUM's layout and as POV-Ray rendered it. Its published fy is
// -480. With +480 the scan is not a mirror image, and the true poses are mirrored to match.
#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <string>

#include "core/rigid.hpp"
#include "io/images/stored_image.hpp"
#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/frame_lists.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr Camera kCamera{481.2F, 480, 319.5F, 239.5F, 640, 480};
constexpr float kDepthScale = 5000;

std::filesystem::path find_truth(const std::filesystem::path& folder) {
  return first_ending_in(folder, {".gt.freiburg", ".gt.sim"});
}

PoseTable read_truth(const std::filesystem::path& folder) {
  const std::filesystem::path path = find_truth(folder);
  PoseTable table = path.empty() ? read_groundtruth_txt(folder) : read_pose_table(path);
  table.y_up = true;
  return table;
}

void use_icl_camera(const std::filesystem::path& folder, Recording& recording) {
  recording.depth_scale = kDepthScale;
  recording.read_camera = [folder](FrameSize size) {
    return read_camera_in(folder, size).value_or(ImpliedCamera{kCamera});
  };
}

std::filesystem::path with_extension(std::filesystem::path path, const char* extension) {
  return path.replace_extension(extension);
}

/// A line such as "cam_pos = [0.5, 1.3, -2.25]';".
Position read_vector(const std::filesystem::path& path, std::string_view text,
                     std::string_view name) {
  while (!text.empty()) {
    std::string line = lower_case(take_line(text));
    std::ranges::replace(line, '=', ' ');
    std::ranges::replace(line, '\'', ' ');
    const std::vector<std::string_view> fields = split_fields(line);
    if (fields.size() < 4 || fields[0] != name) {
      continue;
    }
    const auto x = parse_number(fields[1]);
    const auto y = parse_number(fields[2]);
    const auto z = parse_number(fields[3]);
    if (x && y && z) {
      return {*x, *y, *z};
    }
  }
  throw file_error(path, "expected a line of '{} = [x, y, z]'", name);
}

Position unit_cross(const Position& a, const Position& b) {
  const Position c{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  const double length = std::hypot(c[0], c[1], c[2]);
  return {c[0] / length, c[1] / length, c[2] / length};
}

/// With the camera's y up, in a left-handed world such as POV-Ray's.
Pose read_povray_pose(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  const Position ahead = read_vector(path, text, "cam_dir");
  const Position right = read_vector(path, text, "cam_right");
  const Position x = unit_cross(read_vector(path, text, "cam_up"), ahead);
  const Position y = unit_cross(ahead, x);
  const Position z = unit_cross(x, y);
  Pose pose{{x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]},
            read_vector(path, text, "cam_pos")};
  // A scene can make its world right-handed by turning cam_right about. Mirror that world in y.
  if (x[0] * right[0] + x[1] * right[1] + x[2] * right[2] < 0) {
    for (const int element : {0, 4, 5, 6}) {
      pose.rotation[element] *= -1;
    }
    pose.translation[1] *= -1;
  }
  return pose;
}

/// A .depth file is text: metres along each pixel's ray, row by row.
class RayLengthReader final : public FrameReader {
 public:
  /// The file does not tell its width, but the colour image beside it does.
  [[nodiscard]] DepthShape depth_shape(const FrameFile& frame) const override {
    const std::filesystem::path color = with_extension(frame.path, ".png");
    if (!is_file(color)) {
      return {size_of(kCamera)};
    }
    const std::size_t count = read_lengths(frame.path).size();
    if (count == size_of(kCamera).pixels()) {
      return {size_of(kCamera)};
    }
    const Image<Rgb> image = read_color(color, frame);
    check_depth_limits(color, image.width(), image.height());
    check_count(frame, count, {image.width(), image.height()});
    return {{image.width(), image.height()}};
  }

  void read_depth(const FrameFile& frame, const Camera& camera, float depth_scale,
                  std::uint16_t* pixels) const override {
    const std::vector<double> lengths = read_lengths(frame.path);
    check_count(frame, lengths.size(), size_of(camera));
    const double* length = lengths.data();
    for (int row = 0; row < camera.height; ++row) {
      const double y = (row - double{camera.cy}) / camera.fy;
      for (int column = 0; column < camera.width; ++column) {
        const double x = (column - double{camera.cx}) / camera.fx;
        const double units = *length++ * depth_scale / std::sqrt(1 + x * x + y * y) + 0.5;
        const bool fits = units > 0 && units < std::numeric_limits<std::uint16_t>::max();
        *pixels++ = fits ? static_cast<std::uint16_t>(units) : 0;
      }
    }
  }

 private:
  static void check_count(const FrameFile& frame, std::size_t count, FrameSize size) {
    if (count != size.pixels()) {
      throw file_error(frame.path, "there are {} numbers, but a frame of {}x{} needs {}", count,
                       size.width, size.height, size.pixels());
    }
  }

  /// for_each_row() would take several times as long over these megabytes.
  static std::vector<double> read_lengths(const std::filesystem::path& path) {
    const std::string text = read_text(path);
    const auto is_blank = [](unsigned char c) { return c <= ' '; };
    std::vector<double> lengths;
    lengths.reserve(size_of(kCamera).pixels());
    for (auto next = text.begin();
         (next = std::find_if_not(next, text.end(), is_blank)) != text.end();) {
      const std::string_view field(next, std::find_if(next, text.end(), is_blank));
      const std::optional<double> length = parse_number(field);
      if (!length) {
        throw file_error(path, "value {}: '{:.40}' is not a number", lengths.size() + 1, field);
      }
      lengths.push_back(*length);
      next += std::ssize(field);
    }
    return lengths;
  }
};

}  // namespace

std::optional<Recording> read_icl_nuim(const std::filesystem::path& folder) {
  const bool has_truth = !find_truth(folder).empty();
  if (!has_truth && is_file(folder / "depth.txt")) {
    return std::nullopt;
  }
  std::optional<Recording> recording = read_frame_lists(folder);
  if (!recording && has_truth && is_folder(folder / "depth")) {
    recording = read_depth_folder(folder);
  }
  // Without the truth, its mark is a list that has frame numbers for times.
  const auto is_numbered = [](const FrameFile& frame) {
    return frame.timestamp == std::floor(frame.timestamp) &&
           frame.path.stem() == fmt::format("{}", frame.timestamp);
  };
  if (!recording || !(has_truth || std::ranges::all_of(recording->frames, is_numbered))) {
    return std::nullopt;
  }
  use_icl_camera(folder, *recording);
  recording->read_ground_truth = [folder](const auto&) { return read_truth(folder); };
  return recording;
}

std::optional<Recording> read_icl_nuim_native(const std::filesystem::path& folder) {
  const Paths files = list_folder(folder, ".depth", "scene_");
  if (files.empty()) {
    return std::nullopt;
  }
  const auto read_poses = [folder](const Recording::Frames& frames) {
    PoseTable table{.y_up = true};
    for (const FrameFile& frame : frames) {
      if (const std::filesystem::path path = with_extension(frame.path, ".txt"); is_file(path)) {
        table.poses.push_back({frame.timestamp, read_povray_pose(path)});
      }
    }
    return table.poses.empty() ? read_truth(folder) : table;
  };
  Recording recording{.frames = number_frames(files),
                      .reader = std::make_shared<RayLengthReader>(),
                      .read_ground_truth = read_poses,
                      .find_color = [folder](const auto& frames) {
                        return pair_by_time(frames, number_frames(list_images(folder, "scene_")));
                      }};
  use_icl_camera(folder, recording);
  return recording;
}

}  // namespace saccade::detail
