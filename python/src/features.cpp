// saccade/features.hpp, descriptors.hpp and matching.hpp.
#include "bind.hpp"

namespace saccade::python {
namespace {

using GreyView = ImageView<std::uint8_t>;
using Still = ImageOf<std::uint8_t, std::uint16_t>;
using Mask = std::optional<ImageOf<std::uint8_t, bool>>;
using Signs = std::optional<std::span<const std::int8_t>>;

GreyView mask_view(const Mask& mask) {
  if (!mask) return {};
  const auto as_bytes = [](const auto& view) -> GreyView {
    return {reinterpret_cast<const std::uint8_t*>(view.data), view.width, view.height,
            view.stride_bytes, view.memory};
  };
  return std::visit(as_bytes, *mask);
}

/// Descriptors, with what a Features says about them.
struct Descriptors {
  ImageOf<std::uint8_t, float> rows;
  std::optional<Metric> metric;
  Signs signs;

  [[nodiscard]] DescriptorView view(const std::string& name, std::optional<Metric> given_metric,
                                    const Signs& given_signs) const {
    const auto shape = [](const auto& view) -> DescriptorView {
      return {view.data, view.height, view.width, {}, view.stride_bytes, view.memory};
    };
    DescriptorView view = std::visit(shape, rows);
    const bool floats = rows.index() == 1;
    view.metric = given_metric.value_or(metric.value_or(floats ? Metric::l2 : Metric::hamming));
    if (floats != (view.metric == Metric::l2)) {
      throw InvalidArgument(name + (floats ? " is float32, but the Hamming metrics take uint8"
                                           : " is uint8, but the metric l2 takes float32"));
    }
    if (const Signs chosen = given_signs ? given_signs : signs) {
      if (std::ssize(*chosen) != view.count) {
        throw InvalidArgument(name + " has " + std::to_string(view.count) + " rows and " +
                              std::to_string(chosen->size()) + " signs; give one for each");
      }
      if (view.memory != Memory::host) {
        throw InvalidArgument(name + " is on the GPU; signs need descriptors in host memory");
      }
      view.signs = chosen->data();
    }
    return view;
  }
};

}  // namespace

template <>
struct Convert<Descriptors> {
  static std::string type(Role /*role*/) { return "Features | Array"; }
  static Descriptors load(const Given& given, Call& call) {
    Descriptors set;
    if (record_of<Features>->is_instance(given.object)) {
      load_attribute(set.rows, given, "descriptors", call);
      load_attribute(set.metric, given, "metric", call);
      load_attribute(set.signs, given, "signs", call);
    } else {
      set.rows = Convert<decltype(set.rows)>::load(given, call);
    }
    return set;
  }
};

namespace {

void define_feature_records(nb::module_& module) {
  define_enum<Metric>(
      module, "Metric",
      "How descriptors are compared: by differing bits, by differing two-bit cells (ORB with wta_k "
      "3 or 4), or by Euclidean distance.",
      {{"hamming", Metric::hamming}, {"hamming2", Metric::hamming2}, {"l2", Metric::l2}});
  const auto points = [](const Features& features) {
    return column_as<std::array<float, 2>>(features.keypoints(), &Keypoint::x);
  };
  const auto descriptors = [](const Features& features) -> ImageOf<std::uint8_t, float> {
    const DescriptorView set = features.descriptors();
    if (set.metric == Metric::l2) {
      return ImageView<float>{static_cast<const float*>(set.data), set.length, set.count};
    }
    return GreyView{static_cast<const std::uint8_t*>(set.data), set.length, set.count};
  };
  const auto metric = [](const Features& features) { return features.descriptors().metric; };
  const auto signs = [](const Features& features) {
    const DescriptorView set = features.descriptors();
    return set.signs != nullptr ? Signs({set.signs, features.keypoints().size()}) : std::nullopt;
  };
  define_record<Features>(
      module, "Features", "One image's keypoints and descriptors. len() counts them.",
      {{"keypoints", &Features::keypoints,
        "Rows of keypoint_dtype: x, y, size, angle, response, octave and sign, as in OpenCV."},
       {"points", points, "The keypoints' x and y, as a view of shape (count, 2)."},
       {"descriptors", descriptors, "A row for each: ORB's 32 bytes, or SURF's 64 or 128 floats."},
       {"metric", metric, "How the descriptors are to be compared."},
       {"signs", signs, "SURF's signs; the matcher never pairs opposite ones. None for ORB."},
       {"undescribed", &Features::undescribed,
        "The indices of given keypoints that could not be described. Their rows are zero."}},
      "Counted");
}

template <class Detector, class Options>
void define_detector(nb::module_& module, const char* name, const char* doc) {
  const auto detect = [](Detector& detector, Still image, Mask mask) {
    return std::visit([&](const auto& view) { return detector.detect(view, mask_view(mask)); },
                      image);
  };
  const auto detect_batch = [](Detector& detector, const std::vector<GreyView>& images,
                               const std::optional<std::vector<Mask>>& masks) {
    std::vector<GreyView> views;
    for (const Mask& mask : masks.value_or(std::vector<Mask>())) views.push_back(mask_view(mask));
    return detector.detect_batch(images, views);
  };
  const auto describe = [](Detector& detector, Still image, std::span<const Keypoint> keypoints) {
    return std::visit([&](const auto& view) { return detector.describe(view, keypoints); }, image);
  };
  Class<Detector>(module, name, doc)
      .template init<Device, Options>({"device", "options"})
      .method("detect", {"image", "mask"}, detect,
              "Finds and describes keypoints in a grey image of uint8 or uint16. A mask of uint8 "
              "or bool allows them where it is not zero.")
      .method("detect_batch", {"images", "masks"}, detect_batch,
              "The same as detect on each uint8 image, and faster on a GPU. Sizes may differ.")
      .method("describe", {"image", "keypoints"}, describe,
              "Describes rows of keypoint_dtype, and keeps their order.");
}

void define_orb(nb::module_& module) {
  define_enum<OrbScore>(module, "OrbScore", "What ranks ORB's corners, and is their response.",
                        {{"harris", OrbScore::harris}, {"fast", OrbScore::fast}});
  using Options = OrbOptions;
  define_record<Options>(
      module, "OrbOptions", "All but the last two are OpenCV's, with its defaults.",
      {{"max_features", &Options::max_features, "A hard cap, from 1 to 1,048,576."},
       {"scale_factor", &Options::scale_factor, "From one level to the next: above 1, up to 4."},
       {"levels", &Options::levels, "From 1 to 32. More match across a larger change of scale."},
       {"edge", &Options::edge, "The band of each level that gets no keypoints, in its pixels."},
       {"first_level", &Options::first_level, "The image's own level. Earlier ones are enlarged."},
       {"wta_k", &Options::wta_k, "The points in a comparison: 2, or 3 or 4 for hamming2."},
       {"score", &Options::score, "What ranks the corners."},
       {"patch_size", &Options::patch_size, "In pixels, 2 to 255. Only 31 has learned pairs."},
       {"fast_threshold", &Options::fast_threshold, "A corner's least contrast, 0 to 255."},
       {"spread", &Options::spread, "Prefers the best corner of each part of the image."},
       {"subpixel", &Options::subpixel, "Refines positions. Use it for geometry."}});
  define_detector<Orb, Options>(
      module, "Orb", "ORB, interchangeable with OpenCV's. Every back end gives the same bits.");
}

void define_surf(nb::module_& module) {
  using Options = SurfOptions;
  define_record<Options>(
      module, "SurfOptions", "All but the last are OpenCV's, with its defaults.",
      {{"hessian_threshold", &Options::hessian_threshold, "What a blob's response must exceed."},
       {"octaves", &Options::octaves, "Each finds blobs twice as large as the last."},
       {"layers", &Options::layers, "The sizes searched in each octave, from 1 to 8."},
       {"extended", &Options::extended, "Descriptors of 128 values instead of 64."},
       {"upright", &Options::upright, "Skips the orientation, for a camera that does not roll."},
       {"max_features", &Options::max_features, "Keeps only the strongest so many; 0 keeps all."}});
  define_detector<Surf, Options>(
      module, "Surf", "SURF, interchangeable with OpenCV's. It is patented: see docs/features.md.");
}

template <auto kField>
auto match_column(const Matches& matches) {
  return column(matches.pairs(), kField);
}

void define_matcher(nb::module_& module) {
  define_record<MatcherOptions>(
      module, "MatcherOptions", "With the defaults, every query gets a match.",
      {{"ratio", &MatcherOptions::ratio,
        "Keeps a match if distance < ratio * second_distance. 0.8 is usual; 1 is no test."},
       {"mutual", &MatcherOptions::mutual, "Keeps a match only if the search back finds it too."}});
  define_record<Matches>(
      module, "Matches", "Matches in the order of their queries. len() counts them.",
      {{"query", match_column<&Match::query>, "Each one's row among the queries."},
       {"train", match_column<&Match::train>, "The nearest train row; the lower of equals."},
       {"distance", match_column<&Match::distance>, "Differing bits or cells, or Euclidean."},
       {"second_train", match_column<&Match::second_train>, "The runner-up, or -1."},
       {"second_distance", match_column<&Match::second_distance>, "Infinite with no runner-up."}},
      "Counted");
  const auto match = [](Matcher& matcher, const Descriptors& queries, const Descriptors& train,
                        std::optional<Metric> metric, Signs query_signs, Signs train_signs) {
    const DescriptorView first = queries.view("queries", metric, query_signs);
    return matcher.match(first, train.view("train", metric, train_signs));
  };
  Class<Matcher>(module, "Matcher", "Pairs the descriptors of two sets, by exact brute force.")
      .init<Device, MatcherOptions>({"device", "options"})
      .method("match", {"queries", "train", "metric", "query_signs", "train_signs"}, match,
              "Features bring their own metric and signs. For bare rows the metric is hamming for "
              "uint8 and l2 for float32, unless it is given.");
}

}  // namespace

void define_features(nb::module_& module) {
  define_feature_records(module);
  define_orb(module);
  define_surf(module);
  define_matcher(module);
}

}  // namespace saccade::python
