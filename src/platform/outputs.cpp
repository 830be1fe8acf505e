#include "platform/outputs.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "platform/output_file.hpp"

namespace saccade::detail {

void make_output_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw_write_error(folder, "the output folder cannot be made", error.value());
  }
}

std::filesystem::path make_temporary_folder(const std::string& name) {
  std::string path = std::filesystem::temp_directory_path() / (name + "-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) {
    throw DeviceFailure(fmt::format("{} cannot be made: {}; name another folder in TMPDIR", path,
                                    std::generic_category().message(errno)));
  }
  return path;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& others) {
  std::vector<std::filesystem::path> taken(others.size());
  std::ranges::transform(others, taken.begin(), resolved);
  for (const std::filesystem::path& output : outputs) {
    const OutputFile never_committed(output);
    if (std::ranges::count(taken, resolved(output)) > 0) {
      throw file_error(output, "this is also an input or another output; choose a new name");
    }
    taken.push_back(resolved(output));
  }
}

}  // namespace saccade::detail
