#include "cpu/recurse_columns.h"

#include <algorithm>

#include "cpu/unroll.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/recurse_columns.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// `Recursion::State` for a vector of columns.
template <class T>
class States {
 public:
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using Recursion = detail::Recursion<T>;

  HWY_INLINE void start(const Recursion& recursion, V value) {
    VOLFILT_UNROLL for (int i = 0; i < Recursion::kPoles; ++i) {
      re_[i] = hn::Mul(hn::Set(D{}, recursion.steady[i].re), value);
      im_[i] = hn::Mul(hn::Set(D{}, recursion.steady[i].im), value);
    }
  }

  HWY_INLINE void take(const Recursion& recursion, V value) {
    VOLFILT_UNROLL for (int i = 0; i < Recursion::kPoles; ++i) {
      const V pole_re = hn::Set(D{}, recursion.pole[i].re);
      const V pole_im = hn::Set(D{}, recursion.pole[i].im);
      const V re = hn::MulAdd(pole_re, re_[i], hn::NegMulAdd(pole_im, im_[i], value));
      im_[i] = hn::MulAdd(pole_re, im_[i], hn::Mul(pole_im, re_[i]));
      re_[i] = re;
    }
  }

  HWY_INLINE V output(const typename Recursion::State& gain, V sum) const {
    VOLFILT_UNROLL for (int i = 0; i < Recursion::kPoles; ++i) {
      sum = hn::NegMulAdd(hn::Set(D{}, gain[i].im), im_[i], sum);
      sum = hn::MulAdd(hn::Set(D{}, gain[i].re), re_[i], sum);
    }
    return sum;
  }

 private:
  V re_[Recursion::kPoles];
  V im_[Recursion::kPoles];
};

/// The arguments are copies, so that no store can change them.
template <class T>
void recurse(const detail::Recursion<T> recursion, const Strip<T> strip) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  // Each step waits for the last. A second vector fills the wait, and a third has no registers.
  constexpr int vectors = std::min<int>(2, kStripWidth<T> / lanes);
  const auto centre = hn::Set(d, recursion.centre);

  for (std::int64_t x = 0; x < kStripWidth<T>; x += vectors * lanes) {
    const Matrix<T> rows{strip.rows[0] + x, strip.rows.pitch};
    const Matrix<T> halves{strip.scratch, vectors * lanes};
    States<T> states[vectors];

    VOLFILT_UNROLL for (int v = 0; v < vectors; ++v) {
      states[v].start(recursion, hn::Load(d, rows[0] + v * lanes));
    }
    for (std::int64_t n = 0; n < strip.last; ++n) {
      prefetch(strip.next_input[n], 1);
      VOLFILT_UNROLL for (int v = 0; v < vectors; ++v) {
        const auto value = hn::Load(d, rows[n] + v * lanes);
        hn::Store(states[v].output(recursion.gain, hn::Mul(centre, value)), d,
                  halves[n] + v * lanes);
        states[v].take(recursion, value);
      }
    }

    VOLFILT_UNROLL for (int v = 0; v < vectors; ++v) {
      states[v].start(recursion, hn::Load(d, rows[strip.length - 1] + v * lanes));
    }
    for (std::int64_t n = strip.length - 1; n >= strip.last; --n) {
      VOLFILT_UNROLL for (int v = 0; v < vectors; ++v) {
        states[v].take(recursion, hn::Load(d, rows[n] + v * lanes));
      }
    }
    for (std::int64_t n = strip.last - 1; n >= strip.first; --n) {
      prefetch(strip.output[strip.last - 1 - n], 1);
      VOLFILT_UNROLL for (int v = 0; v < vectors; ++v) {
        const auto value = hn::Load(d, rows[n] + v * lanes);
        hn::Store(states[v].output(recursion.backward_gain, hn::Load(d, halves[n] + v * lanes)), d,
                  rows[n] + v * lanes);
        states[v].take(recursion, value);
      }
    }
  }
}

void recurse_float32(const detail::Recursion<float>& recursion, const Strip<float>& strip) {
  recurse(recursion, strip);
}

void recurse_float64(const detail::Recursion<double>& recursion, const Strip<double>& strip) {
  recurse(recursion, strip);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(recurse_float32);
HWY_EXPORT(recurse_float64);

void recurse_columns(const detail::Recursion<float>& recursion, const Strip<float>& strip) {
  HWY_DYNAMIC_DISPATCH(recurse_float32)(recursion, strip);
}

void recurse_columns(const detail::Recursion<double>& recursion, const Strip<double>& strip) {
  HWY_DYNAMIC_DISPATCH(recurse_float64)(recursion, strip);
}

}  // namespace volfilt::cpu
#endif
