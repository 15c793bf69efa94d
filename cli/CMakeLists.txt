include(GNUInstallDirs)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(davit ${sources})
target_link_libraries(davit PRIVATE davit_lib CLI11::CLI11)
install(TARGETS davit)
