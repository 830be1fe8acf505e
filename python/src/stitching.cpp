// saccade/stitching.hpp.
#include "bind.hpp"

namespace saccade::python {

void define_stitching(nb::module_& module) {
  define_enum<Projection>(module, "Projection",
                          "'flat' suits tiles and anything flat, and 'spherical' photographs from "
                          "one place. 'auto' takes whichever fits.",
                          {{"automatic", Projection::automatic},
                           {"flat", Projection::flat},
                           {"spherical", Projection::spherical}});
  define_enum<LeftOutReason>(module, "LeftOutReason",
                             "Why an image is not in the mosaic. str() gives a phrase.",
                             {{"too_small", LeftOutReason::too_small},
                              {"blank", LeftOutReason::blank},
                              {"duplicate", LeftOutReason::duplicate},
                              {"no_overlap", LeftOutReason::no_overlap}});
  define_record<StitchOptions>(
      module, "StitchOptions", "How images are stitched.",
      {{"projection", &StitchOptions::projection, "The surface that the images are laid on."},
       {"even_exposure", &StitchOptions::even_exposure,
        "Makes the overlaps agree in brightness. Without it, pixels away from the seams keep their "
        "values."},
       {"seed", &StitchOptions::seed, "Seeds the samples, 0 to 2**32 - 1."}});
  define_record<LeftOutImage>(
      module, "LeftOutImage", "An image that the mosaic does not show.",
      {{"index", &LeftOutImage::index, "Its place among the images that were given."},
       {"reason", &LeftOutImage::reason, "Why it is left out."}});
  define_record<Mosaic>(
      module, "Mosaic",
      "Stitched images. If no two overlap, none is placed and the image is empty.",
      {{"image", &Mosaic::image, "Its red, green and blue, which are 0 where no image reaches."},
       {"mask", &Mosaic::mask, "It is 255 where an image reaches, and 0 elsewhere."},
       {"projection", &Mosaic::projection, "The projection that was used."},
       {"placed", &Mosaic::placed, "The indices of the images that it shows, in ascending order."},
       {"homographies", &Mosaic::homographies,
        "For a flat mosaic, each placed image's 3x3 matrix from its pixels to the mosaic's."},
       {"left_out", &Mosaic::left_out, "All other images, each with its reason."},
       {"residual", &Mosaic::residual,
        "The median distance by which overlaps disagree, in pixels."}});
  const auto stitch = [](Stitcher& stitcher, const std::vector<ImageView<Rgb>>& images) {
    return stitcher.stitch(images);
  };
  Class<Stitcher>(module, "Stitcher",
                  "Joins photographs into a panorama, or tiles into a flat mosaic.")
      .init<Device, StitchOptions>({"device", "options"})
      .method("stitch", {"images"}, stitch,
              "Stitches the largest group that overlaps, out of 2 to 1,000 uint8 colour images in "
              "any order.");
}

}  // namespace saccade::python
