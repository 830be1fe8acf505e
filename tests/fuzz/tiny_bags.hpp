// The smallest bags that have every kind of message, for the fuzzer to start from. The Python tests
// read those that other programs write.
#pragma once

#include <filesystem>
#include <string>

namespace saccade::test {

/// The compressions are named as each container names them.
std::string tiny_mcap(const std::string& compression);
std::string tiny_ros1_bag(const std::string& compression);
void write_tiny_db3(const std::filesystem::path& path);

}  // namespace saccade::test
