#include "array.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <functional>

#include "engine/host_pool.h"
#include "released_gil.h"
#include "volfilt/error.h"
#include "volfilt/memory.h"

namespace volfilt::python {
namespace {

bool is_bool(nb::dlpack::dtype dtype) {
  return dtype == nb::dtype<bool>();
}

VoxelType voxel_type(nb::dlpack::dtype dtype) {
  if (is_bool(dtype)) return VoxelType::UInt8;
  if (dtype == nb::dlpack::dtype{static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float), 16, 1})
    return VoxelType::Float16;
  if (dtype == nb::dlpack::dtype{static_cast<std::uint8_t>(nb::dlpack::dtype_code::Bfloat), 16, 1})
    return VoxelType::BFloat16;
  for (int i = 0; i <= static_cast<int>(VoxelType::Float64); ++i) {
    const auto type = static_cast<VoxelType>(i);
    if (visit_type(type, [](auto zero) { return nb::dtype<decltype(zero)>(); }) == dtype) {
      return type;
    }
  }
  throw nb::type_error("voxels must be bool, integers or real numbers of up to 64 bits");
}

nb::ndarray<nb::numpy, std::uint8_t> pooled_bytes(std::int64_t count) {
  using Memory = std::shared_ptr<void>;
  auto memory = std::make_unique<Memory>();
  {
    const ReleasedGil released;  // The pool may wait for a GPU.
    *memory = allocate_host(count);
  }
  void* data = memory->get();
  const nb::capsule owner(memory.release(),
                          [](void* held) noexcept { delete static_cast<Memory*>(held); });
  return {data, {static_cast<std::size_t>(count)}, owner};
}

}  // namespace

Array::Array(nb::ndarray<nb::ro> array)
    : array_(std::move(array)), type_(voxel_type(array_.dtype())) {}

std::int64_t Array::length(int axis) const {
  if (axis < 0 || axis >= static_cast<int>(array_.ndim())) throw InvalidArgument("no such axis");
  return array_.shape_ptr()[axis];
}

bool Array::lies_in(const Axes& order, bool packed) const {
  std::int64_t extent = 1;
  for (const int axis : order) {
    if (length(axis) == 1) continue;
    const std::int64_t stride = array_.stride(axis);
    if (packed || axis == order.front() ? stride != extent : stride < extent) return false;
    extent += (length(axis) - 1) * stride;
  }
  return true;
}

std::pair<const std::byte*, const std::byte*> Array::address_range() const {
  const auto* first = static_cast<const std::byte*>(array_.data());
  const std::byte* end = first + size_of(type_);
  for (int axis = 0; axis < static_cast<int>(array_.ndim()); ++axis) {
    const std::int64_t span = (length(axis) - 1) * array_.stride(axis) * size_of(type_);
    (span < 0 ? first : end) += span;
  }
  return {first, end};
}

bool Array::overlaps(const Array& other) const {
  const auto [first, end] = address_range();
  const auto [other_first, other_end] = other.address_range();
  return std::less<>()(first, other_end) && std::less<>()(other_first, end);
}

View Array::volume(const Axes& axes) const {
  if (axes.size() > 3 || !lies_in(axes, false)) throw InvalidArgument("the axes make no volume");
  Index3 size{1, 1, 1};
  for (int i = 0; i < static_cast<int>(axes.size()); ++i) size[i] = length(axes[i]);
  const std::int64_t row = size.y > 1 ? array_.stride(axes[1]) : size.x;
  const std::int64_t slice = size.z > 1 ? array_.stride(axes[2]) : row * size.y;
  // DLPack has one type for both directions. The package checks that an output is writable.
  return {const_cast<void*>(array_.data()), type_, {{}, size}, row, slice};
}

std::vector<Frame> batches_of(const Array& input, const Array& output, const Axes& axes) {
  Axes others;
  for (int axis = 0; axis < static_cast<int>(output.get().ndim()); ++axis) {
    if (output.length(axis) > 1 && std::find(axes.begin(), axes.end(), axis) == axes.end())
      others.push_back(axis);
  }
  std::sort(others.begin(), others.end(),
            [&](int a, int b) { return output.get().stride(a) < output.get().stride(b); });

  std::vector<Frame> batches = {{input.volume(axes), output.volume(axes)}};
  for (const int axis : others) {
    const auto along = [&](const Array& array, const auto& view) {
      return view.stacked(output.length(axis), array.get().stride(axis));
    };
    const auto goes_on = [&](const Array& array, const ConstView& view) {
      return view.frames == 1 || array.get().stride(axis) == view.frames * view.frame_pitch;
    };
    const auto longer = [&](const Array& array, const auto& view) {
      return view.frames == 1 ? along(array, view)
                              : view.stacked(view.frames * output.length(axis), view.frame_pitch);
    };
    if (batches.size() == 1 && goes_on(input, batches[0].input) &&
        goes_on(output, batches[0].output)) {
      batches[0] = {longer(input, batches[0].input), longer(output, batches[0].output)};
      continue;
    }
    const auto after = [&](const Array& array, const auto& view) {
      return along(array, view).frame(1).stacked(view.frames, view.frame_pitch);
    };
    const std::size_t before = batches.size();
    for (std::size_t i = 0; i < before * (output.length(axis) - 1); ++i)
      batches.push_back({after(input, batches[i].input), after(output, batches[i].output)});
  }
  return batches;
}

void bind_array(nb::module_& module) {
  const auto listed = [](const Array& array, const std::int64_t* values) {
    return nb::tuple(nb::cast(std::vector<std::int64_t>(values, values + array.get().ndim())));
  };
  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::ndarray<nb::ro>>())
      .def_prop_ro("shape", [=](const Array& self) { return listed(self, self.get().shape_ptr()); })
      .def_prop_ro("strides",
                   [=](const Array& self) { return listed(self, self.get().stride_ptr()); })
      .def_prop_ro("dtype",
                   [](const Array& self) {
                     return is_bool(self.get().dtype()) ? "bool" : to_string(self.type());
                   })
      .def("lies_in", &Array::lies_in)
      .def("overlaps", &Array::overlaps)
      .def("await_transfers", [](const Array& self) {
        const ReleasedGil released;
        engine::HostPool::instance().await_transfers({self.get().data()});
      });
  module.def("pooled_bytes", &pooled_bytes);
}

}  // namespace volfilt::python
