# The tests of what release 0.1.0 promised. Their sources are only ever added to. They link what a
# user's program would, so no internal header is within their reach.

# volfilt_add_frozen_test(NAME SOURCES files... [LIBRARIES targets...]) makes bin/test_frozen_NAME.
function(volfilt_add_frozen_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_frozen_${name} ${arg_SOURCES})
  target_include_directories(test_frozen_${name} PRIVATE ..)
  target_link_libraries(test_frozen_${name} PRIVATE GTest::gtest_main ${arg_LIBRARIES})
  target_compile_options(test_frozen_${name} PRIVATE -O0)
  add_dependencies(volfilt_tests test_frozen_${name})
  add_test(NAME frozen_${name} COMMAND test_frozen_${name} --gtest_brief=1)
endfunction()

volfilt_add_frozen_test(core
  SOURCES kernels_test.cpp operations_test.cpp recipes_test.cpp run_test.cpp vocabulary_test.cpp
  LIBRARIES volfilt::core)

if(VOLFILT_CLI)
  volfilt_add_frozen_test(cli
    SOURCES cli_info_test.cpp cli_inputs_test.cpp cli_options_test.cpp cli_steps_test.cpp
            ../support/program.cpp)
  add_dependencies(test_frozen_cli volfilt_cli)
endif()

if(VOLFILT_ITK)
  volfilt_add_frozen_test(itk SOURCES itk_test.cpp LIBRARIES volfilt::itk)
  if(TARGET volfilt::itk_factory)  # A static ITK has none.
    target_link_libraries(test_frozen_itk PRIVATE volfilt::itk_factory)
    target_compile_definitions(test_frozen_itk PRIVATE VOLFILT_HAS_ITK_FACTORY)
  endif()
endif()
