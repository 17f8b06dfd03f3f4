# An ordinary project: nothing here knows about mcc. See aarch64.ini.
project('spectrum', 'c', 'cpp')

include = include_directories('include')
math = meson.get_compiler('c').find_library('m')
spectrum = shared_library('spectrum', 'src/spectrum.c', include_directories: include, dependencies: math)

foreach name, source : {'tone': 'tests/tone.c', 'round_trip': 'tests/round_trip.cpp'}
  test(name, executable(name, source, include_directories: include, link_with: spectrum, dependencies: math))
endforeach
