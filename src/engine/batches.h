#pragma once

#include "engine/execute.h"
#include "engine/readings.h"
#include "volfilt/run_on_stream.h"

// A batch is a `Frame` whose views hold several frames. These change how frames are grouped, and
// never their order.
namespace volfilt::engine {

/// One entry for each frame.
Frames unstacked(const Frames& batches);

/// Joins the single frames that follow each other at even steps in memory. They are alike.
Frames stacked(const Frames& frames);

/// Enqueues each batch in as few launches as a bound on their temporary memory allows.
/// `executor` is on the same stream.
void enqueue_batches(const detail::Executor& executor, CUstream_st* stream, const Chain& chain,
                     const Frames& batches, const Readings& readings);

/// Whether each of the CPU's threads should take frames of its own, and not a share of each frame.
bool suits_one_thread_each(const Chain& chain, const Frames& frames);
void run_one_thread_each(const Chain& chain, const Frames& frames, const Progress& progress,
                         RunReport& report);

}  // namespace volfilt::engine
