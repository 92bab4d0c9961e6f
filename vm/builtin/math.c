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
    {"FPcontrol", 0x6584767b, "ii", math_control, NATIVE_BRIEF},
    {"FPstatus", 0x6584767b, "ii", math_status, NATIVE_BRIEF},
    {"acos", 0xa1d1fe48, "r", math_acos, NATIVE_BRIEF},
    {"acosh", 0xa1d1fe48, "r", math_acosh, NATIVE_BRIEF},
    {"asin", 0xa1d1fe48, "r", math_asin, NATIVE_BRIEF},
    {"asinh", 0xa1d1fe48, "r", math_asinh, NATIVE_BRIEF},
    {"atan", 0xa1d1fe48, "r", math_atan, NATIVE_BRIEF},
    {"atan2", 0xf293f6cf, "rr", math_atan2, NATIVE_BRIEF},
    {"atanh", 0xa1d1fe48, "r", math_atanh, NATIVE_BRIEF},
    {"bits32real", 0x40a58596, "i", math_bits32real, NATIVE_BRIEF},
    {"bits64real", 0x5463c72c, "l", math_same_bits, NATIVE_BRIEF},
    {"cbrt", 0xa1d1fe48, "r", math_cbrt, NATIVE_BRIEF},
    {"ceil", 0xa1d1fe48, "r", math_ceil, NATIVE_BRIEF},
    {"copysign", 0xf293f6cf, "rr", math_copysign, NATIVE_BRIEF},
    {"cos", 0xa1d1fe48, "r", math_cos, NATIVE_BRIEF},
    {"cosh", 0xa1d1fe48, "r", math_cosh, NATIVE_BRIEF},
    {"dot", 0xfeca4db6, "pp", math_dot, NATIVE_HOLDS},
    {"erf", 0xa1d1fe48, "r", math_erf, NATIVE_BRIEF},
    {"erfc", 0xa1d1fe48, "r", math_erfc, NATIVE_BRIEF},
    {"exp", 0xa1d1fe48, "r", math_exp, NATIVE_BRIEF},
    {"expm1", 0xa1d1fe48, "r", math_expm1, NATIVE_BRIEF},
    {"export_int", 0x3f1d94ee, "pp", math_export_int, NATIVE_HOLDS},
    {"export_real", 0xd1fb0c8c, "pp", math_export_real, NATIVE_HOLDS},
    {"export_real32", 0xd1fb0c8c, "pp", math_export_real32, NATIVE_HOLDS},
    {"fabs", 0xa1d1fe48, "r", math_fabs, NATIVE_BRIEF},
    {"fdim", 0xf293f6cf, "rr", math_fdim, NATIVE_BRIEF},
    {"finite", 0x7b2e5f52, "r", math_finite, NATIVE_BRIEF},
    {"floor", 0xa1d1fe48, "r", math_floor, NATIVE_BRIEF},
    {"fmax", 0xf293f6cf, "rr", math_fmax, NATIVE_BRIEF},
    {"fmin", 0xf293f6cf, "rr", math_fmin, NATIVE_BRIEF},
    {"fmod", 0xf293f6cf, "rr", math_fmod, NATIVE_BRIEF},
    {"gemm", 0x53b8cd34, "iiiiirpipirpi", math_gemm, NATIVE_HOLDS},
    {"getFPcontrol", 0x616977e8, "", math_get_control, NATIVE_BRIEF},
    {"getFPstatus", 0x616977e8, "", math_get_status, NATIVE_BRIEF},
    {"hypot", 0xf293f6cf, "rr", math_hypot, NATIVE_BRIEF},
    {"iamax", 0xa5fc2e4d, "p", math_iamax, NATIVE_HOLDS},
    {"ilogb", 0x7b2e5f52, "r", math_ilogb, NATIVE_BRIEF},
    {"import_int", 0x3f1d94ee, "pp", math_import_int, NATIVE_HOLDS},
    {"import_real", 0xd1fb0c8c, "pp", math_import_real, NATIVE_HOLDS},
    {"import_real32", 0xd1fb0c8c, "pp", math_import_real32, NATIVE_HOLDS},
    {"isnan", 0x7b2e5f52, "r", math_isnan, NATIVE_BRIEF},
    {"j0", 0xa1d1fe48, "r", math_j0, NATIVE_BRIEF},
    {"j1", 0xa1d1fe48, "r", math_j1, NATIVE_BRIEF},
    {"jn", 0xb61ffc5b, "ir", math_jn, NATIVE_BRIEF},
    {"lgamma", 0x6e97c646, "r", math_lgamma, NATIVE_BRIEF},
    {"log", 0xa1d1fe48, "r", math_log, NATIVE_BRIEF},
    {"log10", 0xa1d1fe48, "r", math_log10, NATIVE_BRIEF},
    {"log1p", 0xa1d1fe48, "r", math_log1p, NATIVE_BRIEF},
    {"modf", 0x6e97c646, "r", math_modf, NATIVE_BRIEF},
    {"nextafter", 0xf293f6cf, "rr", math_nextafter, NATIVE_BRIEF},
    {"norm1", 0x1629207e, "p", math_norm1, NATIVE_HOLDS},
    {"norm2", 0x1629207e, "p", math_norm2, NATIVE_HOLDS},
    {"pow", 0xf293f6cf, "rr", math_pow, NATIVE_BRIEF},
    {"pow10", 0x40a58596, "i", math_pow10, NATIVE_BRIEF},
    {"realbits32", 0x7b2e5f52, "r", math_realbits32, NATIVE_BRIEF},
    {"realbits64", 0x9589d476, "r", math_same_bits, NATIVE_BRIEF},
    {"remainder", 0xf293f6cf, "rr", math_remainder, NATIVE_BRIEF},
    {"rint", 0xa1d1fe48, "r", math_rint, NATIVE_BRIEF},
    {"scalbn", 0x64fa84ba, "ri", math_scalbn, NATIVE_BRIEF},
    {"sin", 0xa1d1fe48, "r", math_sin, NATIVE_BRIEF},
    {"sinh", 0xa1d1fe48, "r", math_sinh, NATIVE_BRIEF},
    {"sort", 0x0fc7c7b8, "pp", math_sort, NATIVE_HOLDS},
    {"sqrt", 0xa1d1fe48, "r", math_sqrt, NATIVE_BRIEF},
    {"tan", 0xa1d1fe48, "r", math_tan, NATIVE_BRIEF},
    {"tanh", 0xa1d1fe48, "r", math_tanh, NATIVE_BRIEF},
    {"y0", 0xa1d1fe48, "r", math_y0, NATIVE_BRIEF},
    {"y1", 0xa1d1fe48, "r", math_y1, NATIVE_BRIEF},
    {"yn", 0xb61ffc5b, "ir", math_yn, NATIVE_BRIEF},
};

const NativeModule math_module = {"$Math", functions, COUNT_OF(functions)};
