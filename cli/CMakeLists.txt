include(GNUInstallDirs)

set(completions "${PROJECT_SOURCE_DIR}/completions")
file(READ "${completions}/davit.bash" bash_script)
file(READ "${completions}/_davit" zsh_script)
file(READ "${completions}/davit.fish" fish_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${completions}/davit.bash" "${completions}/_davit" "${completions}/davit.fish")
configure_file(scripts.hpp.in generated/scripts.hpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(davit ${sources})
target_include_directories(davit PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(davit PRIVATE davit_lib CLI11::CLI11)
set_target_properties(davit PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(args/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_custom_command(TARGET davit POST_BUILD BYPRODUCTS davit.1 COMMAND davit __manual man > davit.1)
file(CREATE_LINK davit "${CMAKE_CURRENT_BINARY_DIR}/kubectl-davit" SYMBOLIC)

install(TARGETS davit)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/kubectl-davit" TYPE BIN)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/davit.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${completions}/davit.bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME davit)
install(FILES "${completions}/davit.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
# Debian's zsh reads site-functions only under /usr/local, and vendor-completions only under /usr.
foreach(folder site-functions vendor-completions)
  install(FILES "${completions}/_davit" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/${folder}")
endforeach()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" TYPE DOC)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md" TYPE DOC)
if(DAVIT_STATIC_PREFIX)
  install(FILES "${DAVIT_STATIC_PREFIX}/LICENSES.txt" TYPE DOC)
endif()
