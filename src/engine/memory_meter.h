#pragma once

#include <algorithm>

#include "volfilt/detail/executor.h"

namespace volfilt::engine {

/// An executor that computes nothing, and notes the most memory that another would hold.
class MemoryMeter final : public detail::Executor {
 public:
  explicit MemoryMeter(const Executor& real) : real_(real) {}

  std::int64_t peak() const { return peak_; }

  /// The address of every volume that it meters. Cropping a view adds to its address, which must
  /// therefore not be null.
  void* stand_in() { return this; }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return {stand_in(), [this, bytes](void* /*memory*/) { held_ -= bytes; }};
  }

  void filter(const detail::Primitive& primitive, const ConstView& input,
              const View& output) override {
    peak_ = std::max(peak_, held_ + scratch_bytes(primitive, input, output));
  }

  void map(const detail::Formula& /*formula*/, const detail::Operands& /*operands*/,
           const View& /*output*/) override {}

  detail::ConstBuffer import(const ConstView& side) override {
    return {allocate(side.bytes()), side};
  }

  void convert(const ConstView& /*input*/, const View& /*output*/,
               detail::Saturation /*saturation*/) override {}

  void pointwise(const detail::Terms& /*terms*/, VoxelType /*arithmetic*/,
                 const ConstView& /*input*/, const View& /*output*/,
                 detail::Saturation /*saturation*/) override {}

  void scan(const detail::Scan& /*scan*/, const ConstView& /*slab*/,
            const ConstView& /*mask*/) override {}
  void conclude(const detail::Scan& /*scan*/) override {}
  void clear(void* /*memory*/, std::int64_t /*bytes*/) override {}
  void read(const void* /*memory*/, void* /*host*/, std::int64_t /*bytes*/) override {}
  void survey(const ConstView& /*volume*/) override {}

  bool can_fuse(const detail::FusedBlur& blur, const ConstView& input) const override {
    return real_.can_fuse(blur, input);
  }

  int cores() const override { return real_.cores(); }
  std::int64_t saturating_voxels() const override { return real_.saturating_voxels(); }

  std::int64_t scratch_bytes(const detail::Primitive& primitive, const ConstView& input,
                             const View& output) const override {
    return real_.scratch_bytes(primitive, input, output);
  }

  detail::Tally finish() override { return {}; }

 private:
  const Executor& real_;
  std::int64_t held_ = 0;
  std::int64_t peak_ = 0;
};

}  // namespace volfilt::engine
