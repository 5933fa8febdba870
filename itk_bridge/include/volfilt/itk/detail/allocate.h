#pragma once

#include <itkImportImageContainer.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "volfilt/memory.h"

namespace volfilt::detail {

/// A pixel container over a block from `allocate_host`.
template <class Pixel>
class PooledContainer final : public itk::ImportImageContainer<itk::SizeValueType, Pixel> {
 public:
  using Superclass = itk::ImportImageContainer<itk::SizeValueType, Pixel>;

  static typename Superclass::Pointer New(itk::SizeValueType pixels) {
    typename Superclass::Pointer container = new PooledContainer(pixels);
    container->UnRegister();  // ITK's objects are born with one reference.
    return container;
  }

  /// Whoever sets this means the buffer to end in `delete[]`, so the pixels move to `new[]` first.
  void SetContainerManageMemory(bool manage) override {
    if (block_) {
      Pixel* moved = this->AllocateElements(this->Size(), false);
      std::copy_n(this->GetBufferPointer(), this->Size(), moved);
      this->SetImportPointer(moved, this->Size(), manage);
    }
    Superclass::SetContainerManageMemory(manage);
  }

 private:
  explicit PooledContainer(itk::SizeValueType pixels) {
    std::shared_ptr<void> block = allocate_host(static_cast<std::int64_t>(pixels * sizeof(Pixel)));
    this->SetImportPointer(static_cast<Pixel*>(block.get()), pixels, false);
    block_ = std::move(block);
  }

  void DeallocateManagedMemory() override {
    Superclass::DeallocateManagedMemory();
    block_.reset();
  }

  std::shared_ptr<void> block_;
};

/// Whether the image's pixels go where someone else chose: into their buffer, or through a graft.
template <class Image>
bool has_borrowed_buffer(const Image& image) {
  const auto* container = image.GetPixelContainer();
  using Pooled = PooledContainer<typename Image::PixelType>;
  return container->GetReferenceCount() > 1 ||
         (container->Capacity() > 0 && dynamic_cast<const Pooled*>(container) == nullptr);
}

/// Buffers the image's requested region. A buffer that is large enough stays, since it may be the
/// caller's own, and so does a container that a graft shares with another image.
template <class Image>
void allocate_requested_region(Image& image) {
  const itk::SizeValueType pixels = image.GetRequestedRegion().GetNumberOfPixels();
  auto& current = *image.GetPixelContainer();
  if (current.Capacity() < pixels && current.GetReferenceCount() == 1) {
    current.Initialize();  // The old pixels go before the new ones come.
    image.SetPixelContainer(PooledContainer<typename Image::PixelType>::New(pixels));
  }
  image.SetBufferedRegion(image.GetRequestedRegion());
  image.Allocate();
}

}  // namespace volfilt::detail
