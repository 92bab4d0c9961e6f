/* $Math: its table, and the functions of single numbers. */
#include "builtin/call.h"
#include "builtin/modules.h"

#include <math.h>
#include <stdio.h>

#define OF_ONE(name)                                                                               \
    static NativeStatus math_##name(NativeCall *call)                                              \
    {                                                                                              \
        ARGUMENTS(call, double x);                                                                 \
        return return_real(call, name(in->x));                                                     \
    }

#define OF_TWO(name)                                                                               \
    static NativeStatus math_##name(NativeCall *call)                                              \
    {                                                                                              \
        ARGUMENTS(call, double x, y);                                                              \
        return return_real(call, name(in->x, in->y));                                              \
    }

#define OF_ORDER(name)                                                                             \
    static NativeStatus math_##name(NativeCall *call)                                              \
    {                                                                                              \
        ARGUMENTS(call, int32_t order; double x);                                                  \
        return return_real(call, name(in->order, in->x));                                          \
    }

OF_ONE(acos)
OF_ONE(acosh)
OF_ONE(asin)
OF_ONE(asinh)
OF_ONE(atan)
OF_ONE(atanh)
OF_ONE(cbrt)
OF_ONE(ceil)
OF_ONE(cos)
OF_ONE(cosh)
OF_ONE(erf)
OF_ONE(erfc)
OF_ONE(exp)
OF_ONE(expm1)
OF_ONE(fabs)
OF_ONE(floor)
OF_ONE(j0)
OF_ONE(j1)
OF_ONE(log)
OF_ONE(log10)
OF_ONE(log1p)
OF_ONE(sin)
OF_ONE(sinh)
OF_ONE(sqrt)
OF_ONE(tan)
OF_ONE(tanh)
OF_ONE(y0)
OF_ONE(y1)
OF_TWO(atan2)
OF_TWO(copysign)
OF_TWO(fmod)
OF_TWO(hypot)
OF_TWO(nextafter)
OF_TWO(pow)
OF_TWO(remainder)
OF_ORDER(jn)
OF_ORDER(yn)

/* Unlike C's, these three give a NaN no treatment of its own: a comparison with it is false. */
static NativeStatus math_fdim(NativeCall *call)
{
    ARGUMENTS(call, double x, y);
    return return_real(call, isgreater(in->x, in->y) ? in->x - in->y : 0);
}

static NativeStatus math_fmax(NativeCall *call)
{
    ARGUMENTS(call, double x, y);
    return return_real(call, isgreater(in->x, in->y) ? in->x : in->y);
}

static NativeStatus math_fmin(NativeCall *call)
{
    ARGUMENTS(call, double x, y);
    return return_real(call, isless(in->x, in->y) ? in->x : in->y);
}

static NativeStatus math_rint(NativeCall *call)
{
    ARGUMENTS(call, double x);
    /* A compiler's inline rint is right only when rounding to the nearest. */
    return return_real(call, nearbyint(in->x));
}

static NativeStatus math_pow10(NativeCall *call)
{
    ARGUMENTS(call, int32_t exponent);
    /* pow is not correctly rounded, and the literal 1eN is. */
    char literal[16];
    (void)snprintf(literal, sizeof literal, "1e%d", in->exponent);
    return return_real(call, strtod(literal, NULL));
}

static NativeStatus math_scalbn(NativeCall *call)
{
    ARGUMENTS(call, double x; int32_t exponent);
    return return_real(call, scalbn(in->x, in->exponent));
}

static NativeStatus math_ilogb(NativeCall *call)
{
    ARGUMENTS(call, double x);
    /* C leaves the answers for these to the host. */
    return return_int(call, in->x == 0 ? -INT32_MAX : isfinite(in->x) ? ilogb(in->x) : INT32_MAX);
}

static NativeStatus math_finite(NativeCall *call)
{
    ARGUMENTS(call, double x);
    return return_int(call, isfinite(in->x) != 0);
}

static NativeStatus math_isnan(NativeCall *call)
{
    ARGUMENTS(call, double x);
    return return_int(call, isnan(in->x) != 0);
}

static NativeStatus return_int_and_real(const NativeCall *call, int32_t first, double second)
{
    memcpy(native_result(call) + sizeof second, &second, sizeof second);
    return return_int(call, first);
}

static NativeStatus math_lgamma(NativeCall *call)
{
    ARGUMENTS(call, double x);
    int sign;
    double logarithm = lgamma_r(in->x, &sign);
    return return_int_and_real(call, sign, logarithm);
}

static NativeStatus math_modf(NativeCall *call)
{
    ARGUMENTS(call, double x);
    double whole, fraction = modf(in->x, &whole);
    return return_int_and_real(call, fabs(whole) <= INT32_MAX ? (int32_t)whole : INT32_MIN,
                               fraction);
}

static NativeStatus math_bits32real(NativeCall *call)
{
    ARGUMENTS(call, float x);
    return return_real(call, in->x);
}

static NativeStatus math_realbits32(NativeCall *call)
{
    ARGUMENTS(call, double x);
    float narrow = (float)in->x;
    memcpy(native_result(call), &narrow, sizeof narrow);
    return NATIVE_DONE;
}

