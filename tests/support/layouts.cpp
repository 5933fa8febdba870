#include "support/layouts.h"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <limits>
#include <sstream>

#include "support/volume.h"

namespace volfilt::test {
namespace {

static_assert(std::numeric_limits<Exact>::digits >= 64);

// Not NaN, which is often the right result and so would hide an unwritten voxel.
constexpr unsigned char kGuard = 0x5a;

}  // namespace

std::vector<Layout> layouts() {
  const Box wide{{}, {259, 9, 2}};
  const Box aligned{{}, {272, 9, 2}};
  const Box offset{{-3, 5, 7}, wide.size};
  const Box narrow{{2, -1, 0}, {3, 131, 11}};
  return {
      {"packed", wide, wide, wide, wide},
      {"aligned rows", wide, wide, aligned, aligned},
      {"gaps between slices", wide, wide, wide.grown({0, 1, 0}), wide.grown({0, 2, 0})},
      {"offset", offset, offset.grown({1, 1, 1}), offset.grown({2, 3, 1}), offset.grown({3, 1, 1})},
      {"narrow", narrow, narrow, narrow, narrow.grown({1, 0, 0})}};
}

GuardedVolume::GuardedVolume(VoxelType type, const Box& box, const Box& memory)
    : type_(type), box_(box), memory_(memory), bytes_(memory.voxels() * size_of(type), kGuard) {}

void GuardedVolume::fill(const Box& region, const std::vector<Exact>& values) {
  ASSERT_LE(static_cast<std::int64_t>(values.size()), region.voxels());
  const View to = whole();
  std::size_t next = 0;
  visit_type(type_, [&](auto zero) {
    for_each_position(region, [&](Index3 position) {
      const auto voxel = static_cast<decltype(zero)>(values[next++ % values.size()]);
      std::memcpy(to.address_of(position), &voxel, sizeof(voxel));
    });
  });
}

::testing::AssertionResult GuardedVolume::passes(
    std::size_t count, const std::function<std::string(std::size_t, Exact)>& fault) {
  const View from = whole();
  std::size_t next = 0;
  std::int64_t wrong = 0;
  std::ostringstream first;
  for_each_position(memory_, [&](Index3 position) {
    const auto* bytes = static_cast<const unsigned char*>(from.address_of(position));
    std::string found;
    if (box_.contains(Box{position, {1, 1, 1}})) {
      found = fault(next++ % count, visit_type(type_, [&](auto voxel) {
                      std::memcpy(&voxel, bytes, sizeof(voxel));
                      return static_cast<Exact>(voxel);
                    }));
    } else if (std::count(bytes, bytes + size_of(type_), kGuard) != size_of(type_)) {
      found = "a write outside the output";
    }
    if (!found.empty() && wrong++ == 0) {
      first << position.x << "," << position.y << "," << position.z << ": " << found;
    }
  });
  if (wrong == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << wrong << " voxels are wrong, first at " << first.str();
}

std::string exact_text(Exact value) {
  std::ostringstream text;
  text << std::setprecision(std::numeric_limits<Exact>::max_digits10) << value;
  return text.str();
}

}  // namespace volfilt::test
