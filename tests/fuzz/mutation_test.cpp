// The fuzz targets on a fixed series of mutations, which needs no fuzzer.
#include <array>

#include "fuzz/targets.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using namespace std::string_view_literals;

constexpr int kMutants = 400;

/// Numbers at the ends of their ranges, as bytes and as text, and the marks that text formats use.
constexpr std::array kTokens{"\0\0\0\0"sv,
                             "\xFF\xFF\xFF\xFF"sv,
                             "\xFF\xFF\xFF\x7F"sv,
                             "\0\0\0\x80"sv,
                             "\0\0\x80\x7F"sv,
                             "\xFF\xFF\x7F\x7F"sv,
                             "\x7F\xFF"sv,
                             "\xFF\x7F"sv,
                             "\1"sv,
                             "nan"sv,
                             "-inf"sv,
                             "e308"sv,
                             "99999999999"sv,
                             "-"sv,
                             "0"sv,
                             "\n"sv,
                             ","sv,
                             "\""sv,
                             " "sv,
                             "#"sv,
                             "["sv};

void mutate(std::string& bytes, std::mt19937& random) {
  if (bytes.empty()) return;
  // A long file has its structure at its two ends.
  const std::size_t reach = random() % 2 == 0 ? bytes.size() : std::min(bytes.size(), 256UL);
  const std::size_t offset = random() % reach;
  const std::size_t at = random() % 2 == 0 ? offset : bytes.size() - 1 - offset;
  const std::string_view token = kTokens[random() % kTokens.size()];
  const std::size_t length = 1 + random() % 16;
  switch (random() % 12) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.erase(at, length);
      break;
    case 2:
      bytes.insert(at, bytes.substr(random() % bytes.size(), length));
      break;
    case 3:
      bytes.insert(at, token);
      break;
    case 4:
    case 5:
    case 6:
      bytes.replace(at, token.size(), token);
      break;
    default:
      bytes[at] = static_cast<char>(bytes[at] ^ 1U << random() % 8);
  }
}

class Mutants : public testing::TestWithParam<FuzzRecipe>, protected ScratchFolder {};

TEST_P(Mutants, AreReadOrRefusedWithAnError) {
  const FuzzTarget target = GetParam().make(root());
  for (std::size_t seed = 0; seed < target.seeds.size(); ++seed) {
    ASSERT_TRUE(target.accepts(target.seeds[seed])) << "seed " << seed;
  }
  std::mt19937 random(1);
  for (int mutant = 0; mutant < kMutants; ++mutant) {
    std::string bytes = target.seeds[mutant % target.seeds.size()];
    for (int change = 0; change <= mutant % 3; ++change) mutate(bytes, random);
    ASSERT_NO_THROW(static_cast<void>(target.accepts(bytes))) << testing::PrintToString(bytes);
  }
}

INSTANTIATE_TEST_SUITE_P(Files, Mutants,
                         testing::ValuesIn(fuzz_recipes().begin(), fuzz_recipes().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace saccade::test
