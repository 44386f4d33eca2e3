/* What every kernel shares: its linkage, and the rounding rules of fixedpoint.py.
 *
 * A kernel is `OM_KERNEL int om_name(const SomeParams *p, void *const *io)`. It returns 0, unless an index
 * that came from data is out of range. Right shifts of negative numbers are taken to be arithmetic. */
#ifndef OM_KERNEL_H
#define OM_KERNEL_H

#include <stddef.h>
#include <stdint.h>

/* The host finds kernels by name in the extension module. */
#if defined(OM_HOST) && defined(_WIN32)
#define OM_KERNEL __declspec(dllexport)
#elif !defined(OM_KERNEL)
#define OM_KERNEL
#endif

/* An outer loop that many kernels share. The chip's interpreter has so many of them that it keeps one copy. */
#if defined(OM_ONE_COPY) && defined(__GNUC__) && !defined(__clang__)
#define OM_SHARED_LOOP static __attribute__((noipa, unused))
#else
#define OM_SHARED_LOOP static inline
#undef OM_ONE_COPY
#endif

/* An outlined inner loop has all of the registers to itself. */
#ifdef __GNUC__
#define OM_INLINE static inline __attribute__((always_inline, unused))
#define OM_OUTLINE static __attribute__((noinline, unused))
#else
#define OM_INLINE static inline
#define OM_OUTLINE static
#endif

/* On a chip, an array of sums stays in registers only if the loops over it are unrolled. The host vectorizes them. */
#if defined(OM_HOST) || !defined(__OPTIMIZE__)
#define OM_UNROLLED
#elif defined(__clang__)
#define OM_UNROLLED _Pragma("unroll")
#elif __GNUC__ >= 8
#define OM_UNROLLED _Pragma("GCC unroll 16")
#else
#define OM_UNROLLED
#endif

/* A chip skips a term that the data makes zero. The host computes it, since it would mispredict the branch. */
#ifdef OM_HOST
#define OM_SKIPS(is_zero) 0
#else
#define OM_SKIPS(is_zero) (is_zero)
#endif

static inline int32_t om_min(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t om_max(int32_t a, int32_t b) { return a > b ? a : b; }
static inline int32_t om_clamp(int32_t x, int32_t low, int32_t high) { return om_min(om_max(x, low), high); }

/* Clang's flags may fuse a product with a sum, or divide by a reciprocal, and an export can neither see nor
 * undo that. Either could move a quantized value by a step, so what leads to one goes through memory. */
#if defined(__clang__) && !defined(OM_HOST)
#define OM_UNFUSED volatile
#else
#define OM_UNFUSED
#endif

static inline float om_unfused(float x) {
  const OM_UNFUSED float stored = x;
  return stored;
}

static inline float om_quotient(float a, float b) { return om_unfused(om_unfused(a) / om_unfused(b)); }

/* NaN passes through, as in NumPy. */
static inline float om_clamp_f32(float x, float low, float high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

/* The same for an activation, whose `low` is at most 0 and whose `high` is at least 0. A chip compares the
 * bits, since it takes four instructions to compare floats, or forty with no FPU. */
static inline float om_activate_f32(float x, float low, float high) {
#ifdef OM_HOST
  return om_clamp_f32(x, low, high);
#else
  const union { float value; uint32_t bits; } given = {x}, least = {low}, most = {high};
  if ((int32_t)given.bits > (int32_t)most.bits) return given.bits > 0x7f800000u ? x : high;
  if (given.bits > (least.bits | 0x80000000u)) return given.bits > 0xff800000u ? x : low;
  return x;
#endif
}

/* The product of two Q0.31 numbers, which must not both be -1. Halves round up. */
static inline int32_t om_doubling_high_multiply(int32_t a, int32_t b) {
  return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* x / 2**shift, for a shift of 0 to 31. Halves round away from zero. */
static inline int32_t om_rounding_shift_right(int32_t x, int32_t shift) {
  const int32_t mask = (int32_t)((UINT32_C(1) << shift) - 1);
  return (x >> shift) + ((x & mask) > (mask >> 1) + (x < 0));
}

static inline int32_t om_requantize(int32_t x, int32_t multiplier, int32_t shift) {
  const int32_t shifted = (int32_t)((uint32_t)x << om_max(shift, 0));
  return om_rounding_shift_right(om_doubling_high_multiply(shifted, multiplier), om_max(-shift, 0));
}

/* For a 48-bit accumulator: a 16-bit multiplier, and one rounding. The shift is below 15. */
static inline int32_t om_requantize_wide(int64_t x, int32_t multiplier, int32_t shift) {
  const uint64_t reduced = multiplier < 0x7FFF0000 ? (uint64_t)((multiplier + (1 << 15)) >> 16) : 0x7FFF;
  return (int32_t)((int64_t)((uint64_t)x * reduced + (UINT64_C(1) << (14 - shift))) >> (15 - shift));
}

/* The same with all 31 bits of the multiplier. */
static inline int32_t om_requantize_precisely(int64_t x, int32_t multiplier, int32_t shift) {
  const int64_t low = (int64_t)((uint64_t)x * (uint64_t)(multiplier & 0xFFFF)) >> 16;
  const uint64_t product = (uint64_t)x * (uint64_t)(multiplier >> 16) + (uint64_t)low;
  return (int32_t)((int64_t)(product + (UINT64_C(1) << (14 - shift))) >> (15 - shift));
}

/* A requantized value as an output value. Clamping first keeps the sum from overflowing. */
static inline int32_t om_output_value(int32_t scaled, int32_t offset, int32_t low, int32_t high) {
  return om_clamp(scaled, low - offset, high - offset) + offset;
}

#endif
