#pragma once

#include "volfilt/itk/detail/translate.h"
#include "volfilt/program.h"

// For the classes that make a `Program`, which counts from each image's first index.
namespace volfilt::detail {

template <class Image>
Description description_of(const Image& image) {
  const Box volume = box_of(image.GetLargestPossibleRegion());
  if (volume.empty()) throw Inexpressible("the input has no pixels");
  return {volume.size, voxel_type_of<typename Image::PixelType>()};
}

/// The part of the input `volume` that a program reads to make a `region` of its whole `result`.
inline Box source_of(const Program& program, const Box& region, const Box& result,
                     const Box& volume) {
  const Box source = program.source_of({region.begin - result.begin, region.size});
  return {source.begin + volume.begin, source.size};
}

}  // namespace volfilt::detail
