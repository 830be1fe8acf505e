#include <cstring>

#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;

class Ply : public testing::Test, protected ScratchFolder {};

TEST_F(Ply, HoldsEveryVertexNormalAndTriangle) {
  constexpr std::uint32_t kCount = 20'000;  // More than one batch of records.
  Mesh mesh;
  for (std::uint32_t i = 0; i < kCount; ++i) {
    mesh.vertices.push_back({static_cast<float>(i), 2, 3});
    mesh.normals.push_back({0, i % 2 == 0 ? 1.0F : -1.0F, 0});
    mesh.triangles.push_back({i, (i + 1) % kCount, (i + 2) % kCount});
  }
  write_ply(path("mesh.ply"), mesh);

  const std::string bytes = read("mesh.ply");
  const std::size_t body = bytes.find("end_header\n") + std::strlen("end_header\n");
  EXPECT_THAT(bytes.substr(0, body), HasSubstr("element vertex 20000\n"));
  EXPECT_THAT(bytes.substr(0, body), HasSubstr("element face 20000\n"));
  ASSERT_EQ(bytes.size() - body, kCount * (24 + 13));
  const char* next = &bytes[body];
  const auto take = [&](auto& value) {
    std::memcpy(&value, next, sizeof(value));
    next += sizeof(value);
  };
  Mesh stored;
  for (std::uint32_t i = 0; i < kCount; ++i) {
    take(stored.vertices.emplace_back());
    take(stored.normals.emplace_back());
  }
  for (std::uint32_t i = 0; i < kCount; ++i) {
    ASSERT_EQ(*next++, 3);
    take(stored.triangles.emplace_back());
  }
  EXPECT_TRUE(stored == mesh);
}

TEST_F(Ply, AnEmptyMeshIsAHeaderAlone) {
  write_ply(path("mesh.ply"), Mesh{});
  EXPECT_THAT(read("mesh.ply"), HasSubstr("element vertex 0\n"));
  EXPECT_THAT(read("mesh.ply"), testing::EndsWith("end_header\n"));
}

TEST_F(Ply, MissingNormalsAreRefused) {
  EXPECT_THAT(
      error_of<InvalidArgument>([&] { write_ply(path("mesh.ply"), Mesh{.vertices = {{}}}); }),
      HasSubstr("1 vertices but 0 normals"));
}

}  // namespace
}  // namespace saccade::test
