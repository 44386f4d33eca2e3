/* QUANTIZE and DEQUANTIZE, for cores without vectors. Elements are taken in order. */
#include "kernels/portable/elementwise/broadcast.h"
#include "kernels/portable/elementwise/quantize.h"
#include "cores/common/params/conversions.h"
#include "kernels/params/unary.h"
#include "folded.h"

#if OM_HAS_SIMD32 && defined(__ARM_FP) && __ARM_FP & 4
#define OM_HAS_ARM_FPU 1
#else
#define OM_HAS_ARM_FPU 0
#endif

/* Other processors are taken to multiply floats in hardware. */
#if (defined(__arm__) && !defined(__ARM_FP)) || (defined(__riscv) && !defined(__riscv_flen))
#define OM_HAS_SOFT_FLOATS 1
#else
#define OM_HAS_SOFT_FLOATS 0
#endif

/* GCC would join adjacent stores, which takes more instructions. */
#ifdef __GNUC__
#define OM_STORE_NOW __asm__ volatile("" : : : "memory")
#else
#define OM_STORE_NOW (void)0
#endif

/* Runs a statement for each element `from[i]`, whose output is element `i` of `to`. */
#define OM_FOR_ELEMENTS(In, count, out_size, unrolls, ...)                                          \
  const In *from = (const In *)io[0], *const end = from + (count);                                  \
  char *to = (char *)io[1];                                                                         \
  for (const In *const fours = from + (unrolls ? (count) & ~3 : 0); from != fours; from += 4, to += 4 * (out_size)) { \
    { const size_t i = 0; __VA_ARGS__; OM_STORE_NOW; }                                              \
    { const size_t i = 1; __VA_ARGS__; OM_STORE_NOW; }                                              \
    { const size_t i = 2; __VA_ARGS__; OM_STORE_NOW; }                                              \
    { const size_t i = 3; __VA_ARGS__; OM_STORE_NOW; }                                              \
  }                                                                                                 \
  for (const size_t i = 0; from != end; from++, to += (out_size)) { __VA_ARGS__; }                  \
  return 0

#define OM_FOLDED_REQUANTIZE(kernel, type, result)                                                         \
  OM_KERNEL int kernel(const FoldedRequantize *params, void *const *io) {                           \
    const FoldedRequantize p = *params;                                                             \
    OM_FOR_ELEMENTS(int16_t, p.count, om_size_of(type), 1, const int32_t x = om_folded(p.factor, from[i]); om_set(to, i, result, type)); \
  }

OM_FOLDED_REQUANTIZE(om_folded_requantize_s8, OM_S8, om_saturated(x, OM_S8))
OM_FOLDED_REQUANTIZE(om_folded_requantize_u8, OM_U8, om_saturated(x, OM_U8))
OM_FOLDED_REQUANTIZE(om_folded_requantize_s16, OM_S16, om_saturated(x, OM_S16))
OM_FOLDED_REQUANTIZE(om_folded_requantize_s16_clamped, OM_S16, om_clamp(x, p.clamp.min, p.clamp.max))

OM_OUTLINE int32_t om_divided_value(const Quantizer *q, float x) { return quantized_value(&q->op, x, INT16_MIN, INT16_MAX); }

OM_INLINE int32_t om_quantized(const Quantizer *params, Quantizer q, float x, OmOutputs type) {
#if OM_HAS_ARM_FPU
  /* The conversion counts halves, towards zero. It saturates, and makes 0 of NaN. */
  int32_t halves, offset;
  float steps;
  (void)params;
  __asm__("vdiv.f32 %1, %2, %3\n vcvt.s32.f32 %1, %1, #1\n vmov %0, %1" : "=r"(halves), "=t"(steps) : "t"(x), "t"(q.op.scale));
  __asm__("add %1, %2, %0, asr #31\n qadd %0, %0, %1" : "+r"(halves), "=&r"(offset) : "r"(q.offset));
  OM_SHIFT_AND_SATURATE(halves, 1, type);
  return halves;
#else
  /* The magnitude is estimated, with 12 bits of fraction, from the significand and the scale's reciprocal. It is
   * raised by more than its own error and the division's rounding, and is sure unless it is just past a step. */
  const uint32_t lift = type == OM_S16 ? 32 : 4;
  uint32_t bits, estimate = 1u << 29;
  memcpy(&bits, &x, sizeof bits);
  const uint32_t shift = (uint32_t)q.exponent - (bits << 1 >> 24);
  if (OM_SELDOM(shift > 31)) {
    if ((int32_t)shift > 0 || bits << 1 > 0xFF000000u) return q.op.zero_point;
  } else {
    estimate = (uint32_t)om_add_high_word(0, (int32_t)((bits << 8 | 0x80000000u) >> 1), q.reciprocal, 0) >> shift;
  }
  estimate += (1u << 11) + lift;
  if (OM_SELDOM(estimate << 20 < lift << 21)) return om_saturated(om_divided_value(params, x), type);
  return om_saturated((int32_t)bits < 0 ? q.op.zero_point - (int32_t)(estimate >> 12) : q.op.zero_point + (int32_t)(estimate >> 12), type);
#endif
}

