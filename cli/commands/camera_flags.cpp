#include "commands/camera_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "common/console.hpp"
#include "common/files.hpp"
#include "common/values.hpp"

namespace saccade::cli {
namespace {

/// As a Python slice, without negative numbers.
FrameRange parse_frames(const std::string& text) {
  FrameRange range;
  const char* next = text.data();
  const char* const end = next + text.size();
  int colons = 0;
  for (std::size_t* const part : {&range.first, &range.end, &range.step}) {
    const auto [stop, error] =
        std::from_chars(next, end, *part);  // An empty part keeps its default.
    if (error == std::errc::result_out_of_range) break;
    next = stop;
    if (next == end || *next != ':' || part == &range.step) {
      break;
    }
    ++next;
    ++colons;
  }
  if (next != end || colons == 0) {
    throw InvalidArgument(fmt::format(
        "--frames is '{}'; give FIRST:END or FIRST:END:STEP, such as 0:100 or ::2", text));
  }
  return range;
}

}  // namespace

std::vector<float> parse_floats(const std::string& text) {
  const std::vector<double> numbers = parse_numbers(text);
  return {numbers.begin(), numbers.end()};
}

CameraFile parse_camera(const std::string& text) {
  if (is_file(text)) {
    CameraFile file = read_camera(text);
    std::ranges::for_each(file.warnings, print_warning);
    return file;
  }
  const std::vector<float> numbers = parse_floats(text);
  if (numbers.size() != 4 || !std::isnormal(numbers[0]) || !std::isnormal(numbers[1]) ||
      !std::isfinite(numbers[2] + numbers[3])) {
    throw InvalidArgument(
        fmt::format("--camera is '{}'; give fx,fy,cx,cy in pixels, such as 525,525,319.5,239.5, "
                    "or a camera's file",
                    text));
  }
  return {{numbers[0], numbers[1], numbers[2], numbers[3]}};
}

Distortion parse_distortion(const std::string& text) {
  std::vector<float> k = parse_floats(text);
  if (k.empty() || k.size() == 3 || (k.size() > 5 && k.size() != 8) ||
      !std::isfinite(std::reduce(k.begin(), k.end()))) {
    throw InvalidArgument(fmt::format(
        "--distortion is '{}'; give k1,k2,p1,p2,k3[,k4,k5,k6] as OpenCV does, or 0 for none",
        text));
  }
  k.resize(8);
  return {k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7]};
}

void add_frames_flag(const Flags& flags, FrameRange& frames) {
  flags.add("--frames", "FIRST:END:STEP", "Counted from 0, without END; any part may be left empty",
            [&frames](const std::string& text) { frames = parse_frames(text); });
}

void add_rig_flag(const Flags& flags, const std::string& help, std::optional<StereoRig>& rig) {
  flags.add("--rig", "FILE[,FILE]", help, [&rig](const std::string& text) {
    // A file's own name may have a comma.
    const std::size_t comma = is_file(text) ? std::string::npos : text.find(',');
    rig = comma == std::string::npos
              ? read_stereo_rig(text)
              : read_stereo_rig(text.substr(0, comma), text.substr(comma + 1));
  });
}

void add_stereo_recording_flags(const Flags& flags, SequenceOptions& options) {
  add_rig_flag(flags, "The two cameras' calibration; by default the recording's", options.rig);
  flags.add("--left-topic", "TOPIC", "A bag's left camera, where that is in doubt",
            [&options](const std::string& text) { options.left_topic = text; });
  flags.add("--right-topic", "TOPIC", "Its right camera",
            [&options](const std::string& text) { options.right_topic = text; });
}

}  // namespace saccade::cli
