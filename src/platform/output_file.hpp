// Writing files so that a failure, or a kill, leaves the earlier ones whole.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "platform/file.hpp"

namespace saccade::detail {

/// For a failure to write: DeviceFailure if the disk is full or faulty, and otherwise BadFile.
[[noreturn]] void throw_write_error(const std::filesystem::path& path, std::string_view what,
                                    int error_number);

/// A file that takes its name only when it is complete, with the permissions of any that it
/// replaces. Without commit() nothing is left behind. What a killed process left is removed by the
/// next one that writes in the folder.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, std::string_view temporary_extension = ".tmp");
  OutputFile(OutputFile&& other) noexcept = default;
  ~OutputFile();

  /// For another program to write the file.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_path_; }

  void write(std::string_view bytes);
  /// After a write that failed, it fails in the same way. If this thread has an OutputBatch, the
  /// file takes its name with the batch's others.
  void commit();

 private:
  friend class OutputBatch;

  void take_name();
  void throw_if_failed() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_path_;
  File file_;
  File lock_;  // It is the same file, whose lock tells others that its writer lives.
  int error_number_ = 0;
};

/// While it lives, the files that this thread commits wait for its own commit(). A disk that fills
/// between two of them then leaves all as they were.
class OutputBatch {
 public:
  OutputBatch();
  OutputBatch(const OutputBatch&) = delete;
  OutputBatch& operator=(const OutputBatch&) = delete;
  ~OutputBatch();

  void commit();

 private:
  friend class OutputFile;

  OutputBatch* outer_;
  std::vector<OutputFile> files_;
};

}  // namespace saccade::detail
