/* SOFTMAX and LOG_SOFTMAX of 8-bit values. io: input, output, which may be the same bytes. */
#include "kernels/portable/fixed_math.h"
#include "kernels/params/kernel_data.h"
#include "kernels/params/normalization.h"
#include "shares.h"

/* `flip` is 0x80 for signed values: with that bit inverted, they are in the order of unsigned ones. */
static inline int32_t highest_byte(const uint8_t *x, int32_t size, uint8_t flip) {
  uint8_t highest = 0;
  for (int32_t i = 0; i < size; ++i) highest = (uint8_t)(x[i] ^ flip) > highest ? x[i] ^ flip : highest;
  return highest;
}

/* In Q12.19, with more integer bits as needed. */
static inline uint64_t sum_of_exps(const SoftmaxParams *p, const uint8_t *x, int32_t highest, uint8_t flip) {
  uint64_t total = 0;
  for (int32_t i = 0; i < p->row_size; ++i) {
    total += ((uint32_t)p->exp_table[highest - (x[i] ^ flip)] + (1u << 11)) >> 12;
  }
  return total;
}

static inline int softmax_bytes(const SoftmaxParams *p, void *const *io, uint8_t flip, int32_t output_bits) {
  const SoftmaxParams q = *p;
  for (int32_t start = 0; start < q.num_rows * q.row_size; start += q.row_size) {
    const uint8_t *x = (const uint8_t *)io[0] + start;
    void *out = io[1];
    const int32_t highest = highest_byte(x, q.row_size, flip);
    const uint64_t total = sum_of_exps(&q, x, highest, flip);
    const int32_t bits = om_bit_length(total);
    const uint64_t normalized = bits <= 32 ? total << (32 - bits) : total >> (bits - 32);
    const int32_t inverse = om_one_over_one_plus((int32_t)(normalized & INT32_MAX));
    /* Shifting by one bit less leaves the bit to round by. From 32 bits on, every share is zero. */
    const int32_t shift = om_min(bits + 11 - output_bits, 32) - 1;
    for (int32_t i = 0; i < q.row_size; ++i) {
      const int32_t share = om_doubling_high_multiply(inverse, q.exp_table[highest - (x[i] ^ flip)]);
      const int32_t quantized = om_min(((share >> shift) + 1) >> 1, (1 << output_bits) - 1) + q.output_zp;
      if (output_bits == 8) {
        ((uint8_t *)out)[start + i] = (uint8_t)quantized;
      } else {
        ((int16_t *)out)[start + i] = (int16_t)quantized;
      }
    }
  }
  return 0;
}

OM_KERNEL int om_softmax_s8(const SoftmaxParams *p, void *const *io) { return softmax_bytes(p, io, 0x80, 8); }
OM_KERNEL int om_softmax_u8(const SoftmaxParams *p, void *const *io) { return softmax_bytes(p, io, 0, 8); }

OM_KERNEL int om_softmax_s8_to_s16(const SoftmaxParams *p, void *const *io) {
  return softmax_bytes(p, io, 0x80, 16);
}

static inline int softmax_any_scale(const SoftmaxParams *p, void *const *io, uint8_t flip) {
  const SoftmaxParams q = *p;
  const uint8_t *x = io[0];
  uint8_t *out = io[1];
  for (int32_t row = 0; row < q.num_rows; ++row, x += q.row_size, out += q.row_size) {
    const int32_t highest = highest_byte(x, q.row_size, flip);
    int64_t total = 0;
    for (int32_t i = 0; i < q.row_size; ++i) total += q.exp_table[highest - (x[i] ^ flip)];
    for (int32_t i = 0; i < q.row_size; ++i) {
      const int32_t steps = om_share_in_steps(q.exp_table[highest - (x[i] ^ flip)], (float)total, q.output_scale);
      out[i] = (uint8_t)om_min(steps + q.output_zp, 255 - flip);
    }
  }
  return 0;
}

OM_KERNEL int om_softmax_any_scale_s8(const SoftmaxParams *p, void *const *io) {
  return softmax_any_scale(p, io, 0x80);
}

OM_KERNEL int om_softmax_any_scale_u8(const SoftmaxParams *p, void *const *io) {
  return softmax_any_scale(p, io, 0);
}

OM_KERNEL int om_log_softmax_s8(const LogSoftmaxRowsParams *p, void *const *io) {
  const SoftmaxParams q = p->softmax;
  const uint8_t *x = io[0];
  int8_t *out = io[1];
  for (int32_t row = 0; row < q.num_rows; ++row, x += q.row_size, out += q.row_size) {
    const int32_t highest = highest_byte(x, q.row_size, 0x80);
    const int32_t log_total = om_log_from_one((int32_t)sum_of_exps(&q, x, highest, 0x80));
    /* Differences down to this one would overflow the subtraction; they give the lowest value. */
    const int32_t too_low =
        om_max(q.diff_min - 1, om_requantize(log_total + INT32_MIN, p->inverse_multiplier, p->inverse_shift));
    for (int32_t i = 0; i < q.row_size; ++i) {
      const int32_t difference = (x[i] ^ 0x80) - highest;
      int32_t quantized = INT8_MIN;
      if (difference > too_low) {
        const int32_t scaled = om_requantize(difference, q.input_multiplier, q.input_left_shift);
        quantized = om_rounding_shift_right(scaled - log_total, 22) + q.output_zp;
      }
      out[i] = (int8_t)om_clamp(quantized, INT8_MIN, INT8_MAX);
    }
  }
  return 0;
}
