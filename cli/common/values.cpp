#include "common/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "core/rigid.hpp"
#include "io/text/text_table.hpp"

namespace saccade::cli {

std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view field : detail::split_fields(text)) {
    numbers.push_back(detail::parse_number(field).value_or(NAN));
  }
  return numbers;
}

std::array<int, 2> parse_frame_size(std::string_view flag, const std::string& text) {
  std::string sides = detail::lower_case(text);
  std::ranges::replace(sides, 'x', ' ');
  const std::vector<double> size = parse_numbers(sides);
  const auto fits = [](double side) {
    return side >= 1 && side <= detail::kMaxDepthSide && side == std::floor(side);
  };
  if (size.size() != 2 || !std::ranges::all_of(size, fits)) {
    throw InvalidArgument(
        fmt::format("{} is '{}'; give WIDTHxHEIGHT, such as 640x480, up to {} a side", flag, text,
                    detail::kMaxDepthSide));
  }
  return {static_cast<int>(size[0]), static_cast<int>(size[1])};
}

std::optional<Pose> to_pose(std::span<const double> numbers) {
  if (numbers.size() != 3 && numbers.size() != 7) return std::nullopt;
  Pose pose{.translation = {numbers[0], numbers[1], numbers[2]}};
  if (numbers.size() == 7) {
    pose.rotation = detail::to_rotation({numbers[3], numbers[4], numbers[5], numbers[6]});
  }
  return detail::is_finite(pose) ? std::optional(pose) : std::nullopt;
}

void check_dense_grid(const Box& box, const std::array<int, 3>& resolution) {
  detail::check_dense_grid(box, resolution);
}

}  // namespace saccade::cli
