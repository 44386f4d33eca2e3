/* ADD, SUB, MUL and PRELU of quantized values, for cores without vectors.
 *
 * TFLM's roundings differ from one fixed-point estimate only where that falls just past a whole step. Such a
 * result, about one in a thousand for ADD, is computed in full. estimates.py tries all 65,536 pairs
 * of 8-bit values, and bounds the errors for int16. */
#include "kernels/portable/elementwise/binary_quantized.h"
#include "cores/common/params/estimates.h"
#include "folded.h"

/* With OM_OF_ROWS, `b` has one value for a whole run, so a sum and a product are both linear in `a`. */
typedef enum { OM_OF_SUM, OM_OF_PRODUCT, OM_OF_ROWS } OmEstimateForm;

OM_OUTLINE int32_t om_exact_output(const Estimated *p, int32_t result) { return binary_value(&p->math, result); }

OM_OUTLINE int32_t om_exact_term(int32_t centred, int32_t left_shift, int32_t multiplier, int32_t shift) {
  return on_common_scale(centred, left_shift, multiplier, shift);
}

OM_OUTLINE int32_t om_exact_sum(const Estimated *p, int32_t a, int32_t b) {
  const ArithmeticQuantParams *const m = &p->math;
  const int32_t first = om_exact_term(a + m->input1_offset, m->left_shift, m->input1_multiplier, m->input1_shift);
  const int32_t second = om_exact_term(b + m->input2_offset, m->left_shift, m->input2_multiplier, m->input2_shift);
  return om_exact_output(p, first + p->sign * second);
}

OM_OUTLINE int32_t om_exact_product(const Estimated *p, int32_t a, int32_t b) {
  return om_exact_output(p, centred_product(&p->math, a, b));
}

OM_OUTLINE int32_t om_exact_in_row(const Estimated *p, int32_t a, int32_t b) {
  return (p->sign ? om_exact_sum : om_exact_product)(p, p->is_swapped ? b : a, p->is_swapped ? a : b);
}

/* sum + x * factor, which wraps. An int16's factor has 16 more bits of fraction. */
OM_INLINE int32_t om_add_term(int32_t sum, int32_t x, int32_t factor, OmOutputs type) {
  sum = type == OM_S16 ? om_add_high_word(sum, x * 65536, factor, 0) : (int32_t)((uint32_t)sum + (uint32_t)x * (uint32_t)factor);
  OM_HOLD(sum);
  return sum;
}

/* Sets output `i`. The kernels that are not clamped saturate, and for bytes they have 20 bits of fraction. */
#define OM_ESTIMATE(i)                                                                                       \
  do {                                                                                                       \
    const int32_t x = om_get(a, i, type), y = form == OM_OF_ROWS ? of_row : om_get(b, i, type);                 \
    int32_t value = form == OM_OF_PRODUCT && type == OM_S16 ? om_add_high_word(constant, x * y, both, 0)        \
                                                         : om_add_term(constant, x, first, type);            \
    if (form == OM_OF_SUM) value = om_add_term(value, y, second, type);                                         \
    if (form == OM_OF_PRODUCT && type != OM_S16) value = om_add_term(value, y, om_add_term(second, x, both, type), type); \
    if (is_clamped && value < least) {                                                                       \
      value = p->math.quantized_activation_min;                                                              \
    } else if (is_clamped && value > greatest) {                                                             \
      value = p->math.quantized_activation_max;                                                              \
    } else if (OM_SELDOM(!(value & sure))) {                                                                 \
      value = (form == OM_OF_ROWS ? om_exact_in_row : form == OM_OF_SUM ? om_exact_sum : om_exact_product)(p, x, y); \
    } else if (is_clamped || type == OM_S16) {                                                               \
      value = is_clamped ? value >> bits : om_saturated(value >> bits, type);                                \
    } else {                                                                                                 \
      OM_SHIFT_AND_SATURATE(value, 20, type);                                                                \
    }                                                                                                        \
    om_set(out, i, value, type);                                                                             \
  } while (0)

