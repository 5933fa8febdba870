#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/mask_morphology.h"

namespace volfilt::steps {

template <recipes::Morphology::Kind Which>
struct Morphology {
  using Shape = volfilt::Morphology::Shape;
  static constexpr int kPlace = static_cast<int>(Which);
  static constexpr const char* kName = std::array{"dilate", "erode", "open", "close"}[kPlace];

  Lengths radius = recipes::kOneVoxel;
  Shape shape = Shape::Box;
  std::int64_t iterations = 1;

  static detail::Entry entry() {
    using namespace detail;
    constexpr std::array kSummaries = {"Grow what is bright: the largest value nearby",
                                       "Shrink what is bright: the smallest value nearby",
                                       "Remove small bright things: erode, then dilate",
                                       "Fill small dark gaps: dilate, then erode"};
    constexpr std::array kExamples = {
        "mask.nii.gz -o margin.nii.gz dilate --radius 5mm --shape ball",
        "mask.nii.gz -o core.nii.gz erode --shape cross --iterations 2",
        "mask.nii.gz -o no_islands.nii.gz open --radius 2 --shape ball",
        "mask.nii.gz -o no_holes.nii.gz close --radius 3mm --shape ball"};
    return {kSummaries[kPlace],
            "NaN, and what lies beyond the faces, are passed over.",
            {parameter("radius", &Morphology::radius, kinds::radius(),
                       "How far the shape reaches from its centre")
                 .positional(),
             parameter(
                 "shape", &Morphology::shape, kinds::shape(),
                 "A ball in mm holds exactly the voxels within that distance. One in voxels "
                 "is ITK's, which reaches half a voxel further. A cross is a line along each axis"),
             parameter("iterations", &Morphology::iterations, kinds::count(),
                       "How often to dilate, and how often to erode")},
            {kExamples[kPlace]}};
  }

  void add_to(detail::Draft& draft) const {
    // Looking for a mask takes a pass, which on a wide type only a large ball or cross repays.
    constexpr double kLargeWindow = 2000;
    const bool is_mask = draft.image().meaning == Description::Meaning::Mask;
    const bool is_narrow = size_of(draft.image().type) == 1;
    const recipes::Step made =
        recipes::Morphology{Which, radius, shape, iterations, is_narrow}.make(draft.grid());
    for (const Operation& operation : made.pipeline) {
      const auto& each = std::get<volfilt::Morphology>(operation);
      if (is_narrow ||
          (shape != Shape::Box && detail::window_voxels(each.reach_of_half()) > kLargeWindow)) {
        draft.add(detail::MaskMorphology(each, is_mask));
      } else {
        draft.add(detail::AnyOperation(each));
      }
    }
    // Labels from the input are seen as it is read.
    if (draft.image().meaning == Description::Meaning::Labels &&
        draft.has(detail::Values::MakesLabels))
      draft.warn(
          "where two labels meet, one eats the other; margin grows or shrinks each label by "
          "itself");
    for (const std::string& line : made.warnings) draft.warn(line);
  }
};

using Dilate = Morphology<recipes::Morphology::Kind::Dilate>;
using Erode = Morphology<recipes::Morphology::Kind::Erode>;
using Open = Morphology<recipes::Morphology::Kind::Open>;
using Close = Morphology<recipes::Morphology::Kind::Close>;

}  // namespace volfilt::steps
