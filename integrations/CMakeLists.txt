# Nothing here is particular to chiaro: after `chiaro install-links`, CMake finds it as glslc.
cmake_minimum_required(VERSION 3.24)
project(tint C)
find_package(Vulkan REQUIRED COMPONENTS glslc)

add_custom_command(
    OUTPUT tint.spv
    COMMAND Vulkan::glslc -O -MD -MF tint.d ${CMAKE_CURRENT_SOURCE_DIR}/shaders/tint.frag -o tint.spv
    DEPENDS shaders/tint.frag
    DEPFILE tint.d
)
add_custom_target(shaders ALL DEPENDS tint.spv)
