// Checks of the file names that a user types, and the files that only the command writes.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "saccade/error.hpp"
#include "saccade/flow.hpp"

namespace saccade::detail {
class OutputFile;
}

namespace saccade::cli {

/// An exception whose message is "PATH: cause".
BadFile bad_file(const std::filesystem::path& path, std::string_view cause);

/// `extension` is in lower case, and the name may be in any.
bool has_extension(const std::filesystem::path& path, std::string_view extension);
/// It is false if the path cannot be examined.
bool is_file(const std::filesystem::path& path);
/// Whether it is a file that is named as an image.
bool is_still(const std::filesystem::path& path);
/// One spelling for each file, whether or not it exists yet.
std::filesystem::path resolved(const std::filesystem::path& path);

/// Makes the folder and its parents, or throws BadFile.
void make_output_folder(const std::filesystem::path& folder);

/// Throws BadFile for an output that cannot be written, or that would replace one of `others` or
/// another output.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& others);

/// Throws BadFile, naming both files, unless the frames have one size and depth.
void check_alike(const std::filesystem::path& first_path, const FrameView& first,
                 const std::filesystem::path& second_path, const FrameView& second);

/// A file that takes its name only at commit(). Without that, nothing is left behind.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void write(std::string_view bytes);
  void commit();

 private:
  std::unique_ptr<detail::OutputFile> file_;
};

/// Runs `write`. The files that it writes on this thread take their names only if all are whole.
void write_together(const std::function<void()>& write);

/// The 3x3 matrix in a text file, or in the JSON that `register` or `homography` printed.
std::array<double, 9> read_homography(const std::filesystem::path& path);

/// Copies a text file, as a PendingFile.
void copy_text(const std::filesystem::path& from, const std::filesystem::path& to);

/// Writes a whole PendingFile.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace saccade::cli
