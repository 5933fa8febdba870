#include "cpu/fft_plans.h"

#include <fftw3.h>
#include <pthread.h>

#include <mutex>
#include <utility>

#include "cpu/filters.h"
#include "volfilt/error.h"

namespace volfilt::cpu {
namespace {

constexpr unsigned kFlags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;

template <class T>
struct Fftw;

#define VOLFILT_FFTW_NAMES(T, prefix)                                \
  template <>                                                        \
  struct Fftw<T> {                                                   \
    using Plan = prefix##_plan;                                      \
    using Complex = prefix##_complex;                                \
    static constexpr auto kPlan = prefix##_plan_guru64_dft;          \
    static constexpr auto kPlanR2c = prefix##_plan_guru64_dft_r2c;   \
    static constexpr auto kPlanC2r = prefix##_plan_guru64_dft_c2r;   \
    static constexpr auto kRun = prefix##_execute_dft;               \
    static constexpr auto kRunR2c = prefix##_execute_dft_r2c;        \
    static constexpr auto kRunC2r = prefix##_execute_dft_c2r;        \
    static constexpr auto kDestroy = prefix##_destroy_plan;          \
    static constexpr auto kThreads = prefix##_planner_nthreads;      \
    static constexpr auto kSetThreads = prefix##_plan_with_nthreads; \
  }
VOLFILT_FFTW_NAMES(float, fftwf);
VOLFILT_FFTW_NAMES(double, fftw);

/// FFTW's own lock covers one call at a time, and does nothing in its OpenMP build.
std::mutex planner_mutex;

/// The host program shares FFTW's planner. Its lock must be in place before any thread is inside.
/// A fork waits for our planning to end, because nobody would unlock the child's copy.
[[gnu::constructor]] void make_planners_thread_safe() {
  fftwf_make_planner_thread_safe();
  fftw_make_planner_thread_safe();
  const auto unlock = [] { planner_mutex.unlock(); };
  pthread_atfork([] { planner_mutex.lock(); }, unlock, unlock);
}

template <class T>
auto* as_complex(T* values) {
  return reinterpret_cast<typename Fftw<T>::Complex*>(values);
}

/// The threads are ours, so a plan gets none of FFTW's, whatever the host program has asked for.
template <class T, class Make>
void* plan_for_one_thread(const Make& make, int sign) {
  const std::lock_guard lock(planner_mutex);
  // To ask first would create the planner outside FFTW's lock.
  auto plan = make(sign);
  if (const int threads = Fftw<T>::kThreads(); threads > 1) {
    Fftw<T>::kDestroy(plan);
    Fftw<T>::kSetThreads(1);
    plan = make(sign);
    Fftw<T>::kSetThreads(threads);
  }
  if (plan == nullptr) throw Error("FFTW could not plan a transform");
  return plan;
}

}  // namespace

bool has_fft() {
  return true;
}

template <class T>
template <class Make>
FftPlan<T>::FftPlan(bool real, const Make& make)
    : real_(real),
      forward_(plan_for_one_thread<T>(make, FFTW_FORWARD)),
      inverse_(plan_for_one_thread<T>(make, FFTW_BACKWARD)) {}

template <class T>
FftPlan<T> FftPlan<T>::of_row(std::int64_t length, T* like) {
  const RowBuffer<T> other(length + 2, 1);
  const fftw_iodim64 row{length, 1, 1};
  return {true, [&](int sign) {
            return sign == FFTW_FORWARD
                       ? Fftw<T>::kPlanR2c(1, &row, 0, nullptr, other[0], as_complex(like), kFlags)
                       : Fftw<T>::kPlanC2r(1, &row, 0, nullptr, as_complex(like), other[0], kFlags);
          }};
}

template <class T>
FftPlan<T> FftPlan<T>::of_columns(std::int64_t length, std::int64_t pitch, T* like) {
  const RowBuffer<T> packed(2 * kColumns * length, 1);
  return {false, [&](int sign) {
            fftw_iodim64 column{length, pitch / 2, 1};
            fftw_iodim64 batch{kColumns, 1, length};
            auto* from = as_complex(like);
            auto* to = as_complex(packed[0]);
            if (sign == FFTW_BACKWARD) {
              std::swap(column.is, column.os);
              std::swap(batch.is, batch.os);
              std::swap(from, to);
            }
            return Fftw<T>::kPlan(1, &column, 1, &batch, from, to, sign, kFlags);
          }};
}

template <class T>
void FftPlan<T>::forward(T* signal, T* spectrum) const {
  const auto plan = static_cast<typename Fftw<T>::Plan>(forward_.get());
  real_ ? Fftw<T>::kRunR2c(plan, signal, as_complex(spectrum))
        : Fftw<T>::kRun(plan, as_complex(signal), as_complex(spectrum));
}

template <class T>
void FftPlan<T>::inverse(T* spectrum, T* signal) const {
  const auto plan = static_cast<typename Fftw<T>::Plan>(inverse_.get());
  real_ ? Fftw<T>::kRunC2r(plan, as_complex(spectrum), signal)
        : Fftw<T>::kRun(plan, as_complex(spectrum), as_complex(signal));
}

template <class T>
void FftPlan<T>::Destroy::operator()(void* plan) const {
  const std::lock_guard lock(planner_mutex);
  Fftw<T>::kDestroy(static_cast<typename Fftw<T>::Plan>(plan));
}

template class FftPlan<float>;
template class FftPlan<double>;

}  // namespace volfilt::cpu
