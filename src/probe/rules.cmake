set(package ${PROJECT_SOURCE_DIR}/src/probe/cudawhy_probe)
set(bundle ${PROJECT_BINARY_DIR}/generated/cudawhy_probe.py)
file(GLOB parts CONFIGURE_DEPENDS ${package}/*.py)
add_custom_command(OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -DPACKAGE=${package} -DOUTPUT=${bundle}
          -P ${PROJECT_SOURCE_DIR}/src/probe/bundle.cmake
  DEPENDS ${parts} ${PROJECT_SOURCE_DIR}/src/probe/bundle.cmake
  VERBATIM)
cudawhy_embed(cudawhy_probe kProbeModule ${bundle})
cudawhy_embed(cudawhy_probe kProbeSiteCustomize src/probe/sitecustomize.py)
