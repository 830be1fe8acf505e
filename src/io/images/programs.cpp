#include "io/images/programs.hpp"

#include <array>
#include <cmath>
#include <system_error>

#include "core/limits.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {

std::string file_url(const std::filesystem::path& path) { return "file:" + path.string(); }

std::unique_ptr<ChildProcess> start_for(const std::filesystem::path& path, std::string_view format,
                                        const std::vector<std::string>& arguments) {
  try {
    return std::make_unique<ChildProcess>(arguments);
  } catch (const std::system_error& error) {
    throw file_error<DeviceFailure>(
        path, "{} needs the program {}, which cannot be run ({}); install {}", format, arguments[0],
        error.code().message(), arguments[0].starts_with("heif") ? "libheif-examples" : "ffmpeg");
  }
}

std::string read_output(ChildProcess& program) {
  constexpr std::size_t kMaxBytes = 4 * sizeof(float) * kMaxImagePixels;
  std::string output;
  std::array<char, 65536> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), program.output())) {
    if (output.size() < kMaxBytes) output.append(block.data(), count);
  }
  return output;
}

std::string ffmpeg_error(const ChildProcess::Ending& ending, const std::string& url) {
  std::string_view text = ending.complaints;
  if (text.starts_with(url + ": ")) {
    text.remove_prefix(url.size() + 2);
  }
  while (text.starts_with('[') && text.find("] ") != std::string_view::npos) {
    text.remove_prefix(text.find("] ") + 2);
  }
  return text.empty() ? "it gave no reason" : std::string(text.substr(0, text.find('\n')));
}

std::map<std::string_view, std::string_view> parse_facts(std::string_view facts) {
  std::map<std::string_view, std::string_view> values;
  while (!facts.empty()) {
    const std::string_view line = take_line(facts);
    values[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  return values;
}

std::uint32_t to_count(std::string_view text) {
  const double number = parse_number(text).value_or(0);
  return number > 0 && number < UINT32_MAX ? std::llround(number) : 0;
}

}  // namespace saccade::detail
