AM_CPPFLAGS = -I$(srcdir)/include
LDADD = libspectrum.a

noinst_LIBRARIES = libspectrum.a
libspectrum_a_SOURCES = src/spectrum.c

check_PROGRAMS = tone round_trip
tone_SOURCES = tests/tone.c
round_trip_SOURCES = tests/round_trip.cpp
TESTS = $(check_PROGRAMS)
