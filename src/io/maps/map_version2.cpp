#include "io/maps/map_version2.hpp"

#include <functional>
#include <map>
#include <set>

#include "io/maps/map_stream.hpp"
#include "io/maps/map_version1.hpp"
#include "slam/saved_map.hpp"

namespace saccade::detail::version2 {
namespace {

static_assert(kChunkCells == kStoredChunkCells, "the format cannot hold these chunks");

void read_free_space(MapInput& input, SavedMap& map) {
  FreeSpaceContents& space = map.free_space;
  space.cell_size = input.read<float>();
  const std::size_t chunks = input.read<version1::StoredCount>();
  input.expect_room(chunks, sizeof(StoredChunk) + kChunkCells);
  if (chunks * kChunkCells > kMaxFreeCells) input.refuse("it has too much free space");
  space.cells.resize((chunks + 1) * kChunkCells);
  for (int first = kChunkCells; first < std::ssize(space.cells); first += kChunkCells) {
    const auto [x, y, z] = input.read<StoredChunk>();
    if (!space.first_cells.emplace(ChunkKey{z, y, x}, first).second)
      input.refuse("it has a chunk of free space twice");
    input.read_array<std::int8_t>(std::span(&space.cells[first], kChunkCells), std::identity{});
  }
}

}  // namespace

SavedMap read_map(MapInput& input) {
  const std::map<Tag, void (*)(MapInput&, SavedMap&)> readers{
      {kSettingsTag, version1::read_settings},
      {kBlocksTag, version1::read_blocks},
      {kKeyframesTag, version1::read_keyframes},
      {kLinksTag, version1::read_links},
      {kFreeSpaceTag, read_free_space}};
  SavedMap map;
  std::set<Tag> done;
  bool needs_later_release = false;
  while (input.position() + sizeof(std::uint32_t) < input.size()) {
    const auto tag = input.read<Tag>();
    const auto length = input.read<std::uint64_t>();
    input.expect_room(length, 1);
    const std::uint64_t end = input.position() + length;
    if (const auto reader = readers.find(tag); reader != readers.end()) {
      if (!done.insert(tag).second) input.refuse("it has a section twice");
      reader->second(input, map);
      if (input.position() != end) input.refuse("a section's length is wrong");
    } else {
      needs_later_release |= tag[0] < 'a' || tag[0] > 'z';
      input.skip(length);
    }
  }
  // The checksum comes first, since a damaged tag looks like one that is not known.
  input.verify_checksum();
  if (needs_later_release) {
    throw file_error(input.path(), "the map has a section that only a later Saccade can read");
  }
  done.insert(kFreeSpaceTag);
  if (done.size() < readers.size()) input.refuse("a section is missing");
  return map;
}

}  // namespace saccade::detail::version2
