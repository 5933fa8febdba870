volfilt_import_itk_modules()
volfilt_import_itk(volfilt::itk_registration ITKRegistrationCommon)

add_library(stock_itk_scenarios STATIC scenarios.cpp)
target_link_libraries(stock_itk_scenarios PRIVATE volfilt::itk_modules volfilt::itk_registration)
target_compile_options(stock_itk_scenarios PRIVATE
  -O0 "-include${PROJECT_SOURCE_DIR}/cmake/clang_tidy_itk.h")

add_executable(stock_itk_program stock_program.cpp)
target_link_libraries(stock_itk_program PRIVATE stock_itk_scenarios)
set_target_properties(stock_itk_program PROPERTIES INSTALL_RPATH "")  # It must not find volfilt.

volfilt_add_test(itk_factory SOURCES factory_test.cpp ../../support/program.cpp
                 LIBRARIES stock_itk_scenarios volfilt::itk_factory)
target_compile_options(test_itk_factory PRIVATE -O0)
add_dependencies(test_itk_factory stock_itk_program volfilt_itk_plugin)
