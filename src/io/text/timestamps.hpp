// Times as recordings write them: in seconds, or in thousandths, millionths or billionths of one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace saccade::detail {

/// The power of ten that turns a clock's stamps into seconds: 0, -3, -6 or -9. It goes by which
/// makes them a date of our era, or else puts them a camera's period apart. Frame numbers give 0.
int time_exponent(const std::vector<double>& stamps);

/// `text` is a number. The result is what the same time in seconds would have been read as.
double to_seconds(std::string_view text, int exponent);

/// `text`, if a double of seconds cannot be written back as it; otherwise nothing.
std::string text_to_keep(std::string_view text, int exponent);

/// Six decimals, as TUM's own files have, unless that would change the value.
std::string format_timestamp(double seconds);

}  // namespace saccade::detail
