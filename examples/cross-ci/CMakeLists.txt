# An ordinary project: nothing here knows about mcc. See aarch64.cmake.
cmake_minimum_required(VERSION 3.21)
project(spectrum C CXX)

add_library(spectrum SHARED src/spectrum.c)
target_include_directories(spectrum PUBLIC include)
target_link_libraries(spectrum PRIVATE m)

enable_testing()
foreach(source IN ITEMS tone.c round_trip.cpp)
  cmake_path(GET source STEM name)
  add_executable(${name} tests/${source})
  target_link_libraries(${name} PRIVATE spectrum m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
