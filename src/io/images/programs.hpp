// Runs the programs that decode video and the rarer stills.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platform/child_process.hpp"

namespace saccade::detail {

/// Without its protocol, "-x.mp4" would be an option and "pipe:0.mp4" standard input.
std::string file_url(const std::filesystem::path& path);

/// Throws DeviceFailure, naming the file at `path` and its `format`, if the program cannot be run.
std::unique_ptr<ChildProcess> start_for(const std::filesystem::path& path, std::string_view format,
                                        const std::vector<std::string>& arguments);

/// All that the program prints, up to a limit that no image within ours reaches.
std::string read_output(ChildProcess& program);

/// The first line of ffmpeg's errors, less the "[mp4 @ 0x5612] " or "URL: " that it starts with.
std::string ffmpeg_error(const ChildProcess::Ending& ending, const std::string& url);

/// Splits ffprobe's lines of NAME=VALUE.
std::map<std::string_view, std::string_view> parse_facts(std::string_view facts);

/// 0 for what is not a number, or is out of all reason.
std::uint32_t to_count(std::string_view text);

}  // namespace saccade::detail
