AC_INIT([devbench], [1.0.0])
AC_CONFIG_SRCDIR([vm/module/opcodes.def])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([OBJCOPY], [objcopy])
# A probe for one of its functions would clash with the built-in under -Werror.
LIBS="-lm $LIBS"
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([timer_create], [rt])

PKG_CHECK_MODULES([ELF], [libdw libelf])
PKG_CHECK_MODULES([FFI], [libffi])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([NETTLE], [nettle])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
