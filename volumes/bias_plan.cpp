#include "volfilt/detail/bias_plan.h"

#include <numeric>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::detail {
namespace {

constexpr std::int64_t kFewestSamples = 4;
constexpr std::int64_t kAlignment = 256;

/// Kernels index their tables with `int`, and step past the end by up to a grid.
constexpr double kMostCells = 2e9;
constexpr double kMostPoints = 1 << 24;

/// Short bands keep a GPU busy on few samples, and long ones leave fewer sums.
constexpr int kShortBand = 8;
constexpr int kLongBand = 32;
constexpr int kSamplesForLongBands = 1 << 20;

/// An iteration takes some time however few its voxels are.
constexpr std::int64_t kMostIterationsInRound = 256;

int ceiling(int dividend, int divisor) {
  return (dividend + divisor - 1) / divisor;
}

int power_of_two_from(int count) {
  int exponent = 0;
  while ((std::int64_t{1} << exponent) < count) ++exponent;
  return exponent;
}

/// After these, only a voxel that lies 8 tolerances from ITK's running mean could still move it.
/// Variations stay near 0.001 for long, however small the tolerance is.
int stretches_to_follow(double tolerance, int samples) {
  if (tolerance == 0 || samples <= Convergence::kFirstStretch) return 0;
  const double voxels = std::min<double>(8 * std::max(tolerance, 0.001) / 0x1p-25, samples);
  int count = 0;
  for (std::int64_t first = 0; static_cast<double>(first) < voxels; ++count)
    first = Convergence::end_of_stretch(first);
  return count;
}

}  // namespace

void BiasPlan::check_extent(const BiasSettings& settings, Index3 size) {
  double points = 1;
  double cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto doublings = static_cast<int>(settings.iterations.size()) - 1;
    const double spans =
        size[axis] > 1 ? std::ldexp(settings.control_points[axis] - 3, doublings) : 1;
    const auto length = static_cast<double>(size[axis]);
    points *= spans + 3;
    const double padded = length + static_cast<double>(settings.padding[axis]);
    const double bands = spans * (std::min(length, padded / spans + 1) / kShortBand + 1);
    cells *= std::max(length, axis == 1 ? 4 * bands : spans + 3);
  }
  if (points > kMostPoints) {
    throw InvalidArgument(text("the last level would have ", points,
                               " control points; use fewer levels, or a longer `spline-distance`"));
  }
  if (cells > kMostCells)
    throw InvalidArgument(
        text("a volume of ", to_string(size), " voxels is too large for the fit"));
}

BiasPlan::BiasPlan(const BiasSettings& settings, Index3 size, bool has_confidence)
    : settings_(settings), has_confidence_(has_confidence) {
  check_extent(settings, size);
  for (int axis = 0; axis < 3; ++axis) {
    const auto voxels = static_cast<int>(size[axis]);
    const int padding = voxels > 1 ? static_cast<int>(settings.padding[axis]) : 0;
    const int spans = voxels > 1 ? static_cast<int>(settings.control_points[axis]) - 3 : 1;
    const int before = padding / 2;
    const int padded = voxels + padding;
    full_[axis] = {voxels, before, padded - 1, spans};

    // The samples are centred, and the spline runs from the first to the last, as in ITK.
    const auto step =
        static_cast<int>(std::clamp<std::int64_t>(voxels / kFewestSamples, 1, settings.shrink));
    const int count = padded / step;
    const int start = (padded - (count - 1) * step) / 2;
    const int skipped = ceiling(std::max(before - start, 0), step);
    const int first = start + skipped * step - before;
    sampled_[axis] = {std::min(ceiling(voxels - first, step), count - skipped), skipped, count - 1,
                      spans};
    first_[axis] = first;
    step_[axis] = step;
  }
  place(nullptr);
}

