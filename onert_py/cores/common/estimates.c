/* ADD, SUB and MUL of quantized values, for cores without vectors.
 *
 * TFLM's roundings differ from one fixed-point estimate only where that falls just past a whole step. Such a
 * result, about one in a thousand for ADD, is computed in full. estimates.py tries all 65,536 pairs
 * of 8-bit values, and bounds the errors for int16. */
#include "kernels/portable/elementwise/binary_quantized.h"
#include "cores/common/params/estimates.h"
#include "windows.h"

/* An 8-bit estimate has this many bits of fraction. */
#define OM_ESTIMATE_BITS 20

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_SAT)
OM_INLINE int32_t om_saturated_estimate(int32_t estimate, int is_unsigned) {
  if (is_unsigned) __asm__("usat %0, #8, %0, asr #20" : "+r"(estimate));
  if (!is_unsigned) __asm__("ssat %0, #8, %0, asr #20" : "+r"(estimate));
  return estimate;
}
#else
OM_INLINE int32_t om_saturated_estimate(int32_t estimate, int is_unsigned) {
  const int32_t quantized = estimate >> OM_ESTIMATE_BITS, lowest = is_unsigned ? 0 : INT8_MIN;
  return quantized < lowest ? lowest : quantized > lowest + UINT8_MAX ? lowest + UINT8_MAX : quantized;
}
#endif

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP)
OM_INLINE int32_t om_add_high_word(int32_t sum, int32_t a, int32_t b) {
  int32_t total;
  __asm__("smmla %0, %1, %2, %3" : "=r"(total) : "r"(a), "r"(b), "r"(sum));
  return total;
}

OM_INLINE int32_t om_saturated_s16(int32_t quantized) {
  __asm__("ssat %0, #16, %0" : "+r"(quantized));
  return quantized;
}
#else
OM_INLINE int32_t om_add_high_word(int32_t sum, int32_t a, int32_t b) { return sum + (int32_t)((int64_t)a * b >> 32); }

OM_INLINE int32_t om_saturated_s16(int32_t quantized) { return om_clamp(quantized, INT16_MIN, INT16_MAX); }
#endif

OM_OUTLINE int32_t om_exact_sum(const Estimated *p, int32_t a, int32_t b) {
  return binary_value(&p->math, first_term(&p->math, a) + p->sign * second_term(&p->math, b));
}

OM_OUTLINE int32_t om_exact_product(const Estimated *p, int32_t a, int32_t b) {
  return binary_value(&p->math, centred_product(&p->math, a, b));
}

/* Element `i`. The estimate of a product of bytes is (a * both + second) * b + a * first + constant. Those of
 * int16 take the high words of their products. */
#define OM_ESTIMATE_ONE(i, Type, is_product, saturates)                                                      \
  do {                                                                                                       \
    const uint32_t x = (uint32_t)a[i], y = (uint32_t)b[i];                                                   \
    const int32_t estimate =                                                                                 \
        sizeof(Type) == 1 ? (int32_t)(((is_product) ? x * both + second : second) * y + (x * first + constant)) \
        : is_product      ? om_add_high_word((int32_t)constant, (int32_t)(x * y), (int32_t)both)             \
                          : om_add_high_word(om_add_high_word((int32_t)constant, (int32_t)(x << 16), (int32_t)first), (int32_t)(y << 16), (int32_t)second); \
    if (!(estimate & sure)) {                                                                                \
      out[i] = (Type)((is_product) ? om_exact_product : om_exact_sum)(p, a[i], b[i]);                        \
    } else if (saturates) {                                                                                  \
      out[i] = (Type)(sizeof(Type) == 1 ? om_saturated_estimate(estimate, (Type)-1 > 0) : om_saturated_s16(estimate >> bits)); \
    } else {                                                                                                 \
      out[i] = (Type)om_clamp(estimate >> bits, p->math.quantized_activation_min, p->math.quantized_activation_max); \
    }                                                                                                        \
  } while (0)

#define OM_ESTIMATED(kernel, Type, is_product, saturates)                                                    \
  OM_OUTLINE void kernel##_run(const void *params, const void *as, const void *bs, void *outs, size_t count) { \
    const Estimated *const p = (const Estimated *)params;                                                    \
    const uint32_t first = (uint32_t)p->first, second = (uint32_t)p->second, both = (uint32_t)p->both, constant = (uint32_t)p->constant; \
    const int32_t sure = p->sure, bits = sizeof(Type) == 1 ? OM_ESTIMATE_BITS : p->bits;                     \
    const Type *a = (const Type *)as, *b = (const Type *)bs;                                                 \
    Type *out = (Type *)outs, *const end = out + count;                                                      \
    for (; (size_t)(end - out) % 4; a++, b++, out++) OM_ESTIMATE_ONE(0, Type, is_product, saturates);        \
    for (; out != end; a += 4, b += 4, out += 4) {                                                           \
      OM_ESTIMATE_ONE(0, Type, is_product, saturates);                                                       \
      OM_ESTIMATE_ONE(1, Type, is_product, saturates);                                                       \
      OM_ESTIMATE_ONE(2, Type, is_product, saturates);                                                       \
      OM_ESTIMATE_ONE(3, Type, is_product, saturates);                                                       \
    }                                                                                                        \
  }                                                                                                          \
  OM_KERNEL int kernel(const Estimated *p, void *const *io) {                                                \
    kernel##_run(p, io[0], io[1], io[2], (size_t)p->loop.row_size);                                          \
    return 0;                                                                                                \
  }                                                                                                          \
  OM_KERNEL int kernel##_broadcast(const Estimated *p, void *const *io) {                                    \
    return om_broadcast(&p->loop, p, io, kernel##_run, sizeof(Type), sizeof(Type), sizeof(Type));            \
  }

OM_ESTIMATED(om_estimated_sum_s8, int8_t, 0, 1)
OM_ESTIMATED(om_estimated_sum_u8, uint8_t, 0, 1)
OM_ESTIMATED(om_estimated_sum_s8_clamped, int8_t, 0, 0)
OM_ESTIMATED(om_estimated_sum_u8_clamped, uint8_t, 0, 0)
OM_ESTIMATED(om_estimated_product_s8, int8_t, 1, 1)
OM_ESTIMATED(om_estimated_product_u8, uint8_t, 1, 1)
OM_ESTIMATED(om_estimated_product_s8_clamped, int8_t, 1, 0)
OM_ESTIMATED(om_estimated_product_u8_clamped, uint8_t, 1, 0)
OM_ESTIMATED(om_estimated_sum_s16, int16_t, 0, 1)
OM_ESTIMATED(om_estimated_sum_s16_clamped, int16_t, 0, 0)
OM_ESTIMATED(om_estimated_product_s16, int16_t, 1, 1)
OM_ESTIMATED(om_estimated_product_s16_clamped, int16_t, 1, 0)
