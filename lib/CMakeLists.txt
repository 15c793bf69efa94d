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