void BiasPlan::place(void* memory) {
  bytes_ = 0;
  const auto take = [&](auto*& table, std::int64_t count) {
    using Pointer = std::remove_reference_t<decltype(table)>;
    if (memory != nullptr) table = reinterpret_cast<Pointer>(static_cast<char*>(memory) + bytes_);
    const std::int64_t bytes = count * std::int64_t{sizeof(*table)};
    bytes_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  };
  const Spline finest = spline_of(sampled_, levels() - 1);
  std::int64_t plane = 0;
  for (int i = 0; i < levels(); ++i)
    plane = std::max<std::int64_t>(plane, spline_of(sampled_, i).plane());

  take(tables_.state, 1);
  take(tables_.logs, finest.voxels());
  if (has_confidence_) take(tables_.weights, finest.voxels());
  Convergence& convergence = tables_.convergence;
  convergence.stretches = stretches_to_follow(settings_.tolerance, finest.voxels());
  convergence.piece = static_cast<int>(std::sqrt(finest.voxels()));
  take(convergence.counts, convergence.pieces(finest.voxels()));
  take(convergence.places, convergence.probes());
  take(convergence.ratios, convergence.probes());
  take(tables_.slices, plane * finest.z.voxels);
  take(tables_.planes, plane * finest.z.points());
  take(tables_.point_weights, finest.points());
  take(tables_.change, finest.points());
  for (float*& lattice : lattices_) take(lattice, finest.points());
  for (int axis = 0; axis < 3; ++axis) {
    take(full_[axis].knots, full_[axis].voxels);
    take(full_[axis].starts, std::array{finest.x, finest.y, finest.z}[axis].spans + 1);
    sampled_[axis].knots = full_[axis].knots;
    sampled_[axis].starts = full_[axis].starts;
  }
}

Spline BiasPlan::spline_of(const std::array<SplineAxis, 3>& axes, int level) const {
  Spline spline{axes[0], axes[1], axes[2], 1, 1};
  for (SplineAxis* axis : {&spline.x, &spline.y, &spline.z}) {
    if (axis->last > 0) axis->spans <<= level;
  }
  const int longest = std::min(spline.y.voxels, spline.y.last / spline.y.spans + 1);
  spline.bands_per_span =
      ceiling(longest, spline.voxels() < kSamplesForLongBands ? kShortBand : kLongBand);
  spline.band_rows = ceiling(longest, spline.bands_per_span);
  return spline;
}

BiasSamples BiasPlan::samples(const BiasFit& fit, const ConstView& input,
                              std::int64_t frame) const {
  const auto of_frame = [&](const ConstView& view) {
    return view.data != nullptr ? view.frame(frame) : view;
  };
  return {input.frame(frame), of_frame(fit.mask), of_frame(fit.confidence),
          input.box.begin + first_, step_};
}

BiasRound BiasPlan::level(int index) const {
  const auto bins = static_cast<int>(settings_.bins);
  BiasRound round = tables_;
  round.level = index;
  round.iterations = {0, static_cast<int>(settings_.iterations[index])};
  round.spline = spline_of(sampled_, index);
  // ITK's logarithm rounds a power of two up.
  round.sharpening = {bins, 2 << power_of_two_from(bins + 1), settings_.wiener_noise,
                      settings_.fwhm};
  round.tolerance = settings_.tolerance;
  round.unit = std::ldexp(1.0F, 62 - power_of_two_from(round.spline.voxels()));
  round.lattice = lattices_[index % 2];
  round.coarser = index > 0 ? lattices_[1 - index % 2] : nullptr;
  return round;
}

Spline BiasPlan::at_full_size() const {
  return spline_of(full_, levels() - 1);
}

void BiasPlan::for_each_round(std::int64_t work, const std::function<void(double)>& checkpoint,
                              const std::function<void(const BiasRound&)>& run) const {
  const std::vector<std::int64_t>& counts = settings_.iterations;
  const double total = std::accumulate(counts.begin(), counts.end(), 1.0);
  int done = 0;
  for (int i = 0; i < levels(); ++i) {
    BiasRound round = level(i);
    const auto most = static_cast<int>(
        std::clamp<std::int64_t>(work / round.spline.voxels(), 1, kMostIterationsInRound));
    const int end = round.iterations.end;
    for (int first = 0; first < std::max(end, 1); first += most) {
      if (checkpoint && done + first > 0) checkpoint((done + first) / total);
      round.iterations = {first, std::min(first + most, end)};
      run(round);
    }
    done += end;
  }
}

FittedBias BiasPlan::result(const BiasState& state, const float* lattice) const {
  const Spline spline = last_level().spline;
  const auto used = [](const SplineAxis& axis) { return axis.last > 0 ? axis.points() : 1; };
  FittedBias fitted{{used(spline.x), used(spline.y), used(spline.z)},
                    {},
                    {state.iterations.begin(), state.iterations.begin() + levels()},
                    state.convergence};
  for (int point = 0; point < spline.points(); ++point) {
    const auto [x, y, z] = spline.place_of(point);
    if (Box{{}, fitted.lattice_size}.contains({{x, y, z}, {1, 1, 1}}))
      fitted.lattice.push_back(lattice[point]);
  }
  return fitted;
}

}  // namespace volfilt::detail
