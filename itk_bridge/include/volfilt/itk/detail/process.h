#pragma once

#include <itkMultiThreaderBase.h>
#include <itkProcessObject.h>

#include <algorithm>
#include <functional>
#include <new>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "volfilt/error.h"
#include "volfilt/itk/Execution.h"

// The part of ITK's filter protocol that does not depend on the image type.
namespace volfilt::detail {

/// The lowest of ITK's limits on the filter's threads, or 0 if none is below the machine's count.
inline int thread_cap(const itk::ProcessObject& filter) {
  using itk::MultiThreaderBase;
  const itk::ThreadIdType cap = std::min({filter.GetNumberOfWorkUnits(),
                                          filter.GetMultiThreader()->GetMaximumNumberOfThreads(),
                                          MultiThreaderBase::GetGlobalDefaultNumberOfThreads(),
                                          MultiThreaderBase::GetGlobalMaximumNumberOfThreads()});
  const auto all =
      std::min<itk::ThreadIdType>(std::thread::hardware_concurrency(), itk::ITK_MAX_THREADS);
  return cap < all ? static_cast<int>(cap) : 0;
}

/// A `RunOptions::progress` that raises the filter's progress events and obeys its abort flag.
inline std::function<bool(double)> progress_of(itk::ProcessObject& filter) {
  return [&filter](double fraction) {
    filter.UpdateProgress(static_cast<float>(fraction));
    return !filter.GetAbortGenerateData();
  };
}

inline std::vector<std::string> warnings_of(const RunReport& report) {
  std::vector<std::string> warnings;
  if (!report.fallback.empty()) warnings.push_back(report.fallback);
  if (report.saturated_voxels > 0) {
    warnings.push_back(std::to_string(report.saturated_voxels) +
                       " pixels do not fit the output type and were saturated");
  }
  return warnings;
}

/// Sends warnings to ITK's output window, leaving out those of the last run: streaming makes many.
inline void show_new_warnings(const itk::Object& filter, const Execution& now,
                              const Execution& last) {
  if (!itk::Object::GetGlobalWarningDisplay()) return;
  for (const std::string& warning : now.warnings) {
    if (std::count(last.warnings.begin(), last.warnings.end(), warning) > 0) continue;
    std::ostringstream line;
    line << "WARNING: " << filter.GetNameOfClass() << ": " << warning << '\n';
    itk::OutputWindowDisplayWarningText(line.str().c_str());
  }
}

/// Runs `work`, and turns volfilt's exceptions into the ones that ITK programs catch.
inline void with_itk_exceptions(const itk::Object& filter, const std::function<void()>& work) {
  const std::string name = filter.GetNameOfClass();
  try {
    work();
  } catch (const Cancelled&) {
    throw itk::ProcessAborted(__FILE__, __LINE__);
  } catch (const OutOfMemory& error) {
    throw itk::MemoryAllocationError(__FILE__, __LINE__, name + ": " + error.what(), name);
  } catch (const std::bad_alloc&) {
    throw itk::MemoryAllocationError(__FILE__, __LINE__, name + ": out of memory", name);
  } catch (const Error& error) {
    throw itk::ExceptionObject(__FILE__, __LINE__, name + ": " + error.what(), name);
  }
}

}  // namespace volfilt::detail
