#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "volfilt/operations.h"

// What every family of cases shares.
namespace volfilt::bench {

inline constexpr bool kHasCuda = VOLFILT_HAS_CUDA != 0;
inline constexpr bool kHasItk = VOLFILT_HAS_ITK != 0;

/// What a case measures. Times are in seconds.
struct Figures {
  std::int64_t voxels = 0;
  double time = 0;
  double copy = 0;        ///< Moving the volume, and no more.
  double arithmetic = 0;  ///< The filter's FMAs, and no more. The floor is the larger of the two.
  std::optional<double> itk = std::nullopt;
  std::optional<std::int64_t> extra_host_bytes =
      std::nullopt;  ///< At the peak, beyond the volumes.
};

/// Adds a case, which takes its own samples. If it throws, it fails and the others go on.
void add_case(const std::string& name, const std::function<Figures()>& measure);

bool any_case_failed();

double median(std::vector<double> samples);

/// The median of several calls of `sample`.
double median_of(const std::function<double()>& sample);

/// By the wall clock.
double time_of(const std::function<void()>& work);

inline constexpr Index3 kCube{512, 512, 512};
inline constexpr std::int64_t kCubeBytes = kCube.product() * std::int64_t{sizeof(float)};

struct Filter {
  std::string name;
  Pipeline pipeline;
  std::int64_t fmas_per_voxel = 0;
};

/// SciPy's Gaussian, whose radius is four times its sigma.
Filter separable(int x, int y, int z);
Filter separable(int radius);

/// A cube of random weights, which has no symmetry to exploit.
Kernel random_kernel(std::int64_t size);

/// `device/...`, and `sweep/...` if asked for: volumes that are on the GPU. Needs `kHasCuda`.
void add_device_cases(bool with_sweeps);

/// `host/...`: the CPU, into a reused output.
void add_host_cases();

/// `update/...`: from host to host through the ITK classes. Needs `kHasItk`.
void add_update_cases(bool with_gpu);

/// The option with which the program, given a device, only calls `print_first_calls`.
inline constexpr const char* kFirstCallsOption = "--first-calls";

/// Prints the times of this process's first two updates. Needs `kHasItk`.
void print_first_calls(const std::string& device);

}  // namespace volfilt::bench
