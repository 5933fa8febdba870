#pragma once

#include <array>
#include <deque>
#include <memory>

#include "gpu/backend.h"
#include "runtime/handles.h"

namespace volfilt::gpu {

/// Moves volumes between any host memory and one GPU, both ways at once.
///
/// Pinned memory is reached directly. Other memory goes in pieces through two small rings of pinned
/// buffers, which the calling thread fills and empties with `HostCopy` while the GPU works on the
/// pieces before. One caller uses a bus at a time.
class Bus {
 public:
  /// The stream for kernels: it follows the uploads, and downloads follow it.
  const Stream& compute() const { return compute_; }

  void upload(const ConstView& host, const View& device, const HostCopy& copy);

  /// An upload on the stream for kernels, into memory that was allocated there.
  void upload_in_order(const ConstView& host, const View& device, const HostCopy& copy) {
    send(host, device, compute_, copy);
  }

  void download(const ConstView& device, const View& host, const HostCopy& copy);

  /// Returns once all but the latest `pending` downloads are in the caller's memory.
  void await_downloads(int pending, const HostCopy& copy);

  /// Drops the downloads that have not started, and waits until the GPU touches no memory.
  void settle() noexcept;

 private:
  static constexpr std::size_t kRingSize = 4;

  struct Stage {
    PinnedMemory memory;  // Allocated at first use.
    Event transferred;

    View hold(VoxelType type, const Box& box);
  };

  struct Piece {
    ConstView device;
    View host;
    std::shared_ptr<const Event> computed;
    bool direct = false;
    bool ends_download = false;
  };

  void send(const ConstView& host, const View& device, const Stream& stream, const HostCopy& copy);

  /// Completes the pieces that have arrived, and starts as many as the ring has room for.
  void advance_downloads(const HostCopy& copy);
  void start_piece();
  void complete_piece(const HostCopy& copy);
  Stage& download_stage(std::size_t piece) { return down_[(completed_ + piece) % kRingSize]; }

  Stream uploads_;
  Stream compute_;
  Stream downloads_;
  Event uploaded_;

  std::array<Stage, kRingSize> up_;
  std::size_t staged_ = 0;

  std::array<Stage, kRingSize> down_;
  std::deque<Piece> pieces_;  // In order. The first `started_` are on their way.
  std::size_t started_ = 0;
  std::size_t completed_ = 0;
  int open_downloads_ = 0;
};

}  // namespace volfilt::gpu
