cmake_minimum_required(VERSION 3.21)
project(davit VERSION 0.1.0 DESCRIPTION "Deploys Kubernetes manifests as one app, in dependency order" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ON)
option(DAVIT_FUZZ "Link the fuzz targets with libFuzzer" OFF)
option(DAVIT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# A designated initializer names only the members that differ from their defaults; leaving one out is no mistake.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${DAVIT_WERROR}>:-Werror>)

find_package(CLI11 2.1 REQUIRED)
find_package(CURL 7.77 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(lib)
add_subdirectory(cli)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
