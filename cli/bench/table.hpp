// The benchmark's rows as a Markdown table.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/json.hpp"

namespace saccade::cli {

/// Text that Markdown shows as it is, on one line.
std::string escape_markdown(std::string_view text);

/// A table for each job, padded to read well in a terminal too. Empty columns are left out.
std::string to_markdown(std::span<const Json> rows);

}  // namespace saccade::cli
