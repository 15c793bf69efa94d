file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(davit_lib STATIC ${sources})
target_include_directories(davit_lib PUBLIC .)
target_compile_definitions(davit_lib PUBLIC JSON_USE_IMPLICIT_CONVERSIONS=0)
target_link_libraries(davit_lib
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_precompile_headers(davit_lib PRIVATE
  <algorithm> <chrono> <functional> <map> <memory> <optional> <set> <string> <vector>
  <fmt/format.h> <nlohmann/json.hpp>)
set_source_files_properties(base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS DAVIT_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
