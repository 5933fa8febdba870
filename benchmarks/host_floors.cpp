#include "host_floors.h"

#include <benchmark/benchmark.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstring>

#include "cases.h"
#include "volfilt/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host_floors.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Does nothing but multiply-adds, and returns how many.
std::int64_t multiply_and_add(std::int64_t rounds) {
  constexpr int kChains = 12;  // Enough to hide the latency, and they fit in 16 registers.
  const hn::ScalableTag<float> d;
  const auto half = hn::Set(d, 0.5F);
  hn::Vec<decltype(d)> chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = hn::Iota(d, static_cast<float>(rounds + i));

  for (std::int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, half, half);
  }

  auto total = hn::Zero(d);
  for (const auto& chain : chains) total = hn::Add(total, chain);
  benchmark::DoNotOptimize(hn::GetLane(hn::SumOfLanes(d, total)));
  return rounds * kChains * static_cast<std::int64_t>(hn::Lanes(d));
}

}  // namespace
}  // namespace volfilt::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::bench {

HWY_EXPORT(multiply_and_add);

double time_host_copy(const ConstView& from) {
  const std::int64_t bytes = from.bytes();
  const auto memory = allocate_host(bytes);
  const auto time_in = [&](std::int64_t pieces) {
    const auto copy_piece = [&](std::int64_t piece) {
      const std::int64_t begin = bytes * piece / pieces;
      std::memcpy(static_cast<std::byte*>(memory.get()) + begin,
                  static_cast<const std::byte*>(from.data) + begin,
                  bytes * (piece + 1) / pieces - begin);
    };
    const auto copy = [&] { tbb::parallel_for(std::int64_t{0}, pieces, copy_piece); };
    copy();
    return median_of([&] { return time_of(copy); });
  };
  // Small pieces balance the threads, but memcpy writes past the cache only for large ones.
  return std::min(time_in(from.box.size.z), time_in(tbb::this_task_arena::max_concurrency()));
}

double host_fma_rate() {
  constexpr std::int64_t kRounds = 100'000;
  const int tasks = 64 * tbb::this_task_arena::max_concurrency();
  const auto task = [](int /*index*/) { return HWY_DYNAMIC_DISPATCH(multiply_and_add)(kRounds); };
  const auto fmas = static_cast<double>(tasks * task(0));
  return fmas / median_of([&] { return time_of([&] { tbb::parallel_for(0, tasks, task); }); });
}

}  // namespace volfilt::bench
#endif
