// ORB and Hamming matching give the same bits on every processor. The digests are x86-64's.
#include <gtest/gtest.h>

#include "features/orb/pictures.hpp"
#include "saccade/matching.hpp"

namespace saccade::test {
namespace {

/// FNV-1a.
template <class Value>
std::uint64_t digest_of(std::span<const Value> values) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(values))
    digest = (digest ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
  return digest;
}

/// Noise at three scales, made with integers alone.
Grey blotches(int shift) {
  const Grey grain = noise(400, 300);
  Grey image(331, 247);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const int column = x + shift;
      image(x, y) =
          (grain(column, y) + 3 * grain(column / 5, y / 5) + 4 * grain(column / 13, y / 13)) / 8;
    }
  }
  return image;
}

TEST(Portability, OrbAndHammingGiveTheBitsOfX86) {
  const Device cpu({.backend = Backend::cpu});
  for (const bool refines : {false, true}) {
    Orb orb(cpu, {.spread = refines, .subpixel = refines});
    const Features first = orb.detect(blotches(0).view());
    const Features second = orb.detect(blotches(9).view());
    const Copied copied(first);
    const Matches found = Matcher(cpu).match(first.descriptors(), second.descriptors());
    const std::vector<Match> matches(found.begin(), found.end());
    EXPECT_EQ(digest_of<Keypoint>(copied.keypoints),
              refines ? 0xdb0e0124ab126d60U : 0x8a49762fec151392U);
    EXPECT_EQ(digest_of<Descriptor>(copied.descriptors),
              refines ? 0xfcbbe47c3e039f3U : 0xddfb6817203078f5U);
    EXPECT_EQ(digest_of<Match>(matches), refines ? 0xfa64b6499bab2dbdU : 0xf3c945754b70c97cU);
  }
}

}  // namespace
}  // namespace saccade::test
