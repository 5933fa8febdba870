#include "volfilt/detail/regrid.h"

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"

namespace volfilt::detail {

std::array<Rearrange::Line, 3> Rearrange::lines(const ConstView& input, const Box& output) const {
  const Index3 first = to_input(output.begin) - volume.begin;
  const Index3 skipped = input.box.begin - volume.begin;
  const Index3 pitch{1, input.row_pitch, input.slice_pitch};
  std::array<Line, 3> result{};
  for (int i = 0; i < 3; ++i) {
    const int axis = to_input.axis[i];
    result[i] = {static_cast<int>(first[axis]),
                 static_cast<int>(to_input.step[i]),
                 static_cast<int>(volume.size[axis]),
                 static_cast<int>(skipped[axis]),
                 pitch[axis],
                 boundary};
  }
  return result;
}

Box Rearrange::source_of(const Box& region) const {
  Box source = to_input(region);
  if (volume.contains(source)) return source;
  // The zero rule reads nothing beyond a face, and clamping keeps the box from being empty.
  const Boundary rule = boundary == Boundary::Zero ? Boundary::Clamp : boundary;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t start = volume.begin[axis];
    const std::int64_t size = volume.size[axis];
    const auto index_of = [&](std::int64_t i) {
      return start + source_index(i - start, size, rule);
    };
    std::int64_t first = index_of(source.end()[axis] - 1);
    std::int64_t last = first;
    for (std::int64_t i = 0; i < std::min(source.size[axis], 2 * size); ++i) {
      first = std::min(first, index_of(source.begin[axis] + i));
      last = std::max(last, index_of(source.begin[axis] + i));
    }
    source = source.with_range(axis, first, last + 1);
  }
  return source;
}

std::optional<Regrid> Regrid::then(const Regrid& next) const {
  const Lattice& second = next.move.to_input;
  if (!next.move.volume.contains(second(Box{{}, next.size}))) return std::nullopt;
  Regrid both{move, next.size, fill_fits};
  Lattice& map = both.move.to_input;
  map.origin = move.to_input(second.origin);
  for (int i = 0; i < 3; ++i) {
    map.axis[i] = move.to_input.axis[second.axis[i]];
    map.step[i] = move.to_input.step[second.axis[i]] * second.step[i];
  }
  return both;
}

void Regrid::validate() const {
  check_size(size, "result");
}

std::string Regrid::describe() const {
  const Lattice& map = move.to_input;
  std::string line = text("move voxels to ", to_string(size), ", from ", listed(map.origin));
  for (int i = 0; i < 3 && !map.only_shifts(); ++i) {
    line += text(i == 0 ? " along " : ",", map.step[i] < 0 ? "-" : "", axis_name(map.axis[i]));
  }
  if (move.volume.contains(map(Box{{}, size}))) return line;
  return move.boundary == Boundary::Zero ? text(line, ", filled with ", move.fill)
                                         : text(line, ", ", to_string(move.boundary));
}

Traits Regrid::traits() const {
  const bool fills = move.boundary == Boundary::Zero && move.fill != 0;
  const Values values = !fills ? Values::Keeps : fill_fits ? Values::Limits : Values::Maps;
  const bool reads_afar = move.to_input.axis[2] != 2 || move.boundary == Boundary::Wrap;
  return Traits(values, fill_fits ? Types::any() : Types::real(), Nan::Stays, {1},
                {"it moves voxels from one part to another"}, Expects::anything())
      .onto({size, move.to_input.affine(), reads_afar,
             [move = move](const Box& region) { return move.source_of(region); },
             move.to_input.axis == Lattice{}.axis});
}

void Regrid::enqueue(const Task& task) const {
  task.filter(move);
}

}  // namespace volfilt::detail
