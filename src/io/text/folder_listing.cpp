#include "io/text/folder_listing.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_digit(char c) { return kDigits.find(c) != std::string_view::npos; }

/// A text that sorts as the name should: each whole number is written as its length and its
/// digits. The last number's decimals are left as they are, so 1.25 comes before 1.5.
std::string natural_key(std::string_view name) {
  const std::string_view number = last_number(name);
  const std::size_t point = number.find('.');
  const char* const decimals = point == std::string_view::npos ? nullptr : &number[point + 1];
  std::string key;
  while (!name.empty()) {
    std::string_view digits = name.substr(0, name.find_first_not_of(kDigits));
    const std::size_t length = std::max<std::size_t>(digits.size(), 1);
    if (digits.empty() || digits.data() == decimals) {
      key += name.substr(0, length);
    } else {
      digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
      key += fmt::format("{:03}{}", digits.size(), digits);
    }
    name.remove_prefix(length);
  }
  return key;
}

}  // namespace

std::string_view last_number(std::string_view name) {
  const std::size_t end = name.find_last_of(kDigits) + 1;
  if (end == 0) {
    return {};
  }
  std::size_t start = name.find_last_not_of(kDigits, end - 1) + 1;
  if (start >= 2 && name[start - 1] == '.' && is_digit(name[start - 2])) {
    start = name.find_last_not_of(kDigits, start - 2) + 1;
  }
  return name.substr(start, end - start);
}

Paths list_folder(const std::filesystem::path& folder, std::string_view suffix,
                  std::string_view prefix) {
  std::vector<std::pair<std::string, std::string>> keys_and_names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename().string();
      if (!name.starts_with('.') && name.starts_with(prefix) &&
          ends_with_in_any_case(name, suffix)) {
        keys_and_names.emplace_back(natural_key(name), name);
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw file_error(folder, "cannot be read: {}", error.code().message());
  }
  std::ranges::sort(keys_and_names);
  Paths paths;
  paths.reserve(keys_and_names.size());
  for (const auto& [key, name] : keys_and_names) {
    paths.push_back(folder / name);
  }
  return paths;
}

Paths list_images(const std::filesystem::path& folder, std::string_view prefix) {
  Paths files = list_folder(folder, "", prefix);
  std::erase_if(files, [](const auto& file) { return !names_image(file.native()); });
  return files;
}

}  // namespace saccade::detail
