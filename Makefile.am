# Each folder lists its own sources and tests in a local.am.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/lib -I$(srcdir)/vm -I$(builddir)/vm -I$(srcdir) \
	$(ELF_CFLAGS) $(FFI_CFLAGS) $(JANSSON_CFLAGS) $(NETTLE_CFLAGS) $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fno-strict-aliasing -fwrapv -ffp-contract=off
AM_LDFLAGS = -Wl,--as-needed
AM_DEFAULT_SOURCE_EXT = .c
ARFLAGS = cr
AR_FLAGS = cr

noinst_LIBRARIES = libdis.a libcommon.a
libdis_a_SOURCES =
nodist_libdis_a_SOURCES =
libcommon_a_SOURCES =
nodist_libcommon_a_SOURCES =

# What a tool links, and what a unit test links unless it says otherwise.
TOOL_LIBS = libdis.a libcommon.a $(FFI_LIBS) $(JANSSON_LIBS) $(NETTLE_LIBS) $(ZLIB_LIBS)
LDADD = libreplay.a $(TOOL_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS =
check_PROGRAMS =
check_LIBRARIES =
dist_man_MANS =
BUILT_SOURCES =
BUNDLED_FILES =
CLEANFILES =
EXTRA_DIST = .ci/run .clang-format .clang-tidy .gitignore .shellcheckrc CHANGELOG.md LICENSE bootstrap \
	$(SCRIPT_TESTS)
SCRIPT_TESTS =
TESTS = $(check_PROGRAMS) $(SCRIPT_TESTS)

# A script test finds the programs on its PATH, and the source tree in $top_srcdir.
AM_TESTS_ENVIRONMENT = PATH='$(TESTED_BIN)':"$$PATH"; top_srcdir='$(abs_srcdir)'; \
	top_builddir='$(abs_builddir)'; CC='$(CC)'; CFLAGS='$(CFLAGS)'; \
	DEVBENCH_INSTRUMENTED='$(INSTRUMENTED)'; \
	export PATH top_srcdir top_builddir CC CFLAGS DEVBENCH_INSTRUMENTED;
TESTED_BIN = $(abs_builddir)/bin
INSTRUMENTED = $(findstring -fsanitize,$(CFLAGS))$(EMULATOR)

.PHONY: built-sources print-compile-flags
built-sources: $(BUILT_SOURCES)

# For clang-tidy.
print-compile-flags:
	@echo $(DEFS) -I$(abs_builddir) -I$(abs_builddir)/vm -I$(abs_srcdir) -I$(abs_srcdir)/lib \
		-I$(abs_srcdir)/vm $(filter-out -I.%,$(AM_CPPFLAGS)) $(AM_CFLAGS)

include lib/base/local.am
include vm/module/local.am
include vm/limbo/local.am
include vm/probe/local.am
include vm/heap/local.am
include vm/exec/local.am
include vm/builtin/local.am
include vm/instrument/local.am
include vm/launch/local.am
include vm/library/local.am
include lib/report/local.am
include lib/profile/local.am
include lib/native/local.am
include lib/record/local.am
include lib/guest/local.am
include vm/dis/local.am
include cost/local.am
include lib/profile/format/local.am
include lib/profile/viewer/local.am
include kprof/local.am
include bench/local.am
include bench/compare/local.am
include bench/host/local.am
include bench/plot/local.am
include bench/run/local.am
include bench/suite/local.am
include bench/ops/local.am
include bench/explain/local.am
include bench/sweep/local.am
include bench/speed/local.am
include completion/local.am
include docs/local.am
include tests/local.am
