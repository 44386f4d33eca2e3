
/* A fused multiply-add or a division by a reciprocal can move a quantized value by a step, and -ffast-math
 * also drops the handling of NaN. GCC can turn both off for this file. Under Clang, the kernels that quantize
 * guard against the first themselves. */
#if defined(__GNUC__) && !defined(__clang__)
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || __FINITE_MATH_ONLY__
#pragma GCC optimize("no-unsafe-math-optimizations", "no-associative-math", "no-reciprocal-math", "no-finite-math-only", "signed-zeros")
#if defined(__thumb__) && !defined(__thumb2__)
/* Any such pragma turns this back on, and it is unsound for the Cortex-M0. */
#pragma GCC optimize("no-ipa-ra")
#endif
#endif
#if defined(__FP_FAST_FMAF) || defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#endif
#elif defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "This model computes in float, and fast math would change its results. Add -fno-fast-math for this file."
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#if defined(__clang__) && __clang_major__ >= 13
#pragma clang fp reassociate(off)
#endif
#endif
