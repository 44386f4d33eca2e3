#include "kernels/portable/fixed_math.h"
#include "kernels/portable/elementwise/interpolation.h"
#include "kernels/params/kernel_data.h"

/* io: input, output, which may be the same bytes. The exponentials wait in the output for their sum. */
OM_KERNEL int om_softmax_s16(const SoftmaxParams *p, void *const *io) {
  const SoftmaxParams q = *p;
  const int16_t *x = io[0];
  int16_t *out = io[1];
  for (int32_t row = 0; row < q.num_rows; ++row, x += q.row_size, out += q.row_size) {
    int32_t highest = INT16_MIN, total = 0;
    for (int32_t i = 0; i < q.row_size; ++i) highest = om_max(highest, x[i]);
    for (int32_t i = 0; i < q.row_size; ++i) {
      const int32_t shifted = om_saturating_shift_left(x[i] - highest, om_max(q.input_left_shift, 0));
      const int32_t scaled = om_requantize(shifted, q.input_multiplier, om_min(q.input_left_shift, 0));
      out[i] = (int16_t)om_interpolated(q.exp_lut, om_max(scaled + INT16_MAX, INT16_MIN));
      total += out[i];
    }
    /* With total = (1 + fraction) * 2**(bits - 1), the table gives 1 / (1 + fraction). */
    const int32_t bits = om_bit_length((uint64_t)total);
    const int32_t fraction = om_rounding_shift_right(total << (31 - bits), 14) - (1 << 16);
    const int32_t position = om_min(fraction + INT16_MIN, INT16_MAX);
    const int32_t inverse = om_interpolated(q.one_over_one_plus_x_lut, position);
    for (int32_t i = 0; i < q.row_size; ++i) {
      out[i] = (int16_t)om_min(om_rounding_shift_right(out[i] * inverse, bits - 1), INT16_MAX);
    }
  }
  return 0;
}
