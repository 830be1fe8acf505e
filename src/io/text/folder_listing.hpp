// A folder's files, in the order of the numbers in their names.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace saccade::detail {

using Paths = std::vector<std::filesystem::path>;

/// The entries whose names end in `suffix`, in any case, with numbers in the order of their
/// values. Hidden ones, such as the "._NAME" files that macOS leaves behind, are left out.
Paths list_folder(const std::filesystem::path& folder, std::string_view suffix,
                  std::string_view prefix = "");

/// The same, for the files that are named as images.
Paths list_images(const std::filesystem::path& folder, std::string_view prefix = "");

/// The last number in a name, with its decimals if it has any.
std::string_view last_number(std::string_view name);

}  // namespace saccade::detail
