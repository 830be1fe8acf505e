#include "io/recordings/layouts/listing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "io/text/text_table.hpp"
#include "io/text/timestamps.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

std::filesystem::path first_that(bool (*fits)(const std::filesystem::path&),
                                 const std::filesystem::path& folder,
                                 std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (fits(folder / name)) {
      return folder / name;
    }
  }
  return {};
}

Paths folders_with_images(const std::filesystem::path& recording) {
  Paths folders = list_folder(recording, "");
  std::erase_if(folders, [](const std::filesystem::path& folder) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (names_image(entry->path().native())) return false;
    }
    return true;
  });
  return folders;
}

bool is_named_as_other(const std::filesystem::path& folder) {
  return mentions(folder.filename().string(), {"depth", "confidence", "mask", "label", "normal",
                                               "infra", "segment", "instance"});
}

/// Whether a PNG's header says that it has under 16 bits.
bool is_picture(const std::filesystem::path& png) {
  constexpr std::size_t kBitsAt = 24;
  std::array<char, kBitsAt + 1> header{};
  const File file(is_file(png) ? std::fopen(png.c_str(), "rb") : nullptr);
  return file && std::fread(header.data(), header.size(), 1, file.get()) == 1 &&
         header[kBitsAt] < 16;
}

bool are_times(const std::vector<FrameFile>& frames) {
  constexpr double kMostFrames = 1e8;
  return std::ranges::any_of(frames, [](const FrameFile& frame) {
    return frame.timestamp != std::floor(frame.timestamp) || frame.timestamp > kMostFrames;
  });
}

}  // namespace

std::filesystem::path first_file(const std::filesystem::path& folder,
                                 std::initializer_list<const char*> names) {
  return first_that(is_file, folder, names);
}

std::filesystem::path first_folder(const std::filesystem::path& folder,
                                   std::initializer_list<const char*> names) {
  return first_that(is_folder, folder, names);
}

std::filesystem::path first_ending_in(const std::filesystem::path& folder,
                                      std::initializer_list<const char*> suffixes) {
  for (const char* suffix : suffixes) {
    if (const Paths files = list_folder(folder, suffix); !files.empty()) {
      return files.front();
    }
  }
  return {};
}

Paths list_depth(const std::filesystem::path& folder) {
  Paths pictures;
  for (const char* format : {".png", ".tif", ".tiff", ".pgm", ".npy", ".exr", ".pfm"}) {
    Paths files = list_folder(folder, format);
    // An earlier scan may have written its results here.
    std::erase(files, folder / "preview.png");
    if (!std::ranges::all_of(files, is_named_as_color)) std::erase_if(files, is_named_as_color);
    if (files.empty()) continue;
    if (format != std::string_view(".png") || !is_picture(files.front())) return files;
    pictures = std::move(files);
  }
  // Reading these will say what is wrong with them.
  return pictures;
}

std::filesystem::path other_depth_folder(const std::filesystem::path& recording) {
  Paths folders = folders_with_images(recording);
  std::erase_if(folders,
                [](const auto& each) { return !mentions(each.filename().string(), {"depth"}); });
  if (folders.size() > 1) {
    throw file_error(recording, "{} and {} may each hold the depth; name the right one depth",
                     folders[0].filename().string(), folders[1].filename().string());
  }
  return folders.empty() ? std::filesystem::path() : folders.front();
}

bool is_named_as_color(const std::filesystem::path& file) {
  const std::string name = file.filename().string();
  return mentions(name, {"color", "colour", "rgb"}) && !mentions(name, {"depth"});
}

Paths unused_color(const std::filesystem::path& recording, const std::filesystem::path& depth,
                   const std::filesystem::path& color) {
  const auto is_within = [](const std::filesystem::path& file,
                            const std::filesystem::path& folder) {
    return file.lexically_normal().native().starts_with((folder / "").lexically_normal().native());
  };
  Paths others = folders_with_images(recording);
  std::erase_if(others, [&](const std::filesystem::path& folder) {
    return is_within(depth, folder) || is_within(color, folder) || is_named_as_other(folder) ||
           is_file(folder / "mesh.ply") || (!color.empty() && !is_named_as_color(folder));
  });
  if (!color.empty()) return others;
  for (const char* format : {".mp4", ".mov", ".mkv", ".avi"})
    std::ranges::copy(list_folder(recording, format), std::back_inserter(others));
  const Paths beside = list_folder(depth.parent_path(), ".jpg");
  if (beside.size() > 2) others.push_back(beside.front());
  return others;
}

std::filesystem::path color_folder(const std::filesystem::path& recording) {
  if (auto usual = first_folder(recording, {"image", "rgb", "color", "colors", "images"});
      !usual.empty())
    return usual;
  Paths folders = folders_with_images(recording);
  std::erase_if(folders, [](const std::filesystem::path& each) {
    return is_named_as_other(each) ||
           !(is_named_as_color(each) || mentions(each.filename().string(), {"image", "img"}));
  });
  return folders.size() == 1 ? folders.front() : std::filesystem::path();
}

Paths list_color_folder(const std::filesystem::path& recording) {
  const std::filesystem::path folder = color_folder(recording);
  return folder.empty() ? Paths{} : list_images(folder);
}

std::vector<FrameFile> number_frames(const Paths& files) {
  std::vector<FrameFile> frames;
  bool rising = true;
  for (const std::filesystem::path& file : files) {
    const std::string text(last_number(file.filename().string()));
    const std::optional<double> number = parse_number(text);
    rising = rising && number && (frames.empty() || *number > frames.back().timestamp);
    frames.push_back({number.value_or(0), file, 0, text});
  }
  if (rising) settle_timestamps(frames);
  for (std::size_t i = 0; !rising && i < frames.size(); ++i) {
    frames[i] = {static_cast<double>(i), files[i]};
  }
  return frames;
}

std::vector<FrameFile> timed_frames(const Paths& files) {
  std::vector<FrameFile> frames = number_frames(files);
  if (!are_times(frames)) frames.clear();
  return frames;
}

void settle_timestamps(std::vector<FrameFile>& frames) {
  const int exponent = time_exponent(timestamps_of(frames));
  for (FrameFile& frame : frames) {
    frame.timestamp = to_seconds(frame.timestamp_text, exponent);
    frame.timestamp_text = text_to_keep(frame.timestamp_text, exponent);
  }
}

Paths pair_by_time(const std::vector<FrameFile>& depth, const std::vector<FrameFile>& color,
                   double tolerance) {
  Paths files;
  for (const auto& partner : associate(timestamps_of(depth), timestamps_of(color), tolerance)) {
    files.push_back(partner ? color[*partner].path : std::filesystem::path());
  }
  return files;
}

Paths pair_in_order(const std::vector<FrameFile>& depth, const Paths& color) {
  const std::vector<FrameFile> numbered = number_frames(color);
  const bool has_clocks = are_times(depth) && are_times(numbered);
  Paths paired = pair_by_time(
      depth, numbered,
      has_clocks ? pairing_tolerance(usual_period(timestamps_of(depth))) : kMaxTimeDifference);
  if (color.size() != depth.size() || depth.empty()) return paired;
  const std::size_t unpaired = std::ranges::count_if(paired, &std::filesystem::path::empty);
  if (has_clocks) return unpaired == paired.size() ? color : paired;
  const double shift = numbered[0].timestamp - depth[0].timestamp;
  const bool is_shifted = std::ranges::equal(
      depth, numbered,
      [&](const auto& own, const auto& other) { return other.timestamp - own.timestamp == shift; });
  return is_shifted || 2 * unpaired > paired.size() ? color : paired;
}

}  // namespace saccade::detail
