#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/along_axes.h"
#include "cpu/filters.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

using detail::ResampleArgmax;
using Label = std::uint16_t;

/// Small, so that few classes are rivals in it.
constexpr Index3 kLabelTile{64, 8, 8};

/// Makes `label` the winner wherever its score beats the best so far.
template <class Stored, class Real>
void challenge(const Stored* scores, Label label, std::int64_t count, Real* __restrict best,
               Label* __restrict winners) {
  for (std::int64_t i = 0; i < count; ++i) {
    const Real score = scores[i];
    const bool wins = detail::beats(score, best[i]);
    best[i] = wins ? score : best[i];
    winners[i] = wins ? label : winners[i];
  }
}

template <class Real, class Stored>
class Argmax {
 public:
  Argmax(const ResampleArgmax& operation, const ConstView& input, const View& output)
      : classes_(static_cast<int>(operation.classes)),
        class_pitch_(input.slice_pitch),
        sampler_({}, operation.sample().sampling, operation.first_class(input)),
        tables_(sampler_, operation.sample().straight, output.box),
        size_(operation.first_class(input).box.size),
        output_(output) {
    if (!operation.prunes()) return;
    winners_.resize(size_.product());
    rivals_.resize(size_.z * size_.y * segments() * words());
    for_rows([this](std::int64_t first, std::int64_t end) { find_winners(first, end); });
    for_rows([this](std::int64_t first, std::int64_t end) { find_rivals(first, end); });
  }

  void run() const {
    Tiling(output_.box, kLabelTile).run([this] { return Worker(*this); });
  }

 private:
  using Passes = AxisPasses<detail::Linear<Real>, Stored>;
  using Word = std::uint64_t;  ///< Of a set of classes.
  static constexpr int kWordBits = 64;

  /// The voxels of a row that share a set of rivals.
  static constexpr int kSegment = 16;

  class Worker {
   public:
    explicit Worker(const Argmax& all)
        : all_(all), passes_(all.sampler_, all.tables_, kLabelTile) {}

    void operator()(const Box& tile) {
      const std::vector<Label> rivals = all_.rivals_in(tile);
      const auto place = [&](std::int64_t y, std::int64_t z) {
        return ((z - tile.begin.z) * tile.size.y + y - tile.begin.y) * tile.size.x;
      };
      std::fill(labels_.begin(), labels_.end(), rivals[0]);
      for (std::size_t i = 0; rivals.size() > 1 && i < rivals.size(); ++i) {
        Real* const scores = (i == 0 ? best_ : scores_).data();
        passes_.make(all_.sampler_.data + rivals[i] * all_.class_pitch_, tile,
                     [&](std::int64_t y, std::int64_t z) { return scores + place(y, z); });
        if (i > 0) challenge(scores, rivals[i], tile.voxels(), best_.data(), labels_.data());
      }
      for (Index3 at = tile.begin; at.z < tile.end().z; ++at.z) {
        for (at.y = tile.begin.y; at.y < tile.end().y; ++at.y) {
          const Label* const row = &labels_[place(at.y, at.z)];
          if (all_.output_.type == VoxelType::UInt8) {
            std::copy_n(row, tile.size.x, all_.output_.template at<std::uint8_t>(at));
          } else {
            std::copy_n(row, tile.size.x, all_.output_.template at<Label>(at));
          }
        }
      }
    }

   private:
    const Argmax& all_;
    Passes passes_;
    std::vector<Real> scores_ = std::vector<Real>(kLabelTile.product());
    std::vector<Real> best_ = scores_;
    std::vector<Label> labels_ = std::vector<Label>(kLabelTile.product());
  };

  std::int64_t segments() const { return divide_up(size_.x, kSegment); }
  std::int64_t words() const { return divide_up(classes_, kWordBits); }

  /// Rows are counted through all slices.
  void for_rows(const Span& work) const {
    parallel_for(size_.y * size_.z, kLabelTile.product() / kSegment, work);
  }

  const Stored* scores_of(int label, std::int64_t row) const {
    return sampler_.data + label * class_pitch_ + row / size_.y * sampler_.slice_pitch +
           row % size_.y * sampler_.row_pitch;
  }

