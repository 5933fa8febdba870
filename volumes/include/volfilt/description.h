#pragma once

#include <optional>
#include <string>
#include <variant>

#include "volfilt/recipes.h"

// What steps are told of their input, and of the other volumes that they read.
namespace volfilt {

/// Along x, y and z, such as `{mm(2), mm(2), voxels(0)}`.
using Lengths = std::array<recipes::Length, 3>;

/// All that is known of a volume but its voxels.
struct Description {
  enum class Meaning {
    Intensities,
    Labels,
    Mask,  ///< 0 and 1.
  };

  Index3 size;
  VoxelType type = VoxelType::Float32;
  AffineMap to_space = {};
  bool oriented = true;  ///< If not, only the spacing of `to_space` is known.
  Meaning meaning = Meaning::Intensities;

  /// Whether a voxel can take this value with no change of type or meaning.
  bool can_hold(double value) const;
};

/// Where a second volume lies.
struct Place {
  /// Unset, it has the size and the grid of the program's input, or else of the step's.
  std::optional<AffineMap> to_space = {};
  bool oriented = true;
  std::string name = {};  ///< Of its file, for messages.
};

/// A mask or an operand. It may be flipped, permuted, larger or cropped against the image, on the
/// same lattice. Beyond its faces it is 0.
struct SideImage {
  SideVolume voxels;  ///< Their box starts at 0.
  Place place = {};
  bool can_be_read = false;  ///< Whether it is in host memory now, where a step can check it.
};

/// A number, or a volume of them.
using Operand = std::variant<double, SideImage>;

struct KernelImage {
  Kernel kernel;
  Place place = {};  ///< Only its spacing counts.
};

/// Displacements in mm.
struct FieldImage {
  VectorField vectors;
  Place place = {};
  bool ras_vectors = false;  ///< With a `to_space`: they are in RAS coordinates, and not in LPS.
  std::array<int, 3> components = {0, 1, 2};  ///< Without one: which lies along x, y and z.
};

}  // namespace volfilt
