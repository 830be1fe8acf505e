#include "io/video/encoder.hpp"

#include "io/images/programs.hpp"

namespace saccade::detail {

std::unique_ptr<ChildProcess> start_encoder(const std::filesystem::path& path,
                                            const OutputFile& file,
                                            std::vector<std::string> options) {
  options.insert(options.begin(), {"ffmpeg", "-v", "error", "-xerror"});
  // Each encoder takes the setting of quality that it knows.
  options.insert(options.end(), {"-pix_fmt", "yuv420p", "-crf", "18", "-q:v", "2", "-preset",
                                 "veryfast", "-y", file_url(file.temporary_path())});
  return start_for(path, "video", options);
}

void fail_to_encode(const std::filesystem::path& path, const OutputFile& file,
                    const ChildProcess::Ending& ending) {
  throw file_error<DeviceFailure>(path, "cannot be written (ffmpeg: {})",
                                  ffmpeg_error(ending, file_url(file.temporary_path())));
}

}  // namespace saccade::detail
