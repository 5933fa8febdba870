#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "cpu/filters.h"
#include "cpu/threads.h"
#include "volfilt/detail/voxel_bits.h"

// Union-find on the runs of equal voxels in each row. A root is the first run of its component.
namespace volfilt::cpu {
namespace {

using detail::Components;
using detail::ComponentTable;
using detail::Connectivity;
using Number = ComponentTable::Number;

struct Run {
  int begin;
  int end;
  std::uint64_t value;
};

struct Slice {
  std::vector<Run> runs;
  std::vector<Number> row_starts = {0};  ///< Among `runs`, and then their count.
  Number first = 0;                      ///< Of its runs, among all.
};

/// Where the stretch of voxels equal to `row[x]` ends.
template <class Bits>
int end_of_run(const Bits* row, int x, int width) {
  constexpr int kAtOnce = 16 / sizeof(Bits);
  while (x + kAtOnce < width && std::memcmp(row + x, row + x + 1, kAtOnce * sizeof(Bits)) == 0)
    x += kAtOnce;
  while (x + 1 < width && row[x] == row[x + 1]) ++x;
  return x + 1;
}

template <class Bits>
void find_runs(const Components& op, const ConstView& input, std::int64_t z, Slice& slice) {
  const auto width = static_cast<int>(input.box.size.x);
  const bool joins = op.connectivity.along[0];
  for (std::int64_t y = 0; y < input.box.size.y; ++y) {
    const Bits* const row = input.at<Bits>(input.box.begin + Index3{0, y, z});
    for (int x = 0, end = 0; x < width; x = end) {
      end = joins ? end_of_run(row, x, width) : x + 1;
      if (row[x] == 0 && op.of != Components::Of::Everything) continue;
      const bool is_mask = op.of == Components::Of::Mask;
      if (is_mask && joins && x > 0 && row[x - 1] != 0) {
        slice.runs.back().end = end;
      } else {
        slice.runs.push_back({x, end, is_mask ? 1 : std::uint64_t{row[x]}});
      }
    }
    slice.row_starts.push_back(static_cast<Number>(slice.runs.size()));
  }
}

class Labelling {
 public:
  Labelling(const Components& op, const ConstView& input)
      : connectivity_(op.connectivity), size_(input.box.size), slices_(size_.z) {
    parallel_for(size_.z, 1, [&](std::int64_t first, std::int64_t end) {
      detail::visit_bits(input.type, [&](auto bits) {
        for (std::int64_t z = first; z < end; ++z)
          find_runs<decltype(bits)>(op, input, z, slices_[z]);
      });
    });
    Number runs = 0;
    for (Slice& slice : slices_) slice.first = std::exchange(runs, runs + slice.row_starts.back());
    numbers_.resize(runs);
    std::iota(numbers_.begin(), numbers_.end(), 0);
    join_all();
    for (Number i = 0; i < runs; ++i)
      numbers_[i] = numbers_[i] == i ? ++count_ : numbers_[numbers_[i]];
  }

  ComponentTable table(bool with_contacts) const {
    ComponentTable table{
        std::vector<std::uint64_t>(count_ + 1), std::vector<std::uint32_t>(count_ + 1), {}};
    for (const Slice& slice : slices_) {
      const Number* number = numbers_.data() + slice.first;
      for (const Run& run : slice.runs) {
        table.values[*number] = run.value;
        table.voxels[*number++] += run.end - run.begin;
      }
    }
    if (with_contacts) table.contacts = contacts(table.only_label().has_value());
    return table;
  }

  template <class Bits, class ValueOf>
  void paint(const View& output, const ValueOf& value_of) const {
    parallel_for(size_.z, 1, [&](std::int64_t first, std::int64_t end) {
      for (Index3 at{0, 0, first}; at.z < end; ++at.z) {
        const Slice& slice = slices_[at.z];
        for (at.y = 0; at.y < size_.y; ++at.y) {
          Bits* const row = output.at<Bits>(output.box.begin + at);
          std::fill_n(row, size_.x, 0);
          for (Number i = slice.row_starts[at.y]; i < slice.row_starts[at.y + 1]; ++i) {
            const auto value = static_cast<Bits>(value_of(numbers_[slice.first + i]));
            std::fill(row + slice.runs[i].begin, row + slice.runs[i].end, value);
          }
        }
      }
    });
  }

 private:
  enum class Within { OwnSlice, SliceBefore };

