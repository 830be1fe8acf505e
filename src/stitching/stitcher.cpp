// The public Stitcher: sets aside the images that cannot serve, and runs the steps in turn.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "imgproc/narrowing.hpp"
#include "runtime/device_context.hpp"
#include "stitching/layers.hpp"
#include "stitching/links.hpp"

namespace saccade {
namespace detail {
namespace {

using ColorImage = ImageView<Rgb>;

constexpr int kMinSide = 32;
// An image is blank if its grey levels span no more than this.
constexpr int kBlankRange = 2;
// Images with fewer links get more, where the others place them over this share of each other.
constexpr int kEnoughLinks = 4;
constexpr double kMinPredictedOverlap = 0.05;

void check_images(std::span<const ColorImage> images) {
  if (images.size() < 2) {
    throw InvalidArgument(
        fmt::format("stitching needs at least 2 images, but got {}", images.size()));
  }
  if (images.size() > kMaxStitchedImages) {
    throw LimitExceeded(
        fmt::format("there are {} images; the limit is {}", images.size(), kMaxStitchedImages));
  }
  for (std::size_t index = 0; index < images.size(); ++index) {
    const ColorImage& image = images[index];
    const std::string name = fmt::format("image at index {}", index);
    if (image.memory != Memory::host)
      throw InvalidArgument(fmt::format("the {} must be in host memory", name));
    check_image(image, name, Backend::cpu);
    if (stride_of(image) > kMaxColorBytes / image.height) {
      throw LimitExceeded(fmt::format("the {} spans over {} bytes with its padding; give a copy",
                                      name, kMaxColorBytes));
    }
  }
}

bool are_equal(const ColorImage& a, const ColorImage& b) {
  if (a.width != b.width || a.height != b.height) return false;
  for (int y = 0; y < a.height; ++y) {
    if (std::memcmp(row_of(a, y), row_of(b, y), a.width * sizeof(Rgb)) != 0) return false;
  }
  return true;
}

bool is_blank(const GreyView& grey) {
  return std::all_of(grey.data, grey.data + grey.width * grey.height,
                     [&](int value) { return std::abs(value - grey.data[0]) <= kBlankRange; });
}

/// Images by their places among those that were given.
struct ImageSet {
  std::vector<int> indices;
  std::vector<ImagePyramid> pyramids;
  std::vector<Link> links;
};

ImageSet usable_images(const Device& device, std::span<const ColorImage> images,
                       std::vector<LeftOutReason>& reasons) {
  ThreadPool& pool = DeviceContext::of(device)->pool();
  std::vector<std::optional<ImagePyramid>> pyramids(images.size());
  pool.for_each(static_cast<int>(images.size()), [&](int index) {
    const ColorImage& image = images[index];
    Narrowing narrowing(device);
    const GreyView grey = narrowing.narrow(image);
    if (std::min(image.width, image.height) < kMinSide) {
      reasons[index] = LeftOutReason::too_small;
    } else if (is_blank(grey)) {
      reasons[index] = LeftOutReason::blank;
    } else if (std::ranges::any_of(images.first(index), [&](const ColorImage& other) {
                 return are_equal(image, other);
               })) {
      reasons[index] = LeftOutReason::duplicate;
    } else {
      pyramids[index].emplace().build(pool, grey, {});
    }
  });
  ImageSet set;
  for (int index = 0; std::optional<ImagePyramid> & pyramid : pyramids) {
    if (pyramid) {
      set.indices.push_back(index);
      set.pyramids.push_back(std::move(*pyramid));
    }
    ++index;
  }
  return set;
}

/// The largest group that the links join, or nothing if there are none.
ImageSet largest_group(ImageSet all) {
  if (all.links.empty()) return {};
  const int count = static_cast<int>(all.indices.size());
  Groups groups(count);
  for (const Link& link : all.links) groups.join(link);
  std::vector<int> sizes(count);
  for (int image = 0; image < count; ++image) ++sizes[groups.group_of(image)];
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  ImageSet group;
  std::vector<int> places(count, -1);
  for (int image = 0; image < count; ++image) {
    if (groups.group_of(image) != largest) continue;
    places[image] = static_cast<int>(group.indices.size());
    group.indices.push_back(all.indices[image]);
    group.pyramids.push_back(std::move(all.pyramids[image]));
  }
  for (Link& link : all.links) {
    link.first = places[link.first];
    link.second = places[link.second];
    if (link.first >= 0) group.links.push_back(std::move(link));
  }
  return group;
}

/// Returns whether it added any.
bool add_predicted_links(LinkFinder& finder, const Arrangement& arrangement, ImageSet& set) {
  const int count = static_cast<int>(set.indices.size());
  std::vector<std::set<int>> partners(count);
  const auto note = [&](const Link& link) {
    partners[link.first].insert(link.second);
    partners[link.second].insert(link.first);
  };
  std::ranges::for_each(set.links, note);
  const std::size_t known = set.links.size();
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count; ++second) {
      if (partners[first].contains(second) ||
          std::min(partners[first].size(), partners[second].size()) >= kEnoughLinks)
        continue;
      const Matrix3 guess = arrangement.second_from_first(first, second);
      const Size size = set.pyramids[first].size();
      if (Overlap(guess, size, set.pyramids[second].size()).area <
          kMinPredictedOverlap * size.width * size.height)
        continue;
      if (std::optional<Link> link = finder.confirm(set.pyramids, first, second, guess)) {
        note(set.links.emplace_back(std::move(*link)));
      }
    }
  }
  return set.links.size() > known;
}

Arrangement arrange_set(LinkFinder& finder, ImageSet& set, Projection projection) {
  std::vector<Size> sizes(set.pyramids.size());
  std::ranges::transform(set.pyramids, sizes.begin(), &ImagePyramid::size);
  Arrangement arrangement = arrange(sizes, set.links, projection);
  if (add_predicted_links(finder, arrangement, set))
    arrangement = arrange(sizes, set.links, projection);
  return arrangement;
}

}  // namespace
}  // namespace detail

