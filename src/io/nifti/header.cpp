#include "io/nifti/header.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "volfilt/error.h"

namespace volfilt::io::nifti {
namespace {

using namespace std::string_view_literals;

/// In the order of `VoxelType`.
constexpr std::array<std::int64_t, 10> kDatatypes = {2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64};

/// Where a field is stored, and as what.
template <class Stored>
struct At {
  std::size_t offset;
};

/// Calls `visit(field, place)` for each field, with its place in the header's version.
template <class Visitor>
void for_each_field(Header& header, const Visitor& visit) {
  using std::int16_t, std::int32_t, std::int64_t, std::uint8_t;
  const auto field = [&](auto& value, auto in_version_1, auto in_version_2) {
    if (header.version == Version::Nifti2) return visit(value, in_version_2);
    visit(value, in_version_1);
  };
  field(header.dim, At<int16_t>{40}, At<int64_t>{16});
  field(header.datatype, At<int16_t>{70}, At<int16_t>{12});
  field(header.bitpix, At<int16_t>{72}, At<int16_t>{14});
  field(header.pixdim, At<float>{76}, At<double>{104});
  field(header.vox_offset, At<float>{108}, At<int64_t>{168});
  field(header.scl_slope, At<float>{112}, At<double>{176});  // SPM scales Analyze here too.
  field(header.scl_inter, At<float>{116}, At<double>{184});
  field(header.descrip, At<char>{148}, At<char>{240});
  field(header.aux_file, At<char>{228}, At<char>{320});
  if (header.version == Version::Analyze) return visit(header.spm_origin, At<int16_t>{253});
  field(header.dim_info, At<uint8_t>{39}, At<uint8_t>{524});
  field(header.intent_p, At<float>{56}, At<double>{80});
  field(header.intent_code, At<int16_t>{68}, At<int32_t>{504});
  field(header.slice_start, At<int16_t>{74}, At<int64_t>{224});
  field(header.slice_end, At<int16_t>{120}, At<int64_t>{232});
  field(header.slice_code, At<uint8_t>{122}, At<int32_t>{496});
  field(header.xyzt_units, At<uint8_t>{123}, At<int32_t>{500});
  field(header.slice_duration, At<float>{132}, At<double>{208});
  field(header.toffset, At<float>{136}, At<double>{216});
  field(header.qform_code, At<int16_t>{252}, At<int32_t>{344});
  field(header.sform_code, At<int16_t>{254}, At<int32_t>{348});
  field(header.quatern, At<float>{256}, At<double>{352});
  field(header.qoffset, At<float>{268}, At<double>{376});
  field(header.srow, At<float>{280}, At<double>{400});
  field(header.intent_name, At<char>{328}, At<char>{508});
}

template <class Value, class Stored>
void load(Value& value, At<Stored> place, const std::string& bytes, bool big_endian) {
  if constexpr (std::is_arithmetic_v<Value>) {
    Stored stored;
    char* raw = reinterpret_cast<char*>(&stored);
    bytes.copy(raw, sizeof(Stored), place.offset);
    if (big_endian) std::reverse(raw, raw + sizeof(Stored));
    value = static_cast<Value>(stored);
  } else {
    for (auto& element : value) {
      load(element, place, bytes, big_endian);
      place.offset += sizeof(Stored);
    }
  }
}

template <class Value, class Stored>
void store(const Value& value, At<Stored> place, std::string& bytes) {
  if constexpr (std::is_arithmetic_v<Value>) {
    const auto stored = static_cast<Stored>(value);
    std::memcpy(&bytes[place.offset], &stored, sizeof(Stored));
  } else {
    for (const auto& element : value) {
      store(element, place, bytes);
      place.offset += sizeof(Stored);
    }
  }
}

std::size_t magic_offset(Version version) {
  return version == Version::Nifti2 ? 4 : 344;
}

std::string_view magic(Version version, bool pair) {
  if (version == Version::Nifti2) return pair ? "ni2\0"sv : "n+2\0"sv;
  return pair ? "ni1\0"sv : "n+1\0"sv;
}

/// A header starts with its own size, which gives away the version and the byte order.
Header identify(const std::string& start) {
  Header header;
  for (const Version version : {Version::Nifti1, Version::Nifti2}) {
    for (const bool big_endian : {false, true}) {
      header.version = version;
      header.big_endian = big_endian;
      std::int64_t size = 0;
      load(size, At<std::int32_t>{0}, start, big_endian);
      if (size == header.size()) return header;
    }
  }
  if (start.compare(0, 2, "\x1f\x8b") == 0) {
    throw Error("no NIfTI header, because it was compressed twice; gunzip it once");
  }
  throw Error("it does not start with a NIfTI or Analyze header");
}

}  // namespace

VoxelType Header::voxel_type() const {
  const auto* found = std::find(kDatatypes.begin(), kDatatypes.end(), datatype);
  if (found != kDatatypes.end()) return static_cast<VoxelType>(found - kDatatypes.begin());
  const bool colour = datatype == 128 || datatype == 2304;
  if (colour || datatype == 32 || datatype == 1792 || datatype == 2048) {
    throw Error(std::string("its voxels are ") + (colour ? "colours" : "complex") +
                ", and volfilt filters scalar volumes; save each component on its own");
  }
  throw Error("unsupported voxel type: NIfTI datatype " + std::to_string(datatype));
}

void Header::set_voxel_type(VoxelType type) {
  datatype = kDatatypes[static_cast<int>(type)];
  bitpix = 8 * size_of(type);
}

Header read_header(ByteSource& source) {
  std::string bytes(4, '\0');
  source.read(bytes.data(), 4);
  Header header = identify(bytes);
  bytes.resize(header.size());
  source.read(&bytes[4], header.size() - 4);

  const std::string found = bytes.substr(magic_offset(header.version), 4);
  header.pair = found != magic(header.version, false);
  if (header.pair && found != magic(header.version, true)) {
    if (header.version == Version::Nifti2) throw Error("corrupt: the header has no NIfTI-2 magic");
    header.version = Version::Analyze;
  }
  for_each_field(header,
                 [&](auto& value, auto place) { load(value, place, bytes, header.big_endian); });
  return header;
}

std::string encode(Header header) {
  std::string bytes(header.size() + 4, '\0');
  store(header.size(), At<std::int32_t>{0}, bytes);
  bytes.replace(magic_offset(header.version), 4, magic(header.version, false));
  if (header.version == Version::Nifti2) bytes.replace(8, 4, "\r\n\x1a\n");

  bytes[header.size()] = header.extensions.empty() ? 0 : 1;
  for (const Extension& extension : header.extensions) {
    const std::size_t start = bytes.size();
    const std::size_t size = (8 + extension.content.size() + 15) / 16 * 16;
    bytes.resize(start + size);
    store(size, At<std::int32_t>{start}, bytes);
    store(extension.code, At<std::int32_t>{start + 4}, bytes);
    bytes.replace(start + 8, extension.content.size(), extension.content);
  }

  header.vox_offset = static_cast<double>(bytes.size());
  for_each_field(header, [&](const auto& value, auto place) { store(value, place, bytes); });
  return bytes;
}

}  // namespace volfilt::io::nifti
