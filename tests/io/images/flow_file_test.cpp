#include <cmath>
#include <cstring>

#include "io/images/stored_image.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string flo_header(std::int32_t width, std::int32_t height) {
  std::string bytes = "PIEH";
  for (const std::int32_t side : {width, height}) {
    bytes.append(reinterpret_cast<const char*>(&side), sizeof(side));
  }
  return bytes;
}

class FlowFile : public testing::Test {
 protected:
  template <class Exception = BadFile>
  std::string error_reading(const std::string& bytes) {
    folder.write("bad.flo", bytes);
    return error_of<Exception>([&] { read_flow(folder.path("bad.flo")); });
  }

  std::vector<FlowVector> vectors_in(const char* name) {
    const Image<FlowVector> field = read_flow(folder.path(name));
    return {field.begin(), field.end()};
  }

  ScratchFolder folder;
};

TEST_F(FlowFile, FloHasMiddleburysBytes) {
  const std::array<FlowVector, 4> field{{{1.5F, -2}, {9, 9}, {NAN, 0}, {9, 9}}};
  write_flow(folder.path("a.flo"), {field.data(), 1, 2, 2 * sizeof(FlowVector)});
  const std::array<float, 4> stored{1.5F, -2, 1e10F, 1e10F};
  EXPECT_EQ(folder.read("a.flo"),
            flo_header(1, 2) + std::string(reinterpret_cast<const char*>(stored.data()), 16));
  EXPECT_THAT(vectors_in("a.flo"), ElementsAre(field[0], kUnknownFlow));
}

TEST_F(FlowFile, OneUnknownComponentMakesTheVectorUnknown) {
  const std::array<float, 6> stored{1e9F, -1e9F, 0, -2e9F, NAN, 0};
  folder.write("a.flo",
               flo_header(3, 1) + std::string(reinterpret_cast<const char*>(stored.data()), 24));
  EXPECT_THAT(vectors_in("a.flo"),
              ElementsAre(FlowVector{1e9F, -1e9F}, kUnknownFlow, kUnknownFlow));
}

TEST_F(FlowFile, PngHasKittisValues) {
  const std::array<FlowVector, 3> field{{{1.01F, -2}, kUnknownFlow, {-512, 511.98F}}};
  write_flow(folder.path("a.PNG"), {field.data(), 3, 1});
  std::array<std::uint16_t, 9> stored{};
  std::memcpy(stored.data(), detail::decode_still(folder.path("a.PNG")).bytes.get(),
              sizeof(stored));
  EXPECT_THAT(stored, ElementsAre(32768 + 65, 32768 - 128, 1, 0, 0, 0, 0, 65535, 1));
  EXPECT_THAT(vectors_in("a.PNG"), ElementsAre(FlowVector{65.0F / 64, -2}, kUnknownFlow,
                                               FlowVector{-512, 512 - 1.0F / 64}));
}

TEST_F(FlowFile, WhatCannotBeWrittenIsRefusedAndLeavesNothing) {
  const Image<FlowVector> fast(2, 2, {0, 512});
  EXPECT_THAT(error_of<LimitExceeded>([&] { write_flow(folder.path("a.png"), fast.view()); }),
              AllOf(HasSubstr("512 px"), HasSubstr("use .flo")));
  EXPECT_THAT(error_of<InvalidArgument>([&] { write_flow(folder.path("a.flo"), {}); }),
              HasSubstr("0x0"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.root()));
}

TEST_F(FlowFile, ACutAtAnyByteIsAnError) {
  for (const char* name : {"a.flo", "a.png"}) {
    write_flow(folder.path(name), Image<FlowVector>(3, 2, {1, 2}).view());
    const std::string whole = folder.read(name);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_THAT(error_reading(whole.substr(0, size)),
                  AllOf(HasSubstr("bad.flo"), HasSubstr("cut short")))
          << name << size;
    }
  }
}

TEST_F(FlowFile, AFalseHeaderIsRefusedBeforeAnythingIsAllocated) {
  EXPECT_THAT(error_reading(flo_header(16000, 16000)),
              HasSubstr("takes 2048000012 bytes, and it has 12"));
  EXPECT_THAT(error_reading<LimitExceeded>(flo_header(INT32_MAX, INT32_MAX)),
              HasSubstr("2147483647x2147483647"));
  EXPECT_THAT(error_reading(flo_header(-1, 5)), HasSubstr("-1x5"));
  EXPECT_THAT(error_reading(flo_header(1, 1) + std::string(9, '\0')), HasSubstr("too long"));
}

TEST_F(FlowFile, OtherFilesAreNamedAsSuch) {
  EXPECT_THAT(error_reading("a note about some flow"), HasSubstr("not a .flo"));
  write_png(folder.path("wheel.png"), Image<Rgb>(4, 4).view());
  EXPECT_THAT(error_reading(folder.read("wheel.png")), HasSubstr("a picture, not a flow field"));
}

}  // namespace
}  // namespace saccade::test
