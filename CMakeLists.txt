# Builds the client library alone, against the gRPC, Protobuf and Abseil that an application brings.
# add_subdirectory or FetchContent gives the target gcs::client. All else is built with Bazel.
cmake_minimum_required(VERSION 3.21)
project(gcs C CXX)

# An application that builds these itself has their targets already.
if(NOT TARGET gRPC::grpc++)
  find_package(Protobuf CONFIG REQUIRED)
  find_package(gRPC CONFIG REQUIRED)
endif()
find_package(OpenSSL REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/proto" proto/gcs/v1/*.proto)
list(TRANSFORM protos PREPEND "${PROJECT_SOURCE_DIR}/proto/" OUTPUT_VARIABLE proto_paths)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${PROJECT_BINARY_DIR}/\\1.pb.cc"
  OUTPUT_VARIABLE generated)
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc "-I${PROJECT_SOURCE_DIR}/proto"
    "-I$<JOIN:$<TARGET_PROPERTY:protobuf::libprotobuf,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    "--cpp_out=${PROJECT_BINARY_DIR}" ${protos}
  DEPENDS ${proto_paths}
  COMMAND_EXPAND_LISTS VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS accessors/*.cc base/*.cc client/*.cc net/*.cc
  recipes/*.cc)
list(FILTER sources EXCLUDE REGEX "/(command_line|server_tls)\\.cc$")
add_library(gcs_client STATIC ${generated} ${sources} proto/methods.cc)
add_library(gcs::client ALIAS gcs_client)
set_target_properties(gcs_client PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(gcs_client PUBLIC cxx_std_20)
# The headers are under gcs/ and, after an application's own, under their paths in this tree.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/gcs")
foreach(folder accessors base client net recipes)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/gcs/${folder}" SYMBOLIC)
endforeach()
target_include_directories(gcs_client PUBLIC "${PROJECT_BINARY_DIR}" PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(gcs_client SYSTEM INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(gcs_client PUBLIC
  gRPC::grpc++ protobuf::libprotobuf absl::any_invocable absl::flat_hash_map absl::status
  absl::statusor absl::strings absl::time OpenSSL::Crypto
  $<TARGET_NAME_IF_EXISTS:utf8_range::utf8_validity>)
