#include "volfilt/detail/kinds.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/grids.h"
#include "volfilt/detail/strings.h"

namespace volfilt::detail::kinds {
namespace {

using Is = Form::Is;
using Unit = recipes::Length::Unit;
using Words = std::vector<std::string_view>;

[[noreturn]] void refuse(std::string_view word, const char* wanted) {
  throw InvalidArgument(text("'", word, "' is not ", wanted));
}

const std::string& text_of(const Value& value) {
  return std::get<std::string>(value);
}

Words between_commas(std::string_view value) {
  Words parts;
  for (std::size_t comma = 0; comma != std::string_view::npos; value.remove_prefix(comma + 1)) {
    comma = value.find(',');
    parts.push_back(trimmed(value.substr(0, comma)));
  }
  return parts;
}

/// An empty word stands for an axis that the volume lacks.
Words for_each_axis(const Value& value, bool one_serves_all) {
  if (const auto* each = std::get_if<std::array<std::string, 3>>(&value))
    return {each->begin(), each->end()};
  Words words = between_commas(text_of(value));
  if (words.size() == 1 && one_serves_all) words = {words[0], words[0], words[0]};
  if (words.size() != 3) {
    throw InvalidArgument(text(
        "'", text_of(value), "' has ", words.size(), words.size() == 1 ? " value" : " values",
        "; give ",
        one_serves_all ? "one, such as 1.5, or three, such as 2,2,0" : "three, for x, y and z"));
  }
  if (std::count(words.begin(), words.end(), "") > 0) refuse(text_of(value), "three values");
  return words;
}

double read_number(std::string_view word, Allowed allowed) {
  const std::optional<double> number = to_number<double>(trimmed(word));
  if (allowed >= Allowed::Infinity) {
    if (!number || (std::isnan(*number) && allowed == Allowed::Infinity)) refuse(word, "a number");
  } else if (!number || !std::isfinite(*number)) {
    refuse(word, "a finite number");
  }
  if (allowed == Allowed::NotNegative && *number < 0) refuse(word, "a number of 0 or more");
  if (allowed == Allowed::Positive && *number <= 0) refuse(word, "a number above 0");
  return *number;
}

std::vector<double> read_numbers(const std::string& list) {
  std::vector<double> numbers;
  for (const std::string_view word : between_commas(list)) {
    const std::optional<double> number = to_number<double>(word);
    if (!number || !std::isfinite(*number))
      refuse(word, "a finite number; write a list such as -1,0,1");
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<recipes::Length> read_length(std::string_view word, Unit unit) {
  const bool mm = ends_in(word, "mm");
  const bool voxels = ends_in(word, "vox");
  const auto number = to_number<double>(trimmed(word.substr(0, word.size() - (mm       ? 2
                                                                              : voxels ? 3
                                                                                       : 0))));
  if (!number || !std::isfinite(*number) || *number < 0) return std::nullopt;
  return recipes::Length{*number, mm ? Unit::Millimetres : voxels ? Unit::Voxels : unit};
}

/// A length in mm above 0.
std::optional<double> read_distance(std::string_view word) {
  const auto length = read_length(word, Unit::Millimetres);
  if (!length || length->unit != Unit::Millimetres || length->value == 0) return std::nullopt;
  return length->value;
}

/// `most_voxels` is 0 where a length in voxels need not be whole.
Kind<Lengths> lengths(Unit unit, std::int64_t most_voxels, const char* note) {
  const auto read = [=](const Value& value) {
    const Words words = for_each_axis(value, true);
    Lengths result;
    for (int axis = 0; axis < 3; ++axis) {
      const auto length = read_length(words[axis].empty() ? "0" : words[axis], unit);
      if (!length) refuse(words[axis], "a length of 0 or more, such as 2, 2mm or 1.5vox");
      const bool is_counted = most_voxels > 0 && length->unit == Unit::Voxels;
      if (is_counted && (length->value != std::floor(length->value) ||
                         length->value > static_cast<double>(most_voxels))) {
        throw InvalidArgument(
            text("in voxels it is a whole number up to ", most_voxels, ", not ", length->value));
      }
      result[axis] = *length;
    }
    return result;
  };
  return {
      {Is::Lengths, "LENGTH", note}, read, [](const Lengths& all) { return text(all[0].value); }};
}

std::int64_t read_label(std::string_view word) {
  const std::optional<std::int64_t> label = to_number<std::int64_t>(trimmed(word));
  if (!label) refuse(word, "a label, which is a whole number");
  return *label;
}

/// Two values serve an image of one slice.
template <class Read>
auto one_or_each(const Value& value, const Read& read) {
  using T = decltype(read(""));
  const auto* list = std::get_if<std::string>(&value);
  Words words = list != nullptr ? between_commas(*list) : Words{};
  if (words.size() == 1) return OneOrEach<T>(read(words[0]));
  if (words.size() == 2) return OneOrEach<T>(read(words[0]), read(words[1]), std::nullopt);
  words = for_each_axis(value, true);
  const auto along = [&](int axis) {
    return words[axis].empty() ? std::nullopt : std::optional(read(words[axis]));
  };
  return OneOrEach<T>(along(0), along(1), along(2));
}

template <class Number>
std::string with_commas(const std::vector<Number>& all) {
  std::string list;
  for (const Number number : all) list += text(list.empty() ? "" : ",", number);
  return list;
}

template <class Volume>
Kind<Volume> file(Is is) {
  return {{is, "FILE"}, [](const Value& value) { return std::get<Volume>(value); }};
}

}  // namespace

Kind<bool> flag() {
  return {{Is::Flag, ""}, [](const Value& value) { return std::get<bool>(value); }};
}

Kind<double> number(Allowed allowed) {
  return {{Is::Number, "X"},
          [allowed](const Value& value) { return read_number(text_of(value), allowed); },
          [](double value) { return text(value); }};
}

Kind<double> distance() {
  return {{Is::Number, "MM"}, [](const Value& value) {
            const std::optional<double> length = read_distance(trimmed(text_of(value)));
            if (!length) refuse(text_of(value), "a length in mm above 0");
            return *length;
          }};
}

Kind<std::int64_t> count() {
  const auto read = [](const Value& value) -> std::int64_t {
    const int number = to_number<int>(text_of(value)).value_or(-1);
    if (number < 0) refuse(text_of(value), "a count of 0 or more");
    return number;
  };
  return {{Is::Count, "N"}, read, [](std::int64_t value) { return text(value); }};
}

Kind<std::vector<std::int64_t>> counts() {
  const auto read = [](const Value& value) {
    std::vector<std::int64_t> all;
    for (const std::string_view word : between_commas(text_of(value)))
      all.push_back(count().read(std::string(word)));
    return all;
  };
  return {{Is::Counts, "LIST"}, read, with_commas<std::int64_t>};
}

Kind<std::vector<double>> scales() {
  const auto read = [](const Value& value) {
    std::vector<double> all;
    for (const std::string_view word : between_commas(text_of(value))) {
      const std::optional<double> length = read_distance(word);
      if (!length) refuse(word, "a length in mm above 0; write a list such as 1,2,4");
      all.push_back(*length);
    }
    return all;
  };
  return {{Is::Numbers, "LIST"}, read, with_commas<double>};
}

Kind<std::array<double, 2>> percentiles() {
  return {{Is::Numbers, "LOW,HIGH"}, [](const Value& value) {
            const std::vector<double> both = read_numbers(text_of(value));
            if (both.size() != 2 || both[0] < 0 || both[0] > both[1] || both[1] > 100) {
              refuse(text_of(value), "two percentiles that rise from 0 to 100, such as 0.5,99.5");
            }
            return std::array{both[0], both[1]};
          }};
}

Kind<Lengths> width() {
  return lengths(Unit::Millimetres, 0, "In mm, or as 2vox. One value, or one for each axis");
}

Kind<Lengths> radius() {
  return lengths(Unit::Voxels, kMaxWindowRadius,
                 "In voxels, or as 3mm. One value, or one for each axis");
}

Kind<Lengths> extent() {
  return lengths(Unit::Voxels, kMaxRadius,
                 "In voxels, or as 3mm, which rounds up. One value, or one for each axis");
}

Kind<Lengths> margin() {
  const auto read = [](const Value& value) {
    const Words words = for_each_axis(value, true);
    Lengths result;
    for (int axis = 0; axis < 3; ++axis) {
      const bool shrinks = starts_with(words[axis], "-");
      const auto length = read_length(
          words[axis].empty() ? "0" : words[axis].substr(shrinks ? 1 : 0), Unit::Voxels);
      if (!length) refuse(words[axis], "a length, such as 5mm, -5mm or 2vox");
      result[axis] = {shrinks ? -length->value : length->value, length->unit};
    }
    return result;
  };
  return {{Is::Lengths, "LENGTH", "In voxels, or as 5mm. One value, or one for each axis"}, read};
}

Kind<recipes::Length> volume() {
  const auto read = [](const Value& value) {
    const std::string_view word = trimmed(text_of(value));
    const auto volume = read_length(word.substr(0, word.size() - (ends_in(word, "mm3") ? 1 : 0)),
                                    Unit::Millimetres);
    if (!volume) refuse(word, "a volume of 0 or more, such as 50, 50mm3 or 50vox");
    return *volume;
  };
  return {{Is::Volume, "MM3", "In cubic mm, or as 50vox"}, read};
}

Kind<int> axis() {
  return {{Is::Axis, "x|y|z"}, place_among("", "axis", {"x", "y", "z"}).read};
}

Kind<std::vector<std::int64_t>> labels() {
  return {{Is::Labels, "LIST"}, [](const Value& value) {
            std::vector<std::int64_t> all;
            if (text_of(value).empty()) return all;
            for (const std::string_view word : between_commas(text_of(value)))
              all.push_back(read_label(word));
            return all;
          }};
}

Kind<std::map<std::int64_t, std::int64_t>> label_changes() {
  return {{Is::LabelChanges, "OLD:NEW,..."}, [](const Value& value) {
            std::map<std::int64_t, std::int64_t> all;
            if (text_of(value).empty()) return all;
            for (const std::string_view word : between_commas(text_of(value))) {
              const std::size_t colon = word.find(':');
              if (colon == std::string_view::npos)
                refuse(word, "an old label and a new one, such as 1:5");
              const std::int64_t to = read_label(word.substr(colon + 1));
              const auto change = all.emplace(read_label(word.substr(0, colon)), to).first;
              if (change->second != to)
                throw InvalidArgument(text("label ", change->first, " has two new values"));
            }
            return all;
          }};
}

Kind<Index3> indices(std::int64_t missing) {
  return {{Is::Indices, "X,Y,Z"}, [missing](const Value& value) {
            const Words words = for_each_axis(value, false);
            Index3 result;
            for (int axis = 0; axis < 3; ++axis) {
              result[axis] =
                  words[axis].empty() ? missing : to_number<int>(words[axis]).value_or(-1);
              if (result[axis] < 0) refuse(words[axis], "a whole number of voxels, of 0 or more");
            }
            return result;
          }};
}

Kind<OneOrEach<recipes::Length>> spacing() {
  const auto read = [](std::string_view word) {
    const auto length = read_length(word, Unit::Millimetres);
    if (!length || length->value == 0) refuse(word, "a spacing above 0, such as 1.5 or 2vox");
    return *length;
  };
  return {{Is::Lengths, "MM", "One value, or one for each axis. An axis stays as it is with 1vox"},
          [read](const Value& value) { return one_or_each(value, read); }};
}

Kind<OneOrEach<std::int64_t>> size() {
  const auto read = [](std::string_view word) {
    const std::int64_t count = to_number<std::int64_t>(word).value_or(0);
    if (count < 1) refuse(word, "a whole number of voxels, of 1 or more");
    return count;
  };
  return {{Is::Indices, "N", "One value, or one for each axis"},
          [read](const Value& value) { return one_or_each(value, read); }};
}

Kind<std::array<Taps, 3>> taps() {
  return {{Is::Taps, "TAPS"}, [](const Value& value) {
            std::array<Taps, 3> result;
            for (int axis = 0; axis < 3; ++axis) {
              const std::string& list = std::get<std::array<std::string, 3>>(value)[axis];
              if (!list.empty()) result[axis] = read_numbers(list);
            }
            return result;
          }};
}

Kind<std::string> orientation() {
  const auto read = [](const Value& value) {
    axes_towards(text_of(value));
    return text_of(value);
  };
  return {{Is::Letters, "LETTERS"}, read, [](const std::string& letters) { return letters; }};
}

Kind<SideImage> mask() {
  return file<SideImage>(Is::Mask);
}

Kind<SideImage> mask_to_read() {
  return file<SideImage>(Is::MaskToRead);
}

Kind<Operand> operand() {
  return {{Is::Operand, "X|FILE"}, [](const Value& value) -> Operand {
            if (const auto* volume = std::get_if<SideImage>(&value)) return *volume;
            return read_number(text_of(value), Allowed::Finite);
          }};
}

Kind<KernelImage> kernel() {
  return file<KernelImage>(Is::Kernel);
}

Kind<FieldImage> field() {
  return file<FieldImage>(Is::Field);
}

Kind<GridImage> grid() {
  return file<GridImage>(Is::Grid);
}

Kind<Transforms> transforms() {
  Kind<Transforms> kind = file<Transforms>(Is::Transforms);
  kind.form.note =
      "ITK's .tfm, .txt or .mat, a displacement field, or inverse:FILE. Repeat it for a list, in "
      "the order of antsApplyTransforms";
  return kind;
}

Kind<std::string> word(const char* placeholder) {
  return {{Is::Word, placeholder}, text_of};
}

Kind<std::string> band() {
  return {{Is::Band, "BAND", "In the output's name, {part} stands for each band"}, text_of};
}

Kind<SideOutput> output() {
  Kind<SideOutput> kind = file<SideOutput>(Is::Output);
  kind.form.note = "{dir} and {name} stand for each input's folder and name";
  return kind;
}

Kind<int> place_among(const char* type_name, const char* subject, std::vector<std::string> names) {
  const std::string choices = alternatives({names.begin(), names.end()});
  const auto read = [=](const Value& value) {
    const auto found = std::find(names.begin(), names.end(), text_of(value));
    if (found == names.end())
      throw InvalidArgument(text("unknown ", subject, " '", text_of(value), "'; use ", choices));
    return static_cast<int>(found - names.begin());
  };
  const auto show = [names](int place) { return names.at(place); };
  return {{Is::Choice, "NAME", "One of " + choices, type_name, std::move(names)}, read, show};
}

Kind<Boundary> boundary() {
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(Boundary::Mirror); ++i)
    names.emplace_back(to_string(static_cast<Boundary>(i)));
  return choice<Boundary>("Boundary", "boundary rule", std::move(names));
}

Kind<Morphology::Shape> shape() {
  return choice<Morphology::Shape>("Shape", "shape", {"box", "ball", "cross"});
}

Kind<Interpolation> interpolation() {
  return choice<Interpolation>("Interpolation", "interpolation",
                               {"linear", "nearest", "cubic", "sinc", "label"});
}

}  // namespace volfilt::detail::kinds
