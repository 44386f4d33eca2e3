/* SQUARED_DIFFERENCE of quantized values, for cores without vectors. squared_difference.py explains the params. */
#include "kernels/portable/elementwise/broadcast.h"
#include "cores/common/params/squared_difference.h"
#include "folded.h"

#define OM_SQUARE_ONE(i)                                                                                     \
  {                                                                                                          \
    const int32_t x = om_get(a, i, type), rest = by_rows ? of_row : p.coarse_bias - om_folded(p.fine, om_get(b, i, type)) * halves; \
    const int32_t difference = type == OM_S16 ? (x + rest) >> 1 : x * 64 + rest;                             \
    const int32_t high = om_add_high_word(p.square.offset, difference * p.square.scale * difference, p.square.multiplier, 1); \
    om_set(out, i, om_saturated(high >> p.square.shift, type), type);                                        \
  }

/* With `by_rows`, `b` has one value for the whole run. */
OM_INLINE void om_square_run(const FoldedSquare *params, const char *a, const char *b, char *out, size_t count, OmOutputs type, int by_rows) {
  const FoldedSquare p = *params;
  const size_t size = om_size_of(type);
  const int32_t halves = type == OM_S16 ? 2 : 1, of_row = p.coarse_bias - om_folded(p.fine, om_get(b, 0, type)) * halves;
  char *const end = out + count * size;
  for (char *const fours = out + (by_rows ? count / 4 * 4 * size : 0); out != fours; a += 4 * size, out += 4 * size) {
    OM_SQUARE_ONE(0) OM_SQUARE_ONE(1) OM_SQUARE_ONE(2) OM_SQUARE_ONE(3)
  }
  for (; out != end; a += size, b += by_rows ? 0 : size, out += size) OM_SQUARE_ONE(0)
}

#define OM_SQUARED_DIFFERENCE(suffix, type)                                                                  \
  OM_OUTLINE void om_square_run_##suffix(const void *p, const void *a, const void *b, void *out, size_t count) { \
    om_square_run((const FoldedSquare *)p, (const char *)a, (const char *)b, (char *)out, count, type, 0);   \
  }                                                                                                          \
  OM_KERNEL int om_folded_squared_difference_##suffix(const FoldedSquaredDifference *p, void *const *io) {   \
    return om_broadcast(&p->loop, &p->math, io, om_square_run_##suffix, om_size_of(type), om_size_of(type), om_size_of(type)); \
  }                                                                                                          \
  OM_KERNEL int om_folded_squared_difference_rows_##suffix(const FoldedSquaredDifference *p, void *const *io) { \
    OM_FOR_ROWS(p->loop, io, om_size_of(type)) om_square_run(&p->math, a, b, out, count, type, 1);           \
    return 0;                                                                                                \
  }

OM_SQUARED_DIFFERENCE(s8, OM_S8)
OM_SQUARED_DIFFERENCE(u8, OM_U8)
OM_SQUARED_DIFFERENCE(s16, OM_S16)
