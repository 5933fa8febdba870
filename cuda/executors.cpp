#include <utility>

#include "gpu/backend.h"
#include "kernels/primitives.h"
#include "kernels/regions.h"
#include "kernels/weights.h"
#include "runtime/pools.h"

namespace volfilt::gpu {
namespace {

using detail::Primitive;
using detail::Saturation;

void require_reachable(const void* address, const char* name) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "inspect an address");
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw InvalidArgument(detail::text("the ", name, " is in host memory; use volfilt::run"));
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != current_device()) {
    throw InvalidArgument(detail::text("the ", name, " is on cuda:", attributes.device,
                                       ", but the current device is cuda:", current_device()));
  }
}

/// A queue on the caller's stream, for work on the volume at `address`.
Queue queue_for(void* stream, const void* address, const char* name) {
  require_driver();
  // The runtime gives a new thread its context at the first launch, but the driver's calls that
  // come before that need one too.
  if (current_context() == nullptr) check(cudaSetDevice(current_device()), "start the GPU");
  require_reachable(address, name);
  return Pools::of_current_device().queue(static_cast<cudaStream_t>(stream));
}

/// Primitives on a queue, for either kind of executor.
template <class Interface>
class QueueExecutor : public Interface {
 public:
  explicit QueueExecutor(const Queue& queue) : queue_(queue) {}

  const Queue& own_queue() const { return queue_; }

  std::shared_ptr<void> allocate(std::int64_t bytes) final { return queue_.allocate(bytes); }

  void filter(const Primitive& primitive, const ConstView& input, const View& output) final {
    std::visit([&](const auto& op) { run(op, input, output); }, primitive);
  }

  bool can_fuse(const detail::FusedBlur& blur, const ConstView& input) const final {
    return gpu::can_fuse(queue_.limits, blur, input);
  }

  bool try_products(const detail::SeparablePair& pair, const ConstView& input,
                    const detail::PairOutputs& outputs) final {
    return gpu::try_products(queue_, pair, input, outputs);
  }

  bool try_sum(const detail::SeparablePair& pair, const ConstView& input,
               const View& output) final {
    return gpu::try_sum(queue_, pair, input, output);
  }

  std::int64_t frames() const final { return queue_.frames(); }

  void map(const detail::Formula& formula, const detail::Operands& operands,
           const View& output) final {
    gpu::map(queue_, formula, operands, output);
  }

  detail::ConstBuffer import(const ConstView& side) override {
    require_reachable(side.data, "side volume");
    return {nullptr, side};
  }

  bool reaches(const View& side) const final {
    if constexpr (std::is_same_v<Interface, detail::RemoteExecutor>) return false;
    require_reachable(side.data, "second output");
    return true;
  }

  void deliver(const ConstView& made, const View& side) override {
    static_cast<void>(reaches(side));  // It throws for a side that it should reach.
    Interface::deliver(made, side);
  }

  void convert(const ConstView& input, const View& output, Saturation saturation) final {
    gpu::convert(queue_, input, output, counter_for(saturation));
  }

  void pointwise(const detail::Terms& terms, VoxelType arithmetic, const ConstView& input,
                 const View& output, Saturation saturation) final {
    gpu::pointwise(queue_, terms, arithmetic, input, output, counter_for(saturation));
  }

  void scan(const detail::Scan& scan, const ConstView& slab, const ConstView& mask) final {
    if (scan.kind == detail::Scan::Kind::Wholeness)
      return scan_wholeness(queue_, slab, scan.reading);
    gpu::scan(queue_, scan, slab, mask);
  }

  void conclude(const detail::Scan& scan) final { gpu::conclude(queue_, scan); }

  void clear(void* memory, std::int64_t bytes) final { queue_.clear(memory, bytes); }

  void read(const void* memory, void* host, std::int64_t bytes) final {
    queue_.read(memory, host, bytes);
  }

  void survey(const ConstView& volume) final { widen_range(queue_, volume, &tally()->range); }

  int cores() const final { return queue_.limits.multiprocessors; }
  std::int64_t saturating_voxels() const final { return 1 << 26; }

  std::int64_t scratch_bytes(const Primitive& primitive, const ConstView& input,
                             const View& output) const final {
    return std::visit(
        [&](const auto& op) { return gpu::scratch_bytes(queue_.limits, op, input, output); },
        primitive);
  }

  detail::Tally finish() override {
    detail::Tally noted;
    if (const auto remote = std::exchange(tally_, nullptr))
      read(remote.get(), &noted, sizeof(noted));
    queue_.wait();
    return noted;
  }

 private:
  template <class Op>
  void run(const Op& op, const ConstView& input, const View& output) {
    if (takes_batches(op)) return gpu::filter(queue_, op, input, output);
    for (int i = 0; i < queue_.batch; ++i)
      gpu::filter(queue_.for_one_frame(), op, input.frame(i), output.frame(i));
  }

