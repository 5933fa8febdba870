// Volume files, and the headers by which images of any library meet the steps.

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array.h"
#include "cpu/threads.h"
#include "io/drafts.h"
#include "io/volume_file.h"
#include "released_gil.h"

namespace volfilt::python {
namespace {

using io::VolumeInfo;
using Path = std::filesystem::path;
using Rows = std::array<std::array<double, 4>, 3>;

VolumeInfo header_for(const Sizes& size, const Rows& affine, bool holds_labels) {
  VolumeInfo info;
  info.size = index_at(size);
  info.holds_labels = holds_labels;
  for (int i = 0; i < 3; ++i) {
    info.affine.rows[i] = {affine[i][0], affine[i][1], affine[i][2]};
    info.affine.shift[i] = affine[i][3];
  }
  if (!io::is_valid(info.affine)) throw InvalidArgument("the image's affine is flat or not finite");
  return info;
}

Rows affine_of(const VolumeInfo& info) {
  Rows affine{};
  for (int i = 0; i < 3; ++i) {
    const auto [x, y, z] = info.affine.rows[i];
    affine[i] = {x, y, z, info.affine.shift[i]};
  }
  return affine;
}

detail::Draft draft_for(const VolumeInfo& info, std::string_view dtype) {
  Description image = io::description_of(info);
  image.type = type_named(dtype);
  if (dtype == "bool") image.meaning = Description::Meaning::Mask;
  return detail::Draft(image);
}

template <class Side>
Side placed(const VolumeInfo& info, Side side) {
  side.place = {info.affine, info.oriented};
  return side;
}

/// Calls `visit` with each frame of a packed array that holds all that `info` declares.
template <class Visitor>
void for_each_frame(const VolumeInfo& info, const Array& array, const Visitor& visit) {
  if (array.type() != info.type ||
      static_cast<std::int64_t>(array.get().size()) != info.size.product() * info.frames)
    throw InvalidArgument("the array is not the one that the header describes");
  const View frames =
      View::packed(const_cast<void*>(array.get().data()), info.type, {{}, info.size})
          .stacked(info.frames, info.size.product());
  ReleasedGil released;
  for (std::int64_t i = 0; i < info.frames; ++i) {
    cpu::on_own_tasks(0, [&] { visit(frames.frame(i)); });
    released.check_signals();
  }
}

void read_into(io::VolumeReader& reader, const Array& array) {
  for_each_frame(reader.info(), array, [&](const View& frame) { reader.read_into(frame.data); });
}

/// Returns the warnings.
std::vector<std::string> write(const Path& path, VolumeInfo info, const Array& array,
                               std::optional<io::Compression> compression) {
  info.type = array.type();
  io::VolumeWriter writer(path, info, compression);
  for_each_frame(info, array, [&](const View& frame) { writer.write(frame); });
  writer.commit();
  return writer.warnings();
}

}  // namespace

void bind_files(nb::module_& module) {
  nb::class_<VolumeInfo>(module, "Header")
      .def(nb::new_(&header_for))
      .def_prop_ro("size", [](const VolumeInfo& self) { return sizes_of(self.size); })
      .def_prop_ro("dtype", [](const VolumeInfo& self) { return to_string(self.type); })
      .def_prop_ro("affine", &affine_of)
      .def_rw("frames", &VolumeInfo::frames)
      .def_rw("dimensions", &VolumeInfo::dimensions)
      .def_rw("frame_interval", &VolumeInfo::frame_interval)
      .def_ro("holds_labels", &VolumeInfo::holds_labels)
      .def_ro("has_new_scale", &VolumeInfo::has_new_scale)
      .def_ro("has_moved", &VolumeInfo::has_moved)
      .def("draft", &draft_for)
      .def("made_by", [](const VolumeInfo& self,
                         const detail::Draft& draft) { return io::made_by(draft, self); })
      .def("grid",
           [](const VolumeInfo& self) {
             return placed(self, GridImage{self.size, {}, self});
           })
      .def("place", &placed<SideImage>)
      .def("place_kernel", &placed<KernelImage>)
      .def("place_field", [](const VolumeInfo& self, FieldImage field, bool is_ras) {
        field.ras_vectors = is_ras;
        return placed(self, std::move(field));
      });
  nb::enum_<io::Compression>(module, "Compression")
      .value("NONE", io::Compression::None)
      .value("FAST", io::Compression::Fast)
      .value("DEFAULT", io::Compression::Default)
      .value("SMALL", io::Compression::Small);
  nb::class_<io::VolumeReader>(module, "Reader")
      .def("__init__", [](io::VolumeReader* self, const Path& path,
                          const std::string& series) { new (self) io::VolumeReader(path, series); })
      .def_prop_ro("header", &io::VolumeReader::info, nb::rv_policy::copy)
      .def_prop_ro("warnings", &io::VolumeReader::warnings)
      .def("read_into", &read_into);
  module.def("write", &write, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace volfilt::python
