#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::test {

/// A packed volume that owns its voxels. It starts poisoned, so that an unwritten voxel shows.
template <class T>
struct Volume {
  static constexpr T kPoison = std::is_floating_point_v<T> ? std::numeric_limits<T>::quiet_NaN()
                                                           : std::numeric_limits<T>::max() - 3;

  explicit Volume(const Box& where, T fill = kPoison) : box(where), voxels(where.voxels(), fill) {}
  explicit Volume(Index3 size, T fill = kPoison) : Volume(Box{{}, size}, fill) {}

  View view() { return View::packed(voxels.data(), voxel_type_of<T>(), box); }
  ConstView view() const { return ConstView::packed(voxels.data(), voxel_type_of<T>(), box); }

  T& operator[](Index3 position) { return voxels[view().offset_of(position)]; }
  T operator[](Index3 position) const { return voxels[view().offset_of(position)]; }

  Box box;
  std::vector<T> voxels;
};

template <class Visitor>
void for_each_position(const Box& box, Visitor&& visit) {
  for (std::int64_t z = box.begin.z; z < box.end().z; ++z) {
    for (std::int64_t y = box.begin.y; y < box.end().y; ++y) {
      for (std::int64_t x = box.begin.x; x < box.end().x; ++x) visit(Index3{x, y, z});
    }
  }
}

/// Uniform noise: from 0 to 100 in 8 bits or without a sign, otherwise from -1000 to 1000.
template <class T>
Volume<T> random_volume(Index3 size, unsigned seed = 1) {
  constexpr bool narrow = sizeof(T) == 1 || std::is_unsigned_v<T>;
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> value(narrow ? 0 : -1000, narrow ? 100 : 1000);
  Volume<T> volume(size);
  for (T& voxel : volume.voxels) voxel = static_cast<T>(value(random));
  return volume;
}

/// Weights of both signs and with no symmetry, so that a flip or a shift shows.
inline Taps random_taps(std::int64_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> value(-0.5, 1.0);
  Taps taps(count);
  for (double& tap : taps) tap = value(random) * 2 / static_cast<double>(count);
  return taps;
}

inline Separable random_separable(Index3 counts, Boundary boundary = Boundary::Clamp) {
  return {{random_taps(counts.x, 2), random_taps(counts.y, 3), random_taps(counts.z, 4)}, boundary};
}

inline Convolve random_convolve(Index3 size, Boundary boundary = Boundary::Clamp,
                                Convolve::Method method = Convolve::Method::Direct) {
  return {{size, random_taps(size.product(), 5)}, boundary, method};
}

template <class T>
bool same_bits(const Volume<T>& a, const Volume<T>& b) {
  return a.box == b.box &&
         std::memcmp(a.voxels.data(), b.voxels.data(), a.voxels.size() * sizeof(T)) == 0;
}

inline constexpr std::array<Boundary, 5> kBoundaries = {
    Boundary::Clamp, Boundary::Zero, Boundary::Wrap, Boundary::Reflect, Boundary::Mirror};

}  // namespace volfilt::test
