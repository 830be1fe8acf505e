#include <gtest/gtest.h>

#include <set>

#include "draw/drawing.hpp"

namespace saccade::test {
namespace {

using detail::Drawing;

Drawing needles_of(const Image<FlowVector>& field, float max_flow) {
  const Needles needles = NeedleMap(Device({.backend = Backend::cpu})).compute(field.view());
  return Drawing::of(draw_needles(
      needles, Image<std::uint8_t>(field.width(), field.height(), 100).view(), max_flow));
}

TEST(NeedlePicture, ArrowsRunFromTheCentreAlongTheFlowAndTheKeyGivesTheScale) {
  const Drawing drawing = needles_of(Image<FlowVector>(160, 96, {3, -4}), 10);
  ASSERT_EQ(drawing.shapes.size(), 10 * 6 + 3);
  // Half the full length of 14, from the centre of the second cell.
  const detail::Spot tip = std::get<detail::Polygon>(drawing.shapes[1]).corners[3];
  EXPECT_NEAR(tip.x, 23.5 + 7 * 0.6, 1e-6);
  EXPECT_NEAR(tip.y, 7.5 - 7 * 0.8, 1e-6);
  EXPECT_EQ(std::get<detail::Label>(drawing.shapes.back()).text, "10 px");

  const Image<Rgb> picture = render(drawing);
  EXPECT_EQ(picture(16, 15), (Rgb{85, 85, 85}));
  EXPECT_GT(picture(25, 5).g, 200);
  std::set<int> shades;
  for (int y = 0; y < 16; ++y) {
    for (int x = 16; x < 32; ++x) shades.insert(picture(x, y).g);
  }
  EXPECT_GT(shades.size(), 10) << "the edges are not smoothed";
}

TEST(NeedlePicture, UnknownCellsAndAKeyThatDoesNotFitAreLeftOut) {
  Image<FlowVector> field(32, 16, kUnknownFlow);
  field(20, 3) = {};
  EXPECT_EQ(needles_of(field, 0).shapes.size(), 1);
}

TEST(ColorWheel, HasMiddleburysColours) {
  const std::vector<std::pair<FlowVector, Rgb>> cases{
      {{0, 0}, {255, 255, 255}}, {{2, 0}, {255, 0, 0}},    {{1, 0}, {255, 127, 127}},
      {{-2, 0}, {0, 209, 255}},  {{0, 2}, {255, 229, 0}},  {{0, -2}, {88, 0, 255}},
      {{5, 0}, {191, 0, 0}},     {kUnknownFlow, {0, 0, 0}}};
  for (const auto& [flow, color] : cases) {
    EXPECT_EQ(draw_flow(Image<FlowVector>(1, 1, flow).view(), 2)(0, 0), color)
        << flow.u << ", " << flow.v;
  }
  EXPECT_EQ(draw_flow(Image<FlowVector>(1, 1).view(), 0)(0, 0), cases[0].second);
}

}  // namespace
}  // namespace saccade::test
