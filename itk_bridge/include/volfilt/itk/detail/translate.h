#pragma once

#include <itkConstantBoundaryCondition.h>
#include <itkImage.h>
#include <itkPeriodicBoundaryCondition.h>
#include <itkZeroFluxNeumannBoundaryCondition.h>

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <typeinfo>

#include "volfilt/error.h"
#include "volfilt/operations.h"
#include "volfilt/view.h"

// ITK's vocabulary in volfilt's terms. An image with fewer than three axes is one voxel thick along
// the others.
namespace volfilt::detail {

/// Says why a filter's settings have no pipeline. `EngineFilter` catches it and runs ITK's code.
class Inexpressible : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Why the engine cannot take images of this type, or null if it can.
template <class Image>
constexpr const char* objection_to() {
  using Pixel = typename Image::PixelType;
  if (!is_voxel_v<Pixel>) return "the pixels are not integers, float or double";
  if (Image::ImageDimension > 3) return "the image has more than three dimensions";
  if (!std::is_same_v<Image, itk::Image<Pixel, Image::ImageDimension>>) {
    return "the image is not a plain itk::Image";
  }
  return nullptr;
}

template <class Input, class Output>
constexpr const char* objection_to() {
  if (Input::ImageDimension != Output::ImageDimension) {
    return "the input and the output differ in dimension";
  }
  return objection_to<Input>() != nullptr ? objection_to<Input>() : objection_to<Output>();
}

template <unsigned Dimension>
Box box_of(const itk::ImageRegion<Dimension>& region) {
  Box box{{}, {1, 1, 1}};
  for (int axis = 0; axis < int{Dimension}; ++axis) {
    box.begin[axis] = region.GetIndex(axis);
    box.size[axis] = static_cast<std::int64_t>(region.GetSize(axis));
  }
  return box;
}

template <unsigned Dimension>
itk::ImageRegion<Dimension> region_of(const Box& box) {
  itk::ImageRegion<Dimension> region;
  for (int axis = 0; axis < int{Dimension}; ++axis) {
    region.SetIndex(axis, box.begin[axis]);
    region.SetSize(axis, box.empty() ? 0 : box.size[axis]);
  }
  return region;
}

/// The image's buffered region: a `View`, or a `ConstView` of a const image.
template <class Image>
auto buffer_of(Image& image) {
  const Box box = box_of(image.GetBufferedRegion());
  return view_of(image.GetBufferPointer(), box.size).moved_to(box.begin);
}

/// Matches the exact type, because a subclass of a stock condition may do anything.
template <class Image>
Boundary boundary_of(const itk::ImageBoundaryCondition<Image>* condition) {
  using Constant = itk::ConstantBoundaryCondition<Image>;
  if (condition == nullptr) throw InvalidArgument("the boundary condition is null");

  const std::type_info& type = typeid(*condition);
  if (type == typeid(itk::ZeroFluxNeumannBoundaryCondition<Image>)) return Boundary::Clamp;
  if (type == typeid(itk::PeriodicBoundaryCondition<Image>)) return Boundary::Wrap;
  if (type != typeid(Constant)) throw Inexpressible("the boundary condition is a custom one");
  if (static_cast<const Constant*>(condition)->GetConstant() != 0) {
    throw Inexpressible("the boundary condition's constant is not zero");
  }
  return Boundary::Zero;
}

/// The size of a kernel image, which is known before its pixels are.
template <class Image>
Index3 kernel_size_of(const Image& image) {
  if constexpr (objection_to<Image>() != nullptr) {
    throw Inexpressible("the kernel is not a plain itk::Image of integers, float or double");
  } else {
    return box_of(image.GetLargestPossibleRegion()).size;
  }
}

template <class Image>
Kernel kernel_of(const Image& image) {
  Kernel kernel{kernel_size_of(image), {}};
  if constexpr (objection_to<Image>() == nullptr) {
    const auto* pixels = image.GetBufferPointer();
    if (pixels == nullptr || image.GetBufferedRegion() != image.GetLargestPossibleRegion()) {
      throw InvalidArgument("the kernel image does not hold all of its pixels");
    }
    kernel.weights.assign(pixels, pixels + kernel.size.product());
  }
  return kernel;
}

}  // namespace volfilt::detail
