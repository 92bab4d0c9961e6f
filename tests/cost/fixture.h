/* Profiles made of fixed numbers, for tests of all that is computed and printed from one. */
#pragma once

#include "profile/view.h"
#include "report/format.h"
#include "tests/unit.h"

#define MS 1e6

/* Each adds to the last module or function. A module without `source` has no symbols. */
void fixture_module(Profile *profile, const char *name, const char *path, const char *source);
uint32_t fixture_function(Profile *profile, const char *name, uint64_t calls);
uint32_t fixture_op(Profile *profile, uint32_t line_number, const char *op, uint64_t count);
/* Also adds the time to the instruction. */
uint32_t fixture_frame(Profile *profile, uint32_t parent, uint32_t instruction, Spent self);
void fixture_call(Profile *profile, uint32_t instruction, uint32_t callee, uint64_t count);

/* 1,000 ms in two threads, with recursion, a module without symbols, waiting and the collector. */
Profile *fixture_demo(void);
enum { DEMO_INIT, DEMO_FIB, DEMO_WORKER, DEMO_UNUSED, DEMO_PUT };

/* The caller frees the text. */
char *fixture_render(const Profile *profile, const ViewOptions *options, Format format);
/* Whether a line of the text matches the extended regular expression. */
bool has_line(const char *text, const char *pattern);
void assert_line(const char *text, const char *pattern);
