/* $Math: vectors, matrices, and arrays of numbers as big-endian bytes. */
#include "builtin/call.h"
#include "builtin/modules.h"
#include "probe/moved.h"

#include <endian.h>
#include <math.h>

#define ERROR_MATH "invalid math argument"

NativeStatus math_dot(NativeCall *call)
{
    ARGUMENTS(call, Ptr x, y);
    uint32_t length = call_length(call, in->x);
    if (length != call_length(call, in->y))
        return native_raise(call, ERROR_MATH);
    const double *x = ELEMENTS(call, double, in->x), *y = ELEMENTS(call, double, in->y);
    double sum = 0;
    for (uint32_t i = 0; i < length; i++)
        sum += x[i] * y[i];
    probe_moved(&call->vm->probe, 2 * sizeof *x * length);
    return return_real(call, sum);
}

static double sum_of_magnitudes(const NativeCall *call, bool squared)
{
    ARGUMENTS(call, Ptr x);
    const double *x = ELEMENTS(call, double, in->x);
    double sum = 0;
    for (uint32_t i = 0, length = call_length(call, in->x); i < length; i++)
        sum += squared ? x[i] * x[i] : fabs(x[i]);
    probe_moved(&call->vm->probe, sizeof *x * call_length(call, in->x));
    return sum;
}

NativeStatus math_norm1(NativeCall *call)
{
    return return_real(call, sum_of_magnitudes(call, false));
}

NativeStatus math_norm2(NativeCall *call)
{
    return return_real(call, sqrt(sum_of_magnitudes(call, true)));
}

NativeStatus math_iamax(NativeCall *call)
{
    ARGUMENTS(call, Ptr x);
    const double *x = ELEMENTS(call, double, in->x);
    uint32_t largest = 0;
    for (uint32_t i = 1, length = call_length(call, in->x); i < length; i++)
        if (fabs(x[i]) > fabs(x[largest]))
            largest = i;
    probe_moved(&call->vm->probe, sizeof *x * call_length(call, in->x));
    return return_int(call, (int32_t)largest);
}

/* NaNs go last, and equal keys stay in the order of their indices. */
static int compare_by_key(const void *first, const void *second, void *keys)
{
    uint32_t i = *(const uint32_t *)first, j = *(const uint32_t *)second;
    double x = ((const double *)keys)[i], y = ((const double *)keys)[j];
    int order = isunordered(x, y) ? (isnan(x) != 0) - (isnan(y) != 0) : COMPARE(x, y);
    return order ? order : COMPARE(i, j);
}

NativeStatus math_sort(NativeCall *call)
{
    ARGUMENTS(call, Ptr keys, order);
    uint32_t *order = ELEMENTS(call, uint32_t, in->order), count = call_length(call, in->order);
    for (uint32_t i = 0; i < count; i++)
        if (order[i] >= call_length(call, in->keys))
            return native_raise(call, ERROR_MATH);
    qsort_r(order, count, sizeof *order, compare_by_key, ELEMENTS(call, double, in->keys));
    return NATIVE_DONE;
}

/* Without elements, it is the identity. */
typedef struct Matrix {
    double *elements;
    int64_t row_step, column_step;
} Matrix;

/* False if an array that is not nil cannot hold it. The sizes are those after any transposing. */
static bool view_matrix(const NativeCall *call, Ptr array, int64_t lead, bool transposed,
                        int64_t rows, int64_t columns, Matrix *matrix)
{
    *matrix = (Matrix){array == NIL ? NULL : ELEMENTS(call, double, array), transposed ? lead : 1,
                       transposed ? 1 : lead};
    if (array == NIL || rows == 0 || columns == 0)
        return true;
    int64_t last = (rows - 1) * matrix->row_step + (columns - 1) * matrix->column_step;
    return lead >= (transposed ? columns : rows) && last < call_length(call, array);
}

static double *matrix_at(const Matrix *matrix, int64_t row, int64_t column)
{
    return matrix->elements + row * matrix->row_step + column * matrix->column_step;
}

/* c[:, column] += factor * a[:, inner] */
static void add_column(const Matrix *c, int32_t column, const Matrix *a, int32_t inner,
                       double factor, int32_t rows)
{
    if (a->elements)
        for (int32_t row = 0; row < rows; row++)
            *matrix_at(c, row, column) += factor * *matrix_at(a, row, inner);
    else if (inner < rows)
        *matrix_at(c, inner, column) += factor;
}

static bool is_transposition(int32_t letter)
{
    return letter == 'N' || letter == 'T' || letter == 'C';
}

