#include "commands/camera_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/console.hpp"
#include "common/files.hpp"
#include "common/values.hpp"

namespace saccade::cli {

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

}  // namespace saccade::cli
