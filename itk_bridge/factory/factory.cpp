#include "factory.h"

#include <cxxabi.h>
#include <itkObjectFactoryBase.h>
#include <itkVersion.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "log.h"
#include "volfilt/itk/factory.h"

namespace volfilt {
namespace factory {
namespace {

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

bool replaces(itk::ObjectFactoryBase& factory, const std::string& stock) {
  const std::list<bool> flags = factory.GetEnableFlags();
  auto enabled = flags.begin();
  for (const std::string& name : factory.GetClassOverrideNames()) {
    if (*enabled++ && name == stock) return true;
  }
  return false;
}

class Maker final : public itk::CreateObjectFunctionBase {
 public:
  Maker(const Override& entry, const itk::ObjectFactoryBase& owner)
      : entry_(entry), owner_(owner) {}

  /// ITK asks a loaded factory before the program's own, whose choice has to stand.
  itk::LightObject::Pointer CreateObject() override {
    for (itk::ObjectFactoryBase* other : itk::ObjectFactoryBase::GetRegisteredFactories()) {
      if (other != &owner_ && replaces(*other, entry_.stock->name())) return nullptr;
    }
    return entry_.make();
  }

 private:
  Override entry_;
  const itk::ObjectFactoryBase& owner_;
};

class Factory final : public itk::ObjectFactoryBase {
 public:
  /// Never destroyed, because ITK lets go of its factories after `main`.
  static Factory& instance() {
    static auto* const factory = new Factory;
    return *factory;
  }

  const char* GetNameOfClass() const override { return "volfilt::Factory"; }
  const char* GetDescription() const override { return "volfilt's filters"; }
  const char* GetITKSourceVersion() const override { return ITK_SOURCE_VERSION; }

 private:
  Factory() {
    const std::vector<Override> entries = overrides();
    log(Log::Runs, "replaces " + std::to_string(entries.size()) + " classes of ITK " ITK_VERSION);
    for (const Override& entry : entries) {
      const std::string name = name_of(*entry.stock);
      RegisterOverride(entry.stock->name(), "volfilt", name.c_str(), true, new Maker(entry, *this));
      log(Log::Classes, "replaces " + name);
    }
  }
};

class Observer {
 public:
  /// Never destroyed, because a filter may run after `main`.
  static Observer& instance() {
    static auto* const observer = new Observer;
    return *observer;
  }

  void set(ItkFactoryObserver function) {
    const std::lock_guard lock(mutex_);
    function_ = std::move(function);
  }

  ItkFactoryObserver get() {
    const std::lock_guard lock(mutex_);
    return function_;
  }

 private:
  std::mutex mutex_;
  ItkFactoryObserver function_;
};

}  // namespace

void report(const std::type_info& stock, const Execution& execution) {
  const std::string name = name_of(stock);
  log(Log::Runs, name + ": " + to_string(execution));
  for (const std::string& warning : execution.warnings) log(Log::Runs, "warning: " + warning);
  if (const ItkFactoryObserver observer = Observer::instance().get()) observer(name, execution);
}

}  // namespace factory

void enable_itk_factory() {
  itk::ObjectFactoryBase* const ours = &factory::Factory::instance();
  const auto all = itk::ObjectFactoryBase::GetRegisteredFactories();
  if (std::count(all.begin(), all.end(), ours) == 0) itk::ObjectFactoryBase::RegisterFactory(ours);
}

void disable_itk_factory() {
  itk::ObjectFactoryBase::GetRegisteredFactories();  // Or `ITK_AUTOLOAD_PATH` could be read later.
  itk::ObjectFactoryBase::UnRegisterFactory(&factory::Factory::instance());
}

std::vector<std::string> replaced_itk_classes() {
  std::vector<std::string> names;
  for (const auto& entry : factory::overrides()) names.push_back(factory::name_of(*entry.stock));
  return names;
}

void observe_itk_factory(ItkFactoryObserver observer) {
  factory::Observer::instance().set(std::move(observer));
}

}  // namespace volfilt

/// What plugin.cpp hands to ITK as `itkLoad`.
extern "C" itk::ObjectFactoryBase* volfilt_itk_load() {
  return &volfilt::factory::Factory::instance();
}
