#pragma once

#include <any>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "volfilt/error.h"
#include "volfilt/recipes.h"

// What steps are told of their input, and of the other volumes that they read.
namespace volfilt {

/// Along x, y and z, such as `{mm(2), mm(2), voxels(0)}`.
using Lengths = std::array<recipes::Length, 3>;

/// A value for all axes, or one for each.
template <class T>
class OneOrEach {
 public:
  using Each = std::array<std::optional<T>, 3>;

  /// It leaves out an axis of one voxel, so that a slice stays a slice.
  OneOrEach(T all) : each_{all, all, all}, is_one_(true) {}
  /// Only an axis of one voxel may be left unset.
  OneOrEach(std::optional<T> x, std::optional<T> y, std::optional<T> z) : each_{x, y, z} {}

  /// Unset for an axis that is left out. Throws `InvalidArgument`.
  Each along(Index3 size) const {
    Each result = each_;
    for (int axis = 0; axis < 3; ++axis) {
      if (size[axis] == 1 && is_one_) result[axis].reset();
      if (size[axis] > 1 && !result[axis])
        throw InvalidArgument("the image has three axes; give one value, or three");
    }
    return result;
  }

 private:
  Each each_;
  bool is_one_ = false;
};

/// All that is known of a volume but its voxels.
struct Description {
  enum class Meaning {
    Intensities,
    Labels,
    Mask,  ///< 0 and 1.
    MaskOrLabels,
  };

  Index3 size;
  VoxelType type = VoxelType::Float32;
  AffineMap to_space = {};
  bool oriented = true;  ///< If not, only the spacing of `to_space` is known.
  Meaning meaning = Meaning::Intensities;

  /// The axes that a step's names, such as "LHL", go through in turn: those of an array's order.
  std::array<int, 3> listed_axes = {0, 1, 2};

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

  /// If not, `crop` needs this: the least box that holds the mask within a box of its voxels, or an
  /// empty one.
  std::function<Box(const Box&)> bounds_within = {};
};

/// A second volume that a step writes, of a real type and of the size of the step's image. It lies
/// where the run's output does, and has a frame for each of the run's. Runs that share it must not
/// overlap in time.
struct SideOutput {
  View view;
  std::shared_ptr<void> owner = {};  ///< Keeps the voxels alive, unless the caller does.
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
  std::optional<double> longest = {};  ///< No component is longer. Without it, there are no slabs.
};

/// The grid of another volume. Without a `to_space`, it has the outer faces of the step's image.
struct GridImage {
  Index3 size;
  Place place = {};
  std::any header = {};  ///< What a front end needs to give its file the same geometry.
};

/// Takes a point of the output to a point of the input, in mm.
struct AffineTransform {
  enum class Space {
    Lps,        ///< The patient's, as in ITK.
    InputAxes,  ///< From the first voxel of the step's input, along its x, y and z.
  };

  AffineMap map;
  Space space = Space::Lps;
  int dimensions = 3;     ///< With 2, it leaves z alone and needs an image of one axial slice.
  std::string name = {};  ///< Of its file, for messages.
};

/// A field moves a point by its vector there, and leaves a point beyond its faces alone.
using Transform = std::variant<AffineTransform, FieldImage>;

/// In the order that a point of the output passes through them, as in `antsApplyTransforms`.
using Transforms = std::vector<Transform>;

enum class Interpolation {
  Linear,
  Nearest,  ///< A half rounds up.
  Cubic,    ///< The B-spline that passes through the voxels.
  Sinc,     ///< In a Lanczos window of radius 3.
  Label,    ///< The value with the largest linear weight, and the smaller on a tie.
};

}  // namespace volfilt
