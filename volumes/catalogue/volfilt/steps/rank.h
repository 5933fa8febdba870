#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/percentile.h"
#include "volfilt/detail/text.h"

namespace volfilt::steps {

struct Rank {
  using Shape = volfilt::Morphology::Shape;
  static constexpr const char* kName = "rank";

  double percentile = 50;
  Lengths radius = recipes::kOneVoxel;
  Shape shape = Shape::Box;

  static detail::Entry entry() {
    using namespace detail;
    return {"Take a percentile of the values nearby",
            "It picks one of them, and never interpolates. The faces are clamped, and NaN sorts "
            "last.",
            {parameter("percentile", &Rank::percentile, kinds::number(),
                       "From 0 for the smallest value, through 50 for the median, to 100 for the "
                       "largest")
                 .required(),
             parameter("radius", &Rank::radius, kinds::radius(),
                       "How far the shape reaches from its centre")
                 .positional(),
             parameter("shape", &Rank::shape, kinds::shape(), "The same shapes as for dilate")},
            {"ct.mha -o background.mha rank --percentile 10 --radius 4",
             "ct.mha -o clean.mha rank --percentile 50 --radius 2mm --shape ball"}};
  }

  void check() const {
    if (percentile >= 0 && percentile <= 100) return;
    throw InvalidArgument(detail::text("`percentile` must be from 0 to 100, not ", percentile));
  }

  void add_to(detail::Draft& draft) const {
    std::vector<std::string> warnings;
    draft.add(detail::Percentile{percentile, radius, shape}.make(draft.grid(), warnings));
    for (const std::string& line : warnings) draft.warn(line);
  }
};

}  // namespace volfilt::steps
