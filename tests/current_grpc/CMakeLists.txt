# An application that brings its own gRPC. `./dev test-current-grpc` builds it and runs it.
cmake_minimum_required(VERSION 3.21)
project(application C CXX)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror)
# conda-forge's Abseil lacks what its headers call without this.
add_compile_definitions(NDEBUG)
add_subdirectory(../.. gcs)
foreach(example hello task_node)
  add_executable(${example} ../../examples/${example}.cc)
  target_link_libraries(${example} gcs::client)
endforeach()