/* c = alpha * a * b + beta * c */
NativeStatus math_gemm(NativeCall *call)
{
    ARGUMENTS(call, int32_t a_form, b_form, rows, columns, inner; double alpha; Ptr a;
              int32_t a_lead; Ptr b; int32_t b_lead; double beta; Ptr c; int32_t c_lead);
    if (!is_transposition(in->a_form) || !is_transposition(in->b_form) || in->rows < 0 ||
        in->columns < 0 || in->inner < 0)
        return native_raise(call, ERROR_MATH);
    if (in->rows == 0 || in->columns == 0)
        return NATIVE_DONE;
    Matrix a, b, c;
    if (!view_matrix(call, in->a, in->a_lead, in->a_form != 'N', in->rows, in->inner, &a) ||
        !view_matrix(call, in->b, in->b_lead, in->b_form != 'N', in->inner, in->columns, &b) ||
        !view_matrix(call, in->c, in->c_lead, false, in->rows, in->columns, &c) || !c.elements)
        return native_raise(call, ERROR_BOUNDS);
    for (int32_t column = 0; column < in->columns; column++) {
        double *target = matrix_at(&c, 0, column);
        for (int32_t row = 0; row < in->rows; row++)
            target[row] = in->beta == 0 ? 0 : in->beta * target[row];
        for (int32_t inner = 0; in->alpha != 0 && inner < in->inner; inner++) {
            double factor = b.elements ? *matrix_at(&b, inner, column) : inner == column;
            add_column(&c, column, &a, inner, in->alpha * factor, in->rows);
        }
    }
    return NATIVE_DONE;
}

typedef enum Packing { PACKED_INT, PACKED_REAL32, PACKED_REAL } Packing;

typedef union Packed {
    uint32_t word;
    uint64_t two_words;
    float narrow;
    double wide;
} Packed;

static void pack(uint8_t *bytes, const uint8_t *number, Packing packing)
{
    Packed packed = {0};
    memcpy(&packed, number, packing == PACKED_INT ? 4 : 8);
    if (packing == PACKED_REAL32)
        packed = (Packed){.narrow = (float)packed.wide};
    if (packing == PACKED_REAL)
        packed.two_words = htobe64(packed.two_words);
    else
        packed.word = htobe32(packed.word);
    memcpy(bytes, &packed, packing == PACKED_REAL ? 8 : 4);
}

static void unpack(const uint8_t *bytes, uint8_t *number, Packing packing)
{
    Packed packed = {0};
    memcpy(&packed, bytes, packing == PACKED_REAL ? 8 : 4);
    if (packing == PACKED_REAL)
        packed.two_words = be64toh(packed.two_words);
    else
        packed.word = be32toh(packed.word);
    if (packing == PACKED_REAL32)
        packed = (Packed){.wide = packed.narrow};
    memcpy(number, &packed, packing == PACKED_INT ? 4 : 8);
}

static inline NativeStatus convert_all(NativeCall *call, Packing packing, bool exports)
{
    ARGUMENTS(call, Ptr bytes, numbers);
    size_t count = call_length(call, in->numbers);
    size_t packed_size = packing == PACKED_REAL ? 8 : 4, size = packing == PACKED_INT ? 4 : 8;
    if (call_length(call, in->bytes) != count * packed_size)
        return native_raise(call, ERROR_MATH);
    uint8_t *bytes = ELEMENTS(call, uint8_t, in->bytes);
    uint8_t *numbers = ELEMENTS(call, uint8_t, in->numbers);
    for (size_t i = 0; i < count; i++)
        if (exports)
            pack(bytes + i * packed_size, numbers + i * size, packing);
        else
            unpack(bytes + i * packed_size, numbers + i * size, packing);
    probe_moved(&call->vm->probe, count * packed_size);
    return NATIVE_DONE;
}

NativeStatus math_import_int(NativeCall *call)
{
    return convert_all(call, PACKED_INT, false);
}

NativeStatus math_export_int(NativeCall *call)
{
    return convert_all(call, PACKED_INT, true);
}

NativeStatus math_import_real32(NativeCall *call)
{
    return convert_all(call, PACKED_REAL32, false);
}

NativeStatus math_export_real32(NativeCall *call)
{
    return convert_all(call, PACKED_REAL32, true);
}

NativeStatus math_import_real(NativeCall *call)
{
    return convert_all(call, PACKED_REAL, false);
}

NativeStatus math_export_real(NativeCall *call)
{
    return convert_all(call, PACKED_REAL, true);
}
