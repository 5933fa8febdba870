// The module that ITK finds in `ITK_AUTOLOAD_PATH`. Every ITK program that inherits the variable
// opens it, whatever its ITK, and would use a factory with another ITK's layout. So the module
// links no ITK, and brings in the factory only where the right one is already loaded.

#include <dlfcn.h>

#include "log.h"

using volfilt::factory::Log;
using volfilt::factory::log;

extern "C" {

using Load = void* (*)();

[[gnu::used]] static Load find_load() {
  if (dlopen(VOLFILT_ITK_LIBRARY, RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
    log(Log::Runs, "replaces nothing, because this program does not use " VOLFILT_ITK_LIBRARY);
    return nullptr;
  }
  void* library = dlopen(VOLFILT_FACTORY_LIBRARY, RTLD_NOW);
  void* load = library == nullptr ? nullptr : dlsym(library, "volfilt_itk_load");
  if (load == nullptr) log(Log::Faults, std::string("replaces nothing: ") + dlerror());
  return reinterpret_cast<Load>(load);
}

/// ITK crashes if `itkLoad` returns null, but passes over a module that has none. As an indirect
/// function, it is missing whenever `find_load` returns null.
[[gnu::ifunc("find_load")]] void* itkLoad();

}  // extern "C"
