// saccade/features.hpp, descriptors.hpp and matching.hpp.
#include "bind.hpp"
#include "masks.hpp"
#include "pending.hpp"

namespace saccade::python {
namespace {

using GreyView = ImageView<std::uint8_t>;
using Still = ImageOf<std::uint8_t, std::uint16_t>;
using Signs = std::optional<std::span<const std::int8_t>>;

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
      if (view.memory != Memory::host && given_signs) {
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
      // Once the host has had the rows it may have changed them, and so its copy counts.
      const nb::object on_host =
          nb::steal(PyObject_GenericGetAttr(given.object.ptr(), nb::str("descriptors").ptr()));
      PyErr_Clear();
      const bool stays = !on_host.is_valid() && call.device->backend() == Backend::cuda;
      load_attribute(set.rows, given, stays ? "device_descriptors" : "descriptors", call);
      load_attribute(set.metric, given, "metric", call);
      load_attribute(set.signs, given, "signs", call);
    } else {
      set.rows = Convert<decltype(set.rows)>::load(given, call);
    }
    return set;
  }
};

namespace {

ImageOf<std::uint8_t, float> rows_of(const DescriptorView& set) {
  if (set.metric == Metric::l2)
    return ImageView<float>{static_cast<const float*>(set.data), set.length, set.count, 0,
                            set.memory};
  return GreyView{static_cast<const std::uint8_t*>(set.data), set.length, set.count, 0, set.memory};
}

constexpr const char* kKeepOnDevice =
    "On the cuda back end, leaves the descriptors on the GPU, where a Matcher reads them, until "
    "they are first used on the host.";

void define_feature_records(nb::module_& module) {
  define_enum<Metric>(
      module, "Metric",
      "How descriptors are compared: by differing bits, by differing two-bit cells (ORB with wta_k "
      "3 or 4), or by Euclidean distance.",
      {{"hamming", Metric::hamming}, {"hamming2", Metric::hamming2}, {"l2", Metric::l2}});
  const auto points = [](const Features& features) {
    return column_as<std::array<float, 2>>(features.keypoints(), &Keypoint::x);
  };
  const auto descriptors = [](const Features& features) { return rows_of(features.descriptors()); };
  const auto on_device = [](const Features& features) {
    return rows_of(features.device_descriptors());
  };
  const auto is_on_host = [](const Features& features) {
    return features.device_descriptors().memory == Memory::host;
  };
  const auto metric = [](const Features& features) { return features.device_descriptors().metric; };
  const auto signs = [](const Features& features) {
    const DescriptorView set = features.device_descriptors();
    return set.signs != nullptr ? Signs({set.signs, features.keypoints().size()}) : std::nullopt;
  };
  define_record<Features>(
      module, "Features", "One image's keypoints and descriptors. len() counts them.",
      {{"keypoints", &Features::keypoints,
        "Each keypoint is a row of keypoint_dtype, as in OpenCV: x, y and size in pixels, angle in "
        "degrees, response, octave and sign."},
       {"points", points, "The keypoints' x and y in pixels, as a view of shape (count, 2)."},
       Field<Features>(
           "descriptors", descriptors,
           "Each keypoint has a row: 32 bytes from ORB, 64 or 128 floats from SURF, or 128 from "
           "SIFT.",
           Fetch::on_first_use)
           .unless(is_on_host),
       {"device_descriptors", on_device,
        "With keep_on_device on the cuda back end, this is the CudaArray that descriptors copies. "
        "Otherwise it is descriptors.",
        Fetch::device_view},
       {"metric", metric, "How the descriptors are to be compared."},
       {"signs", signs,
        "SURF's Laplacian signs, +1 or -1; opposite ones never match. Others give None."},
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
  define_enum<OrbScore>(module, "OrbScore", "The score that ranks ORB's corners.",
                        {{"harris", OrbScore::harris}, {"fast", OrbScore::fast}});
  using Options = OrbOptions;
  define_record<Options>(
      module, "OrbOptions", "All but the last three are OpenCV's, with its defaults.",
      {{"max_features", &Options::max_features,
        "The most keypoints to keep, 1 to 1,048,576. More take longer to describe and match."},
       {"scale_factor", &Options::scale_factor,
        "The size ratio between pyramid levels: above 1, up to 4. A larger one is faster, but "
        "matches worse between levels."},
       {"levels", &Options::levels,
        "The number of pyramid levels, 1 to 32. More match across a larger change of scale, and "
        "take longer."},
       {"edge", &Options::edge,
        "The border of each level that gets no keypoints, 0 to 32,767 of its pixels."},
       {"first_level", &Options::first_level,
        "The level that holds the image itself, 0 to levels - 1. Earlier ones are enlarged, which "
        "finds smaller corners and takes longer."},
       {"wta_k", &Options::wta_k,
        "The points in each comparison: 2, 3 or 4. With 3 or 4 the metric is hamming2."},
       {"score", &Options::score,
        "Corners are ranked by 'harris', or by 'fast', which is quicker and less stable."},
       {"patch_size", &Options::patch_size,
        "The described patch's side, 2 to 255 pixels. Only 31 has the learned pattern."},
       {"fast_threshold", &Options::fast_threshold,
        "The contrast that makes a corner, 0 to 255 grey levels. Raising it is faster, but loses "
        "faint texture."},
       {"spread", &Options::spread,
        "Spreads keypoints over the image, at the cost of some stronger ones."},
       {"subpixel", &Options::subpixel,
        "Refines positions to a fraction of a pixel, unlike OpenCV. Use it for geometry."},
       {"keep_on_device", &Options::keep_on_device, kKeepOnDevice}});
  define_detector<Orb, Options>(
      module, "Orb", "ORB, interchangeable with OpenCV's. Every back end gives the same bits.");
}

void define_surf(nb::module_& module) {
  using Options = SurfOptions;
  define_record<Options>(
      module, "SurfOptions", "All but the last two are OpenCV's, with its defaults.",
      {{"hessian_threshold", &Options::hessian_threshold,
        "The determinant of the Hessian that a blob must exceed, from 0. Raising it keeps fewer "
        "and stronger blobs, and is faster."},
       {"octaves", &Options::octaves,
        "The number of octaves, 1 to 7. Each finds blobs twice as large as the last."},
       {"layers", &Options::layers,
        "The filter sizes in each octave, 1 to 8. More find more blobs, and take longer."},
       {"extended", &Options::extended,
        "Gives 128 floats instead of 64, which are more distinctive but slower to match."},
       {"upright", &Options::upright,
        "Skips the orientation, which is faster but suits only a camera that does not roll."},
       {"max_features", &Options::max_features,
        "The most keypoints to keep, strongest first, up to 1,048,576; 0 keeps all."},
       {"keep_on_device", &Options::keep_on_device, kKeepOnDevice}});
  define_detector<Surf, Options>(
      module, "Surf", "SURF, interchangeable with OpenCV's. It is patented: see docs/features.md.");
}

void define_sift(nb::module_& module) {
  using Options = SiftOptions;
  define_record<Options>(
      module, "SiftOptions", "All but the last three are OpenCV's, with its defaults.",
      {{"max_features", &Options::max_features,
        "The most keypoints to keep, strongest first, up to 1,048,576; 0 keeps all."},
       {"layers", &Options::layers,
        "The scales searched in each octave, 1 to 8. More find more keypoints, and take longer."},
       {"contrast_threshold", &Options::contrast_threshold,
        "What a response times layers must reach, from 0. Raising it keeps fewer and stronger "
        "keypoints."},
       {"edge_threshold", &Options::edge_threshold,
        "The greatest ratio of a keypoint's curvatures, from 1. Raising it keeps more along "
        "edges."},
       {"sigma", &Options::sigma,
        "The blur of each octave's first image, from 0.3 pixels. A smaller one finds finer "
        "keypoints."},
       {"precise_upscale", &Options::precise_upscale,
        "Removes the quarter of a pixel by which OpenCV's positions are off. Use it for geometry."},
       {"root", &Options::root, "Gives RootSIFT, scaled to a length of 512 and rounded."},
       {"upscale", &Options::upscale,
        "Searches the doubled image too, which finds most keypoints and takes most of the time."},
       {"keep_on_device", &Options::keep_on_device, kKeepOnDevice}});
  define_detector<Sift, Options>(module, "Sift", "SIFT, interchangeable with OpenCV's.");
}

template <auto kField>
auto match_column(const Matches& matches) {
  return column(matches.pairs(), kField);
}

void define_matcher(nb::module_& module) {
  define_record<MatcherOptions>(
      module, "MatcherOptions", "With the defaults, every query gets a match.",
      {{"ratio", &MatcherOptions::ratio,
        "Lowe's test keeps a match if distance < ratio * second_distance. It is 0.001 to 1; 0.8 is "
        "usual, and 1 turns it off. Raising it keeps more matches, and more wrong ones."},
       {"mutual", &MatcherOptions::mutual,
        "Keeps a match only if the search from the train side finds it too (a cross-check). It "
        "takes up to twice as long."}});
  define_record<Matches>(
      module, "Matches", "Matches in the order of their queries. len() counts them.",
      {{"query", match_column<&Match::query>, "Each match's row among the queries."},
       {"train", match_column<&Match::train>, "The nearest train row; a tie goes to the lower."},
       {"distance", match_column<&Match::distance>,
        "The distance to it: the bits or cells that differ, or the Euclidean distance."},
       {"second_train", match_column<&Match::second_train>,
        "The second nearest train row, or -1 if there is none."},
       {"second_distance", match_column<&Match::second_distance>,
        "The distance to the second nearest, which is infinite if there is none."}},
      "Counted");
  const auto match = [](Matcher& matcher, const Descriptors& queries, const Descriptors& train,
                        std::optional<Metric> metric, Signs query_signs, Signs train_signs) {
    const DescriptorView first = queries.view("queries", metric, query_signs);
    return matcher.match(first, train.view("train", metric, train_signs));
  };
  const auto submit = [](Matcher& matcher, const Descriptors& queries, const Descriptors& train,
                         std::optional<Metric> metric) {
    const DescriptorView first = queries.view("queries", metric, {});
    return matcher.submit(first, train.view("train", metric, {}));
  };
  using Sets = std::vector<Descriptors>;
  const auto match_batch = [](Matcher& matcher, const Sets& queries, const Sets& train,
                              std::optional<Metric> metric) {
    const auto views_of = [&](const Sets& sets, const char* name) {
      std::vector<DescriptorView> views(sets.size());
      std::ranges::transform(sets, views.begin(),
                             [&](const Descriptors& set) { return set.view(name, metric, {}); });
      return views;
    };
    return matcher.match_batch(views_of(queries, "queries"), views_of(train, "train"));
  };
  define_pending<Matches>(module, "PendingMatches");
  Class<Matcher>(module, "Matcher", "Pairs the descriptors of two sets, by exact brute force.")
      .init<Device, MatcherOptions>({"device", "options"})
      .method("match", {"queries", "train", "metric", "query_signs", "train_signs"}, match,
              "Features bring their own metric and signs. For bare rows the metric is hamming for "
              "uint8 and l2 for float32, unless it is given.")
      .method("submit", {"queries", "train", "metric"}, submit,
              "The same, but it returns at once, and several calls overlap.")
      .method("match_batch", {"queries", "train", "metric"}, match_batch,
              "Submits each set of queries with its train set, and waits for all.");
}

}  // namespace

void define_features(nb::module_& module) {
  define_feature_records(module);
  define_orb(module);
  define_surf(module);
  define_sift(module);
  define_matcher(module);
}

}  // namespace saccade::python