std::string_view to_string(Projection projection) {
  if (projection == Projection::flat) return "flat";
  return projection == Projection::spherical ? "spherical" : "auto";
}

std::string_view to_string(LeftOutReason reason) {
  if (reason == LeftOutReason::too_small) return "it is too small";
  if (reason == LeftOutReason::blank) return "it is blank";
  return reason == LeftOutReason::duplicate ? "it repeats an earlier image" : "it fits nowhere";
}

Stitcher::Stitcher(const Device& device, const StitchOptions& options)
    : device_(device),
      options_(options),
      finder_(std::make_unique<detail::LinkFinder>(device, options.seed)) {}
Stitcher::Stitcher(Stitcher&& other) noexcept = default;
Stitcher& Stitcher::operator=(Stitcher&& other) noexcept = default;
Stitcher::~Stitcher() = default;

Mosaic Stitcher::stitch(std::span<const ImageView<Rgb>> images) {
  detail::check_images(images);
  std::vector reasons(images.size(), LeftOutReason::no_overlap);
  detail::ImageSet set = detail::usable_images(device_, images, reasons);
  if (set.indices.size() >= 2) set.links = finder_->find(set.pyramids);
  set = detail::largest_group(std::move(set));

  Mosaic mosaic{.placed = set.indices};
  std::vector<ImageView<Rgb>> placed;
  for (int index = 0; index < std::ssize(images); ++index) {
    if (std::ranges::binary_search(mosaic.placed, index)) {
      placed.push_back(images[index]);
    } else {
      mosaic.left_out.push_back({index, reasons[index]});
    }
  }
  if (placed.empty()) return mosaic;

  const detail::Arrangement arrangement = detail::arrange_set(*finder_, set, options_.projection);
  set = {};
  mosaic.residual = arrangement.residual;
  mosaic.projection = arrangement.is_spherical ? Projection::spherical : Projection::flat;
  const detail::Canvas canvas(arrangement);
  for (int image = 0; !arrangement.is_spherical && image < std::ssize(placed); ++image) {
    mosaic.homographies.push_back(canvas.canvas_from_image(image));
  }
  detail::ThreadPool& pool = detail::DeviceContext::of(device_)->pool();
  detail::LayerStack stack = detail::make_layers(pool, canvas, placed);
  if (options_.even_exposure) detail::even_exposure(pool, stack);
  detail::composite(pool, stack, detail::choose_seams(stack), canvas.size(), mosaic);
  return mosaic;
}

}  // namespace saccade