  void find_winners(std::int64_t first, std::int64_t end) {
    std::vector<Real> best((end - first) * size_.x, -std::numeric_limits<Real>::infinity());
    for (int label = 0; label < classes_; ++label) {
      for (std::int64_t row = first; row < end; ++row) {
        challenge(scores_of(label, row), static_cast<Label>(label), size_.x,
                  &best[(row - first) * size_.x], &winners_[row * size_.x]);
      }
    }
  }

  void find_rivals(std::int64_t first, std::int64_t end) {
    struct Contested {
      std::int64_t row;
      int x;
      Real least;
    };
    std::vector<Contested> contested;
    const auto mark = [&](std::int64_t row, int x, int label) {
      rivals_[(row * segments() + x / kSegment) * words() + label / kWordBits] |=
          Word{1} << label % kWordBits;
    };
    const auto winner_at = [&](int x, int y, int z) {
      return winners_[(z * size_.y + y) * size_.x + x];
    };
    for (std::int64_t row = first; row < end; ++row) {
      for (int x = 0; x < size_.x; ++x) {
        const detail::Neighbours near(
            {x, static_cast<int>(row % size_.y), static_cast<int>(row / size_.y)}, sampler_.last,
            winner_at);
        mark(row, x, near.own());
        if (near.agree()) continue;
        const Stored* const voxel = scores_of(0, row) + x;
        contested.push_back({row, x, near.least_of_a_rival<Real>([&](int label) -> Real {
                               return voxel[label * class_pitch_];
                             })});
      }
    }
    std::vector<const Stored*> rows(end - first);
    for (int label = 0; label < classes_ && !contested.empty(); ++label) {
      for (std::int64_t row = first; row < end; ++row) rows[row - first] = scores_of(label, row);
      for (const auto& [row, x, least] : contested) {
        if (!(static_cast<Real>(rows[row - first][x]) < least)) mark(row, x, label);
      }
    }
  }

  /// In ascending order.
  std::vector<Label> rivals_in(const Box& tile) const {
    std::vector<Word> set(words(), rivals_.empty() ? ~Word{0} : 0);
    const auto first = [&](int axis) {
      return sampler_.clamped(tables_.at(axis, tile.begin[axis]).first, axis);
    };
    const auto last = [&](int axis) {
      return sampler_.clamped(tables_.at(axis, tile.end()[axis] - 1).first + 1, axis);
    };
    for (std::int64_t z = first(2); !rivals_.empty() && z <= last(2); ++z) {
      for (std::int64_t y = first(1); y <= last(1); ++y) {
        for (int segment = first(0) / kSegment; segment <= last(0) / kSegment; ++segment) {
          const Word* const marked = &rivals_[((z * size_.y + y) * segments() + segment) * words()];
          for (std::size_t i = 0; i < set.size(); ++i) set[i] |= marked[i];
        }
      }
    }
    std::vector<Label> labels;
    for (int label = 0; label < classes_; ++label) {
      if ((set[label / kWordBits] >> label % kWordBits & 1) != 0)
        labels.push_back(static_cast<Label>(label));
    }
    return labels;
  }

  int classes_;
  std::int64_t class_pitch_;
  typename Passes::Sampler sampler_;
  AxisTables<typename Passes::Sampler> tables_;
  Index3 size_;  ///< Of the window of one class.
  View output_;
  std::vector<Label> winners_;
  std::vector<Word> rivals_;  ///< Empty if every class is one.
};

}  // namespace

void filter(const ResampleArgmax& operation, const ConstView& input, const View& output) {
  if (input.type == VoxelType::Float16)
    return Argmax<float, detail::Float16>(operation, input, output).run();
  if (input.type == VoxelType::BFloat16)
    return Argmax<float, detail::BFloat16>(operation, input, output).run();
  visit_real_type(input.type, [&](auto zero) {
    Argmax<decltype(zero), decltype(zero)>(operation, input, output).run();
  });
}

}  // namespace volfilt::cpu
