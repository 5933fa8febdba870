find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PNG 1.6.29 REQUIRED)

add_library(volfilt_preview STATIC canvas.cpp preview.cpp slices.cpp)
target_link_libraries(volfilt_preview PUBLIC volfilt_io PRIVATE PNG::PNG)
target_compile_options(volfilt_preview PRIVATE "$<$<CONFIG:Release>:-O1>")

add_executable(volfilt_cli
  clashes.cpp cohort.cpp command_line.cpp console.cpp devices.cpp file_job.cpp filter.cpp help.cpp
  info.cpp main.cpp options.cpp pattern.cpp plan.cpp progress_bar.cpp side_files.cpp stats.cpp
  stats_formats.cpp step.cpp)
set_target_properties(volfilt_cli PROPERTIES OUTPUT_NAME volfilt)
target_compile_definitions(volfilt_cli PRIVATE VOLFILT_VERSION="${PROJECT_VERSION}")
target_link_libraries(volfilt_cli
  PRIVATE volfilt_io volfilt_preview CLI11::CLI11 nlohmann_json::nlohmann_json TBB::tbb)
# It has no loop over voxels, so optimising it would only lengthen the build.
target_compile_options(volfilt_cli PRIVATE "$<$<CONFIG:Release>:-Og>")

install(TARGETS volfilt_cli)
