file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_library(davit_lib STATIC ${sources})
target_include_directories(davit_lib PUBLIC .)
target_compile_definitions(davit_lib PUBLIC JSON_USE_IMPLICIT_CONVERSIONS=0)
target_link_libraries(davit_lib
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::RE2 PkgConfig::YAML ZLIB::ZLIB)

set_target_properties(davit_lib PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]+" module ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${module})
endforeach()
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS DAVIT_VERSION="${PROJECT_VERSION}")

# The rules for known kinds are part of the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS health/known_kinds.yaml)
file(READ health/known_kinds.yaml known_kinds)
file(CONFIGURE OUTPUT generated/known_kinds_yaml.hpp @ONLY
     CONTENT "#pragma once\nconstexpr const char* known_kinds_yaml = R\"yaml(@known_kinds@)yaml\";\n")
target_include_directories(davit_lib PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
