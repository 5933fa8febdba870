#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "cpu/convert.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
#include "ndimage/kernels.h"

namespace volfilt::ndimage {
namespace {

constexpr int kLongestRun = 512;

/// Where the stretch of voxels that are equal to `run[x]` ends.
template <class T>
int end_of_equals(const T* run, int x, int count) {
  constexpr int kAtOnce = 32 / sizeof(T);
  if (x + 1 == count || run[x] != run[x + 1]) return x + 1;
  const auto bytes_at = [run](int i) -> const void* { return run + i; };
  while (x + kAtOnce < count && std::memcmp(bytes_at(x), bytes_at(x + 1), kAtOnce * sizeof(T)) == 0)
    x += kAtOnce;
  while (x + 1 < count && run[x] == run[x + 1]) ++x;
  return x + 1;
}

struct Stretch {
  int row;
  int begin;
  int end;
};

/// Lists those of one wanted label each, and returns where the list ends.
template <class T>
Stretch* find_stretches(const T* labels, int count, const Totals::Rows rows, Stretch* next) {
  for (int x = 0; x < count;) {
    const Stretch found{rows.of(static_cast<double>(labels[x])), x,
                        end_of_equals(labels, x, count)};
    *next = found;
    next += found.row != rows.count ? 1 : 0;
    x = found.end;
  }
  return next;
}

template <class Each>
class Table {
 public:
  /// It has a last row for what is not wanted.
  Table(const Totals::Bound& op, const ConstView& labels)
      : op_(op), labels_(labels), rows_(std::int64_t{op.rows.count} * op.bins + 1, blank()) {}

  void add(const cpu::Stretches& part) {
    const cpu::Conversion load(op_.values.type, VoxelType::Float64);
    std::array<Stretch, kLongestRun> stretches;
    std::array<double, kLongestRun> values{};
    part.for_each(kLongestRun, [&](Index3 first, std::int64_t count) {
      const Stretch* const end = visit_type(labels_.type, [&](auto zero) {
        return find_stretches(labels_.at<decltype(zero)>(first), static_cast<int>(count), op_.rows,
                              stretches.data());
      });
      if (Each::kReadsValues && end != stretches.data())
        load(op_.values.address_of(first), values.data(), count);
      for (const Stretch* each = stretches.data(); each != end; ++each)
        add(*each, values.data(), detail::point_at(first));
    });
  }

  void merge_into(double* cells) const {
    for (auto row = rows_.begin(); row + 1 != rows_.end(); ++row) {
      for (const double cell : *row) *cells = Each::merged(*cells, cell), ++cells;
    }
  }

 private:
  using Cells = typename Each::Cells;

  static Cells blank() {
    Cells cells;
    cells.fill(Each::kNothing);
    return cells;
  }

  static void include(Cells& total, const Cells& share) {
    for (int i = 0; i < Each::kColumns; ++i) total[i] = Each::merged(total[i], share[i]);
  }

  void add(const Stretch stretch, const double* values, const PerAxis& first) {
    const auto share = [&](int x) {
      return Each::of(op_, stretch.row, values[x], first[0] + x, first[1], first[2]);
    };
    if constexpr (std::is_same_v<Each, Share<Totals::Of::Histogram>>) {
      for (int x = stretch.begin; x < stretch.end; ++x)
        include(rows_[Each::row_of(op_, stretch.row, values[x])], share(x));
    } else {
      Cells total = rows_[stretch.row];
      include(total, share(stretch.begin));
      const int next = Each::kReadsValues ? stretch.begin + 1 : stretch.end - 1;
      for (int x = next; x < stretch.end; ++x) include(total, share(x));
      rows_[stretch.row] = total;
    }
  }

  const Totals::Bound& op_;
  const ConstView& labels_;
  std::vector<Cells> rows_;
};

/// The parts do not depend on the threads, so neither does the order of a sum.
template <class Each>
void total(const Totals::Bound& op, const ConstView& labels, const View& output) {
  constexpr std::int64_t kMostParts = 32;
  constexpr std::int64_t kLeastVoxels = 1 << 15;
  const Box& box = labels.box;
  const std::int64_t cells = output.box.voxels();
  const std::int64_t parts =
      std::clamp<std::int64_t>(box.voxels() / (kLeastVoxels + 4 * cells), 1, kMostParts);
  std::vector<std::optional<Table<Each>>> tables(parts);
  cpu::parallel_for(parts, 1, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      tables[i]
          .emplace(op, labels)
          .add({box, box.size.x, box.voxels() * i / parts, box.voxels() * (i + 1) / parts});
    }
  });
  std::fill_n(static_cast<double*>(output.data), cells, Each::kNothing);
  for (const auto& table : tables) table->merge_into(static_cast<double*>(output.data));
}

}  // namespace

void on_cpu(const Totals::Bound& op, const ConstView& input, const View& output) {
  visit_share(op.of, [&](auto each) { total<decltype(each)>(op, input, output); });
}

}  // namespace volfilt::ndimage
