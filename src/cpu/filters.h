#pragma once

#include <cstdint>
#include <string>

#include "volfilt/detail/executor.h"
#include "volfilt/operations.h"
#include "volfilt/view.h"

// The CPU's primitives. Each makes `output.box`, which lies inside `input.box`, and applies its
// boundary rule at the faces of `input.box`. No bit of a result depends
// on the boxes, the pitches or the number of threads.
namespace volfilt::cpu {

/// Both views are float32, or both float64.
void filter(const Separable& operation, const ConstView& input, const View& output);
void filter(const Convolve& operation, const ConstView& input, const View& output);
void filter(const RecursiveGaussian& operation, const ConstView& input, const View& output);
void filter(const GradientMagnitude& operation, const ConstView& input, const View& output);
void filter(const Bilateral& operation, const ConstView& input, const View& output);
void filter(const detail::DiffusionStep& operation, const ConstView& input, const View& output);
void filter(const detail::Spectral& operation, const ConstView& input, const View& output);
void filter(const detail::PatchMeans& operation, const ConstView& input, const View& output);

/// Each of these says what it takes.
void filter(const detail::Rearrange& operation, const ConstView& input, const View& output);
void filter(const detail::Sample& operation, const ConstView& input, const View& output);
void filter(const detail::ResampleArgmax& operation, const ConstView& input, const View& output);
void filter(const detail::Distances& operation, const ConstView& input, const View& output);
void filter(const detail::Components& operation, const ConstView& input, const View& output);
void filter(const detail::BitMorphology& operation, const ConstView& input, const View& output);
void filter(const detail::BiasFit& operation, const ConstView& input, const View& output);
void filter(const detail::Relabel& operation, const ConstView& input, const View& output);

/// Both views have the same type.
void filter(const detail::Rank& operation, const ConstView& input, const View& output);
void filter(const Morphology& operation, const ConstView& input, const View& output);

/// Whether this build has FFTW. `Convolve::Method::Fft` needs it. The bits of that method do depend
/// on the boxes.
bool has_fft();

/// The most voxels in one transform, unless the kernel needs more.
inline constexpr std::int64_t kFftBlockVoxels = 1 << 22;

/// The operands cover the output and share its type, a real one. The output may be one of them.
void map(const detail::Formula& formula, const detail::Operands& operands, const View& output);

/// Between any two types, or a copy if they are the same. Returns how many voxels saturated.
std::int64_t convert(const ConstView& input, const View& output);

/// The same by way of `arithmetic`, a selection type, in which it applies the terms.
std::int64_t pointwise(const detail::Terms& terms, VoxelType arithmetic, const ConstView& input,
                       const View& output);

// As `detail::Executor` describes them.
void scan(const detail::Scan& scan, const ConstView& slab, const ConstView& mask);
void conclude(const detail::Scan& scan);

/// A whole measurement in one call.
detail::Moments moments_of(const ConstView& volume);
ValueRange value_range(const ConstView& volume);

/// Whether frames of one box and type look like several labels: whole numbers that mostly equal
/// their neighbours, as no scan's do.
bool looks_like_labels(const std::vector<ConstView>& frames);

/// The instruction set in use, such as "AVX2".
std::string instruction_set();

}  // namespace volfilt::cpu