static NativeStatus math_same_bits(NativeCall *call)
{
    ARGUMENTS(call, int64_t bits);
    return return_big(call, in->bits);
}

static const NativeFunction functions[] = {
    {"FPcontrol", 0x6584767b, "ii", math_control, false},
    {"FPstatus", 0x6584767b, "ii", math_status, false},
    {"acos", 0xa1d1fe48, "r", math_acos, false},
    {"acosh", 0xa1d1fe48, "r", math_acosh, false},
    {"asin", 0xa1d1fe48, "r", math_asin, false},
    {"asinh", 0xa1d1fe48, "r", math_asinh, false},
    {"atan", 0xa1d1fe48, "r", math_atan, false},
    {"atan2", 0xf293f6cf, "rr", math_atan2, false},
    {"atanh", 0xa1d1fe48, "r", math_atanh, false},
    {"bits32real", 0x40a58596, "i", math_bits32real, false},
    {"bits64real", 0x5463c72c, "l", math_same_bits, false},
    {"cbrt", 0xa1d1fe48, "r", math_cbrt, false},
    {"ceil", 0xa1d1fe48, "r", math_ceil, false},
    {"copysign", 0xf293f6cf, "rr", math_copysign, false},
    {"cos", 0xa1d1fe48, "r", math_cos, false},
    {"cosh", 0xa1d1fe48, "r", math_cosh, false},
    {"dot", 0xfeca4db6, "pp", math_dot, false},
    {"erf", 0xa1d1fe48, "r", math_erf, false},
    {"erfc", 0xa1d1fe48, "r", math_erfc, false},
    {"exp", 0xa1d1fe48, "r", math_exp, false},
    {"expm1", 0xa1d1fe48, "r", math_expm1, false},
    {"export_int", 0x3f1d94ee, "pp", math_export_int, false},
    {"export_real", 0xd1fb0c8c, "pp", math_export_real, false},
    {"export_real32", 0xd1fb0c8c, "pp", math_export_real32, false},
    {"fabs", 0xa1d1fe48, "r", math_fabs, false},
    {"fdim", 0xf293f6cf, "rr", math_fdim, false},
    {"finite", 0x7b2e5f52, "r", math_finite, false},
    {"floor", 0xa1d1fe48, "r", math_floor, false},
    {"fmax", 0xf293f6cf, "rr", math_fmax, false},
    {"fmin", 0xf293f6cf, "rr", math_fmin, false},
    {"fmod", 0xf293f6cf, "rr", math_fmod, false},
    {"gemm", 0x53b8cd34, "iiiiirpipirpi", math_gemm, false},
    {"getFPcontrol", 0x616977e8, "", math_get_control, false},
    {"getFPstatus", 0x616977e8, "", math_get_status, false},
    {"hypot", 0xf293f6cf, "rr", math_hypot, false},
    {"iamax", 0xa5fc2e4d, "p", math_iamax, false},
    {"ilogb", 0x7b2e5f52, "r", math_ilogb, false},
    {"import_int", 0x3f1d94ee, "pp", math_import_int, false},
    {"import_real", 0xd1fb0c8c, "pp", math_import_real, false},
    {"import_real32", 0xd1fb0c8c, "pp", math_import_real32, false},
    {"isnan", 0x7b2e5f52, "r", math_isnan, false},
    {"j0", 0xa1d1fe48, "r", math_j0, false},
    {"j1", 0xa1d1fe48, "r", math_j1, false},
    {"jn", 0xb61ffc5b, "ir", math_jn, false},
    {"lgamma", 0x6e97c646, "r", math_lgamma, false},
    {"log", 0xa1d1fe48, "r", math_log, false},
    {"log10", 0xa1d1fe48, "r", math_log10, false},
    {"log1p", 0xa1d1fe48, "r", math_log1p, false},
    {"modf", 0x6e97c646, "r", math_modf, false},
    {"nextafter", 0xf293f6cf, "rr", math_nextafter, false},
    {"norm1", 0x1629207e, "p", math_norm1, false},
    {"norm2", 0x1629207e, "p", math_norm2, false},
    {"pow", 0xf293f6cf, "rr", math_pow, false},
    {"pow10", 0x40a58596, "i", math_pow10, false},
    {"realbits32", 0x7b2e5f52, "r", math_realbits32, false},
    {"realbits64", 0x9589d476, "r", math_same_bits, false},
    {"remainder", 0xf293f6cf, "rr", math_remainder, false},
    {"rint", 0xa1d1fe48, "r", math_rint, false},
    {"scalbn", 0x64fa84ba, "ri", math_scalbn, false},
    {"sin", 0xa1d1fe48, "r", math_sin, false},
    {"sinh", 0xa1d1fe48, "r", math_sinh, false},
    {"sort", 0x0fc7c7b8, "pp", math_sort, false},
    {"sqrt", 0xa1d1fe48, "r", math_sqrt, false},
    {"tan", 0xa1d1fe48, "r", math_tan, false},
    {"tanh", 0xa1d1fe48, "r", math_tanh, false},
    {"y0", 0xa1d1fe48, "r", math_y0, false},
    {"y1", 0xa1d1fe48, "r", math_y1, false},
    {"yn", 0xb61ffc5b, "ir", math_yn, false},
};

const NativeModule math_module = {"$Math", functions, COUNT_OF(functions)};
