// Saved maps. docs/formats.md has the layout, which transfer() follows in both directions.
#include "saccade/map_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "core/checks.hpp"
#include "platform/file.hpp"
#include "slam/saved_map.hpp"

namespace saccade {
namespace detail {
namespace {

static_assert(std::endian::native == std::endian::little);
// Each is stored as it lies in memory, so a change to one is a new version.
static_assert(sizeof(Pose) == 96 && sizeof(Camera) == 44 && sizeof(ColorMotion) == 48 &&
              sizeof(Vec3) == 12 && sizeof(Rgb) == 3);

using Magic = std::array<char, 8>;
constexpr Magic kMagic{'\x89', 'S', 'A', 'C', 'M', 'A', 'P', '\n'};
constexpr std::uint32_t kVersion = 1;

/// Passes bytes to or from a file, or only counts them.
class Archive {
 public:
  Archive() = default;
  explicit Archive(OutputFile& to) : to_(&to) {}
  Archive(const std::filesystem::path& path, std::FILE* from, std::uint64_t size)
      : path_(path), from_(from), size_(size) {}

  template <class... Values>
  void operator()(Values&... values) {
    (pass(&values, 1), ...);
  }

  template <class Value>
  void pass(Value* values, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<Value>);
    const std::size_t bytes = sizeof(Value) * count;
    if (bytes == 0) return;
    if (reads() && std::fread(values, 1, bytes, from_) != bytes) refuse("it ends too soon");
    if (to_ != nullptr) to_->write({reinterpret_cast<const char*>(values), bytes});
    if (reads() || to_ != nullptr) {
      checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(values), bytes);
    }
    passed_ += bytes;
  }

  /// Passes a number of things that take at least `bytes` each, and returns it.
  std::size_t count(std::size_t known, std::size_t bytes) {
    auto number = static_cast<std::uint32_t>(known);
    (*this)(number);
    expect_room(number, bytes);
    return number;
  }

  /// So that a damaged count allocates nothing.
  void expect_room(std::uint64_t count, std::size_t bytes) const {
    if (reads() && count > (size_ - passed_) / bytes) refuse("a count runs past its end");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw file_error(path_, "the map is damaged: {}", cause);
  }

  [[nodiscard]] bool reads() const { return from_ != nullptr; }
  [[nodiscard]] std::uint64_t passed() const { return passed_; }
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }

 private:
  std::filesystem::path path_;
  std::FILE* from_ = nullptr;
  OutputFile* to_ = nullptr;
  std::uint64_t size_ = 0;
  std::uint64_t passed_ = 0;
  std::uint32_t checksum_ = 0;
};

bool transfer_flag(Archive& archive, bool known) {
  std::uint8_t byte = known ? 1 : 0;
  archive(byte);
  return byte != 0;
}

auto coordinates(const Block& block) { return std::tuple(block.z, block.y, block.x); }

// Blocks go in the order of their coordinates, since on a GPU their slots are a race.
void transfer(Archive& archive, VolumeContents& volume) {
  auto& [blocks, voxels, packed_colors] = volume;
  const bool has_color = transfer_flag(archive, !packed_colors.empty());
  const std::size_t slots = kFirstSlot + archive.count(blocks.size() - kFirstSlot,
                                                       has_color ? 2 * kBlockBytes : kBlockBytes);
  blocks.resize(slots);
  voxels.resize(slots * kBlockVoxels);
  packed_colors.resize(has_color ? voxels.size() : 0);
  for (std::size_t slot = kFirstSlot; slot < slots; ++slot)
    blocks[slot].slot = static_cast<int>(slot);
  std::vector<Block> order(blocks.begin() + kFirstSlot, blocks.end());
  if (!archive.reads()) std::ranges::sort(order, {}, coordinates);
  for (const Block& place : order) {
    Block& block = blocks[place.slot];
    archive(block.x, block.y, block.z);
    archive.pass(&voxels[std::size_t{kBlockVoxels} * place.slot], kBlockVoxels);
    if (has_color)
      archive.pass(&packed_colors[std::size_t{kBlockVoxels} * place.slot], kBlockVoxels);
  }
}

