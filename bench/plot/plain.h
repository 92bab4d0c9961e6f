/* Plain numbers, as people and spreadsheets save them. Both begin at the reader's line. */
#pragma once

#include "bench/plot/reader.h"

/* Finds the separator and the heading, and whether the series are rows or columns. */
bool plain_read(LineReader *reader);
/* A series for each column of numbers. `names` has `count` of them; an empty one is no name. */
bool plain_read_columns(LineReader *reader, TextSpan heading, const TextSpan *names, size_t count);
