#pragma once

#include "volfilt/view.h"

namespace volfilt::bench {

/// Fills a packed volume on the host with random values from 0 to 100, on all threads.
void fill_host_with_noise(const View& volume);

}  // namespace volfilt::bench
