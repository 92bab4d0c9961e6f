/* Bates's scheme for seeing what lies under the outliers. */
#pragma once

#include <stddef.h>

typedef struct OutlierLayer {
    double low, high; /* two standard deviations either side of the mean */
    size_t removed;
} OutlierLayer;

/* Closes up `values`, and `places` with them, over those that lie outside the layer's bounds. */
OutlierLayer outliers_remove(double *values, double *places, size_t count);
