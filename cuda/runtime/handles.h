#pragma once

#include <memory>

#include "runtime/check.h"
#include "runtime/driver.h"

// Owners of CUDA's resources.
namespace volfilt::gpu {

template <auto Destroy>
struct Release {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    discard(Destroy(handle));
  }
};

class Event {
 public:
  Event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    event_.reset(event);
  }

  cudaEvent_t get() const { return event_.get(); }

  void wait() const { check(cudaEventSynchronize(get()), "finish its work"); }

  bool has_passed() const {
    const cudaError_t status = cudaEventQuery(get());
    if (status == cudaErrorNotReady) return false;
    check(status, "finish its work");
    return true;
  }

 private:
  std::unique_ptr<CUevent_st, Release<cudaEventDestroy>> event_;
};

class Stream {
 public:
  Stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream);
  }

  cudaStream_t get() const { return stream_.get(); }

  void record(const Event& event) const {
    check(cudaEventRecord(event.get(), get()), "record an event");
  }

  /// Holds back this stream's later work until `event` has passed.
  void follow(const Event& event) const {
    check(cudaStreamWaitEvent(get(), event.get()), "order two streams");
  }

  void wait() const { check(cudaStreamSynchronize(get()), "finish its work"); }

 private:
  std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>> stream_;
};

using PinnedMemory = std::unique_ptr<void, Release<cudaFreeHost>>;

inline PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
  return PinnedMemory(memory);
}

/// Lets this thread set up resources while one of its streams is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() { check(cudaThreadExchangeStreamCaptureMode(&mode_), "relax a capture"); }
  ~RelaxedCapture() { discard(cudaThreadExchangeStreamCaptureMode(&mode_)); }

  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

inline int current_device() {
  int index = 0;
  check(cudaGetDevice(&index), "name the current GPU");
  return index;
}

/// Null if this thread has none.
inline CUcontext current_context() {
  static const auto get_context = driver_call<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  return get_context(&context) == CUDA_SUCCESS ? context : nullptr;
}

/// Makes a GPU the calling thread's device, and puts the caller's context back afterwards. Setting
/// the earlier device instead would start CUDA on a GPU that was never used.
class DeviceScope {
 public:
  explicit DeviceScope(int index) {
    static const auto set_context = driver_call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    restore_ = set_context;
    check(cudaSetDevice(index), "start the GPU");
  }
  ~DeviceScope() { restore_(previous_); }

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  CUcontext previous_ = current_context();
  decltype(cuCtxSetCurrent)* restore_;
};

}  // namespace volfilt::gpu
