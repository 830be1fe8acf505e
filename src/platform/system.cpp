#include "platform/system.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

namespace saccade::detail {

void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

void discard_pages(void* memory, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes / page * page, MADV_DONTNEED);
}

void release_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::error_code write_access_error(const std::filesystem::path& folder) {
  return {access(folder.c_str(), W_OK) == 0 ? 0 : errno, std::generic_category()};
}

bool seek_to(std::FILE* file, std::uint64_t offset) {
  static_assert(sizeof(off_t) == 8, "an hour of frames is far past 4 GiB");
  return fseeko(file, static_cast<off_t>(offset), SEEK_SET) == 0;
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

void set_default_environment(const char* name, const char* value) {
  setenv(name, value, /*replace=*/0);
}

}  // namespace saccade::detail
