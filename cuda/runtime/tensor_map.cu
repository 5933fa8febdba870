#include "runtime/tensor_map.h"

#include <algorithm>

#include "runtime/driver.h"
#include "volfilt/detail/text.h"

namespace volfilt::gpu {
namespace {

__global__ void architecture_probe() {}

/// The engine only moves bits, so the size is all that matters.
CUtensorMapDataType element_of(std::int64_t bytes) {
  if (bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  if (bytes == 2) return CU_TENSOR_MAP_DATA_TYPE_UINT16;
  return bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32 : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

}  // namespace

bool has_tensor_copies() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, architecture_probe), "load code for this GPU");
  // See VOLFILT_TILE_SPACE.
  return attributes.ptxVersion >= 90 && (CUDART_VERSION >= 12080 || attributes.binaryVersion < 120);
}

CUtensorMap map_tensor(const ConstView& volume, int tile_columns, int tile_rows) {
  static const auto encode =
      driver_call<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const std::int64_t voxel = size_of(volume.type);
  const Index3 size = volume.box.size;
  // The pitch of an axis of one voxel is never used, but must still be valid.
  const auto stride = [&](std::int64_t pitch, std::int64_t length) {
    return static_cast<cuuint64_t>(length > 1 ? pitch * voxel : 16);
  };
  const cuuint64_t sizes[] = {cuuint64_t(size.x), cuuint64_t(size.y), cuuint64_t(size.z),
                              cuuint64_t(volume.frames)};
  const cuuint64_t strides[] = {stride(volume.row_pitch, size.y),
                                stride(volume.slice_pitch, size.z),
                                stride(volume.frame_pitch, volume.frames)};
  const cuuint32_t tile[] = {cuuint32_t(tile_columns), cuuint32_t(tile_rows), 1, 1};
  const cuuint32_t steps[] = {1, 1, 1, 1};

  CUtensorMap map;
  const CUresult status =
      encode(&map, element_of(voxel), 4, const_cast<void*>(volume.data), sizes, strides, tile,
             steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw DeviceError(detail::text("CUDA failed to map a ", to_string(size), " volume: error ",
                                   static_cast<int>(status)));
  }
  return map;
}

}  // namespace volfilt::gpu
