#include "support/capped.h"

#include <gtest/gtest.h>

#include <deque>

#include "engine/host_executor.h"
#include "engine/job.h"
#include "engine/lower.h"

namespace volfilt::test {
namespace {

using detail::Saturation;

/// The CPU as if it lay across a bus. Downloads arrive as late as they may, and memory starts
/// poisoned, so a buffer that is reused too early or read too soon shows in the result.
class SimulatedRemote final : public detail::RemoteExecutor {
 public:
  std::int64_t peak_bytes() const { return peak_; }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    std::shared_ptr<void> memory = cpu_.allocate(bytes);
    std::memset(memory.get(), 0xff, bytes);
    return {memory.get(), [this, bytes, memory](void* /*address*/) { held_ -= bytes; }};
  }
  std::shared_ptr<void> allocate_for_transfers(std::int64_t bytes) override {
    return allocate(bytes);
  }
  std::int64_t available_memory() const override { return std::int64_t{1} << 40; }
  void pointwise(const detail::Terms& terms, VoxelType arithmetic, const ConstView& input,
                 const View& output, Saturation saturation) override {
    cpu_.pointwise(terms, arithmetic, input, output, saturation);
  }
  void scan(const detail::Scan& scan, const ConstView& slab, const ConstView& mask) override {
    cpu_.scan(scan, slab, mask);
  }
  void conclude(const detail::Scan& scan) override { cpu_.conclude(scan); }
  void clear(void* memory, std::int64_t bytes) override { cpu_.clear(memory, bytes); }
  void read(const void* memory, void* host, std::int64_t bytes) override {
    cpu_.read(memory, host, bytes);
  }
  void survey(const ConstView& volume) override { cpu_.survey(volume); }
  int cores() const override { return 1; }
  std::int64_t saturating_voxels() const override { return 1 << 12; }
  std::int64_t scratch_bytes(const detail::Primitive& primitive, const ConstView& input,
                             const View& output) const override {
    return cpu_.scratch_bytes(primitive, input, output);
  }

  void filter(const detail::Primitive& op, const ConstView& input, const View& output) override {
    cpu_.filter(op, input, output);
  }
  void map(const detail::Formula& formula, const detail::Operands& operands,
           const View& output) override {
    cpu_.map(formula, operands, output);
  }
  detail::ConstBuffer import(const ConstView& side) override {
    const std::shared_ptr<void> memory = allocate(side.bytes());
    const View copy = View::packed(memory.get(), side.type, side.box);
    upload(side, copy);
    return {memory, copy};
  }
  void convert(const ConstView& input, const View& output, Saturation saturation) override {
    cpu_.convert(input, output, saturation);
  }

  void upload(const ConstView& host, const View& remote) override {
    EXPECT_TRUE(remote.is_packed());
    cpu::convert(host, remote);
  }
  void download(const ConstView& remote, const View& host) override {
    EXPECT_TRUE(remote.is_packed());
    downloads_.emplace_back(remote, host);
  }
  void await_downloads(int pending) override {
    for (; static_cast<int>(downloads_.size()) > pending; downloads_.pop_front()) {
      cpu::convert(downloads_.front().first, downloads_.front().second);
    }
  }
  detail::Tally finish() override {
    await_downloads(0);
    return cpu_.finish();
  }

 private:
  engine::HostExecutor cpu_;
  std::deque<std::pair<ConstView, View>> downloads_;
  std::int64_t held_ = 0;
  std::int64_t peak_ = 0;
};

}  // namespace

RunReport run_capped(Device device, std::int64_t cap, const detail::Operations& operations,
                     const std::vector<Frame>& frames) {
  const RunOptions options{device, 0, cap, {}};
  if (device != Device::cpu()) return engine::run_job(operations, frames, options);

  SimulatedRemote remote;
  RunReport report;
  const ConstView& input = frames[0].input;
  const Workload work{input.box.size, input.type, frames[0].output.type};
  const engine::Chain chain(engine::lower(operations, work, Device::Kind::Cpu), input.type,
                            input.box, Saturation::Count);
  run_across_bus(remote, cap, chain, frames, engine::Progress(options.progress), report);
  EXPECT_LE(remote.peak_bytes(), cap);
  return report;
}

}  // namespace volfilt::test