  void run(const detail::FusedBlur& blur, const ConstView& input, const View& output) {
    gpu::filter(queue_, blur, input, output, counter_for(blur.saturation));
  }

  detail::Tally* tally() {
    static constexpr detail::Tally kBlank;
    if (!tally_) tally_ = send_bytes(queue_, &kBlank, sizeof(kBlank));
    return static_cast<detail::Tally*>(tally_.get());
  }

  VoxelCount* counter_for(Saturation saturation) {
    if (saturation == Saturation::Ignore) return nullptr;
    return reinterpret_cast<VoxelCount*>(&tally()->saturated_voxels);
  }

  Queue queue_;
  std::shared_ptr<void> tally_;
};

/// A GPU and one of its buses, held for one run.
struct Lease {
  explicit Lease(int index) : scope(index) {}

  DeviceScope scope;
  Pools& pools = Pools::of_current_device();
  std::shared_ptr<Bus> bus = pools.lease_bus();
};

// `Lease` is the first base, so that it outlasts the memory on its stream.
class BusExecutor final : private Lease, public QueueExecutor<detail::RemoteExecutor> {
 public:
  BusExecutor(int index, HostCopy copy)
      : Lease(index), QueueExecutor(pools.queue(bus->compute().get())), copy_(std::move(copy)) {}

  std::int64_t available_memory() const override { return pools.available_memory(); }

  std::shared_ptr<void> allocate_for_transfers(std::int64_t bytes) override {
    std::shared_ptr<void> memory = allocate(bytes);
    bus->compute().wait();
    void* address = memory.get();
    return {address, [this, memory = std::move(memory)](void* /*address*/) { bus->settle(); }};
  }

  detail::ConstBuffer import(const ConstView& side) override {
    std::shared_ptr<void> memory = allocate(side.bytes());
    const View copy = View::packed(memory.get(), side.type, side.box);
    bus->upload_in_order(side, copy, copy_);
    return {std::move(memory), copy};
  }

  void upload(const ConstView& host, const View& remote) override {
    bus->upload(host, remote, copy_);
  }

  void download(const ConstView& remote, const View& host) override {
    bus->download(remote, host, copy_);
  }

  void await_downloads(int pending) override { bus->await_downloads(pending, copy_); }

  detail::Tally finish() override {
    await_downloads(0);
    return QueueExecutor::finish();
  }

 private:
  HostCopy copy_;
};

}  // namespace

std::unique_ptr<detail::RemoteExecutor> open(int index, HostCopy copy) {
  if (!is_started(index)) require_usable(index);
  return std::make_unique<BusExecutor>(index, std::move(copy));
}

std::unique_ptr<detail::Executor> on_stream(void* stream, const void* input, const void* output) {
  const Queue queue = queue_for(stream, input, "input");
  require_reachable(output, "output");
  return std::make_unique<QueueExecutor<detail::Executor>>(queue);
}

std::unique_ptr<detail::Executor> batch_on_stream(void* stream, int frames,
                                                  int readings_per_frame) {
  Queue queue = Pools::of_current_device().queue(static_cast<cudaStream_t>(stream));
  queue.batch = frames;
  queue.reading_pitch = readings_per_frame;
  return std::make_unique<QueueExecutor<detail::Executor>>(queue);
}

detail::Regions measure_regions(int index, const HostCopy& copy, std::int64_t memory,
                                const ConstView& image, const ConstView& labels) {
  if (!is_started(index)) require_usable(index);
  BusExecutor executor(index, copy);
  const std::int64_t gathered =
      image.box.voxels() * size_of(arithmetic_type(image.type, image.type));
  const std::int64_t needed = image.bytes() + labels.bytes() + gathered;
  const std::int64_t available = executor.available_memory();
  if (needed > available || (memory > 0 && needed > memory)) {
    throw OutOfMemory("the statistics need " + detail::size_text(needed) +
                      " of GPU memory, which is more than they may have");
  }
  const detail::ConstBuffer values = executor.import(image);
  const detail::ConstBuffer names =
      labels.data == nullptr ? detail::ConstBuffer{} : executor.import(labels);
  return measure_regions(executor.own_queue(), values.view, names.view);
}

detail::Regions measure_regions_on_stream(void* stream, const ConstView& image,
                                          const ConstView& labels) {
  const Queue queue = queue_for(stream, image.data, "image");
  if (labels.data != nullptr) require_reachable(labels.data, "volume of labels");
  return measure_regions(queue, image, labels);
}

Box mask_bounds_on_stream(void* stream, const ConstView& mask) {
  return mask_bounds(queue_for(stream, mask.data, "mask"), mask);
}

}  // namespace volfilt::gpu
