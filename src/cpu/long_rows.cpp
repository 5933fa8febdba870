#include "cpu/long_rows.h"

#include <utility>

#include "cpu/filters.h"
#include "cpu/row_buffer.h"

namespace volfilt::cpu {

void on_long_rows(const Morphology& shape, const ConstView& input, const View& output,
                  const ShapeFilter& filter_rows) {
  constexpr std::int64_t kShortRow = 16;
  constexpr std::int64_t kLeastGain = 4;
  if (output.box.empty()) return;
  const Index3 size = output.box.size;
  const int axis = size.y >= size.z ? 1 : 2;
  if (input.box.size.x > kShortRow || size[axis] < kLeastGain * size.x) {
    return filter_rows(shape, input, output);
  }

  Lattice exchange;
  std::swap(exchange.axis[0], exchange.axis[axis]);
  Morphology exchanged = shape;
  std::swap(exchanged.radius.x, exchanged.radius[axis]);
  if (shape.semi_axes) std::swap((*exchanged.semi_axes)[0], (*exchanged.semi_axes)[axis]);

  const Box source = output.box.grown(shape.radius).clipped_to(input.box);
  const RowBuffer<std::byte> memory(input.cropped(source).bytes(), 2);
  const View from = View::packed(memory[0], input.type, exchange(source));
  const View to = View::packed(memory[1], input.type, exchange(output.box));
  filter(detail::Rearrange{input.box, Boundary::Zero, 0, exchange}, input, from);
  filter_rows(exchanged, from, to);
  filter(detail::Rearrange{to.box, Boundary::Zero, 0, exchange}, to, output);
}

}  // namespace volfilt::cpu
