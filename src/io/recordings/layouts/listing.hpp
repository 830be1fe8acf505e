// Finding a folder's frames and putting them in order.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "core/association.hpp"
#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

/// The first of the names that the folder has; empty if it has none.
std::filesystem::path first_file(const std::filesystem::path& folder,
                                 std::initializer_list<const char*> names);
std::filesystem::path first_folder(const std::filesystem::path& folder,
                                   std::initializer_list<const char*> names);
std::filesystem::path first_ending_in(const std::filesystem::path& folder,
                                      std::initializer_list<const char*> suffixes);

/// The folder's images of one format that can hold depth, without any that are named as colour.
Paths list_depth(const std::filesystem::path& folder);
/// The one folder within it whose name says depth, such as depth_images; empty if there is none.
/// Throws BadFile if there are several.
std::filesystem::path other_depth_folder(const std::filesystem::path& recording);

bool is_named_as_color(const std::filesystem::path& file);

/// The recording's folders and videos that look like colour, other than those of these two files.
Paths unused_color(const std::filesystem::path& recording, const std::filesystem::path& depth,
                   const std::filesystem::path& color);

/// Where a recording keeps its colour images, and those images. Both are empty if it has none.
std::filesystem::path color_folder(const std::filesystem::path& recording);
Paths list_color_folder(const std::filesystem::path& recording);

/// Stamps each file with the last number in its name, or, unless those numbers rise from file to
/// file, with its position.
std::vector<FrameFile> number_frames(const Paths& files);

/// The same if those numbers are times, and otherwise none.
std::vector<FrameFile> timed_frames(const Paths& files);

/// Turns the frames' timestamps into seconds. Each has its number as text, and keeps that only if
/// it could not be written back otherwise.
void settle_timestamps(std::vector<FrameFile>& frames);

/// For each depth frame, the colour file that is within the tolerance of it, or an empty path.
Paths pair_by_time(const std::vector<FrameFile>& depth, const std::vector<FrameFile>& color,
                   double tolerance = kMaxTimeDifference);

/// By the times or the numbers in their names. If there are as many of each, and their numbers only
/// start from different ones or have nothing in common, then by position.
Paths pair_in_order(const std::vector<FrameFile>& depth, const Paths& color);

}  // namespace saccade::detail