  /// Calls `visit(a, b, whether they are equal)` for the runs of slice `z` and those in earlier
  /// rows that they touch.
  template <class Visitor>
  void for_each_touch(std::int64_t z, Within where, const Visitor& visit) const {
    if (where == Within::SliceBefore && z == 0) return;
    const Slice& own = slices_[z];
    const Slice& other = slices_[where == Within::OwnSlice ? z : z - 1];
    for (int row = 0; row < Connectivity::kRows; ++row) {
      const auto [down, back] = Connectivity::row(row);
      const int reach = connectivity_.reach_in(row);
      if (reach < 0 || (back == 0) != (where == Within::OwnSlice)) continue;
      for (std::int64_t y = std::max(-down, 0); y < size_.y - std::max(down, 0); ++y) {
        Number first = other.row_starts[y + down];
        const Number end = other.row_starts[y + down + 1];
        for (Number a = own.row_starts[y]; a < own.row_starts[y + 1]; ++a) {
          const Run& run = own.runs[a];
          while (first < end && other.runs[first].end + reach <= run.begin) ++first;
          for (Number b = first; b < end && other.runs[b].begin < run.end + reach; ++b)
            visit(own.first + a, other.first + b, run.value == other.runs[b].value);
        }
      }
    }
  }

  Number root_of(Number run) {
    while (numbers_[run] != run) run = numbers_[run] = numbers_[numbers_[run]];
    return run;
  }

  /// Each thread joins within its own slices, and then one joins them at the seams.
  void join_all() {
    const auto join = [this](Number a, Number b, bool equal) {
      if (!equal) return;
      a = root_of(a);
      b = root_of(b);
      numbers_[std::max(a, b)] = std::min(a, b);
    };
    const std::int64_t parts = std::min<std::int64_t>(thread_count(), size_.z);
    const auto start = [&](std::int64_t part) { return size_.z * part / parts; };
    parallel_for(parts, 1, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t part = first; part < end; ++part) {
        for (std::int64_t z = start(part); z < start(part + 1); ++z) {
          for_each_touch(z, Within::OwnSlice, join);
          if (z > start(part)) for_each_touch(z, Within::SliceBefore, join);
        }
      }
    });
    for (std::int64_t part = 1; part < parts; ++part)
      for_each_touch(start(part), Within::SliceBefore, join);
  }

  using Contacts = std::vector<std::pair<Number, Number>>;

  static void remove_repeats(Contacts& contacts) {
    std::sort(contacts.begin(), contacts.end());
    contacts.erase(std::unique(contacts.begin(), contacts.end()), contacts.end());
  }

  Contacts contacts_of(std::int64_t z, bool only_faces) const {
    Contacts found;
    const auto add = [&](Number a, Number b) {
      const std::pair<Number, Number> pair = std::minmax(a, b);
      if (a != b && (found.empty() || found.back() != pair)) found.push_back(pair);
    };
    const auto touch = [&](Number a, Number b, bool /*equal*/) { add(numbers_[a], numbers_[b]); };
    if (!only_faces) {
      for_each_touch(z, Within::OwnSlice, touch);
      for_each_touch(z, Within::SliceBefore, touch);
    }

    const auto is_at_face = [&](std::int64_t index, int axis) {
      return connectivity_.is_at_face(static_cast<int>(index), static_cast<int>(size_[axis]), axis);
    };
    const Slice& slice = slices_[z];
    for (std::int64_t y = 0; y < size_.y; ++y) {
      for (Number i = slice.row_starts[y]; i < slice.row_starts[y + 1]; ++i) {
        const Run& run = slice.runs[i];
        const Number own = numbers_[slice.first + i];
        if (!only_faces && run.begin > 0 && connectivity_.along[0])
          add(own, numbers_[slice.first + i - 1]);
        if (is_at_face(run.begin, 0) || is_at_face(run.end - 1, 0) || is_at_face(y, 1) ||
            is_at_face(z, 2))
          add(own, 0);
      }
    }
    remove_repeats(found);
    return found;
  }

  Contacts contacts(bool only_faces) const {
    std::vector<Contacts> each(size_.z);
    parallel_for(size_.z, 1, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t z = first; z < end; ++z) each[z] = contacts_of(z, only_faces);
    });
    Contacts all;
    for (const Contacts& some : each) all.insert(all.end(), some.begin(), some.end());
    remove_repeats(all);
    return all;
  }

  Connectivity connectivity_;
  Index3 size_;
  std::vector<Slice> slices_;
  std::vector<Number> numbers_;  ///< Each run's parent, and in the end its component.
  Number count_ = 0;
};

}  // namespace

void filter(const Components& operation, const ConstView& input, const View& output) {
  const Labelling labelling(operation, input);
  if (operation.of == Components::Of::Mask)
    return labelling.paint<Number>(output, [](Number number) { return number; });
  ComponentTable table = labelling.table(operation.of == Components::Of::Everything);
  operation.edit(table);
  detail::visit_bits(output.type, [&](auto bits) {
    labelling.paint<decltype(bits)>(output, [&](Number number) { return table.values[number]; });
  });
}

}  // namespace volfilt::cpu
