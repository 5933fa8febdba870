#include "io/transform/transform_file.h"

#include <algorithm>

#include "io/strings.h"
#include "io/transform/classes.h"
#include "io/volume_file.h"
#include "volfilt/detail/text.h"

namespace volfilt::io {
namespace {

using transform::Stored;

/// Whether the first line that is not a comment starts with a number.
bool starts_with_number(std::string_view head) {
  if (starts_with(head, "\xef\xbb\xbf")) head.remove_prefix(3);
  while (starts_with(head = trimmed(head), "#")) {
    head.remove_prefix(std::min(head.find('\n'), head.size()));
  }
  return to_number<double>(head.substr(0, head.find_first_of(" \t\r\n,;"))).has_value();
}

/// What a file in neither format is, and what to do with it.
std::string diagnosis(std::string_view head) {
  const auto holds = [&](std::string_view part) { return head.find(part) != head.npos; };
  if (starts_with(head, "\x89HDF")) {
    return "HDF5 transforms are not supported; split it into .mat files and fields with ANTs' "
           "CompositeTransformUtil --disassemble";
  }
  if (starts_with(head, "MATLAB ")) {
    return "it is in MATLAB's format 5 or later, and ITK's transforms are in format 4; if it holds "
           "one, save it with -v4";
  }
  if (starts_with(head, "\xff\xfe") || starts_with(head, "\xfe\xff") ||
      holds({"T\0r\0a\0n\0s\0f\0o\0r\0m", 17})) {
    return "the text is in UTF-16; save it as UTF-8";
  }
  if (starts_with(head, "\x1f\x8b")) return "it is compressed; unpack it with gunzip";
  if (holds("MNI Transform File")) {
    return "MNI transforms are not supported; convert a linear one with FreeSurfer's "
           "lta_convert --inmni --outitk";
  }
  if (holds("nxforms")) {
    return "FreeSurfer's LTA transforms are not supported; convert it with lta_convert --inlta "
           "--outitk";
  }
  if (holds("(Transform ")) {
    return "elastix's parameter files are not supported; write a displacement field with "
           "transformix -def all";
  }
  if (starts_with_number(head)) {
    return "it is a bare matrix, as from FSL's FLIRT, whose coordinates are not ITK's; convert "
           "FLIRT's with c3d_affine_tool -ref FIXED -src MOVING FILE -fsl2ras -oitk OUT.tfm";
  }
  return "truncated, or not an ITK transform; give text that starts with '#Insight Transform "
         "File', or a .mat from ITK or ANTs";
}

std::vector<Stored> parse(const std::string& path) {
  FileSource file(path);
  std::string head(1 << 14, '\0');
  head.resize(file.read_up_to(head.data(), static_cast<std::int64_t>(head.size())));
  file.seek(0);
  if (transform::is_matlab(head)) return transform::parse_matlab(file);
  if (transform::is_text(head)) return transform::parse_text(file);
  throw Error(diagnosis(head));
}

bool is_composite(const Stored& stored) {
  return starts_with(stored.type, "CompositeTransform_");
}

/// Leaves only the parts of a CompositeTransform, or the file's one transform.
void unwrap(std::vector<Stored>& stored) {
  if (stored.empty()) throw Error("truncated: it holds no transform; copy or write it again");
  if (!is_composite(stored.front())) {
    if (stored.size() == 1) return;
    throw Error(detail::text("it holds ", stored.size(), " transforms, and no CompositeTransform ",
                             "before them to give their order; put each in a file of its own"));
  }
  const int dimensions = transform::Type(stored.front().type).dimensions;
  stored.erase(stored.begin());
  if (stored.empty()) {
    throw Error(
        "its CompositeTransform has no parts; ITK leaves them out of a .mat, so write it as .tfm");
  }
  for (const Stored& part : stored) {
    if (is_composite(part)) {
      throw Error("it has a CompositeTransform inside another; write it after FlattenTransform");
    }
    if (transform::Type(part.type).dimensions != dimensions) {
      throw Error("its CompositeTransform mixes 2D and 3D; write it again with only one of them");
    }
  }
}

}  // namespace

bool names_a_transform_file(const std::string& path) {
  const auto extensions = {".tfm", ".txt", ".mat", ".h5", ".hdf5", ".xfm", ".lta"};
  return std::any_of(extensions.begin(), extensions.end(),
                     [&](const char* extension) { return has_extension(path, extension); });
}

Transforms read_transforms(const std::string& path) {
  return naming_file(path, [&] {
    std::vector<Stored> stored = parse(path);
    unwrap(stored);
    // ITK applies the last one first.
    std::reverse(stored.begin(), stored.end());
    Transforms transforms;
    for (Stored& part : stored)
      transforms.push_back(transform::to_transform(std::move(part), path));
    return transforms;
  });
}

}  // namespace volfilt::io
