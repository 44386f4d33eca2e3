/* Fixed-point steps for cores without vectors, each in the few instructions that a core has for it. */
#ifndef OM_FOLDED_H
#define OM_FOLDED_H

#include "cores/common/params/folded.h"
#include "packed_layers.h"

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP)
#define OM_HAS_SIMD32 1
#else
#define OM_HAS_SIMD32 0
#endif

#ifdef __GNUC__
#define OM_SELDOM(condition) __builtin_expect(!!(condition), 0)
/* The compiler must have the variable in a register here, and cannot regroup the steps on both sides. */
#define OM_HOLD(x) __asm__("" : "+r"(x))
#else
#define OM_SELDOM(condition) (condition)
#define OM_HOLD(x) (void)0
#endif

/* sum + a * b / 2**32, rounded down, or with halves rounded up. */
OM_INLINE int32_t om_add_high_word(int32_t sum, int32_t a, int32_t b, int rounds) {
#if OM_HAS_SIMD32
  int32_t total;
  if (rounds) __asm__("smmlar %0, %1, %2, %3" : "=r"(total) : "r"(a), "r"(b), "r"(sum));
  else __asm__("smmla %0, %1, %2, %3" : "=r"(total) : "r"(a), "r"(b), "r"(sum));
  return total;
#elif defined(__thumb__) && !defined(__thumb2__)
  /* With no long multiply, the C library's would make the low word too. */
  const int32_t a_low = a & 0xFFFF, a_high = a >> 16, b_low = b & 0xFFFF, b_high = b >> 16;
  const int32_t cross = a_high * b_low + (int32_t)((uint32_t)a_low * (uint32_t)b_low >> 16) + (rounds << 15);
  return sum + (a_high * b_high + (cross >> 16) + ((a_low * b_high + (cross & 0xFFFF)) >> 16));
#else
  int32_t high = (int32_t)((int64_t)a * b >> 32);
#if defined(__GNUC__) && defined(__XTENSA__)
  __asm__("mulsh %0, %1, %2" : "=r"(high) : "r"(a), "r"(b));
#endif
  return sum + (high + (rounds ? (int32_t)((uint32_t)a * (uint32_t)b >> 31) : 0));
#endif
}

OM_INLINE size_t om_size_of(OmOutputs type) { return (size_t)om_output_bytes(type); }

OM_INLINE int32_t om_get(const char *values, size_t index, OmOutputs type) { return om_output_at(type, values, (int32_t)index); }

OM_INLINE void om_set(char *values, size_t index, int32_t quantized, OmOutputs type) {
  /* Where branches meet, GCC would narrow the value in each, though the store does that. */
  OM_HOLD(quantized);
  if (type == OM_S16) ((int16_t *)(void *)values)[index] = (int16_t)quantized;
  else ((uint8_t *)values)[index] = (uint8_t)quantized;
}

/* Shifts the variable `x` right by a literal count, and clamps it to a type's range. */
#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_SAT)
#define OM_SHIFT_AND_SATURATE(x, count, type)                                 \
  do {                                                                        \
    if ((type) == OM_S8) __asm__("ssat %0, #8, %0, asr #" #count : "+r"(x));  \
    if ((type) == OM_U8) __asm__("usat %0, #8, %0, asr #" #count : "+r"(x));  \
    if ((type) == OM_S16) __asm__("ssat %0, #16, %0, asr #" #count : "+r"(x)); \
  } while (0)

OM_INLINE int32_t om_saturated(int32_t x, OmOutputs type) {
  if (type == OM_S8) __asm__("ssat %0, #8, %0" : "+r"(x));
  if (type == OM_U8) __asm__("usat %0, #8, %0" : "+r"(x));
  if (type == OM_S16) __asm__("ssat %0, #16, %0" : "+r"(x));
  return x;
}
#else
#define OM_SHIFT_AND_SATURATE(x, count, type) x = om_saturated(x >> (count), type)

OM_INLINE int32_t om_saturated(int32_t x, OmOutputs type) {
  const int32_t low = type == OM_S16 ? INT16_MIN : type == OM_S8 ? INT8_MIN : 0, span = type == OM_S16 ? UINT16_MAX : UINT8_MAX;
#if defined(__GNUC__) && defined(__XTENSA__)
  if (type == OM_S8) __asm__("clamps %0, %0, 7" : "+r"(x));
  if (type == OM_S16) __asm__("clamps %0, %0, 15" : "+r"(x));
  if (type != OM_U8) return x;
#endif
  if (OM_SELDOM((uint32_t)x - (uint32_t)low > (uint32_t)span)) return x < 0 ? low : low + span;
  return x;
}
#endif

/* Runs a statement for each row of `count` elements at `a` and `out`, with its one value of the other input at `b`.
 * `loop` is a `BroadcastLoop` of which only the innermost turns. */
#define OM_FOR_ROWS(loop, io, size)                                                              \
  const size_t count = (size_t)(loop).row_size, a_step = (size_t)(loop).a_strides[2] * (size);   \
  const char *a = (const char *)(io)[0], *b = (const char *)(io)[1];                             \
  char *out = (char *)(io)[2];                                                                   \
  for (const char *const b_end = b + (size_t)(loop).counts[2] * (size); b != b_end; a += a_step, b += (size), out += count * (size))

/* TFLM's requantization of `x`, with its zero point but no clamp. See folded.py. */
OM_INLINE int32_t om_folded(FoldedFactor f, int32_t x) {
  const int32_t doubled = x * f.scale + f.bias;
  const int32_t offset = OM_HAS_SIMD32 ? om_add_high_word(f.offset, doubled, f.rounds_twice, 0)
                                       : f.offset - ((doubled >> 31) & f.rounds_twice);
  return om_add_high_word(offset, doubled, f.multiplier, 1) >> f.shift;
}

#endif
