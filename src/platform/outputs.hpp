// Making room for a job's outputs, and checking them before the work starts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace saccade::detail {

/// Makes the folder and its parents, or throws BadFile.
void make_output_folder(const std::filesystem::path& folder);

/// Makes a new folder, whose name starts with `name`, where the system keeps temporary files.
std::filesystem::path make_temporary_folder(const std::string& name);

/// The same, removed with all that it holds when this is destroyed.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(make_temporary_folder("saccade")) {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// One spelling for each file, whether or not it exists yet.
std::filesystem::path resolved(const std::filesystem::path& path);

/// Throws BadFile for an output that cannot be written, or that would replace one of `others` or
/// another output.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& others);

}  // namespace saccade::detail
