#include "runtime/opencl/program_cache.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "runtime/gpu_test.hpp"

namespace saccade::detail {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class ProgramCaching : public GpuTest {
 protected:
  void TearDown() override {
    unsetenv("SACCADE_CACHE_DIR");
    fs::remove_all(folder_);
  }

  /// Builds or loads the probe program on a new device, and checks that it works.
  static void run_with_cache_in(const fs::path& folder) {
    setenv("SACCADE_CACHE_DIR", folder.c_str(), 1);
    const Stream stream(DeviceContext::of(Device({.backend = Backend::opencl}))->gpu());
    const Buffer<Maths> output(stream);
    Plan plan(stream);
    plan.launch(SACCADE_KERNEL(kProbeProgram, probe_maths), {1, 32}, -4.0F, output);
    plan.run();
    EXPECT_EQ(output.read(1)[0].absolute, 4.0F);
  }

  [[nodiscard]] fs::path only_entry() const {
    const std::vector<fs::path> entries(fs::directory_iterator(folder_), {});
    EXPECT_EQ(entries.size(), 1);
    return entries.at(0);
  }

  fs::path folder_ = fs::path(testing::TempDir()) / ("saccade-cache-" + std::to_string(getpid()));
};
SACCADE_TEST_ON(ProgramCaching, Backend::opencl);

TEST_P(ProgramCaching, KeepsAnyBytesUnderTheirOwnKey) {
  const ProgramCache cache(folder_);
  const std::string binary("a\n\0\xff", 4);
  cache.store("one source", binary);
  EXPECT_EQ(cache.load("one source"), binary);
  EXPECT_EQ(cache.load("another source"), std::nullopt);
}

TEST_P(ProgramCaching, ASecondStartLoadsTheProgram) {
  run_with_cache_in(folder_);
  const auto long_ago = fs::last_write_time(only_entry()) - std::chrono::hours(1);
  fs::last_write_time(only_entry(), long_ago);
  run_with_cache_in(folder_);
  EXPECT_EQ(fs::last_write_time(only_entry()), long_ago);
}

TEST_P(ProgramCaching, ADamagedEntryIsBuiltAgain) {
  run_with_cache_in(folder_);
  const auto cut_size = fs::file_size(only_entry()) / 2;
  fs::resize_file(only_entry(), cut_size);
  run_with_cache_in(folder_);
  EXPECT_GT(fs::file_size(only_entry()), cut_size);
}

TEST_P(ProgramCaching, AFolderThatCannotBeWrittenIsNotedAndDoneWithout) {
  // Nobody, not even root, can make a folder inside a file.
  std::ofstream(folder_) << "a file";
  run_with_cache_in(folder_ / "cache");
  for (const DeviceInfo& info : list_devices()) {
    if (info.backend != Backend::opencl) continue;
    EXPECT_THAT(info.note, HasSubstr("cannot be written"));
  }
}

}  // namespace
}  // namespace saccade::detail
