/* SOFTMAX of int8 values. It overrides `om_softmax_s8`, for rows whose sum of exponentials fits 32 bits. */
#include "helium.h"
#include "kernels/params/kernel_data.h"

OM_HELIUM_INLINE int32_t quantized_max(const void *x, int32_t size) {
  OmVector best = om_splat_s8x16(INT8_MIN);
  OM_FOR_VECTORS(size, 16, best = om_greater_s8x16(best, om_first_bytes(om_load_s8x16(&x, n), om_splat_s8x16(INT8_MIN), n)););
  return om_greatest_s8x16(INT8_MIN, best);
}

/* Those of the first `n` lanes; the others are 0. */
OM_HELIUM_INLINE OmVector next_exps(const int32_t *table, OmVector highest, const void **x, int32_t n) {
  const OmVector zero = om_splat(0), below = om_difference(highest, om_load_s8(x, n));
  return n >= 4 ? om_gather_s32(table, below) : om_first_bytes(om_gather_s32(table, om_first_bytes(below, zero, 4 * n)), zero, 4 * n);
}

OM_KERNEL int om_helium_softmax_s8(const SoftmaxParams *p, void *const *io) {
  const int32_t size = p->row_size, zero_point = p->output_zp, *const table = p->exp_table;
  const int8_t *row = io[0];
  int8_t *quantized = io[1];
  for (int32_t left = p->num_rows; left > 0; left--, row += size, quantized += size) {
    const OmVector highest = om_splat(quantized_max(row, size));
    const void *x = row;
    void *out = quantized;
    uint32_t total = 0;
    OM_FOR_VECTORS(size, 4, total = om_total(total, om_shifted_by(next_exps(table, highest, &x, n), -12)););
    const int32_t bits = om_bit_length(total), shift = om_min(bits + 3, 32);
    const int32_t inverse = om_one_over_one_plus((int32_t)(total << (32 - bits) & INT32_MAX));
    x = row;
    OM_FOR_VECTORS(size, 4, {
      const OmVector steps = om_shifted_by(om_rounded_share_by(next_exps(table, highest, &x, n), inverse), -shift);
      om_store_s8(&out, om_plus(om_lesser_s32(steps, om_splat(255)), zero_point), n);
    });
  }
  return 0;
}
