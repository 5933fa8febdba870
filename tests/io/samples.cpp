#include "io/samples.h"

#include <numeric>

#include "io/volume_file.h"

namespace volfilt::test {
namespace {

using namespace std::string_literals;

std::string stored_block(const std::string& bytes) {
  const auto size = static_cast<double>(bytes.size());
  return "\1" + bytes_of<std::uint16_t>({size, 0xffff - size}) + bytes;
}

}  // namespace

Loaded load(const std::string& path) {
  io::VolumeReader reader(path);
  Loaded loaded{reader.info(), {}, reader.warnings()};
  for (std::int64_t t = 0; t < loaded.info.frames; ++t) {
    const ConstView frame = reader.read();
    visit_type(frame.type, [&](auto zero) {
      const auto* first = frame.at<decltype(zero)>({});
      std::copy_n(first, frame.box.voxels(), std::back_inserter(loaded.values));
    });
  }
  return loaded;
}

void save(const std::string& path, const io::VolumeInfo& info, const std::vector<double>& values) {
  const std::string bytes =
      visit_type(info.type, [&](auto zero) { return bytes_of<decltype(zero)>(values); });
  io::VolumeWriter writer(path, info);
  for (std::size_t at = 0; at < bytes.size(); at += info.size.product() * size_of(info.type)) {
    writer.write(ConstView::packed(&bytes[at], info.type, {{}, info.size}));
  }
  writer.commit();
}

io::VolumeInfo grid(Index3 size, const Spacing& spacing, std::int64_t frames) {
  io::VolumeInfo info;
  info.size = size;
  info.frames = frames;
  for (int axis = 0; axis < 3; ++axis) info.affine.rows[axis][axis] = spacing[axis];
  return info;
}

std::vector<double> sample_values() {
  std::vector<double> values(24);
  std::iota(values.begin(), values.end(), 100);
  return values;
}

NiftiSample::NiftiSample(int version, bool msb)
    : big_endian(msb),
      header(version == 1 ? 352 : 544, '\0'),
      voxels(bytes_of<std::int16_t>(sample_values(), msb)) {
  const std::vector<double> dim = {3, 4, 3, 2, 1, 1, 1, 1};
  const std::vector<double> pixdim = {1, 2, 3, 4, 1, 1, 1, 1};
  if (version == 1) {
    set<std::int32_t>(0, {348}).set<std::int16_t>(40, dim).set<std::int16_t>(70, {4, 16});
    set<float>(76, pixdim).set<float>(108, {352, 1}).set(344, "n+1");
  } else {
    set<std::int32_t>(0, {540}).set<std::int64_t>(16, dim).set<std::int16_t>(12, {4, 16});
    set<double>(104, pixdim).set<std::int64_t>(168, {544}).set<double>(176, {1});
    set(4, "n+2\0\r\n\x1a\n"s);
  }
}

NiftiSample& NiftiSample::set(std::size_t offset, const std::string& bytes) {
  header.replace(offset, bytes.size(), bytes);
  return *this;
}

NiftiSample& NiftiSample::sform(int code, const std::vector<double>& rows) {
  return set<std::int16_t>(254, {1.0 * code}).set<float>(280, rows);
}

NiftiSample& NiftiSample::qform(int code, const std::vector<double>& quatern_and_offset) {
  return set<std::int16_t>(252, {1.0 * code}).set<float>(256, quatern_and_offset);
}

NiftiSample& NiftiSample::extension(int code, const std::string& content) {
  const auto size = static_cast<double>(content.size() + 8);
  header += bytes_of<std::int32_t>({size, 1.0 * code}, big_endian) + content;
  return set(348, "\1").set<float>(108, {static_cast<double>(header.size())});
}

std::string gzip(const std::string& bytes, const std::string& name) {
  std::uint32_t crc = 0xffffffff;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  return "\x1f\x8b\x08"s + (name.empty() ? '\0' : '\x08') + "\0\0\0\0\0\3"s +
         (name.empty() ? "" : name + '\0') + stored_block(bytes) +
         bytes_of<std::uint32_t>({1.0 * ~crc, static_cast<double>(bytes.size())});
}

std::string zlib(const std::string& bytes) {
  int low = 1;
  int high = 0;
  for (const unsigned char byte : bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return "\x78\x01" + stored_block(bytes) + bytes_of<std::uint16_t>({1.0 * high, 1.0 * low}, true);
}

}  // namespace volfilt::test
