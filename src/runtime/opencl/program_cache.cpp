#include "runtime/opencl/program_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "platform/system.hpp"

namespace saccade::detail {
namespace {

// Another standard library hashes differently, which costs no more than one build.
std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

}  // namespace

std::filesystem::path ProgramCache::default_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (auto chosen = variable("SACCADE_CACHE_DIR"); !chosen.empty()) return chosen;
  if (auto caches = variable("XDG_CACHE_HOME"); !caches.empty()) return caches / "saccade";
  if (auto home = variable("HOME"); !home.empty()) return home / ".cache" / "saccade";
  return {};
}

// An entry starts with its binary's digest, because some drivers crash on a damaged binary.
std::optional<std::string> ProgramCache::load(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  std::ifstream file(entry(key), std::ios::binary);
  std::string stored_digest;
  std::ostringstream binary;
  if (!std::getline(file, stored_digest) || !(binary << file.rdbuf())) return std::nullopt;
  if (stored_digest != digest(binary.view())) return std::nullopt;
  return std::move(binary).str();
}

void ProgramCache::store(std::string_view key, std::string_view binary) const {
  if (!problem().empty()) return;
  // Several processes may build the same program at once.
  std::filesystem::path temporary = entry(key);
  temporary += fmt::format(".{:08x}.part", std::random_device{}());
  std::ofstream file(temporary, std::ios::binary);
  file << digest(binary) << '\n' << binary;
  file.close();
  std::error_code ignored;
  if (file) std::filesystem::rename(temporary, entry(key), ignored);
  std::filesystem::remove(temporary, ignored);
}

std::string ProgramCache::problem() const {
  if (folder_.empty()) return "programs are built at every start; set SACCADE_CACHE_DIR";
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (!error) error = write_access_error(folder_);
  if (!error) return "";
  return fmt::format(
      "programs are built at every start, because {} cannot be written ({}); set SACCADE_CACHE_DIR",
      folder_.string(), error.message());
}

std::filesystem::path ProgramCache::entry(std::string_view key) const {
  return folder_ / (digest(key) + ".clbin");
}

}  // namespace saccade::detail
