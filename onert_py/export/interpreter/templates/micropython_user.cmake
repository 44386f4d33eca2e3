# $mark, as a user C module for the ports of MicroPython that build with CMake.
# Set USER_C_MODULES to this file.
add_library(usermod_onert INTERFACE)
target_sources(usermod_onert INTERFACE "$${CMAKE_CURRENT_LIST_DIR}/modonert.c" "$${CMAKE_CURRENT_LIST_DIR}/onert.c")
target_include_directories(usermod_onert INTERFACE "$${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(usermod INTERFACE usermod_onert)
