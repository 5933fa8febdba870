#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "cpu/threads.h"
#include "volfilt/detail/bias_plan.h"

// Evaluates the spline of a bias field, band by band.
namespace volfilt::cpu {

/// Shares out `count` items, each of which costs about as much as `voxels`.
inline void in_parallel(int count, int voxels,
                        const std::function<void(int first, int end)>& work) {
  constexpr std::int64_t kTaskVoxels = 1 << 13;
  parallel_for(count, std::max<std::int64_t>(kTaskVoxels / voxels, 1),
               [&](std::int64_t first, std::int64_t end) {
                 work(static_cast<int>(first), static_cast<int>(end));
               });
}

/// The same for the bands of all slices.
inline void for_bands(const detail::Spline& spline,
                      const std::function<void(int first, int end)>& work) {
  in_parallel(spline.bands() * spline.z.voxels, spline.x.voxels * spline.band_rows, work);
}

inline void tabulate(const detail::Spline& spline) {
  for (int i = 0; i < spline.table_size(); ++i) spline.tabulate(i);
}

/// The four control values along y of each column of a band.
class BandCurves {
 public:
  explicit BandCurves(const detail::Spline& spline) : spline_(spline), points_(spline.x.points()) {
    for (std::vector<float>& row : rows_) row.resize(spline.x.voxels);
  }

  void load(const float* lattice, int band, int z, detail::Stretch part) {
    for (int j = 0; j < 4; ++j) {
      for (int cx = 0; cx < spline_.x.points(); ++cx)
        points_[cx] = spline_.in_slice(lattice, spline_.z.knots[z], cx, spline_.span_of(band) + j);
      for (int x = part.first; x < part.end; ++x) {
        const detail::Knot& knot = spline_.x.knots[x];
        const float* near = &points_[knot.span];
        rows_[j][x] = detail::blend(knot.value, {near[0], near[1], near[2], near[3]});
      }
    }
  }

  void evaluate(int y, detail::Stretch part, float* __restrict values) const {
    const detail::Four weights = spline_.y.knots[y].value;
    for (int x = part.first; x < part.end; ++x)
      values[x] = detail::blend(weights, {rows_[0][x], rows_[1][x], rows_[2][x], rows_[3][x]});
  }

 private:
  const detail::Spline& spline_;
  std::vector<float> points_;
  std::array<std::vector<float>, 4> rows_;
};

/// Also writes the field, if that view has data.
template <class T>
void divide_by_field(const detail::Spline& spline, const float* lattice, const ConstView& input,
                     const View& output, const View& field) {
  tabulate(spline);
  const int width = spline.x.voxels;
  for_bands(spline, [&](int first, int end) {
    BandCurves curves(spline);
    std::vector<float> spare(width);
    for (int i = first; i < end; ++i) {
      const detail::Stretch band = spline.rows_of(i % spline.bands());
      curves.load(lattice, i % spline.bands(), i / spline.bands(), {0, width});
      for (int y = band.first; y < band.end; ++y) {
        const Index3 start = input.box.begin + Index3{0, y, i / spline.bands()};
        float* factors = field.data != nullptr ? field.at<float>(start) : spare.data();
        curves.evaluate(y, {0, width}, factors);
        for (int x = 0; x < width; ++x) factors[x] = detail::plain::exp(factors[x]);
        const T* from = input.at<T>(start);
        T* to = output.at<T>(start);
        for (int x = 0; x < width; ++x) to[x] = from[x] / factors[x];
      }
    }
  });
}

}  // namespace volfilt::cpu
