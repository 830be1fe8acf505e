// The values of flags, read and checked as the library reads and checks those in files.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saccade/geometry.hpp"

namespace saccade::cli {

/// Commas, semicolons or spaces separate the fields. One that is not a number gives NaN.
std::vector<double> parse_numbers(std::string_view text);

/// Reads WIDTHxHEIGHT, or throws InvalidArgument naming the flag.
std::array<int, 2> parse_frame_size(std::string_view flag, const std::string& text);

/// The pose of tx, ty, tz and optionally qx, qy, qz, qw; nothing if the numbers are not one.
std::optional<Pose> to_pose(std::span<const double> numbers);

/// Throws what TsdfVolume::dense_grid() would, so that a long run need not come first.
void check_dense_grid(const Box& box, const std::array<int, 3>& resolution);

}  // namespace saccade::cli
