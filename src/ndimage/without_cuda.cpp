// Without CUDA there is no queue to call these with.

#include "ndimage/kernels.h"

namespace volfilt::ndimage {

void on_gpu(const gpu::Queue& /*queue*/, const TapFilter& /*op*/, const ConstView& /*input*/,
            const View& /*output*/) {}
void on_gpu(const gpu::Queue& /*queue*/, const FormulaImage::Formula& /*op*/,
            const ConstView& /*input*/, const View& /*output*/) {}
void on_gpu(const gpu::Queue& /*queue*/, const Totals::Bound& /*op*/, const ConstView& /*input*/,
            const View& /*output*/) {}

}  // namespace volfilt::ndimage
