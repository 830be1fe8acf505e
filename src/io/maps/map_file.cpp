// Opens a saved map: checks its header, and hands the rest to the reader of its version.
#include "saccade/map_file.hpp"

#include "io/maps/map_stream.hpp"
#include "io/maps/map_version1.hpp"
#include "io/maps/map_version2.hpp"
#include "slam/saved_map.hpp"

namespace saccade {
namespace detail {
namespace {

SavedMap read_map_file(const std::filesystem::path& path) {
  MapInput input(path);
  const std::uint64_t size = input.size();
  if (size < kMapMagic.size() || input.read<MapMagic>() != kMapMagic) {
    throw file_error(path, "not a saved map");
  }
  const auto version = input.read<std::uint32_t>();
  const auto stated_size = input.read<std::uint64_t>();
  if (version != version1::kVersion && version != version2::kVersion) {
    throw file_error(path, "the map's format is version {}, and this Saccade reads up to {}",
                     version, version2::kVersion);
  }
  if (size != stated_size) {
    throw file_error(path, "the map is {}: it has {} bytes, and should have {}",
                     size < stated_size ? "cut short" : "damaged", size, stated_size);
  }
  SavedMap map =
      version == version1::kVersion ? version1::read_map(input) : version2::read_map(input);
  try {
    map.check();
  } catch (const Error& error) {
    input.refuse(error.what());
  }
  return map;
}

}  // namespace
}  // namespace detail

Slam load_map(const std::filesystem::path& path, const Device& device, const Camera& camera,
              const SlamOptions& options) {
  return detail::read_map_file(path).resume(device, camera, options);
}

}  // namespace saccade
