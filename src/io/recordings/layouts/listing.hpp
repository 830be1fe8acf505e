// Finding a folder's frames and putting them in order.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

/// The entries whose names end in `suffix`, in any case, with numbers in the order of their
/// values. Hidden ones, such as the "._NAME" files that macOS leaves behind, are left out.
Paths list_folder(const std::filesystem::path& folder, std::string_view suffix,
                  std::string_view prefix = "");

/// The same, for PNG and JPEG files.
Paths list_images(const std::filesystem::path& folder, std::string_view prefix = "");

/// The first of the names that the folder has; empty if it has none.
std::filesystem::path first_file(const std::filesystem::path& folder,
                                 std::initializer_list<const char*> names);
std::filesystem::path first_folder(const std::filesystem::path& folder,
                                   std::initializer_list<const char*> names);
std::filesystem::path first_ending_in(const std::filesystem::path& folder,
                                      std::initializer_list<const char*> suffixes);

/// Where a recording keeps its colour images, and those images. Both are empty if it has none.
std::filesystem::path color_folder(const std::filesystem::path& recording);
Paths list_color_folder(const std::filesystem::path& recording);

/// Stamps each file with the last number in its name, or, unless those numbers rise from file to
/// file, with its position.
std::vector<FrameFile> number_frames(const Paths& files);

/// For each depth frame, the colour file that is within 0.02 s of it, or an empty path.
Paths pair_by_time(const std::vector<FrameFile>& depth, const std::vector<FrameFile>& color);

/// By position if there are as many of each. Otherwise a gap would shift all later frames, so by
/// the numbers in their names.
Paths pair_in_order(const std::vector<FrameFile>& depth, const Paths& color);

}  // namespace saccade::detail
