// SIFT's workspace and launches on a GPU.
#include <map>

#include "features/common/gpu_images.hpp"
#include "features/common/gpu_ranked_features.hpp"
#include "features/sift/engine.hpp"
#include "features/sift/kernels/sift.h"

namespace saccade::detail {

extern const Program kSiftProgram;

namespace {

static_assert(kMaxRankedImages <= GpuImages::kMaxImages);

/// A list of tiles for each launch.
using Stages = std::vector<std::vector<SiftTile>>;

class GpuSift final : public SiftEngine {
 public:
  GpuSift(std::shared_ptr<Gpu> gpu, const SiftLayout& layout)
      : stream_(std::move(gpu)),
        layout_(layout),
        ranked_(stream_, kSiftProgram, kSiftLength, layout.options().max_features,
                [this](std::size_t found, std::size_t /*rows*/) { extrema_.grow(found); }) {
    blurs_.write(layout.blurs());
  }

  std::span<const BatchImage> load(std::span<const GreyView> images,
                                   std::span<const GreyView> masks) override {
    return input_.load(images, masks);
  }

  void detect(const SiftPass& pass, FeaturePool& pool, std::span<Features> features) override {
    prepare(pass);
    Plan& plan = plan_for(detect_plans_, [&](Plan& added) {
      // Tiles differ in cost, so the device's scheduler balances many groups.
      added.launch(SACCADE_KERNEL(kSiftProgram, find_extrema), over_tiles(32), layout_.params(),
                   levels_, tiles_, stage_ends_, pyramid_, input_.bytes(), ranked_.params, claims_,
                   extremum_count_, extrema_);
      added.launch(SACCADE_KERNEL(kSiftProgram, orient_extrema),
                   {over_tiles(64).groups, kSiftOrientItems}, levels_, pyramid_, extremum_count_,
                   extrema_, ranked_.params, ranked_.counts, ranked_.bins, ranked_.found);
      ranked_.record_ranking(added);
    });
    ranked_.detect(plan, pool, features);
    input_.keep();
  }

  void describe(const SiftPass& pass, const FeatureBlock& block) override {
    prepare(pass);
    refs_.clear();
    for (int row = 0; row < std::ssize(block.keypoints); ++row) refs_.push_back({row, 0});
    ranked_.describe(plan_for(describe_plans_, [&](Plan& added) { ranked_.record_given(added); }),
                     block, refs_);
    input_.keep();
  }

 private:
  [[nodiscard]] Shape over_tiles(int groups_per_unit) const {
    return {groups_per_unit * stream_.gpu->compute_units()};
  }

  /// A plan has a launch for each stage, so there is one for each number of them.
  /// `record_keypoints` adds the steps between the planes and the descriptors.
  template <class Record>
  Plan& plan_for(std::map<int, Plan>& plans, const Record& record_keypoints) {
    const auto [place, is_new] = plans.try_emplace(stage_count_, stream_);
    Plan& plan = place->second;
    if (!is_new) return plan;
    const SiftParams& params = layout_.params();
    input_.record_upload(plan);
    plan.launch(SACCADE_KERNEL(kSiftProgram, load_planes), over_tiles(8), params, levels_, tiles_,
                stage_ends_, input_.bytes(), pyramid_, ranked_.params, ranked_.counts, ranked_.bins,
                extremum_count_, claim_words_, claims_);
    for (int stage = kSiftFirstBlurStage; stage < stage_count_; ++stage) {
      // Each octave has a quarter of the tiles of the one before, and idle groups cost time.
      const int octave =
          std::max(stage - kSiftFirstBlurStage - kSiftExtraPlanes, 0) / params.layers;
      plan.launch(SACCADE_KERNEL(kSiftProgram, blur_planes),
                  over_tiles(std::max(16 >> 2 * std::min(octave, 2), 1)), params, stage, blurs_,
                  levels_, tiles_, stage_ends_, pyramid_);
    }
    record_keypoints(plan);
    plan.launch(SACCADE_KERNEL(kSiftProgram, describe_keypoints),
                {over_tiles(48).groups, kSiftDescribeItems}, params, levels_, pyramid_,
                ranked_.keypoint_count, ranked_.refs, ranked_.keypoints, ranked_.on_host,
                ranked_.descriptors);
    ranked_.record_host_rows(plan);
    ranked_.record_downloads(plan);
    return plan;
  }

