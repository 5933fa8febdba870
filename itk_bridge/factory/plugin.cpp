// The module that ITK finds in `ITK_AUTOLOAD_PATH`. Every ITK program that inherits the variable
// opens it, whatever its ITK, and would use a factory with another ITK's layout. So the module
// links no ITK, and brings in the factory only where the right one is already loaded.

#include <dlfcn.h>

#include <string>

#include "log.h"

using volfilt::factory::Log;
using volfilt::factory::log;

/// A sanitizer calls `dlopen` from a library of its own, and so loses this module's run path.
static void* open_factory() {
  if (void* library = dlopen(VOLFILT_FACTORY_LIBRARY, RTLD_NOW)) return library;
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(&open_factory), &module);
  std::string path = module.dli_fname;
  path.replace(path.rfind('/') + 1, std::string::npos, "../../" VOLFILT_FACTORY_LIBRARY);
  return dlopen(path.c_str(), RTLD_NOW);
}

extern "C" {

using Load = void* (*)();

[[gnu::used]] static Load find_load() {
  if (dlopen(VOLFILT_ITK_LIBRARY, RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
    log(Log::Runs, "replaces nothing, because this program does not use " VOLFILT_ITK_LIBRARY);
    return nullptr;
  }
  void* library = open_factory();
  void* load = library == nullptr ? nullptr : dlsym(library, "volfilt_itk_load");
  if (load == nullptr) log(Log::Faults, std::string("replaces nothing: ") + dlerror());
  return reinterpret_cast<Load>(load);
}

/// ITK crashes if `itkLoad` returns null, but passes over a module that has none. As an indirect
/// function, it is missing whenever `find_load` returns null.
[[gnu::ifunc("find_load")]] void* itkLoad();

}  // extern "C"
