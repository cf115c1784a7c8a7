# Mail subjects are redacted with the built-in patterns.
target_link_libraries(cudawhy_notify PUBLIC cudawhy_built_in)
target_compile_definitions(cudawhy_notify PRIVATE CUDAWHY_VERSION="${PROJECT_VERSION}")