OM_INLINE void om_estimate_run(const Estimated *p, const char *a, const char *b, char *out, size_t count, OmEstimateForm form,
                               OmOutputs type, int is_clamped) {
  const size_t size = om_size_of(type);
  const int32_t second = p->second, both = p->both, sure = p->sure, bits = p->bits, least = p->floor, greatest = p->ceiling;
  const int32_t of_row = om_get(b, 0, type), first = form == OM_OF_ROWS ? om_add_term(p->first, of_row, both, type) : p->first;
  const int32_t constant = form == OM_OF_ROWS ? om_add_term(p->constant, of_row, second, type) : p->constant;
  const size_t b_size = form == OM_OF_ROWS ? 0 : size;
  char *const end = out + count * size;
  for (; is_clamped ? out != end : (size_t)(end - out) % (4 * size); a += size, b += b_size, out += size) OM_ESTIMATE(0);
  for (; out != end; a += 4 * size, b += 4 * b_size, out += 4 * size) {
    OM_ESTIMATE(0);
    OM_ESTIMATE(1);
    OM_ESTIMATE(2);
    OM_ESTIMATE(3);
  }
}

#define OM_ESTIMATED_PAIRS(kernel, form, type, is_clamped)                                                   \
  OM_OUTLINE void kernel##_run(const void *p, const void *a, const void *b, void *out, size_t count) {       \
    om_estimate_run((const Estimated *)p, (const char *)a, (const char *)b, (char *)out, count, form, type, is_clamped); \
  }                                                                                                          \
  OM_KERNEL int kernel(const Estimated *p, void *const *io) {                                                \
    kernel##_run(p, io[0], io[1], io[2], (size_t)p->loop.row_size);                                          \
    return 0;                                                                                                \
  }                                                                                                          \
  OM_KERNEL int kernel##_broadcast(const Estimated *p, void *const *io) {                                    \
    return om_broadcast(&p->loop, p, io, kernel##_run, om_size_of(type), om_size_of(type), om_size_of(type)); \
  }
#define OM_ESTIMATED(suffix, type, is_clamped)                                                               \
  OM_ESTIMATED_PAIRS(om_estimated_sum_##suffix, OM_OF_SUM, type, is_clamped)                                    \
  OM_ESTIMATED_PAIRS(om_estimated_product_##suffix, OM_OF_PRODUCT, type, is_clamped)                            \
  OM_KERNEL int om_estimated_rows_##suffix(const Estimated *p, void *const *io) {                            \
    OM_FOR_ROWS(p->loop, io, om_size_of(type)) om_estimate_run(p, a, b, out, count, OM_OF_ROWS, type, is_clamped); \
    return 0;                                                                                                \
  }

OM_INLINE void om_prelu_run(const EstimatedPrelu *prelu, const char *a, const char *b, char *out, size_t count, OmOutputs type) {
  const Estimated *const p = &prelu->product;
  const OmEstimateForm form = OM_OF_PRODUCT;
  const int32_t first = p->first, second = p->second, both = p->both, constant = p->constant, of_row = 0, is_clamped = 1;
  const int32_t sure = p->sure, bits = p->bits, least = p->floor, greatest = p->ceiling, offset = p->math.input1_offset;
  const char *const table = (const char *)prelu->table;
  for (char *const end = out + count; out != end; a++, b++, out++) {
    const int32_t centred = om_get(a, 0, type) + offset;
    if (centred >= 0) {
      *out = table[centred];
    } else {
      OM_ESTIMATE(0);
    }
  }
}

#define OM_ESTIMATED_PRELU(kernel, type)                                                                     \
  OM_OUTLINE void kernel##_run(const void *p, const void *a, const void *b, void *out, size_t count) {       \
    om_prelu_run((const EstimatedPrelu *)p, (const char *)a, (const char *)b, (char *)out, count, type);     \
  }                                                                                                          \
  OM_KERNEL int kernel(const EstimatedPrelu *p, void *const *io) {                                           \
    return om_broadcast(&p->product.loop, p, io, kernel##_run, 1, 1, 1);                                     \
  }

OM_ESTIMATED_PRELU(om_estimated_prelu_s8, OM_S8)
OM_ESTIMATED_PRELU(om_estimated_prelu_u8, OM_U8)
OM_ESTIMATED(s8, OM_S8, 0)
OM_ESTIMATED(u8, OM_U8, 0)
OM_ESTIMATED(s16, OM_S16, 0)
OM_ESTIMATED(s8_clamped, OM_S8, 1)
OM_ESTIMATED(u8_clamped, OM_U8, 1)
OM_ESTIMATED(s16_clamped, OM_S16, 1)
