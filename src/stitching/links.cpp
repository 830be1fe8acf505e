#include "stitching/links.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/device_context.hpp"

namespace saccade::detail {
namespace {

// Keypoints come from copies with this longest side, in pixels. Small images are enlarged a little.
constexpr double kCopySide = 560;
constexpr double kMinCopyStep = 0.75;
constexpr int kMaxFeatures = 600;
// The images whose copies are held at a time.
constexpr std::size_t kBatchImages = 32;
constexpr int kIterations = 4096;

// Each image is matched with this many others, which its strongest keypoints vote for among all.
constexpr int kPartners = 6;
// The most voting keypoints of one image, and of all together, which bounds the time.
constexpr int kMaxImageVoters = 250;
constexpr int kMaxVoters = 40'000;
// A keypoint votes if it passes Lowe's test, or is this near, as when a third image shows it too.
constexpr float kVoteRatio = 0.8F;
constexpr float kVoteDistance = 120;

// The most pairs that correlation tries, for each image.
constexpr std::size_t kCorrelationsPerImage = 8;

}  // namespace

LinkFinder::LinkFinder(const Device& device, std::uint32_t seed)
    : pool_(DeviceContext::of(device)->pool()),
      sift_(device, guessing_sift_options(kMaxFeatures)),
      pair_matcher_(device, {.ratio = kVoteRatio}),
      vote_matcher_(device),
      estimator_(device, {.max_iterations = kIterations, .seed = seed}),
      shifts_(pool_),
      search_(device, {.tilted_views = false, .seed = seed}) {}

std::set<LinkFinder::Pair> LinkFinder::likely_pairs(std::span<const Features> features) {
  const int count = static_cast<int>(features.size());
  std::vector<std::vector<int>> votes(count, std::vector<int>(count));
  if (count > kPartners + 1) {
    const std::size_t length = features[0].descriptors().length;
    std::vector<float> all;
    std::vector<int> owners;
    std::vector<int> starts;
    for (int image = 0; image < count; ++image) {
      const int voters = std::min({features[image].size(), kMaxImageVoters, kMaxVoters / count});
      const auto* rows = static_cast<const float*>(features[image].descriptors().data);
      starts.push_back(static_cast<int>(owners.size()));
      all.insert(all.end(), rows, rows + voters * length);
      owners.insert(owners.end(), voters, image);
    }
    const auto rows_between = [&](int first, int end) {
      return DescriptorView{all.data() + first * length, end - first, static_cast<int>(length),
                            Metric::l2};
    };
    for (int image = 0; image + 1 < count; ++image) {
      const int later = starts[image + 1];
      for (const Match& match :
           vote_matcher_.match(rows_between(starts[image], later),
                               rows_between(later, static_cast<int>(owners.size())))) {
        if (match.distance >= std::max(kVoteRatio * match.second_distance, kVoteDistance)) continue;
        const int other = owners[later + match.train];
        ++votes[image][other];
        ++votes[other][image];
      }
    }
  }
  std::set<Pair> pairs;
  for (int image = 0; image < count; ++image) {
    std::vector<int> others(count);
    std::iota(others.begin(), others.end(), 0);
    std::erase(others, image);
    // Among equals, neighbours in the given order are likelier.
    std::ranges::stable_sort(
        others, {}, [&](int other) { return Pair(-votes[image][other], std::abs(other - image)); });
    others.resize(std::min(kPartners, count - 1));
    for (const int other : others) pairs.insert(std::minmax(image, other));
  }
  return pairs;
}

std::vector<Link> LinkFinder::find(std::span<const ImagePyramid> images) {
  std::vector<Features> features;
  std::vector<double> steps;
  for (std::size_t first = 0; first < images.size(); first += kBatchImages) {
    std::vector<SmallCopy> copies;
    for (const ImagePyramid& image :
         images.subspan(first, std::min(kBatchImages, images.size() - first))) {
      steps.push_back(std::max(image.size().longest() / kCopySide, kMinCopyStep));
      copies.push_back(image.copy_at(pool_, steps.back()));
    }
    std::vector<GreyView> views(copies.size());
    std::ranges::transform(copies, views.begin(),
                           [](const SmallCopy& copy) { return copy.grey.view(); });
    std::ranges::move(sift_.detect_batch(views), std::back_inserter(features));
  }

  const std::set<Pair> pairs = likely_pairs(features);
  std::vector<CopyMatches> matches;
  matches.reserve(pairs.size());
  for (const auto& [first, second] : pairs) {
    matches.push_back(match_copies(pair_matcher_, features[first], steps[first], features[second],
                                   steps[second]));
  }
  const std::vector<std::vector<Matrix3>> guesses = fit_guesses(estimator_, matches);
  std::vector<Link> links;
  for (std::size_t index = 0; const Pair& pair : pairs) {
    if (std::optional<Link> link = test(images, pair, {.from_keypoints = guesses[index++]})) {
      links.push_back(std::move(*link));
    }
  }
  join_groups(images, links);
  return links;
}

void LinkFinder::join_groups(std::span<const ImagePyramid> images, std::vector<Link>& links) {
  const int count = static_cast<int>(images.size());
  Groups groups(count);
  for (const Link& link : links) groups.join(link);
  std::size_t tries = 0;
  // Tiles mostly come in the order that they were taken.
  for (int gap = 1; gap < count; ++gap) {
    for (int first = 0; first + gap < count; ++first) {
      const int second = first + gap;
      if (groups.group_of(first) == groups.group_of(second)) continue;
      if (++tries > kCorrelationsPerImage * count) return;
      const GivenGuesses guesses{
          .from_correlation = leading_maps(shifts_.translations({images[first], images[second]}))};
      if (std::optional<Link> link = test(images, {first, second}, guesses)) {
        groups.join(links.emplace_back(std::move(*link)));
      }
    }
  }
}

std::optional<Link> LinkFinder::confirm(std::span<const ImagePyramid> images, int first, int second,
                                        const Matrix3& guess) {
  return test(images, {first, second}, {.from_caller = guess});
}

std::optional<Link> LinkFinder::test(std::span<const ImagePyramid> images, Pair pair,
                                     const GivenGuesses& guesses) {
  const SearchResult result = search_.search({images[pair.first], images[pair.second]}, guesses);
  if (!result.found) return std::nullopt;
  const FittedModel& model = result.found->model;
  Link link{.first = pair.first, .second = pair.second, .step = result.found->step};
  std::vector<double> misses;
  for (const Correspondence<float>& match : model.matches) {
    const double miss = std::sqrt(squared_miss(model.map, match)) / link.step;
    if (miss > kCellTolerance) continue;
    link.matches.push_back(match);
    misses.push_back(miss);
  }
  if (misses.empty()) return std::nullopt;
  link.residual = median_of(std::move(misses));
  return link;
}

}  // namespace saccade::detail
