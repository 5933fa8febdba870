find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3 CONFIG REQUIRED)

# The engine is inside the module, so no other libvolfilt in the process can stand in for it.
nanobind_add_module(volfilt_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN volfilt
                    bindings/array.cpp bindings/catalogue.cpp bindings/draft.cpp bindings/files.cpp
                    bindings/job.cpp bindings/module.cpp bindings/ndimage.cpp
                    bindings/side_volumes.cpp bindings/stats.cpp)
get_target_property(nanobind_library volfilt_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)  # Its sources are not ours to mend.
volfilt_embed_engine(volfilt_python)
target_link_libraries(volfilt_python PRIVATE volfilt_formats volfilt_ndimage)
target_link_options(volfilt_python PRIVATE LINKER:-Bsymbolic)
target_compile_definitions(volfilt_python PRIVATE "VOLFILT_VERSION=\"${PROJECT_VERSION}\"")

# With links to the sources beside the module, PYTHONPATH=build/python finds the package.
set(package "${CMAKE_CURRENT_BINARY_DIR}/volfilt")
set_target_properties(volfilt_python PROPERTIES
                      OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "")
file(MAKE_DIRECTORY "${package}/ndimage")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/volfilt" volfilt/*.py)
foreach(name IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/volfilt/${name}" "${package}/${name}" SYMBOLIC)
endforeach()

install(TARGETS volfilt_python LIBRARY DESTINATION volfilt COMPONENT python EXCLUDE_FROM_ALL)
