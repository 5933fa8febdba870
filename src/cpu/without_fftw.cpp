#include <stdexcept>

#include "cpu/fft.h"
#include "cpu/filters.h"

namespace volfilt::cpu {

bool has_fft() {
  return false;
}

void convolve_by_fft(const Convolve& /*operation*/, const ConstView& /*input*/,
                     const View& /*output*/) {
  throw std::logic_error("this volfilt was built without FFTW");
}

void filter(const detail::Spectral& /*operation*/, const ConstView& /*input*/,
            const View& /*output*/) {
  throw std::logic_error("this volfilt was built without FFTW");
}

}  // namespace volfilt::cpu
