// Runs the ffmpeg that writes a video.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "platform/child_process.hpp"
#include "platform/output_file.hpp"

namespace saccade::detail {

/// `options` name the inputs and the filters. `file` is the one that will be called `path`.
std::unique_ptr<ChildProcess> start_encoder(const std::filesystem::path& path,
                                            const OutputFile& file,
                                            std::vector<std::string> options);

[[noreturn]] void fail_to_encode(const std::filesystem::path& path, const OutputFile& file,
                                 const ChildProcess::Ending& ending);

}  // namespace saccade::detail
