#pragma once

#include "base/buffer.h"

/* The bytes as a gzip file. Use buffer_free. */
Buffer gzip_compress(const Buffer *bytes);
