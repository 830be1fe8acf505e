// A version 2 map is a list of tagged sections, so that a later release can add one without a new
// version. docs/formats.md has the layout. Released files depend on these, so they never change.
#pragma once

#include <array>
#include <cstdint>

namespace saccade::detail {

class MapInput;
struct SavedMap;

namespace version2 {

inline constexpr std::uint32_t kVersion = 2;

/// A section is its tag, its payload's length as a uint64, and the payload. As in PNG, a reader may
/// pass over a section whose tag starts with a small letter.
using Tag = std::array<char, 4>;
inline constexpr Tag kSettingsTag{'I', 'N', 'F', 'O'};
inline constexpr Tag kBlocksTag{'T', 'S', 'D', 'F'};
inline constexpr Tag kKeyframesTag{'K', 'E', 'Y', 'F'};
inline constexpr Tag kLinksTag{'L', 'I', 'N', 'K'};
/// A map need not have this one.
inline constexpr Tag kFreeSpaceTag{'f', 'r', 'e', 'e'};
/// A chunk of free space is its x, y and z, and then this many cells of a byte.
using StoredChunk = std::array<std::int32_t, 3>;
inline constexpr int kStoredChunkCells = 4096;

/// Reads all that follows the header, and verifies the checksum. The values are not yet checked.
SavedMap read_map(MapInput& input);

}  // namespace version2
}  // namespace saccade::detail
