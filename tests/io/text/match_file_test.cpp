#include <cmath>

#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class MatchFile : public testing::Test, protected ScratchFolder {
 protected:
  PointMatches parse(std::string_view text) {
    write("matches.csv", text);
    return read_matches(path("matches.csv"));
  }

  std::vector<double> numbers(std::string_view text) {
    std::vector<double> all;
    for (const auto& [x1, y1, x2, y2] : parse(text).points) {
      all.insert(all.end(), {x1, y1, x2, y2});
    }
    return all;
  }
};

TEST_F(MatchFile, EveryWayOfSavingGivesTheSameNumbers) {
  for (const char* text : {
           "1.5,2,3,-4\n5,6,7,1008.25",
           "\xEF\xBB\xBFx1,y1,x2,y2\r\n1.5,2,3,-4\r\n,,,\r\n5,6,7,1008.25\r\n",
           "Left to right, run 3, by hand, in pixels\n\nX1;Y1;X2;Y2\r1,5;2;3;-4\r5;6;7;1.008,25",
           "sep=;\n1,5;2;3;\u22124\n5;6;7;1\u00A0008,25\n",
           "\"1,5\",\"2\",\"3\",\"-4\"\n5,6,7,\"1008,25\"\n",
           "1.5\t2\t3\t-4\n5\t6\t7\t1,008.25\n",
           "# the matches of a and b\n  1.5   2 3\t-4 # a remark\n# more\n5 6 7 1.00825e+03\n",
           "[[1.5, 2, 3, -4],\n [5, 6, 7, 1008.25]]\n",
           "1.5,2,3,-4,0.9\n5,6,7,1008.25,0.8\n",
           ",,1.5,2,3,-4\n,,5,6,7,1008.25\n",
           ",x1,y1,x2,y2\n0,1.5,2,3,-4\n1,5,6,7,1008.25\n",
           "x_1 (px),x_2 (px),y_1 (px),y_2 (px)\n1.5,3,2,-4\n5,7,6,1008.25\n",
           "my note,x1,y1,x2,y2\n\"a, \"\"b\"\"\nc\",1.5,2,3,-4\n,5,6,7,1008.25\n",
           "src_x,src_y,dst_x,dst_y,score\n1.5,2,3,-4,9\n5,6,7,1008.25,9\n",
           "x1,y1,x2,y2\n(px),(px),(px),(px)\n1.5,2,3,-4\n5,6,7,1008.25\n",
           "a b c d\n1.5 2 3 -4\n5 6 7 1008.25\n",
           "x1,y1,x2,y2\n1.5,2,3,-4\nx1,y1,x2,y2\n5,6,7,1008.25\n",
       }) {
    EXPECT_THAT(numbers(text), ElementsAre(1.5, 2, 3, -4, 5, 6, 7, 1008.25)) << text;
    EXPECT_THAT(parse(text).distances, IsEmpty()) << text;
  }
}

TEST_F(MatchFile, TheDistanceIsTheColumnOfThatName) {
  for (const char* text :
       {"x1,y1,x2,y2,note,Distance\n1,2,3,4,,9\n", "# distance x1 y1 x2 y2\n9 1 2 3 4\n",
        "u,v,u',v',distance\n1,2,3,4,9\n"}) {
    EXPECT_THAT(numbers(text), ElementsAre(1, 2, 3, 4)) << text;
    EXPECT_THAT(parse(text).distances, ElementsAre(9)) << text;
  }
}

TEST_F(MatchFile, NanIsKeptForTheEstimatorToReject) {
  EXPECT_TRUE(std::isnan(numbers("NaN,2,3,4\n").at(0)));
}

TEST_F(MatchFile, WhatIsWrittenIsReadBack) {
  write_matches(path("a.csv"), {{{0.1F, 2, 3, 16777215}}, {37}});
  EXPECT_EQ(read("a.csv"), "x1,y1,x2,y2,distance\n0.1,2,3,16777215,37\n");
  EXPECT_THAT(read_matches(path("a.csv")).distances, ElementsAre(37));
  write_matches(path("a.csv"), {});
  EXPECT_THAT(read_matches(path("a.csv")).points, IsEmpty());
}

TEST_F(MatchFile, WhatIsDamagedOrAmbiguousIsRefusedByLineAndCause) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "no matches"},
           {"1,2,3\n", "line 1: y2 is missing"},
           {"1,2,3,4\n5,,7,8,9\n", "line 2: y1 is missing"},
           {",2,3,4\n", "line 1: x1 is missing"},
           {"oops,2,3,4\n5,6,7,8\n", "line 1: x1 is 'oops'"},
           {"1,2,3,4\n#N/A,6,7,8\n", "line 2: x1 is '#N/A'"},
           {"1,234;2;3;4\n", "decimals or thousands in '1,234' on line 1"},
           {"1,5;2;3;4\n1.5;2;3;4\n", "line 2: x1 is '1.5'"},
           {"x1,y1,x2,y2\n1,5,2,5,3,5,4,5\n", "line 2: it has 8 cells"},
           {"id,xa,ya,xb,yb\n0,1,2,3,4\n", "line 1: the header does not say"},
           {"xa,xb,ya,yb\n1,2,3,4\n", "line 1: the header does not say"},
           {",0,1,2,3\n0,1,2,3,4\n", "line 2: it starts in another column"},
       }) {
    const std::string_view content = text;
    EXPECT_THAT(error_of([&] { parse(content); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace saccade::test
