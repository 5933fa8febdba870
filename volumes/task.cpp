#include "volfilt/detail/task.h"

namespace volfilt::detail {
namespace {

/// The region, halved along its longest axis until it is quick. Rows stay whole if they can.
Index3 piece_size(Index3 size, double fmas_per_voxel, int cores) {
  constexpr double kFmasPerCore = 4e9;          // A tenth of a second.
  constexpr std::int64_t kVoxelsPerCore = 256;  // Fewer would leave some idle.
  while (size.product() > kVoxelsPerCore * cores &&
         static_cast<double>(size.product()) * fmas_per_voxel > kFmasPerCore * cores) {
    const int axis = size.z > 1 && size.z >= size.y ? 2 : size.y > 1 ? 1 : 0;
    size[axis] = (size[axis] + 1) / 2;
  }
  return size;
}

}  // namespace

Checkpoint part_of(const Checkpoint& whole, std::int64_t round, std::int64_t rounds) {
  if (!whole) return {};
  return [&whole, round, rounds](double fraction) {
    whole((static_cast<double>(round) + fraction) / static_cast<double>(rounds));
  };
}

void Task::filter_all(const Primitive& primitive) const {
  if (output.box == input.box) return filter(primitive);
  const Buffer all = allocate_volume(executor, output.type, input.box);
  executor.filter(primitive, input, all.view);
  copy(all.view.cropped(output.box), output);
}

void Task::in_arithmetic_type(const std::function<void(const Task&)>& work) const {
  const VoxelType type = arithmetic_type(input.type, output.type);
  ConstBuffer from{nullptr, input};
  if (input.type != type) {
    const Buffer converted = allocate_volume(executor, type, input.box);
    copy(input, converted.view);
    from = {converted.memory, converted.view};
  }
  if (output.type == type) return work(between(from.view, output));
  const Buffer to = allocate_volume(executor, type, output.box);
  work(between(from.view, to.view));
  executor.convert(to.view, output, saturation);
}

void Task::filter_in_pieces(const Primitive& primitive, double fmas_per_voxel) const {
  if (!checkpoint) return filter(primitive);
  const Box& region = output.box;
  const double width = static_cast<double>(size_of(output.type)) / sizeof(float);
  const Index3 size = piece_size(region.size, width * fmas_per_voxel, executor.cores());
  Index3 counts;
  for (int axis = 0; axis < 3; ++axis) counts[axis] = (region.size[axis] - 1) / size[axis] + 1;
  for (std::int64_t i = 0; i < counts.product(); ++i) {
    if (i > 0) pass(i, counts.product());
    const Index3 offset{i % counts.x * size.x, i / counts.x % counts.y * size.y,
                        i / (counts.x * counts.y) * size.z};
    executor.filter(primitive, input,
                    output.cropped(Box{region.begin + offset, size}.clipped_to(region)));
  }
}

Buffer Task::recursion(const RecursiveGaussian& pass, const ConstView& from) const {
  const int axis = pass.axis;
  Buffer result =
      temporary(from.box.with_range(axis, output.box.begin[axis], output.box.end()[axis]));
  executor.filter(pass, from, result.view);
  return result;
}

ConstBuffer Task::fetch(const Placed& placed, const Box& box) const {
  const ConstView& side = placed.side.view;
  if (placed.to_side.only_shifts() && volume.contains(box) &&
      side.box.contains(placed.to_side(box))) {
    return executor.import(side.cropped(placed.to_side(box)).moved_to(box.begin));
  }
  const Buffer fetched = allocate_volume(executor, side.type, box);
  for_each_period(volume, box, [&](const Box& from, const Box& to) {
    const Rearrange move{side.box, Boundary::Zero, 0, placed.to_side};
    const ConstBuffer part = executor.import(side.cropped(move.source_of(from)));
    executor.filter(move, part.view, fetched.view.cropped(to).moved_to(from.begin));
  });
  return {fetched.memory, fetched.view};
}

ConstBuffer Task::fetch_as(VoxelType type, const Placed& placed, const Box& box) const {
  ConstBuffer fetched = fetch(placed, box);
  if (fetched.view.type == type) return fetched;
  const Buffer converted = allocate_volume(executor, type, box);
  copy(fetched.view, converted.view);
  return {converted.memory, converted.view};
}

ConstBuffer Task::fetch_mask(const Placed& placed, const Box& box) const {
  ConstBuffer fetched = fetch(placed, box);
  const VoxelType type = fetched.view.type;
  if (type == VoxelType::UInt8) return fetched;
  const Buffer bytes = allocate_volume(executor, VoxelType::UInt8, box);
  executor.pointwise({{Term::Kind::IsNonzero}}, selection_type(type), fetched.view, bytes.view,
                     Saturation::Ignore);
  return {bytes.memory, bytes.view};
}

void Task::deliver(const ConstView& made, const View& side) const {
  const std::int64_t frames = executor.frames();
  const View target = side.frame(frame).moved_to(made.box.begin).stacked(frames, side.frame_pitch);
  if (made.type == side.type && made.is_packed()) return executor.deliver(made, target);
  const std::shared_ptr<void> memory = executor.allocate(frames * side.bytes());
  const View packed =
      View::packed(memory.get(), side.type, made.box).stacked(frames, made.box.voxels());
  executor.convert(made, packed, is_integer(side.type) ? Saturation::Count : Saturation::Ignore);
  executor.deliver(packed, target);
}

View Task::reachable_part(const View& side) const {
  if (side.type != input.type || !executor.reaches(side)) return {};
  return part_of_side(side).frame(frame).stacked(executor.frames(), side.frame_pitch);
}

}  // namespace volfilt::detail
