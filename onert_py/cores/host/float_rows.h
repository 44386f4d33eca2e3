/* What attention and its normalizations do to rows of floats. */
#include <float.h>

#include "cores/host/params/float_rows.h"

typedef enum { ADD, SUBTRACT, MULTIPLY, SQUARE_DIFFERENCE } FloatOperation;

INLINE void float_row(const FloatRowsParams *p, const float *a, const float *b, float *out, int a_moves, int b_moves,
                      FloatOperation operation) {
  const Floats low = splat_float(p->activation_min), high = splat_float(p->activation_max);
  const Floats first_a = splat_float(*a), first_b = splat_float(*b);
  FOR_VECTORS(i, count, p->row_size, {
    const Floats x = a_moves ? load_some(a + i, count, 0.0f) : first_a, y = b_moves ? load_some(b + i, count, 0.0f) : first_b;
    const Floats result = operation == ADD ? x + y : operation == MULTIPLY ? x * y : x - y;
    store_some(out + i, operation == SQUARE_DIFFERENCE ? result * result : clamp_floats(result, low, high), count);
  });
}

/* io: a, b, output, which may be an input. An input may have one row, or one value for each row. */
INLINE void float_rows(const FloatRowsParams *params, void *const *io, FloatOperation operation) {
  const FloatRowsParams p = *params;
  const float *a = io[0], *b = io[1];
  float *out = io[2];
  for (int32_t row = 0; row < p.rows; ++row, a += p.a_step, b += p.b_step, out += p.row_size) {
    if (!p.a_moves)
      float_row(&p, a, b, out, 0, 1, operation);
    else if (!p.b_moves)
      float_row(&p, a, b, out, 1, 0, operation);
    else
      float_row(&p, a, b, out, 1, 1, operation);
  }
}

KERNEL_FOR(add_f32, FloatRowsParams, float_rows, ADD)
KERNEL_FOR(sub_f32, FloatRowsParams, float_rows, SUBTRACT)
KERNEL_FOR(mul_f32, FloatRowsParams, float_rows, MULTIPLY)
KERNEL_FOR(squared_difference_f32, FloatRowsParams, float_rows, SQUARE_DIFFERENCE)

/* io: input, each row's sum over `divisor`. */
KERNEL(row_sums_f32)(const RowFoldParams *params, void *const *io) {
  const RowFoldParams p = *params;
  const float *x = io[0];
  for (int32_t row = 0; row < p.rows; ++row, x += p.row_size) {
    Floats acc = {0};
    FOR_VECTORS(i, count, p.row_size, acc += load_some(x + i, count, 0.0f));
    ((float *)io[1])[row] = sum_of_lanes(acc)[0] / p.divisor;
  }
  return 0;
}

/* io: input, each row's greatest value but for NaN. A `divisor` of -1 gives the least. */
KERNEL(row_extremes_f32)(const RowFoldParams *params, void *const *io) {
  const RowFoldParams p = *params;
  const float *x = io[0];
  for (int32_t row = 0; row < p.rows; ++row, x += p.row_size) {
    Floats peak = splat_float(-FLT_MAX);
    FOR_VECTORS(i, count, p.row_size, peak = higher(load_some(x + i, count, *x) * p.divisor, peak));
    ((float *)io[1])[row] = highest_lane(peak)[0] * p.divisor;
  }
  return 0;
}
