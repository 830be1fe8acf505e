// libFuzzer's entry points: fuzzer --target=NAME [libFuzzer's flags] [a file to run again]
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.hpp"

namespace {

using namespace saccade::test;

FuzzTarget target;

const FuzzRecipe& find_recipe(const std::vector<std::string>& arguments) {
  std::string names;
  for (const FuzzRecipe& recipe : fuzz_recipes()) {
    if (std::ranges::count(arguments, "--target=" + std::string(recipe.name)) > 0) return recipe;
    names.append(" ").append(recipe.name);
  }
  std::cerr << "give --target=NAME, with one of:" << names << '\n';
  std::exit(2);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  static std::vector<std::string> arguments(*argv, *argv + *argc);
  const FuzzRecipe& recipe = find_recipe(arguments);
  const auto folder = std::filesystem::path(SACCADE_FUZZ_FOLDER) / recipe.name;
  std::filesystem::remove_all(folder / "scratch");
  std::filesystem::create_directories(folder / "scratch");
  std::filesystem::create_directories(folder / "corpus");
  target = recipe.make(folder / "scratch");
  for (std::size_t i = 0; i < target.seeds.size(); ++i) {
    write_bytes(folder / "corpus" / std::to_string(i), target.seeds[i]);
  }
  if (std::all_of(arguments.begin() + 1, arguments.end(),
                  [](const std::string& word) { return word.starts_with('-'); })) {
    arguments.push_back(folder / "corpus");
  }
  // The largest still takes 6 GB, which stay untouched unless the file fills them.
  arguments.insert(arguments.begin() + 1, {"-artifact_prefix=" + (folder / "").string(),
                                           "-malloc_limit_mb=6200", "-rss_limit_mb=6200"});
  static std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  *argc = static_cast<int>(words.size());
  *argv = words.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static_cast<void>(target.accepts({data, data + size}));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
