#include "common/files.hpp"

#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"
#include "io/video/frame_format.hpp"
#include "platform/output_file.hpp"
#include "platform/outputs.hpp"

namespace saccade::cli {

BadFile bad_file(const std::filesystem::path& path, std::string_view cause) {
  return detail::file_error(path, "{}", cause);
}

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return detail::ends_with_in_any_case(path.string(), extension);
}

bool is_file(const std::filesystem::path& path) { return detail::is_file(path); }

std::array<double, 9> read_homography(const std::filesystem::path& path) {
  return detail::read_homography(path);
}

bool is_still(const std::filesystem::path& path) {
  return detail::names_image(path.native()) && is_file(path);
}

std::filesystem::path resolved(const std::filesystem::path& path) { return detail::resolved(path); }

void make_output_folder(const std::filesystem::path& folder) { detail::make_output_folder(folder); }

void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& others) {
  detail::check_outputs(outputs, others);
}

void check_alike(const std::filesystem::path& first_path, const FrameView& first,
                 const std::filesystem::path& second_path, const FrameView& second) {
  detail::check_alike(first_path, detail::format_of(first), second_path, detail::format_of(second));
}

PendingFile::PendingFile(const std::filesystem::path& path)
    : file_(std::make_unique<detail::OutputFile>(path)) {}
PendingFile::~PendingFile() = default;
void PendingFile::write(std::string_view bytes) { file_->write(bytes); }
void PendingFile::commit() { file_->commit(); }

void write_together(const std::function<void()>& write) {
  detail::OutputBatch batch;
  write();
  batch.commit();
}

void copy_text(const std::filesystem::path& from, const std::filesystem::path& to) {
  write_file(to, detail::read_text(from));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace saccade::cli
