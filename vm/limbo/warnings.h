/* What is legal but probably a slip: variables that are never used, and code that cannot run. */
#pragma once

#include "limbo/tree.h"

/* For a program that has been checked, without errors. */
void warn_of_program(Compiler *compiler, const Program *program);
