# The engine-free core, as a shared library with a C interface. `cmake --install` puts it where the plugin looks.
cmake_minimum_required(VERSION 3.21)
project(headsmith_client LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(HEADSMITH_PROTOS "${PROJECT_SOURCE_DIR}/../../../protos" CACHE PATH "The folder that holds headsmith/v1")
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set(CMAKE_INSTALL_PREFIX "${PROJECT_SOURCE_DIR}/../ThirdParty" CACHE PATH "" FORCE)
endif()

# vcpkg and Homebrew ship protobuf's own package file, and Debian leaves it to CMake's module.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

set(proto "${HEADSMITH_PROTOS}/headsmith/v1/head_service.proto")
set(stem "${PROJECT_BINARY_DIR}/headsmith/v1/head_service")
add_custom_command(
  OUTPUT "${stem}.pb.cc" "${stem}.pb.h" "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h"
  COMMAND protobuf::protoc -I "${HEADSMITH_PROTOS}" "--cpp_out=${PROJECT_BINARY_DIR}" "--grpc_out=${PROJECT_BINARY_DIR}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" "${proto}"
  DEPENDS "${proto}")

add_library(headsmith_client SHARED
  src/client.cpp src/head_folder.cpp src/job.cpp src/materials.cpp src/request.cpp src/staging.cpp
  "${stem}.pb.cc" "${stem}.grpc.pb.cc")
target_include_directories(headsmith_client PUBLIC include)
target_include_directories(headsmith_client SYSTEM PRIVATE "${PROJECT_BINARY_DIR}")
target_compile_definitions(headsmith_client PRIVATE HEADSMITH_CLIENT_EXPORTS)
target_link_libraries(headsmith_client PRIVATE gRPC::grpc++ protobuf::libprotobuf OpenSSL::Crypto)
# One translation unit parses gRPC's headers once, which is most of the build.
set_target_properties(headsmith_client PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Statically linked copies of OpenSSL and protobuf must not meet the engine's own.
  target_link_options(headsmith_client PRIVATE "LINKER:--exclude-libs,ALL")
endif()

install(TARGETS headsmith_client RUNTIME DESTINATION lib LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
