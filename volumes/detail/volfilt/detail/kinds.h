#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "volfilt/description.h"
#include "volfilt/recipes.h"

// The kinds of value that parameters take. Each is read and checked here, once for all front ends.
namespace volfilt::detail {

/// What a front end gives: text, text for each of x, y and z, a flag, or what a file holds.
using Value = std::variant<std::string, std::array<std::string, 3>, bool, SideImage, KernelImage,
                           FieldImage, GridImage, Transforms, SideOutput>;

/// What a front end must know to make a `Value`.
struct Form {
  enum class Is {
    Flag,
    Number,
    Count,
    Numbers,  ///< Between commas.
    Choice,
    Lengths,  ///< One, or one for each axis.
    Indices,  ///< One for each axis.
    Taps,     ///< Numbers for each axis, or none.
    Letters,  ///< One for each axis.
    Mask,
    MaskToRead,  ///< It must be in host memory, or tell its bounds.
    Operand,     ///< A number or a volume.
    Kernel,
    Field,
    Grid,
    Transforms,  ///< The command line takes it more than once.
    Volume,      ///< In cubic mm, or in voxels.
    Axis,
    Labels,
    LabelChanges,
    Counts,  ///< Between commas.
    Output,  ///< A volume that the step writes.
    Word,
    Band,
  };

  Is is;
  std::string placeholder;  ///< Stands for the value in a command.
  std::string note = {};    ///< A sentence for the help.
  std::string type_name = {};
  std::vector<std::string> choices = {};
};

template <class T>
struct Kind {
  Form form;
  std::function<T(const Value&)> read;             ///< Throws `InvalidArgument`.
  std::function<std::string(const T&)> show = {};  ///< For a default.
};

namespace kinds {

enum class Allowed { Finite, NotNegative, Positive, Infinity, InfinityAndNan };

Kind<bool> flag();
Kind<double> number(Allowed allowed = Allowed::Finite);
/// In mm, and above 0.
Kind<double> distance();
Kind<std::int64_t> count();
Kind<std::vector<std::int64_t>> counts();
Kind<std::vector<double>> scales();
Kind<std::array<double, 2>> percentiles();

/// In mm unless it says otherwise.
Kind<Lengths> width();
/// These are in whole voxels unless they say otherwise.
Kind<Lengths> radius();
Kind<Lengths> extent();
/// It may be negative, and need not be whole.
Kind<Lengths> margin();
Kind<recipes::Length> volume();

/// 0 for x.
Kind<int> axis();
Kind<std::vector<std::int64_t>> labels();
Kind<std::map<std::int64_t, std::int64_t>> label_changes();

/// `missing` stands for an axis that the volume lacks.
Kind<Index3> indices(std::int64_t missing);
Kind<OneOrEach<recipes::Length>> spacing();
Kind<OneOrEach<std::int64_t>> size();
Kind<std::array<Taps, 3>> taps();
Kind<std::string> orientation();
/// Text that its step reads.
Kind<std::string> word(const char* placeholder);
Kind<std::string> band();

Kind<SideImage> mask();
Kind<SideImage> mask_to_read();
Kind<Operand> operand();
Kind<KernelImage> kernel();
Kind<FieldImage> field();
Kind<GridImage> grid();
Kind<Transforms> transforms();
Kind<SideOutput> output();

/// `subject` is what is chosen, for an error. The names are in the order of the enumerators.
Kind<int> place_among(const char* type_name, const char* subject, std::vector<std::string> names);

template <class Enum>
Kind<Enum> choice(const char* type_name, const char* subject, std::vector<std::string> names) {
  const Kind<int> place = place_among(type_name, subject, std::move(names));
  return {place.form,
          [read = place.read](const Value& value) { return static_cast<Enum>(read(value)); },
          [show = place.show](Enum value) { return show(static_cast<int>(value)); }};
}

Kind<Boundary> boundary();
Kind<Morphology::Shape> shape();
Kind<Interpolation> interpolation();

}  // namespace kinds
}  // namespace volfilt::detail
