// Small requests to the operating system that the standard library cannot make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>

namespace saccade::detail {

/// Asks for huge pages behind that memory. It serves as well if the request is refused.
void advise_huge_pages(void* memory, std::size_t bytes);

/// Gives the whole pages within that memory back to the system. Their contents are lost.
void discard_pages(void* memory, std::size_t bytes);

/// Gives back to the system what the C library keeps of freed memory.
void release_freed_memory();

/// Why this process may not write in the folder; no error if it may.
std::error_code write_access_error(const std::filesystem::path& folder);

/// Moves to a byte of the file, which may be past 4 GiB. Returns whether it could.
bool seek_to(std::FILE* file, std::uint64_t offset);

bool is_terminal(std::FILE* stream);

/// Sets an environment variable of this process, unless it has a value already.
void set_default_environment(const char* name, const char* value);

}  // namespace saccade::detail
