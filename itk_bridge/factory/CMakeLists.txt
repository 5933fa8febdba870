# Built only on request, because it compiles ITK's code for every class that it replaces:
#     cmake --build build --target volfilt_itk_plugin

add_library(volfilt_itk_factory SHARED EXCLUDE_FROM_ALL
            overrides.cpp factory.cpp faithful.cpp ties.cpp)
add_library(volfilt::itk_factory ALIAS volfilt_itk_factory)
set_target_properties(volfilt_itk_factory PROPERTIES EXPORT_NAME itk_factory
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH "$ORIGIN" LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_include_directories(volfilt_itk_factory INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../include>")
target_link_libraries(volfilt_itk_factory PUBLIC volfilt_core PRIVATE "$<BUILD_INTERFACE:volfilt_itk>")
# It is never unloaded, because filters and their images can outlive ITK's list of factories.
target_link_options(volfilt_itk_factory PRIVATE LINKER:-z,nodelete LINKER:--as-needed
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# At -O1, ITK's own code would run up to three times slower here than in the program.
set_source_files_properties(overrides.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")

add_library(volfilt_itk_plugin MODULE EXCLUDE_FROM_ALL plugin.cpp)
add_dependencies(volfilt_itk_plugin volfilt_itk_factory)
set_target_properties(volfilt_itk_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/volfilt/plugin"
  INSTALL_RPATH "$ORIGIN/../..")
target_compile_definitions(volfilt_itk_plugin PRIVATE
  "VOLFILT_ITK_LIBRARY=\"$<TARGET_SONAME_FILE_NAME:ITKCommon>\""
  "VOLFILT_FACTORY_LIBRARY=\"$<TARGET_SONAME_FILE_NAME:volfilt_itk_factory>\"")
target_link_libraries(volfilt_itk_plugin PRIVATE ${CMAKE_DL_LIBS})

install(TARGETS volfilt_itk_factory EXPORT volfiltItkFactoryTargets OPTIONAL)
install(TARGETS volfilt_itk_plugin DESTINATION "${CMAKE_INSTALL_LIBDIR}/volfilt/plugin" OPTIONAL)
