#pragma once

#include <cstring>
#include <utility>

#include "cpu/filters.h"
#include "cpu/fused_blur.h"
#include "cpu/threads.h"
#include "volfilt/detail/executor.h"
#include "volfilt/memory.h"

namespace volfilt::engine {

/// The CPU's primitives, on pooled host memory.
class HostExecutor final : public detail::Executor {
 public:
  std::shared_ptr<void> allocate(std::int64_t bytes) override { return allocate_host(bytes); }

  void filter(const detail::Primitive& primitive, const ConstView& input,
              const View& output) override {
    std::visit([&](const auto& op) { run(op, input, output); }, primitive);
  }

  bool can_fuse(const detail::FusedBlur& blur, const ConstView& /*input*/) const override {
    return !blur.is_normalised();
  }

  void map(const detail::Formula& formula, const detail::Operands& operands,
           const View& output) override {
    cpu::map(formula, operands, output);
  }

  detail::ConstBuffer import(const ConstView& side) override { return {nullptr, side}; }

  bool reaches(const View& /*side*/) const override { return true; }

  void convert(const ConstView& input, const View& output, detail::Saturation saturation) override {
    note(cpu::convert(input, output), saturation);
  }

  void pointwise(const detail::Terms& terms, VoxelType arithmetic, const ConstView& input,
                 const View& output, detail::Saturation saturation) override {
    note(cpu::pointwise(terms, arithmetic, input, output), saturation);
  }

  void scan(const detail::Scan& scan, const ConstView& slab, const ConstView& mask) override {
    cpu::scan(scan, slab, mask);
  }
  void conclude(const detail::Scan& scan) override { cpu::conclude(scan); }
  void clear(void* memory, std::int64_t bytes) override { std::memset(memory, 0, bytes); }
  void read(const void* memory, void* host, std::int64_t bytes) override {
    std::memcpy(host, memory, bytes);
  }

  void survey(const ConstView& volume) override { tally_.range.include(cpu::value_range(volume)); }

  int cores() const override { return cpu::thread_count(); }
  std::int64_t saturating_voxels() const override { return 1 << 21; }

  std::int64_t scratch_bytes(const detail::Primitive& /*primitive*/, const ConstView& /*input*/,
                             const View& /*output*/) const override {
    return 0;
  }

  detail::Tally finish() override { return std::exchange(tally_, {}); }

 private:
  template <class Op>
  void run(const Op& op, const ConstView& input, const View& output) {
    cpu::filter(op, input, output);
  }

  static void run(const detail::Guest& guest, const ConstView& input, const View& output) {
    guest.on_cpu(input, output);
  }

  void run(const detail::FusedBlur& blur, const ConstView& input, const View& output) {
    note(cpu::blur(blur.separable, input, output), blur.saturation);
  }

  void note(std::int64_t saturated, detail::Saturation saturation) {
    if (saturation == detail::Saturation::Count) tally_.saturated_voxels += saturated;
  }

  detail::Tally tally_;
};

}  // namespace volfilt::engine
