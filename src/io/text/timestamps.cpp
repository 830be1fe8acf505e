#include "io/text/timestamps.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/association.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {

int time_exponent(const std::vector<double>& stamps) {
  // In seconds from 1970: the years 1998 to 2103.
  constexpr double kEarliest = 0.9e9;
  constexpr double kLatest = 4.2e9;
  // Frame numbers are closer than this, and so may be milliseconds, which only a date tells apart.
  constexpr double kMinFinePeriod = 2000;
  // In seconds: keyframes may be this far apart.
  constexpr double kMaxPeriod = 20;
  if (stamps.empty()) return 0;
  const double period = usual_period(stamps);
  for (const int exponent : {0, -3, -6, -9}) {
    const double unit = std::pow(10.0, exponent);
    const double date = stamps.front() * unit;
    if (date > kEarliest && date < kLatest && period * unit < kMaxPeriod) return exponent;
  }
  if (period < kMinFinePeriod) return 0;
  return period < 1000 * kMinFinePeriod ? -6 : -9;
}

double to_seconds(std::string_view text, int exponent) {
  const double value = parse_number(text).value_or(NAN);
  if (exponent == 0) return value;
  return parse_number(fmt::format("{}e{}", text, exponent))
      .value_or(value / std::pow(10.0, -exponent));
}

std::string text_to_keep(std::string_view text, int exponent) {
  constexpr std::size_t kUsualDecimals = 6;
  const std::size_t point = text.find('.');
  const bool is_fine = point != std::string_view::npos && !mentions(text, {"e"}) &&
                       text.find_last_not_of('0') > point + kUsualDecimals;
  return std::string(exponent != 0 || is_fine ? text : "");
}

std::string format_timestamp(double seconds) {
  const std::string text = fmt::format("{:.6f}", seconds);
  return parse_number(text) == seconds ? text : fmt::format("{}", seconds);
}

}  // namespace saccade::detail
