#include "runtime/bus.h"

#include <algorithm>
#include <vector>

namespace volfilt::gpu {
namespace {

constexpr std::int64_t kStageBytes = 8 << 20;

bool is_pinned(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "inspect a host address");
  return attributes.type == cudaMemoryTypeHost;
}

bool is_directly_reachable(const ConstView& host) {
  return host.is_packed() && is_pinned(host.data) &&
         is_pinned(host.address_of(host.box.end() - Index3{1, 1, 1}));
}

/// Cuts `box` into parts of about equal size that fit a stage. Each is contiguous in a packed view.
void cut_into_pieces(const Box& box, std::int64_t capacity, int axis, std::vector<Box>& pieces) {
  const std::int64_t length = box.size[axis];
  const std::int64_t most = std::max<std::int64_t>(capacity / (box.voxels() / length), 1);
  const std::int64_t count = (length + most - 1) / most;
  for (std::int64_t i = 0; i < count; ++i) {
    const Box part = box.with_range(axis, box.begin[axis] + length * i / count,
                                    box.begin[axis] + length * (i + 1) / count);
    if (part.voxels() <= capacity) {
      pieces.push_back(part);
    } else {
      cut_into_pieces(part, capacity, axis - 1, pieces);
    }
  }
}

std::vector<Box> pieces_of(const ConstView& view) {
  std::vector<Box> pieces;
  cut_into_pieces(view.box, kStageBytes / size_of(view.type), 2, pieces);
  return pieces;
}

void transfer(const ConstView& from, const View& to, const Stream& stream) {
  check(cudaMemcpyAsync(to.data, from.data, from.bytes(), cudaMemcpyDefault, stream.get()),
        "copy between the host and the GPU");
}

}  // namespace

View Bus::Stage::hold(VoxelType type, const Box& box) {
  if (!memory) memory = allocate_pinned(kStageBytes);
  return View::packed(memory.get(), type, box);
}

void Bus::send(const ConstView& host, const View& device, const Stream& stream,
               const HostCopy& copy) {
  if (is_directly_reachable(host)) return transfer(host, device, stream);
  for (const Box& piece : pieces_of(host)) {
    Stage& stage = up_[staged_++ % kRingSize];
    stage.transferred.wait();
    const View staged = stage.hold(host.type, piece);
    copy(host.cropped(piece), staged);
    transfer(staged, device.cropped(piece), stream);
    stream.record(stage.transferred);
    advance_downloads(copy);
  }
}

void Bus::upload(const ConstView& host, const View& device, const HostCopy& copy) {
  send(host, device, uploads_, copy);
  uploads_.record(uploaded_);
  compute_.follow(uploaded_);
}

void Bus::download(const ConstView& device, const View& host, const HostCopy& copy) {
  const auto computed = std::make_shared<const Event>();
  compute_.record(*computed);
  const bool direct = is_directly_reachable(host);
  for (const Box& piece : direct ? std::vector<Box>{host.box} : pieces_of(host)) {
    pieces_.push_back({device.cropped(piece), host.cropped(piece), computed, direct});
  }
  pieces_.back().ends_download = true;
  ++open_downloads_;
  advance_downloads(copy);
}

void Bus::await_downloads(int pending, const HostCopy& copy) {
  while (open_downloads_ > pending) {
    download_stage(0).transferred.wait();
    advance_downloads(copy);
  }
}

void Bus::settle() noexcept {
  for (const Stream* stream : {&uploads_, &compute_, &downloads_}) {
    discard(cudaStreamSynchronize(stream->get()));
  }
  pieces_.clear();
  started_ = 0;
  open_downloads_ = 0;
}

void Bus::advance_downloads(const HostCopy& copy) {
  for (;;) {
    while (started_ < std::min(kRingSize, pieces_.size())) start_piece();
    if (started_ == 0 || !download_stage(0).transferred.has_passed()) return;
    complete_piece(copy);
  }
}

void Bus::start_piece() {
  const Piece& piece = pieces_[started_];
  Stage& stage = download_stage(started_);
  downloads_.follow(*piece.computed);
  transfer(piece.device, piece.direct ? piece.host : stage.hold(piece.host.type, piece.host.box),
           downloads_);
  downloads_.record(stage.transferred);
  ++started_;
}

void Bus::complete_piece(const HostCopy& copy) {
  const Piece& piece = pieces_.front();
  if (!piece.direct) copy(download_stage(0).hold(piece.host.type, piece.host.box), piece.host);
  if (piece.ends_download) --open_downloads_;
  pieces_.pop_front();
  --started_;
  ++completed_;
}

}  // namespace volfilt::gpu