  /// Lists a level's tiles. `first_stage` is the one that makes its first plane.
  void add_tiles(const SiftLevel& level, int first_stage, Stages& stages) const {
    const int index = sift_level_index(level.image, level.octave);
    const auto cover = [&](int stage, int plane, int width) {
      stages.resize(std::max<std::size_t>(stages.size(), stage + 1));
      for (int y = 0; y < level.rows; y += kSiftTileRows) {
        for (int x = 0; x < level.width; x += width) stages[stage].push_back({index, plane, x, y});
      }
    };
    const bool blurs_first = level.source == kSiftFromImage;
    if (level.source != kSiftFromBelow) {
      cover(kSiftLoadStage, blurs_first ? layout_.planes() - 1 : 0, kSiftTileColumns);
    }
    for (int plane = blurs_first ? 0 : 1; plane < layout_.planes(); ++plane) {
      cover(first_stage + plane, plane,
            blur_tile_width(layout_.blurs()[sift_blur_index(level.octave, plane)].radius));
    }
    for (int y = first_search_row(&level); y < end_search_row(&level); y += kSiftSearchRows) {
      for (int x = kSiftBorder; x < level.width - kSiftBorder; x += kSiftSearchColumns) {
        stages[kSiftSearchStage].push_back({index, 0, x, y});
      }
    }
  }

  /// Sets up the next runs. It does nothing if the pass is the same as the last one.
  void prepare(const SiftPass& pass) {
    if (pass.floats == prepared_.floats &&
        std::ranges::equal(std::as_bytes(std::span(pass.levels)),
                           std::as_bytes(std::span(prepared_.levels)))) {
      return;
    }
    prepared_ = {};
    Stages stages;
    std::vector<SiftLevel> table(pass.images * kSiftMaxOctaves);
    std::int64_t pixels = 0;
    int first_stage = 0;
    for (const SiftLevel& level : pass.levels) {
      // An octave starts as soon as the one below has made the plane that it is taken from.
      first_stage = level.source == kSiftFromBelow ? first_stage + layout_.params().layers
                                                   : kSiftFirstBlurStage;
      add_tiles(level, first_stage, stages);
      table[sift_level_index(level.image, level.octave)] = level;
      pixels += level.plane_size;
    }
    std::vector<SiftTile> tiles;
    std::vector<int> ends;
    for (const std::vector<SiftTile>& stage : stages) {
      tiles.insert(tiles.end(), stage.begin(), stage.end());
      ends.push_back(static_cast<int>(tiles.size()));
    }
    const int claim_words = divide_up(pass.floats, 32);
    levels_.write(table);
    tiles_.write(tiles);
    stage_ends_.write(ends);
    claim_words_.write({&claim_words, 1});
    claims_.grow(claim_words);
    pyramid_.grow(pass.floats);
    // Most keypoints lie in the doubled octave, which has four samples for each pixel.
    ranked_.prepare(pass.images, pixels / 4);
    stage_count_ = static_cast<int>(stages.size());
    prepared_ = pass;
  }

  Stream stream_;
  const SiftLayout& layout_;
  SiftPass prepared_;
  int stage_count_ = 0;
  std::vector<KeypointRef> refs_;
  GpuImages input_{stream_};
  Buffer<SiftBlur> blurs_{stream_};
  Buffer<SiftLevel> levels_{stream_};
  Buffer<SiftTile> tiles_{stream_};
  Buffer<int> stage_ends_{stream_};
  Buffer<float> pyramid_{stream_};
  Buffer<int> claim_words_{stream_};
  Buffer<int> claims_{stream_};  ///< A bit for each of the pyramid's samples that has a keypoint.
  Buffer<int> extremum_count_{stream_};
  Buffer<SiftExtremum> extrema_{stream_};
  GpuRankedFeatures ranked_;
  std::map<int, Plan> detect_plans_;
  std::map<int, Plan> describe_plans_;
};

}  // namespace

std::unique_ptr<SiftEngine> make_gpu_sift(std::shared_ptr<Gpu> gpu, const SiftLayout& layout) {
  return std::make_unique<GpuSift>(std::move(gpu), layout);
}

}  // namespace saccade::detail