#define OM_QUANTIZE(kernel, type)                                                                   \
  OM_KERNEL int kernel(const EstimatedQuantize *p, void *const *io) {                               \
    const Quantizer q = p->quantizer;                                                               \
    OM_FOR_ELEMENTS(float, p->count, om_size_of(type), OM_HAS_ARM_FPU, om_set(to, i, om_quantized(&p->quantizer, q, from[i], type), type)); \
  }

OM_QUANTIZE(om_estimated_quantize_s8, OM_S8)
OM_QUANTIZE(om_estimated_quantize_u8, OM_U8)
OM_QUANTIZE(om_estimated_quantize_s16, OM_S16)

/* `steps`, of at most 16 bits and a sign, times a positive scale that leaves the product normal. */
OM_INLINE float om_dequantized(int32_t steps, float scale) {
#if !OM_HAS_SOFT_FLOATS
  return om_unfused((float)steps * scale);
#else
  uint32_t bits, magnitude = (uint32_t)(steps < 0 ? -steps : steps);
  if (!magnitude) return 0;
  memcpy(&bits, &scale, sizeof bits);
  const uint32_t significand = (bits & 0x7FFFFF) | 0x800000;
  uint32_t exponent = (bits >> 23) + 14;
  if (!(magnitude >> 8)) magnitude <<= 8, exponent -= 8;
  if (!(magnitude >> 12)) magnitude <<= 4, exponent -= 4;
  if (!(magnitude >> 14)) magnitude <<= 2, exponent -= 2;
  if (!(magnitude >> 15)) magnitude <<= 1, exponent -= 1;
  /* The product's top 32 bits. The last also says whether any below it is set. Halves round to even. */
  const uint32_t low = magnitude * (significand & 0xFF), top = (magnitude * (significand >> 8) + (low >> 8)) | (low << 24 != 0);
  const uint32_t rounded = top >> 31 ? ((top + 0x7F + (top >> 8 & 1)) >> 8) + 0x800000 : (top + 0x3F + (top >> 7 & 1)) >> 7;
  bits = ((exponent << 23) + rounded) | ((uint32_t)steps & 0x80000000u);
  memcpy(&scale, &bits, sizeof bits);
  return scale;
#endif
}

OM_KERNEL int om_scalar_dequantize_s16(const QuantizeMapParams *p, void *const *io) {
  const QuantizationParams q = p->op;
  OM_FOR_ELEMENTS(int16_t, p->count, sizeof(float), !OM_HAS_SOFT_FLOATS, ((float *)(void *)to)[i] = om_dequantized(from[i] - q.zero_point, q.scale));
}

/* ADD and SUB whose output's steps are so fine that they are defined in float. An integer estimate finds the sums
 * that saturate, which are nearly all of them. */
OM_INLINE void om_fine_sums(const FineSum *p, const char *a, const char *b, char *out, size_t count, OmOutputs type) {
  const int32_t first = p->first, second = p->second, constant = p->constant, low = p->clamp.min, high = p->clamp.max;
  const uint32_t span = (uint32_t)p->span;
  for (size_t i = 0; i < count; i++) {
    const int32_t x = om_get(a, i, type), y = om_get(b, i, type), estimate = x * first + y * second + constant;
    int32_t value = estimate < 0 ? low : high;
    if (OM_SELDOM((uint32_t)estimate <= span)) {
      const float left = om_dequantized(x - p->a.zero_point, p->a.scale), right = om_dequantized((y - p->b.zero_point) * p->sign, p->b.scale);
      value = om_clamp(om_quantized(&p->quantizer, p->quantizer, left + right, type), low, high);
    }
    om_set(out, i, value, type);
  }
}

#define OM_FINE_SUM(kernel, type)                                                                            \
  OM_OUTLINE void kernel##_run(const void *p, const void *a, const void *b, void *out, size_t count) {       \
    om_fine_sums((const FineSum *)p, (const char *)a, (const char *)b, (char *)out, count, type);            \
  }                                                                                                          \
  OM_KERNEL int kernel(const FineSum *p, void *const *io) {                                                  \
    return om_broadcast(&p->loop, p, io, kernel##_run, om_size_of(type), om_size_of(type), om_size_of(type)); \
  }

OM_FINE_SUM(om_estimated_fine_sum_s8, OM_S8)
OM_FINE_SUM(om_estimated_fine_sum_u8, OM_U8)
OM_FINE_SUM(om_estimated_fine_sum_s16, OM_S16)
