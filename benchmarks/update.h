#pragma once

#include <itkImage.h>
#include <itkProcessObject.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.h"
#include "volfilt/itk/Execution.h"
#include "volfilt/itk/detail/translate.h"

// What the cases that go through the ITK classes share.
namespace volfilt::bench {

using Floats = itk::Image<float, 3>;

template <class Image>
typename Image::Pointer new_image(Index3 size) {
  auto image = Image::New();
  image->SetRegions(detail::region_of<3>({{}, size}));
  image->Allocate();
  return image;
}

/// Whether a floor on the bus has its upload and download side by side.
enum class Transfers { AtOnce, InTurn };

/// The time of one `Update()` of a filter of ours.
template <class Pointer>
double time_update(const Pointer& filter, Device device) {
  filter->SetDevice(device);
  const double time = time_of([&] { filter->Update(); });
  const Execution& ran = filter->GetExecution();
  if (!ran.engine || ran.engine->device != device) {
    throw std::runtime_error("asked for " + to_string(device) + ", but got " + to_string(ran));
  }
  return time;
}

template <class Image>
struct Case {
  std::string filter;
  Index3 size;
  std::function<double(const Image*, Device)> time_ours;
  std::function<itk::ProcessObject::Pointer(const Image*)> make_itks = nullptr;
  Transfers floor = Transfers::AtOnce;

  std::string name() const {
    return filter + "/" + to_string(size) + "/" +
           std::string(to_string(voxel_type_of<typename Image::PixelType>()));
  }
};

/// Every filter but the blur and the convolution, each beside ITK's own.
std::vector<Case<Floats>> filter_cases();

}  // namespace volfilt::bench
