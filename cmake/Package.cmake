# What find_package(volfilt) reads.

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/volfilt")

install(EXPORT volfiltTargets NAMESPACE volfilt:: DESTINATION "${package_dir}")
if(VOLFILT_ITK)
  # An export of its own, so that volfilt::core loads on a machine without ITK.
  install(EXPORT volfiltItkTargets NAMESPACE volfilt:: DESTINATION "${package_dir}")
  install(FILES cmake/ImportItk.cmake DESTINATION "${package_dir}")
endif()
if(TARGET volfilt_itk_factory)
  # And another, because the library may not have been built.
  install(EXPORT volfiltItkFactoryTargets NAMESPACE volfilt:: DESTINATION "${package_dir}")
endif()
configure_package_config_file(cmake/volfiltConfig.cmake.in volfiltConfig.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(volfiltConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/volfiltConfig.cmake"
              "${PROJECT_BINARY_DIR}/volfiltConfigVersion.cmake"
        DESTINATION "${package_dir}")
# Not TYPE DOC, which in a subproject is the parent's folder.
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/volfilt")
