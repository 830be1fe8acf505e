// The demo's jobs on images. Each reads what the one before it wrote, as a user's commands would.
#pragma once

#include <filesystem>

#include "command.hpp"
#include "image_pair.hpp"

namespace saccade::cli {

struct Demo {
  const Device& device;
  std::filesystem::path folder;
  ImagePair views;
};

Report show_features(const Demo& demo);
Report show_surf(const Demo& demo);
Report show_match(const Demo& demo);
Report show_homography(const Demo& demo);
Report show_register(const Demo& demo);

}  // namespace saccade::cli
