#include <cmath>
#include <numeric>

#include "draw/drawing.hpp"
#include "draw/lettering.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using detail::Drawing;
using detail::Label;
using detail::Polygon;
using detail::Polyline;
using testing::HasSubstr;
using testing::Not;

constexpr Rgb kWhite{255, 255, 255};

/// The area in pixels that white has covered on black.
double ink(const Image<Rgb>& picture) {
  return std::accumulate(picture.begin(), picture.end(), 0.0,
                         [](double sum, Rgb pixel) { return sum + pixel.g / 255.0; });
}

TEST(Figure, APolygonCoversItsAreaAndSharesTheEdgePixels) {
  const Polygon ell{{{2, 2}, {30, 2}, {30, 10}, {10, 10}, {10, 30}, {2, 30}}, kWhite};
  const Image<Rgb> picture = render(Drawing{Image<Rgb>(40, 40), {ell}});
  EXPECT_NEAR(ink(picture), 28 * 8 + 20 * 8, 2);
  EXPECT_EQ(picture(5, 20), kWhite);
  EXPECT_NEAR(picture(10, 20).g, 128, 1);
  EXPECT_EQ(picture(20, 20), Rgb{});
}

TEST(Figure, ShapesBeyondThePictureOrNotFiniteAreLeftOut) {
  const Drawing drawing{
      Image<Rgb>(8, 8),
      {Polygon{{{1e9, 0}, {2e9, 0}, {2e9, 1e9}}, kWhite},
       Polygon{{{NAN, 0}, {4, 0}, {4, 4}}, kWhite}, Polyline{{{NAN, 0}, {4, 4}}, {kWhite}},
       Label{{-99, -99}, "far", 9, kWhite}}};
  EXPECT_EQ(ink(render(drawing)), 0);
  EXPECT_THAT(to_svg(drawing), Not(HasSubstr("nan")));
}

TEST(Figure, EveryGlyphDiffersAndStaysWithinItsWidth) {
  std::vector<Image<Rgb>> seen{Image<Rgb>(40, 40)};
  for (const char character : std::string("0123456789abcdefghijklmnopqrstuvwxyz.,:-+=/()%")) {
    const std::string text(1, character);
    const Image<Rgb> picture = render(Drawing{seen[0], {Label{{5, 25}, text, 18, kWhite}}});
    EXPECT_THAT(seen, Not(testing::Contains(picture))) << text;
    seen.push_back(picture);
    const int right = 5 + static_cast<int>(std::ceil(detail::text_width(text, 18)));
    for (int y = 0; y < picture.height(); ++y) {
      EXPECT_EQ(picture(5, y).g + picture(right, y).g, 0) << text;
    }
  }
}

TEST(Figure, TheNameChoosesTheFormatAndTextStaysText) {
  const ScratchFolder folder;
  Drawing drawing{Image<Rgb>(20, 10), {Label{{0, 8}, "<a&b>", 6, kWhite}}};
  drawing.background(3, 3) = kWhite;
  Drawing::publish(drawing).write(folder.path("a.png"));
  EXPECT_EQ(read_color(folder.path("a.png")), render(drawing));
  Drawing::publish(drawing).write(folder.path("a.SVG"));
  EXPECT_THAT(folder.read("a.SVG"), HasSubstr(">&#60;a&#38;b&#62;</text>"));
  EXPECT_THAT(folder.read("a.SVG"), HasSubstr("base64,iVBORw0KGgo"));
}

}  // namespace
}  // namespace saccade::test
