/* 8-bit arithmetic and PRELU, in rows of at least LANES. io: a, b, output.
 *
 * An input may have one row, or one value for each row. */
#include "cores/host/params/arithmetic.h"

typedef enum { A_PLUS_B, A_MINUS_B, B_MINUS_A, SQUARE_OF_DIFFERENCE, A_TIMES_B, A_SLOPED_BY_B } Operation;

typedef struct {
  const Channels *second, *result;
  Words flip, first_offset, second_offset;
  Output output;
} Arithmetic;

/* The first input of a sum has the coarser scale, so its multiplier is exactly one half. A sum's offsets
 * come shifted, and the second with the 2**31 that `requantize` expects. */
INLINE Words combine(const Arithmetic *k, const uint8_t *a, const uint8_t *b, Operation operation) {
  const Words x = load_bytes(a) ^ k->flip, y = load_bytes(b) ^ k->flip;
  if (operation == A_SLOPED_BY_B) {
    /* Each side gives 0 where the other applies. */
    const Words centred = x + k->first_offset, below = minimum(centred, splat(0)) * (y + k->second_offset);
    return requantize(shift_left(maximum(centred, splat(0)), k->second->left_shift) ^ INT32_MIN, k->second) +
           requantize(shift_left(below, k->result->left_shift) ^ INT32_MIN, k->result);
  }
  if (operation == A_TIMES_B) return plus(k->result->bias, (x + k->first_offset) * (y + k->second_offset));
  const int shift = operation == SQUARE_OF_DIFFERENCE ? 7 : 20;
  const Words first = (x << (shift - 1)) + k->first_offset, second =
      requantize(plus(y << shift, k->second_offset), k->second);
  const Words sum = operation == A_PLUS_B ? first + second : operation == A_MINUS_B ? first - second : second - first;
  return plus(k->result->bias, operation == SQUARE_OF_DIFFERENCE ? sum * sum : sum);
}

/* One or four vectors. An input that does not move along the row has a mask of 0. */
INLINE Words outputs_of(const Arithmetic *k, const uint8_t *const *inputs, const ptrdiff_t *masks,
                        ptrdiff_t at, int count,
                        Operation operation) {
  const uint8_t *a = inputs[0] + (at & masks[0]), *b = inputs[1] + (at & masks[1]);
  Words four[4];
  UNROLL for (int v = 0; v < count; ++v) four[v] = combine(k, a + v * LANES, b + v * LANES, operation);
  if (operation != A_SLOPED_BY_B) scale_acc(four, count, 1, k->result, DOT16);
  UNROLL for (int v = count; v < 4; ++v) four[v] = four[0];
  return byte_values(four, &k->output);
}

INLINE void arithmetic(const VectorArithmeticParams *params, void *const *io, Operation operation) {
  const VectorArithmeticParams p = *params;
  const Channels *channels = p.channels;
  const Arithmetic k = {channels, channels + 1, splat(p.flip), splat(p.first_offset), splat(p.second_offset),
                        byte_output(&p.output)};
  const ptrdiff_t masks[2] = {p.first_moves ? -1 : 0, p.second_moves ? -1 : 0};
  for (ptrdiff_t row = 0; row < p.rows; ++row) {
    const uint8_t *inputs[2] = {(const uint8_t *)io[0] + row * p.first_step, (const uint8_t *)io[1] + row * p.second_step};
    uint8_t *out = (uint8_t *)io[2] + row * p.row_size;
    Words repeated;
    UNROLL for (int side = 0; side < 2; ++side)
      if (!masks[side]) repeated = splat_bytes(*inputs[side]), inputs[side] = (const uint8_t *)&repeated;
    /* The last vector steps back to end with the row. It is read first, as the output may lie on an input. */
    const ptrdiff_t last = p.row_size - LANES, is_ragged = p.row_size % LANES;
    const Words last_values = is_ragged ? outputs_of(&k, inputs, masks, last, 1, operation) : splat(0);
    ptrdiff_t i = 0;
    for (; i + VECTOR_BYTES <= p.row_size; i += VECTOR_BYTES)
      store_quarters(out + i, outputs_of(&k, inputs, masks, i, 4, operation), 0, 4, VECTOR_BYTES);
    for (; i <= last; i += LANES)
      store_quarters(out + i, outputs_of(&k, inputs, masks, i, 1, operation), 0, 1, LANES);
    if (is_ragged) store_quarters(out + last, last_values, 0, 1, LANES);
  }
}

KERNEL_FOR(add8, VectorArithmeticParams, arithmetic, A_PLUS_B)
KERNEL_FOR(sub8, VectorArithmeticParams, arithmetic, A_MINUS_B)
KERNEL_FOR(swapped_sub8, VectorArithmeticParams, arithmetic, B_MINUS_A)
KERNEL_FOR(squared_difference8, VectorArithmeticParams, arithmetic, SQUARE_OF_DIFFERENCE)
FLOORING_KERNEL_FOR(mul8, VectorArithmeticParams, arithmetic, A_TIMES_B)
KERNEL_FOR(prelu8, VectorArithmeticParams, arithmetic, A_SLOPED_BY_B)
