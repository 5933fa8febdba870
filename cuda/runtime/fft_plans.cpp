#include "runtime/fft_plans.h"

#include <cufft.h>
#include <dlfcn.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "gpu/backend.h"
#include "runtime/handles.h"

namespace volfilt::gpu {
namespace {

constexpr std::size_t kMostPlans = 32;

/// cuFFT is large, so it is loaded at first need and never shipped. Null if it is missing.
void* library() {
  static void* const handle = [] {
    const std::string name = detail::text("libcufft.so.", CUFFT_VER_MAJOR);
    void* found = dlopen(name.c_str(), RTLD_NOW);
    return found != nullptr ? found : dlopen(("/usr/local/cuda/lib64/" + name).c_str(), RTLD_NOW);
  }();
  return handle;
}

template <class Function, class... Arguments>
void call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(dlsym(library(), name));
  const cufftResult status = function != nullptr ? function(arguments...) : CUFFT_NOT_SUPPORTED;
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) throw OutOfMemory("cuFFT ran out of GPU memory");
  throw DeviceError(detail::text(name, " failed with cuFFT error ", static_cast<int>(status)));
}

#define VOLFILT_CUFFT(name, ...) call<decltype(name)>(#name, __VA_ARGS__)

class Plan {
 public:
  Plan(cufftType kind, Index3 size) : Plan(kind, size, create()) {
    const RelaxedCapture relaxed;
    VOLFILT_CUFFT(cufftSetAutoAllocation, handle_, 0);
    std::array<long long, 3> lengths = {size.z, size.y, size.x};
    VOLFILT_CUFFT(cufftMakePlanMany64, handle_, 3, lengths.data(), nullptr, 1, 0, nullptr, 1, 0,
                  kind, 1, &work_bytes_);
  }

  ~Plan() {
    try {
      const DeviceScope scope(device_);
      const RelaxedCapture relaxed;
      for (const Event& use : uses_) use.wait();
      VOLFILT_CUFFT(cufftDestroy, handle_);
    } catch (const Error&) {
      // A fault that lasts is reported by the next checked call.
    }
  }

  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  bool serves(cufftType kind, Index3 size) const {
    return kind == kind_ && size == size_ && current_device() == device_;
  }

  /// A graph may be replayed at any time, so a plan that one has captured is kept for good.
  bool is_captured() const { return captured_; }

  void enqueue(const Queue& queue, void* data) {
    const auto work =
        queue.allocate(static_cast<std::int64_t>(std::max<std::size_t>(work_bytes_, 1)));
    VOLFILT_CUFFT(cufftSetStream, handle_, queue.stream);
    VOLFILT_CUFFT(cufftSetWorkArea, handle_, work.get());
    auto* reals = static_cast<float*>(data);
    auto* doubles = static_cast<double*>(data);
    auto* pairs = static_cast<float2*>(data);
    auto* double_pairs = static_cast<double2*>(data);
    if (kind_ == CUFFT_R2C) VOLFILT_CUFFT(cufftExecR2C, handle_, reals, pairs);
    if (kind_ == CUFFT_C2R) VOLFILT_CUFFT(cufftExecC2R, handle_, pairs, reals);
    if (kind_ == CUFFT_D2Z) VOLFILT_CUFFT(cufftExecD2Z, handle_, doubles, double_pairs);
    if (kind_ == CUFFT_Z2D) VOLFILT_CUFFT(cufftExecZ2D, handle_, double_pairs, doubles);

    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(queue.stream, &capture), "inspect a stream");
    if (capture == cudaStreamCaptureStatusNone) {
      const RelaxedCapture relaxed;
      uses_.remove_if([](const Event& use) { return use.has_passed(); });
      check(cudaEventRecord(uses_.emplace_back().get(), queue.stream), "record an event");
    } else {
      captured_ = true;
    }
  }

 private:
  static cufftHandle create() {
    const RelaxedCapture relaxed;
    cufftHandle handle = 0;
    VOLFILT_CUFFT(cufftCreate, &handle);
    return handle;
  }

  // Once this has run, the destructor frees the handle even if planning throws.
  Plan(cufftType kind, Index3 size, cufftHandle handle)
      : kind_(kind), size_(size), handle_(handle) {}

  int device_ = current_device();
  cufftType kind_;
  Index3 size_;
  cufftHandle handle_;
  std::size_t work_bytes_ = 0;
  std::list<Event> uses_;  // Those that may still be running, on any stream.
  bool captured_ = false;
};

/// The latest to be used is first. A plan holds its stream, so the lock covers each use too.
struct Plans {
  std::mutex mutex;
  std::list<Plan> list;
};

Plans& plans() {
  // Never destroyed: CUDA may be gone by the time static objects are.
  static auto* const instance = new Plans;
  return *instance;
}

}  // namespace

bool has_fft() {
  return library() != nullptr;
}

void transform(const Queue& queue, FftDirection direction, VoxelType type, Index3 size,
               void* data) {
  const bool single = type == VoxelType::Float32;
  const cufftType kind = direction == FftDirection::Forward ? (single ? CUFFT_R2C : CUFFT_D2Z)
                                                            : (single ? CUFFT_C2R : CUFFT_Z2D);
  const std::lock_guard lock(plans().mutex);
  std::list<Plan>& list = plans().list;
  const auto found = std::find_if(list.begin(), list.end(),
                                  [&](const Plan& plan) { return plan.serves(kind, size); });
  if (found != list.end()) {
    list.splice(list.begin(), list, found);
  } else {
    std::size_t kept = 0;
    list.remove_if([&](const Plan& plan) { return !plan.is_captured() && ++kept >= kMostPlans; });
    list.emplace_front(kind, size);
  }
  list.front().enqueue(queue, data);
}

void release_fft_plans() {
  const std::lock_guard lock(plans().mutex);
  plans().list.remove_if([](const Plan& plan) { return !plan.is_captured(); });
}

}  // namespace volfilt::gpu
