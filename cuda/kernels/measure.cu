// Launches the scans of a measurement. One block draws the conclusions from each, so nothing goes
// to the host.

#include "kernels/gradient.h"
#include "kernels/launch.cuh"
#include "kernels/measure_moments.cuh"
#include "kernels/measure_otsu.cuh"
#include "kernels/measure_percentiles.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace measuring {
namespace {

constexpr int kLeastSegmentsPerWarp = 4;

template <class T>
void scan_as(const Queue& queue, const Scan& scan, const ConstView& slab, const ConstView& mask) {
  const auto segments = Segments<T>::of(slab, mask);
  const Scans scans{scan, queue.reading_pitch};
  const auto count_with = [&](auto kernel, const auto&... arguments) {
    const Launcher launch(queue, kernel, kCountingThreads);
    const auto useful = divide_up<std::int64_t>(segments.count(),
                                                kLeastSegmentsPerWarp * kCountingThreads / kLanes);
    launch(std::min(divide_up(launch.resident_blocks(), queue.frames()), useful), segments,
           arguments...);
  };
  if (scan.kind == Scan::Kind::Moments) {
    const detail::Bands bands(scan.volume.size);
    const std::int64_t skipped = (slab.box.begin.z - scan.volume.begin.z) * bands.per_slice;
    Launcher(queue, sum_bands<T>, kThreads)(slab.box.size.z * bands.per_slice, segments, bands,
                                            scans, skipped);
  } else if (scan.kind == Scan::Kind::Digit) {
    count_with(scan.digit == 0 ? count_digits<T, true> : count_digits<T, false>,
               detail::Digit(scan.type, scan.digit), scans);
  } else {
    detail::visit_otsu_type<T>(
        scan, [&](auto zero) { count_with(count_levels<T, decltype(zero)>, scans); });
  }
}

}  // namespace
}  // namespace measuring

void scan(const Queue& queue, const detail::Scan& scan, const ConstView& slab,
          const ConstView& mask) {
  using namespace measuring;
  if (scan.kind == Scan::Kind::Gradient) return scan_gradient(queue, scan, slab);
  if (scan.kind == Scan::Kind::Ranks) {
    const auto key_bytes = static_cast<int>(slab.box.voxels() * sizeof(std::uint64_t));
    return Launcher(queue, find_ranks, detail::Ranks::kRanks * kLanes, key_bytes)(
        1, StoredSource::of(slab, {}), Source<std::uint8_t>::of(mask, {}),
        {scan, queue.reading_pitch});
  }
  visit_type(slab.type, [&](auto zero) { scan_as<decltype(zero)>(queue, scan, slab, mask); });
}

void conclude(const Queue& queue, const detail::Scan& scan) {
  using namespace measuring;
  const Scans scans{scan, queue.reading_pitch};
  if (scan.kind == Scan::Kind::Moments) {
    const Index3 size = scan.volume.size;
    Launcher(queue, merge_bands, kThreads)(1, scans, detail::Bands(size).per_slice * size.z);
  } else if (scan.kind == Scan::Kind::Digit) {
    Launcher(queue, choose_digits, kThreads)(1, scans, detail::Digit(scan.type, scan.digit).shift,
                                             scan.digit + 1 == detail::digits_of(scan.type));
  } else if (scan.kind == Scan::Kind::Gradient) {
    conclude_gradient(queue, scan);
  } else {
    detail::visit_otsu_type(scan, [&](auto zero) {
      Launcher(queue, choose_level<decltype(zero)>, kThreads)(1, scans);
    });
  }
}

}  // namespace volfilt::gpu
