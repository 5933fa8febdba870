#pragma once

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "volfilt/detail/argmax.h"
#include "volfilt/detail/bias_fit.h"
#include "volfilt/detail/blur.h"
#include "volfilt/detail/components.h"
#include "volfilt/detail/distances.h"
#include "volfilt/detail/formulas.h"
#include "volfilt/detail/guest.h"
#include "volfilt/detail/mask_morphology.h"
#include "volfilt/detail/nlmeans.h"
#include "volfilt/detail/rank.h"
#include "volfilt/detail/rearrange.h"
#include "volfilt/detail/relabel.h"
#include "volfilt/detail/sample.h"
#include "volfilt/detail/separable_pair.h"
#include "volfilt/detail/spectrum.h"
#include "volfilt/detail/terms.h"
#include "volfilt/operations.h"
#include "volfilt/value_range.h"
#include "volfilt/view.h"

namespace volfilt::detail {

/// One iteration of a diffusion. Unless it is given the typical gradient, it measures its input.
struct DiffusionStep {
  Diffusion settings;
  const Reading* mean_square_gradient = nullptr;  ///< In the executor's memory.
};

/// The filters that each back end implements. The views of one that selects have any one
/// type, those from `Rearrange` on say what they take, and those of any other have a
/// real type.
using Primitive =
    std::variant<Separable, Convolve, RecursiveGaussian, Rank, Morphology, GradientMagnitude,
                 Bilateral, DiffusionStep, Rearrange, Sample, ResampleArgmax, Distances, Components,
                 Relabel, BitMorphology, BiasFit, FusedBlur, PatchMeans, Spectral, Guest>;

/// What an executor notes while it works.
struct Tally {
  std::int64_t saturated_voxels = 0;
  ValueRange range;
};

using Operands = std::vector<ConstView>;

/// A volume and the memory that holds it.
template <class ViewType>
struct BasicBuffer {
  std::shared_ptr<void> memory;
  ViewType view;
};
using Buffer = BasicBuffer<View>;
using ConstBuffer = BasicBuffer<ConstView>;

/// A back end, as the engine sees it: memory, and primitives that run in order on views of it.
///
/// A primitive makes `output.box`, which lies inside `input.box`, and applies its boundary rule at
/// the faces of `input.box`. It may still be running when the call returns.
///
/// An executor may work on a batch. Each call then serves all its frames, and a view whose
/// `frame_pitch` is 0 is the same for each.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Memory that may be dropped as soon as the last primitive that uses it has been called.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes) = 0;

  /// Only a `RecursiveGaussian` may write over its input, voxel for voxel.
  virtual void filter(const Primitive& primitive, const ConstView& input, const View& output) = 0;

  virtual bool can_fuse(const FusedBlur& /*blur*/, const ConstView& /*input*/) const {
    return false;
  }

  // These share the passes of a pair, where the back end has a kernel for it, and say if it had.
  // The sum is that of the three products which take the second filter along one axis.
  virtual bool try_products(const SeparablePair& /*pair*/, const ConstView& /*input*/,
                            const PairOutputs& /*outputs*/) {
    return false;
  }
  virtual bool try_sum(const SeparablePair& /*pair*/, const ConstView& /*input*/,
                       const View& /*output*/) {
    return false;
  }

  virtual std::int64_t frames() const { return 1; }

  /// The operands cover the output and share its type, a real one. The output may be one of them.
  virtual void map(const Formula& formula, const Operands& operands, const View& output) = 0;

  /// Between any two types, by way of `arithmetic`, a selection type. At most `kMaxTerms`.
  virtual void pointwise(const Terms& terms, VoxelType arithmetic, const ConstView& input,
                         const View& output, Saturation saturation) = 0;

  /// Adds some whole slices to a scan. The mask is uint8 and has their box, or it has no data.
  virtual void scan(const Scan& scan, const ConstView& slab, const ConstView& mask) = 0;

  /// Draws the conclusions from a scan that has had every slice.
  virtual void conclude(const Scan& scan) = 0;

  virtual void clear(void* memory, std::int64_t bytes) = 0;

  /// Waits for earlier primitives, and copies some of the executor's memory to the host.
  virtual void read(const void* memory, void* host, std::int64_t bytes) = 0;

  /// A part of a side volume, where primitives can read it.
  virtual ConstBuffer import(const ConstView& side) = 0;

  /// Whether primitives can write straight to a side output.
  virtual bool reaches(const View& /*side*/) const { return false; }

  /// Fills a side output from a packed volume of its type.
  virtual void deliver(const ConstView& made, const View& side) {
    convert(made, side, Saturation::Ignore);
  }

  /// Between any two types, or a copy if they are the same.
  virtual void convert(const ConstView& input, const View& output, Saturation saturation) = 0;

  /// Widens the tally's range to hold the values of a view of any type.
  virtual void survey(const ConstView& volume) = 0;

  /// How many CPU cores would be as quick at a filter that computes much.
  virtual int cores() const = 0;

  /// How many voxels it takes to keep the back end busy. Work that needs many temporary volumes
  /// goes in pieces of about this size.
  virtual std::int64_t saturating_voxels() const = 0;

  /// How much `filter` allocates for itself on views of these shapes.
  virtual std::int64_t scratch_bytes(const Primitive& primitive, const ConstView& input,
                                     const View& output) const = 0;

  /// Waits for all work. Returns what was noted since the last call.
  virtual Tally finish() = 0;
};

/// A back end whose memory lies across a bus. Transfers overlap primitives and each other.
class RemoteExecutor : public Executor {
 public:
  virtual std::int64_t available_memory() const = 0;

  /// Memory for the remote end of transfers. Dropping it waits for them.
  virtual std::shared_ptr<void> allocate_for_transfers(std::int64_t bytes) = 0;

  /// Later primitives wait for this. It does not wait for earlier ones. `remote` is packed.
  virtual void upload(const ConstView& host, const View& remote) = 0;

  /// This waits for earlier primitives. Later ones do not wait for it. `remote` is packed.
  virtual void download(const ConstView& remote, const View& host) = 0;

  /// Returns once all but the latest `pending` downloads have arrived.
  virtual void await_downloads(int pending) = 0;

  void deliver(const ConstView& made, const View& side) override {
    download(made, side);
    await_downloads(0);
  }
};

/// The layout of a volume between two primitives, with each row on a 16-byte boundary.
constexpr View aligned_layout(VoxelType type, const Box& box) {
  const std::int64_t unit = 16 / size_of(type);
  const std::int64_t row_pitch = (box.size.x + unit - 1) / unit * unit;
  return {nullptr, type, box, row_pitch, row_pitch * box.size.y};
}

constexpr std::int64_t aligned_bytes(VoxelType type, const Box& box) {
  return aligned_layout(type, box).slice_pitch * box.size.z * size_of(type);
}

template <class Allocator>
Buffer allocate_volume(Allocator& allocator, VoxelType type, const Box& box) {
  const std::int64_t bytes = aligned_bytes(type, box);
  const std::int64_t frames = allocator.frames();
  Buffer buffer{allocator.allocate(frames * bytes),
                aligned_layout(type, box).stacked(frames, bytes / size_of(type))};
  buffer.view.data = buffer.memory.get();
  return buffer;
}

}  // namespace volfilt::detail
