// Writes the sample files into the folder that is its argument.

#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "io/volume_file.h"

namespace {

using namespace volfilt;
using io::Vector3;

/// In mm towards the right, the front and the top of the head.
struct Ellipsoid {
  Vector3 centre;
  Vector3 radii;
  double value;

  bool contains(const Vector3& point) const {
    double squares = 0;
    for (int i = 0; i < 3; ++i) squares += std::pow((point[i] - centre[i]) / radii[i], 2);
    return squares <= 1;
  }
};

/// Each covers those before it. The values are those of a T1-weighted scan.
constexpr std::array<Ellipsoid, 12> kHead = {{
    {{0, 86, -30}, {10, 16, 20}, 150},  // Nose
    {{0, -4, 0}, {74, 92, 76}, 190},    // Scalp
    {{0, -4, 0}, {69, 87, 71}, 25},     // Skull
    {{0, -4, 0}, {63, 81, 65}, 50},     // Fluid
    {{0, -4, 0}, {60, 78, 62}, 110},    // Grey matter
    {{27, -4, 6}, {24, 60, 44}, 160},   // White matter
    {{-27, -4, 6}, {24, 60, 44}, 160},
    {{11, -4, 8}, {5, 26, 10}, 50},  // Ventricles, the left one larger
    {{-13, -4, 8}, {9, 32, 13}, 50},
    {{30, 62, -26}, {12, 12, 12}, 60},  // Eyes
    {{-30, 62, -26}, {12, 12, 12}, 60},
    {{34, 18, 8}, {11, 11, 11}, 240},  // A lesion, on the right only
}};

double tissue_at(const Vector3& point) {
  double value = 0;
  for (const Ellipsoid& part : kHead) value = part.contains(point) ? part.value : value;
  return value;
}

/// A grid in RAS order, centred on the origin.
io::VolumeInfo grid(Index3 size, const Spacing& spacing) {
  io::VolumeInfo info;
  info.size = size;
  for (int axis = 0; axis < 3; ++axis) {
    info.affine.rows[axis][axis] = spacing[axis];
    info.affine.shift[axis] = -0.5 * spacing[axis] * static_cast<double>(size[axis] - 1);
  }
  return info;
}

/// Saves `value_at` of each voxel's place in mm.
template <class T, class Function>
void save(const std::string& path, io::VolumeInfo info, Function value_at) {
  std::vector<T> voxels;
  for (std::int64_t i = 0; i < info.size.product(); ++i) {
    const Index3 index{i % info.size.x, i / info.size.x % info.size.y,
                       i / info.size.x / info.size.y};
    Vector3 point = info.affine.shift;
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] += info.affine.rows[axis][axis] * static_cast<double>(index[axis]);
    }
    voxels.push_back(static_cast<T>(value_at(point)));
  }
  info.type = voxel_type_of<T>();
  io::VolumeWriter writer(path, info);
  writer.write(view_of(voxels.data(), info.size));
  writer.commit();
}

void make_data(const std::string& folder) {
  const Spacing spacing = {2.5, 3, 4};
  // The standard fixes this generator's numbers, but not those of its distributions.
  const auto noisy_head = [random = std::mt19937()](const Vector3& point) mutable {
    const double tissue = tissue_at(point);
    return tissue == 0 ? 0 : tissue + static_cast<double>(random() % 21) - 10;
  };
  for (const char* name : {"/phantom.nii.gz", "/phantom.mha"}) {
    save<std::uint8_t>(folder + name, grid({64, 70, 40}, spacing), noisy_head);
  }

  const std::string kernels = folder + "/kernels/";
  save<float>(kernels + "ball.mha", grid({7, 5, 5}, spacing),
              [](const Vector3& point) { return io::dot(point, point) <= 8 * 8; });
  save<float>(kernels + "laplacian.mha", grid({3, 3, 3}, spacing), [&](const Vector3& point) {
    const double squared = io::dot(point, point);
    if (squared == 0)
      return -2 * (std::pow(spacing[0], -2) + std::pow(spacing[1], -2) + std::pow(spacing[2], -2));
    const int axes_off_centre = (point[0] != 0) + (point[1] != 0) + (point[2] != 0);
    return axes_off_centre == 1 ? 1 / squared : 0;
  });
  save<float>(kernels + "oblique_psf.nii", grid({9, 9, 5}, spacing), [](const Vector3& point) {
    const Vector3 in_sigmas = {(point[0] + point[1]) / std::sqrt(2) / 5,
                               (point[0] - point[1]) / std::sqrt(2) / 2, point[2] / 3};
    return std::exp(-0.5 * io::dot(in_sigmas, in_sigmas));
  });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw Error("usage: volfilt_make_data FOLDER");
    make_data(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