template <class Pixel>
void transfer(Archive& archive, const Camera& camera, Image<Pixel>& image) {
  if (archive.reads()) {
    if (camera.width < 0 || camera.height < 0) archive.refuse("a keyframe has no size");
    archive.expect_room(std::uint64_t{1} * camera.width * camera.height, sizeof(Pixel));
    image = {camera.width, camera.height};
  }
  archive.pass(image.data(), image.size());
}

void transfer(Archive& archive, Keyframe& keyframe) {
  auto& [camera, depth, units_per_metre, color] = keyframe.view;
  archive(keyframe.world_from_camera, keyframe.color_motion, keyframe.range, camera,
          units_per_metre);
  transfer(archive, camera, depth);
  if (transfer_flag(archive, keyframe.view.has_color())) transfer(archive, camera, color);
  auto& [points, descriptors] = keyframe.landmarks;
  points.resize(archive.count(points.size(), sizeof(Vec3) + sizeof(OrbDescriptor)));
  descriptors.resize(points.size());
  archive.pass(points.data(), points.size());
  archive.pass(descriptors.data(), descriptors.size());
}

void transfer(Archive& archive, Link& link) {
  archive(link.first, link.second, link.first_from_second, link.weight);
}

/// For things that start with, or hold, a pose.
template <class Thing>
void transfer(Archive& archive, std::vector<Thing>& things) {
  things.resize(archive.count(things.size(), sizeof(Pose)));
  for (Thing& thing : things) transfer(archive, thing);
}

/// All that follows the header.
void transfer(Archive& archive, SavedMap& map) {
  archive(map.voxel_size, map.truncation);
  if (transfer_flag(archive, map.last_pose.has_value())) {
    if (!map.last_pose) map.last_pose.emplace();
    archive(*map.last_pose);
  }
  transfer(archive, map.volume);
  map.atlas.covers_map = transfer_flag(archive, map.atlas.covers_map);
  archive(map.atlas.current);
  transfer(archive, map.atlas.graph.keyframes);
  transfer(archive, map.atlas.graph.steps);
  transfer(archive, map.atlas.graph.loops);

  std::uint32_t checksum = archive.checksum();
  const std::uint32_t expected = checksum;
  archive(checksum);
  if (checksum != expected) archive.refuse("its checksum is wrong");
}

void write_map(Archive& archive, SavedMap& map, std::uint64_t size) {
  Magic magic = kMagic;
  std::uint32_t version = kVersion;
  archive(magic, version, size);
  transfer(archive, map);
}

SavedMap read_map(const std::filesystem::path& path) {
  const File file = open_for_reading(path);
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error) throw file_error(path, "{}", error.message());
  Archive archive(path, file.get(), size);
  Magic magic{};
  if (size >= magic.size()) archive(magic);
  if (magic != kMagic) throw file_error(path, "not a saved map");
  std::uint32_t version = 0;
  std::uint64_t stated_size = 0;
  archive(version, stated_size);
  if (version != kVersion) {
    throw file_error(path, "the map's format is version {}, and this Saccade reads up to {}",
                     version, kVersion);
  }
  if (size != stated_size) {
    throw file_error(path, "the map is {}: it has {} bytes, and should have {}",
                     size < stated_size ? "cut short" : "damaged", size, stated_size);
  }
  SavedMap map;
  transfer(archive, map);
  try {
    map.check();
  } catch (const Error& flaw) {
    archive.refuse(flaw.what());
  }
  return map;
}

}  // namespace
}  // namespace detail

void save_map(const std::filesystem::path& path, Slam& slam) {
  detail::SavedMap map = detail::SavedMap::of(slam);
  detail::Archive counter;
  write_map(counter, map, 0);
  detail::OutputFile file(path);
  detail::Archive writer(file);
  write_map(writer, map, counter.passed());
  file.commit();
}

Slam load_map(const std::filesystem::path& path, const Device& device, const Camera& camera,
              const SlamOptions& options) {
  return detail::read_map(path).resume(device, camera, options);
}

}  // namespace saccade
