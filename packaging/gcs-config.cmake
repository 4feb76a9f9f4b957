# find_package(gcs) gives the targets gcs::client and gcs::testing.
if(NOT TARGET gcs::client)
  get_filename_component(gcs_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  separate_arguments(gcs_link_flags UNIX_COMMAND "@LINK_FLAGS@")
  add_library(gcs::client STATIC IMPORTED)
  set_target_properties(gcs::client PROPERTIES
    IMPORTED_LOCATION "${gcs_prefix}/lib/libgcs.a"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${gcs_prefix}/include;${gcs_prefix}/include/gcs"
    INTERFACE_LINK_LIBRARIES "${gcs_link_flags}")
  add_library(gcs::testing STATIC IMPORTED)
  set_target_properties(gcs::testing PROPERTIES
    IMPORTED_LOCATION "${gcs_prefix}/lib/libgcs_testing.a"
    INTERFACE_LINK_LIBRARIES "gcs::client;z")
endif()
