/* SOFTMAX of 8-bit values, for cores without vectors.
 *
 * A share is estimated from the high halves of its two factors. As in estimates.c, the estimate is raised so that
 * it is never too low, and one that falls just past a whole step is computed in full. */
#include "kernels/portable/fixed_math.h"
#include "kernels/portable/layers/shares.h"
#include "kernels/params/kernel_data.h"
#include "folded.h"

/* The low halves add less than this to a share. */
#define OM_SHARE_ERROR ((1u << 16) + (1u << 14) + 2)

/* A new highest value is rare, so a branch round it is cheaper than a conditional move. */
#ifdef __GNUC__
#define OM_KEEP_BRANCH __asm__ volatile("")
#else
#define OM_KEEP_BRANCH (void)0
#endif

/* Runs a statement for each value `v` of a row. */
#define OM_FOR_ROW(...)                                                                       \
  do {                                                                                        \
    const char *at = x;                                                                       \
    for (const char *const fours = x + size / 4 * 4; at != fours; at += 4) {                  \
      { const int32_t v = om_get(at, 0, type); __VA_ARGS__; }                                 \
      { const int32_t v = om_get(at, 1, type); __VA_ARGS__; }                                 \
      { const int32_t v = om_get(at, 2, type); __VA_ARGS__; }                                 \
      { const int32_t v = om_get(at, 3, type); __VA_ARGS__; }                                 \
    }                                                                                         \
    for (; at != x + size; at++) { const int32_t v = om_get(at, 0, type); __VA_ARGS__; }      \
  } while (0)

OM_OUTLINE uint32_t om_exact_share(int32_t exponential, int32_t inverse) { return (uint32_t)om_doubling_high_multiply(inverse, exponential); }

/* The sum of the exponentials must be below 2**28. */
OM_INLINE void om_write_shares(const SoftmaxParams *p, int32_t highest, const char *x, size_t size, char *out, OmOutputs type) {
  const int32_t *const table = p->exp_table;
  uint32_t total = 0;
  OM_FOR_ROW(total += ((uint32_t)table[highest - v] + (1u << 11)) >> 12; OM_HOLD(total));
  /* The highest value alone gives 2**19. */
  int32_t shift = 23;
  for (uint32_t rest = total >> 20; rest; rest >>= 1) shift++;
  OM_HOLD(shift);
  const int32_t inverse = om_one_over_one_plus((int32_t)(total << (35 - shift) & INT32_MAX));
  const uint32_t factor = (uint32_t)inverse >> 15, lift = (1u << (shift - 1)) + OM_SHARE_ERROR, sure = (1u << shift) - (1u << 17);
  OM_FOR_ROW({
    const int32_t exponential = table[highest - v];
    uint32_t estimate = ((uint32_t)exponential >> 16) * factor + lift;
    if (OM_SELDOM(!(estimate & sure))) estimate = om_exact_share(exponential, inverse) + lift - OM_SHARE_ERROR;
    /* A share of 1 is 256 steps, one too many. */
    const int32_t steps = (int32_t)(estimate >> shift);
    *out++ = (char)(steps - (steps >> 8) - (type == OM_S8 ? 128 : 0));
  });
}

OM_OUTLINE int32_t om_share_by_division(const SoftmaxParams *p, int32_t exponential, float total) {
  return om_share_in_steps(exponential, total, p->output_scale);
}

/* For an output scale of at least 1/256, which keeps the factor within 2**16. An estimate has 23 bits of fraction. It
 * loses less than 2**16 by an exponential's low half and 2**15 by the factor's fraction, and floats round it by 2**10. */
OM_INLINE void om_write_scaled_shares(const SoftmaxParams *p, int32_t highest, const char *x, size_t size, char *out, OmOutputs type) {
  const int32_t *const table = p->exp_table, zero_point = p->output_zp, most = om_min(type == OM_S8 ? INT8_MAX : UINT8_MAX, zero_point + 255);
  uint64_t sum = 0;
  OM_FOR_ROW(sum += (uint32_t)table[highest - v]);
  const float total = (float)(int64_t)sum;
  const uint32_t factor = (uint32_t)(0x1p39f / (total * p->output_scale)), lift = (1u << 22) + (1u << 16) + (1u << 15) + (1u << 10);
  OM_FOR_ROW({
    const uint32_t estimate = ((uint32_t)table[highest - v] >> 16) * factor + lift;
    const int32_t steps = OM_SELDOM(!(estimate & ((1u << 23) - (1u << 17)))) ? om_share_by_division(p, table[highest - v], total) : (int32_t)(estimate >> 23);
    *out++ = (char)om_min(steps + zero_point, most);
  });
}

#define OM_ESTIMATED_SOFTMAX(kernel, values, write)                                                          \
  OM_OUTLINE void kernel##_row(const SoftmaxParams *p, const char *x, size_t size, char *out) {              \
    const OmOutputs type = values;                                                                           \
    int32_t highest = INT8_MIN;                                                                              \
    OM_FOR_ROW(if (OM_SELDOM(v > highest)) { highest = v; OM_KEEP_BRANCH; });                                \
    write(p, highest, x, size, out, type);                                                                   \
  }                                                                                                          \
  OM_KERNEL int kernel(const SoftmaxParams *p, void *const *io) {                                            \
    for (int32_t start = 0; start < p->num_rows * p->row_size; start += p->row_size) {                       \
      kernel##_row(p, (const char *)io[0] + start, (size_t)p->row_size, (char *)io[1] + start);                                   \
    }                                                                                                        \
    return 0;                                                                                                \
  }

OM_ESTIMATED_SOFTMAX(om_estimated_softmax_s8, OM_S8, om_write_shares)
OM_ESTIMATED_SOFTMAX(om_estimated_softmax_u8, OM_U8, om_write_shares)
OM_ESTIMATED_SOFTMAX(om_estimated_any_scale_softmax_s8, OM_S8, om_write_scaled_shares)
OM_ESTIMATED_SOFTMAX(om_estimated_any_scale_softmax_u8, OM_U8, om_write_scaled_shares)
