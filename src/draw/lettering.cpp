#include "draw/lettering.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

namespace saccade::detail {
namespace {

// A glyph is its character, then strokes with a space before each. A point is two digits, x and y,
// and one after "~" is the control point of a quadratic curve. Digits reach from y = 0 down to the
// baseline at 6, small letters start at 2, and descenders end at 8.
constexpr std::array kGlyphs{"0 20~4043~4626~0603~0020",
                             "1 012026",
                             "2 01~1020~4042~420646",
                             "3 01~0020~5133~2313 23~4344~4626~0605",
                             "4 36300444",
                             "5 401002~4244~4626~0605",
                             "6 30~0004~0626~4644~4222~0204",
                             "7 004016",
                             "8 23~1302~0020~4042~3323~0304~0626~4644~4323",
                             "9 16~4642~4020~0002~0424~4442",
                             "a 4246 44~4222~0204~0626~4644",
                             "b 0006 44~4222~0204~0626~4644",
                             "c 3222~0204~062636",
                             "d 4046 44~4222~0204~0626~4644",
                             "e 0444~4222~0204~062636",
                             "f 30~101216 0232",
                             "g 4246~482818 44~4222~0204~0626~4644",
                             "h 0006 04~0222~424446",
                             "i 0206 0000",
                             "j 1217~1808 1010",
                             "k 0006 320436",
                             "l 0006",
                             "m 0206 03~1222~323336 33~4252~626366",
                             "n 0206 04~0222~424446",
                             "o 44~4222~0204~0626~4644",
                             "p 0208 44~4222~0204~0626~4644",
                             "q 4248 44~4222~0204~0626~4644",
                             "r 0206 04~0222",
                             "s 3212~0203~0414~3435~362606",
                             "t 1015~162636 0232",
                             "u 4246 0204~0626~4644",
                             "v 022642",
                             "w 0216325662",
                             "x 0246 4206",
                             "y 0226 422618",
                             "z 02420646",
                             ". 0606",
                             ", 1607",
                             ": 0303 0606",
                             "- 0434",
                             "+ 0444 2226",
                             "= 0343 0545",
                             "/ 0630",
                             "( 10~0103~0617",
                             ") 00~1113~1607",
                             "% 0640 0101 4545"};

constexpr double kBaseline = 6;
constexpr double kGap = 1.8;
constexpr double kSpaceWidth = 1.4;
constexpr double kStrokeWidth = 0.72;

struct Glyph {
  std::vector<Segment> segments;
  double width = kSpaceWidth;
};

void add_curve(std::vector<Segment>& segments, Spot from, Spot control, Spot to) {
  constexpr int kSteps = 6;
  Spot last = from;
  for (int step = 1; step <= kSteps; ++step) {
    const double t = static_cast<double>(step) / kSteps;
    const auto blend = [t](double a, double b, double c) {
      return (1 - t) * (1 - t) * a + 2 * t * (1 - t) * b + t * t * c;
    };
    const Spot next{blend(from.x, control.x, to.x), blend(from.y, control.y, to.y)};
    segments.push_back({last, next});
    last = next;
  }
}

Glyph glyph_of(char character) {
  const int small = std::tolower(static_cast<unsigned char>(character));
  const auto* const found =
      std::ranges::find_if(kGlyphs, [small](const char* glyph) { return *glyph == small; });
  if (found == kGlyphs.end()) {
    return {};
  }
  Glyph glyph{.width = 0};
  const char* code = *found + 1;
  const auto take_point = [&code] {
    code += 2;
    return Spot{static_cast<double>(code[-2] - '0'), static_cast<double>(code[-1] - '0')};
  };
  for (Spot pen; *code != '\0';) {
    const Spot from = pen;
    const char mark = *code == ' ' || *code == '~' ? *code++ : '\0';
    pen = take_point();
    if (mark == '~') {
      const Spot control = pen;
      pen = take_point();
      add_curve(glyph.segments, from, control, pen);
    } else if (mark != ' ') {
      glyph.segments.push_back({from, pen});
    }
  }
  for (const auto& [from, to] : glyph.segments) {
    glyph.width = std::max({glyph.width, from.x, to.x});
  }
  return glyph;
}

}  // namespace

double text_width(std::string_view text, double height) {
  double width = 0;
  for (const char character : text) {
    width += glyph_of(character).width + kGap;
  }
  return width * height / kBaseline;
}

void draw_text(Image<Rgb>& picture, Spot start, std::string_view text, double height, Rgb color) {
  const double unit = height / kBaseline;
  for (const char character : text) {
    Glyph glyph = glyph_of(character);
    const auto place = [&](Spot point) {
      return Spot{start.x + unit * (point.x + kGap / 2), start.y + unit * (point.y - kBaseline)};
    };
    for (Segment& segment : glyph.segments) {
      segment = {place(segment.from), place(segment.to)};
    }
    draw_segments(picture, glyph.segments, {color, kStrokeWidth * unit});
    start.x += unit * (glyph.width + kGap);
  }
}

}  // namespace saccade::detail
