cmake_minimum_required(VERSION 3.21)
project(davit VERSION 0.2.1 DESCRIPTION "Deploys Kubernetes manifests as one app, in dependency order" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ON)
option(DAVIT_FUZZ "Link the fuzz targets with libFuzzer" OFF)
option(DAVIT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()
# Each module is compiled, and linted, as one file: most of the time goes to the headers that all its files share.
option(CMAKE_UNITY_BUILD "Compile each module as one file" ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# A designated initializer names only the members that differ from their defaults; leaving one out is no mistake.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${DAVIT_WERROR}>:-Werror>)

# g++ takes a module's files for headers, in which a type of an unnamed namespace would be a mistake.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

find_package(CLI11 2.1 REQUIRED)
find_package(CURL 7.77 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
find_package(Threads REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1>=0.2.5)
find_package(ZLIB REQUIRED)

add_subdirectory(lib)
add_subdirectory(cli)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The davit project")
set(CPACK_PACKAGE_DESCRIPTION "davit works out what needs what, shows a plan, and applies or deletes in that order.")
set(CPACK_PACKAGE_FILE_NAME "davit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
