// The kernels that make each voxel from the same voxel of their inputs. scripts/sanitize runs this.

#include <cuda_runtime_api.h>

#include "kernels/primitives.h"
#include "support/convert_cases.h"
#include "support/device_volume.h"
#include "support/devices.h"
#include "support/map_cases.h"

namespace volfilt::test {
namespace {

/// Device memory with the pitches and alignment of a host view. It ends with the last voxel.
class Mirror {
 public:
  explicit Mirror(const ConstView& host)
      : view_{nullptr, host.type, host.box, host.row_pitch, host.slice_pitch},
        bytes_((host.offset_of(host.box.end() - Index3{1, 1, 1}) + 1) * size_of(host.type)) {
    const std::size_t skew = reinterpret_cast<std::uintptr_t>(host.data) % 16;
    void* memory = nullptr;
    gpu::check(cudaMalloc(&memory, skew + bytes_), "allocate");
    memory_.reset(memory);
    view_.data = static_cast<char*>(memory) + skew;
  }

  const View& view() const { return view_; }

  /// Leaves the gaps unwritten, so that a sanitizer sees a read of one.
  void upload_voxels(const ConstView& host) const {
    const std::int64_t voxel = size_of(host.type);
    for (Index3 at = host.box.begin; at.z < host.box.end().z; ++at.z) {
      gpu::check(cudaMemcpy2D(view_.address_of(at), host.row_pitch * voxel, host.address_of(at),
                              host.row_pitch * voxel, host.box.size.x * voxel, host.box.size.y,
                              cudaMemcpyDefault),
                 "copy");
    }
  }

  /// Runs `launch` with the gaps copied both ways too, so that the host sees a write to one.
  template <class Launch>
  void make(const View& host, Launch launch) const {
    gpu::check(cudaMemcpy(view_.data, host.data, bytes_, cudaMemcpyDefault), "copy");
    gpu::check(cudaDeviceSynchronize(), "finish");
    launch();
    gpu::check(cudaDeviceSynchronize(), "finish");
    gpu::check(cudaMemcpy(host.data, view_.data, bytes_, cudaMemcpyDefault), "copy");
  }

 private:
  View view_;
  std::size_t bytes_;
  std::unique_ptr<void, gpu::Release<cudaFree>> memory_;
};

class PointwiseKernels : public OnGpu {
 protected:
  static void convert(const gpu::Queue& on, const ConstView& input, const View& output,
                      gpu::VoxelCount* saturated) {
    const Mirror from(input);
    const Mirror to(output);
    from.upload_voxels(input);
    to.make(output, [&] { gpu::convert(on, from.view(), to.view(), saturated); });
  }
};

TEST_F(PointwiseKernels, Map) {
  const gpu::Queue on = default_queue();
  expect_right_maps(
      [&](const detail::Formula& formula, const detail::Operands& operands, const View& output) {
        const Mirror to(output);
        std::vector<Mirror> inputs;
        detail::Operands views;
        for (const ConstView& operand : operands) {
          const bool in_place = operand.data == output.data;
          if (!in_place) inputs.emplace_back(operand).upload_voxels(operand);
          views.emplace_back(in_place ? to.view() : inputs.back().view());
        }
        to.make(output, [&] { gpu::map(on, formula, views, to.view()); });
      });
}

TEST_F(PointwiseKernels, ConvertAddsToItsCount) {
  const gpu::Queue on = default_queue();
  expect_right_conversions([&](const ConstView& input, const View& output) {
    constexpr std::int64_t kEarlier = 0xffffffff;  // One more carries past 32 bits.
    const DeviceVolume count(Volume<std::int64_t>(Index3{1, 1, 1}, kEarlier));
    convert(on, input, output, static_cast<gpu::VoxelCount*>(count.view().data));
    return count.download().voxels[0] - kEarlier;
  });
}

TEST_F(PointwiseKernels, ConvertWithoutACount) {
  const gpu::Queue on = default_queue();
  expect_right_conversions([&](const ConstView& input, const View& output) {
    convert(on, input, output, nullptr);
    return std::nullopt;
  });
}

}  // namespace
}  // namespace volfilt::test
