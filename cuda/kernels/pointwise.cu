#include "kernels/launch.cuh"
#include "kernels/primitives.h"

// All threads take the same turn at each choice of a type or a term, and make it once for several
// voxels. So one kernel for each arithmetic serves every chain and every pair of types.
namespace volfilt::gpu {
namespace {

constexpr int kRows = 8;
constexpr int kMinBlocks = 4;
constexpr int kBytesPerThread = 64;

template <class T>
constexpr int kVoxelsPerThread = kBytesPerThread / sizeof(T);

/// All views start at the output's first voxel.
struct Chain {
  ConstView input;
  View output;
  detail::Term terms[detail::kMaxTerms];
  int length;
  std::int64_t last_width;  ///< Of the last row.
  std::int64_t reading_pitch;
};

/// A thread's voxels: every `kLanes`-th of `count`, from `first` on.
template <bool WithHalves>
struct Share {
  int3 first;
  int count;

  template <class Visitor>
  __device__ static void visit(VoxelType type, const Visitor& visitor) {
    if constexpr (WithHalves) {
      detail::visit_stored_type(type, visitor);
    } else {
      visit_type(type, visitor);
    }
  }

  template <class Voxel, class Void>
  __device__ auto* start(const BasicView<Void>& view) const {
    using Pointer = typename BasicView<Void>::template Pointer<Voxel>;
    return static_cast<Pointer>(view.data) +
           (blockIdx.y * view.frame_pitch + first.x + first.y * view.row_pitch +
            first.z * view.slice_pitch);
  }

  template <class T, int Count>
  __device__ void load(const ConstView& view, T (&values)[Count]) const {
    visit(view.type, [&](auto zero) {
      using Voxel = decltype(zero);
      const Voxel* const from = start<Voxel>(view);
      // All loads come first, so that they are in flight together.
      Voxel voxels[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) voxels[i] = i * kLanes < count ? from[i * kLanes] : Voxel{1};
#pragma unroll
      for (int i = 0; i < Count; ++i) values[i] = detail::convert_voxel<T>(voxels[i]).value;
    });
  }

  /// Returns how many saturated.
  template <class T, int Count>
  __device__ int store(const T (&values)[Count], const View& view) const {
    int saturated = 0;
    visit(view.type, [&](auto zero) {
      using Voxel = decltype(zero);
      Voxel* const to = start<Voxel>(view);
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const auto converted = detail::convert_voxel<Voxel>(values[i]);
        if (i * kLanes < count) to[i * kLanes] = converted.value;
        saturated += i * kLanes < count && converted.saturated;
      }
    });
    return saturated;
  }
};

template <class T, bool WithHalves>
__global__ void __launch_bounds__(kLanes* kRows, kMinBlocks)
    apply_terms(const __grid_constant__ Chain chain, const Tiling tiling, VoxelCount* saturated) {
  constexpr int kCount = kVoxelsPerThread<T>;
  int3 first = tiling.corner();
  first.x += static_cast<int>(threadIdx.x) % kLanes;
  first.y += static_cast<int>(threadIdx.x) / kLanes;
  const Index3 size = chain.output.box.size;
  if (first.y >= size.y) return;
  const Share<WithHalves> share{
      first, static_cast<int>(first.y + 1 < size.y ? size.x : chain.last_width) - first.x};

  T values[kCount];
  share.load(chain.input, values);
  for (int next = 0; next < chain.length; ++next) {
    const detail::Term& term = chain.terms[next];
    T operands[kCount];
    const bool has_operand = term.operand.data != nullptr;
    if (has_operand) share.load(term.operand, operands);
    term.visit<T>(
        [&](auto formula, T constant) {
#pragma unroll
          for (int i = 0; i < kCount; ++i)
            values[i] = formula(values[i], has_operand ? operands[i] : constant);
        },
        blockIdx.y * chain.reading_pitch);
  }
  const int count = share.store(values, chain.output);
  if (saturated != nullptr && count > 0) atomicAdd(saturated, count);
}

bool has_halves(const Chain& chain) {
  const auto reads_halves = [](const detail::Term& term) {
    return term.operand.data != nullptr && is_half(term.operand.type);
  };
  return is_half(chain.input.type) || is_half(chain.output.type) ||
         std::any_of(chain.terms, chain.terms + chain.length, reads_halves);
}

/// Lays packed volumes out as rows of one tile's width, so that no shape leaves lanes idle.
void reshape_if_packed(Chain& chain, std::int64_t width) {
  const auto is_packed = [](const detail::Term& term) {
    return term.operand.data == nullptr || term.operand.is_packed();
  };
  if (!chain.input.is_packed() || !chain.output.is_packed() ||
      !std::all_of(chain.terms, chain.terms + chain.length, is_packed))
    return;
  const std::int64_t voxels = chain.output.box.voxels();
  const std::int64_t rows = divide_up(voxels, width);
  chain.output.box.size = {width, rows, 1};
  chain.last_width = voxels - (rows - 1) * width;
  chain.input.row_pitch = chain.output.row_pitch = width;
  for (detail::Term& term : chain.terms) term.operand.row_pitch = width;
}

}  // namespace

void pointwise(const Queue& queue, const detail::Terms& terms, VoxelType arithmetic,
               const ConstView& input, const View& output, VoxelCount* saturated) {
  Chain chain{input.cropped(output.box), output, {}, 0, output.box.size.x, queue.reading_pitch};
  for (detail::Term term : terms) {
    if (term.operand.data != nullptr) term.operand = term.operand.cropped(output.box);
    chain.terms[chain.length++] = term;
  }
  visit_selection_type(arithmetic, [&](auto zero) {
    using T = decltype(zero);
    constexpr int kWidth = kLanes * kVoxelsPerThread<T>;
    reshape_if_packed(chain, kWidth);
    const Tiling tiling(to_int3(chain.output.box.size), {kWidth, kRows, 1});
    // With real arithmetic, the code for halves makes registers spill for all types.
    const auto kernel =
        has_halves(chain) ? apply_terms<T, true> : apply_terms<T, std::is_integral_v<T>>;
    Launcher(queue, kernel, kLanes * kRows)(tiling.blocks(), chain, tiling, saturated);
  });
}

void convert(const Queue& queue, const ConstView& input, const View& output,
             VoxelCount* saturated) {
  // Either holds every value, and needs no float64.
  const bool is_wide_integer = is_integer(input.type) && size_of(input.type) == 4;
  pointwise(queue, {}, is_wide_integer ? VoxelType::Int64 : selection_type(input.type), input,
            output, saturated);
}

}  // namespace volfilt::gpu
