# An ordinary project: nothing here knows about mcc.
AC_INIT([spectrum], [1.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
AC_PROG_CXX
AC_PROG_RANLIB
AC_SEARCH_LIBS([cosf], [m])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
