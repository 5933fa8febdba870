// The topics are headers, so that the templates that they share are compiled once.

#include "scenarios.h"

#include <itkVersion.h>
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
#include <itkVnlFFTImageFilterInitFactory.h>
#endif

#include "scenarios/bias.h"
#include "scenarios/filters.h"
#include "scenarios/masks.h"
#include "scenarios/resampling.h"

namespace stock {
namespace {

class OwnMedian : public Median {
 public:
  using Pointer = itk::SmartPointer<OwnMedian>;
  itkFactorylessNewMacro(OwnMedian);
  const char* GetNameOfClass() const override { return "OwnMedian"; }
};

class OwnFactory : public itk::ObjectFactoryBase {
 public:
  using Pointer = itk::SmartPointer<OwnFactory>;
  itkFactorylessNewMacro(OwnFactory);
  const char* GetDescription() const override { return "the program's own"; }
  const char* GetITKSourceVersion() const override { return ITK_SOURCE_VERSION; }

 private:
  OwnFactory() {
    RegisterOverride(typeid(Median).name(), typeid(OwnMedian).name(), "", true,
                     itk::CreateObjectFunction<OwnMedian>::New());
  }
};

}  // namespace

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = [] {
    itk::Object::GlobalWarningDisplayOff();
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
    itk::VnlFFTImageFilterInitFactory::RegisterFactories();
#endif
    std::vector<Scenario> list;
    for (const auto& group :
         {each_class(), habits(), left_to_itk(), resampling(), masks(), bias()}) {
      list.insert(list.end(), group.begin(), group.end());
    }
    return list;
  }();
  return all;
}

Scenario after_main() {
  return {"after_main", "exiting", 0, with<Recursive>()};
}

std::string median_beside_own_factory() {
  const auto factory = OwnFactory::New();
  itk::ObjectFactoryBase::RegisterFactory(factory);
  std::string name = Median::New()->GetNameOfClass();
  itk::ObjectFactoryBase::UnRegisterFactory(factory);
  return name;
}

Values median_around(const std::function<void()>& between) {
  auto median = Median::New();
  median->SetInput(noise<Floats>());
  between();
  return result_of(*median);
}

}  // namespace stock
