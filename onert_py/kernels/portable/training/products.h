/* The matrix products of training, on lanes of floats. A file in cores/host/ brings its own lanes; here there
 * is one. `n` in a load or a store is how many lanes are wanted, from 1; the others load as zero. */
#ifndef OM_TRAIN_PRODUCTS_H
#define OM_TRAIN_PRODUCTS_H

#include <string.h>

#include "kernels/portable/kernel.h"

/* The sums of a tile stay in registers only if its loops are unrolled. */
#if defined(__clang__) || !defined(__GNUC__) || __GNUC__ < 8
#define TRAIN_UNROLLED
#else
#define TRAIN_UNROLLED _Pragma("GCC unroll 16")
#endif

#ifndef TRAIN_LANES
#define TRAIN_LANES 1
#define TRAIN_TILE_VECTORS 4
typedef float TrainLanes;
#define train_load(from, n) ((void)(n), *(from))
#define train_store(to, lanes, n) ((void)(n), *(to) = (lanes))
#define train_splat(x) (x)
#if defined(__GNUC__) && defined(__FP_FAST_FMAF)
#define train_multiply_add(sums, a, b) __builtin_fmaf(a, b, sums)
#elif defined(__x86_64__) || defined(_M_X64) || defined(__aarch64__)
/* As good as fused, so that an export that is tried on a PC learns as it will on the chip. */
#define train_multiply_add(sums, a, b) ((float)((sums) + (double)(a) * (b)))
#else
#define train_multiply_add(sums, a, b) ((sums) + (a) * (b))
#endif
#define train_total(lanes) (lanes)
#define train_where_equal(a, b, value) ((a) == (b) ? (value) : 0.0f)
#define train_where_less(a, b, value, otherwise) ((a) < (b) ? (value) : (otherwise))
#endif

/* Transposes a square of this many floats a side. */
#ifndef TRAIN_SQUARE
#define TRAIN_SQUARE 1
#define train_transpose_square(from, from_row, to, to_row) (*(to) = *(from))
#endif

/* Runs the statement for each vector `i` of `count` floats, with `n` of them in it. */
#define TRAIN_EACH(count, statement)                                           \
  do {                                                                         \
    int32_t i = 0;                                                             \
    for (const int32_t n = TRAIN_LANES; i + n <= (count); i += n) statement;   \
    if (TRAIN_LANES > 1 && i < (count)) {                                      \
      const int32_t n = (count) - i;                                           \
      statement;                                                               \
    }                                                                          \
  } while (0)

/* c[rows][columns] = start + a[rows][depth] b[depth][columns]. A null start is zero. Strides count floats. */
typedef struct {
  const float *a, *b, *start;
  float *c;
  int32_t rows, columns, depth, a_row, a_depth, b_row, start_row, c_row;
  int32_t b_column; /* It must be 1 if there are several lanes. */
} TrainProduct;

/* `lanes` is the number of lanes in each vector. */
OM_INLINE void train_tile(const TrainProduct *p, int32_t row, int32_t column, int rows, int vectors, int32_t lanes) {
  const ptrdiff_t a_row = p->a_row, a_depth = p->a_depth, b_row = p->b_row, c_row = p->c_row;
  const ptrdiff_t b_column = TRAIN_LANES > 1 ? 1 : p->b_column;
  const float *a = p->a + row * a_row, *b = p->b + column * b_column;
  float *c = p->c + row * c_row + column;
  TrainLanes sums[8][TRAIN_TILE_VECTORS], right[TRAIN_TILE_VECTORS];
  TRAIN_UNROLLED for (int r = 0; r < rows; r++) {
    TRAIN_UNROLLED for (int v = 0; v < vectors; v++) {
      sums[r][v] = p->start ? train_load(p->start + (ptrdiff_t)(row + r) * p->start_row + column + v * TRAIN_LANES, lanes) : train_splat(0.0f);
    }
  }
  for (ptrdiff_t k = 0; k < p->depth; k++) {
    TRAIN_UNROLLED for (int v = 0; v < vectors; v++) right[v] = train_load(b + k * b_row + v * TRAIN_LANES * b_column, lanes);
    TRAIN_UNROLLED for (int r = 0; r < rows; r++) {
      const TrainLanes left = train_splat(a[r * a_row + k * a_depth]);
      TRAIN_UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = train_multiply_add(sums[r][v], left, right[v]);
    }
  }
  TRAIN_UNROLLED for (int r = 0; r < rows; r++) {
    TRAIN_UNROLLED for (int v = 0; v < vectors; v++) train_store(c + r * c_row + v * TRAIN_LANES, sums[r][v], lanes);
  }
}

OM_INLINE void train_strip(const TrainProduct *p, int32_t column, int rows, int vectors, int32_t lanes) {
  int32_t row = 0;
  for (; row + rows <= p->rows; row += rows) train_tile(p, row, column, rows, vectors, lanes);
  if (TRAIN_LANES > 1 && rows > 4 && row + 4 <= p->rows) train_tile(p, row, column, 4, vectors, lanes), row += 4;
  if (TRAIN_LANES > 1 && row + 3 == p->rows) train_tile(p, row, column, 3, vectors, lanes), row += 3;
  if (TRAIN_LANES > 1 && row + 2 == p->rows) train_tile(p, row, column, 2, vectors, lanes), row += 2;
  for (; row < p->rows; row++) train_tile(p, row, column, 1, vectors, lanes);
}

static inline void train_multiply(const TrainProduct *product) {
  /* No store can change a copy. */
  const TrainProduct p = *product;
  const int32_t wide = TRAIN_TILE_VECTORS * TRAIN_LANES;
  int32_t column = 0;
  for (; column + wide <= p.columns; column += wide) train_strip(&p, column, 4, TRAIN_TILE_VECTORS, TRAIN_LANES);
  if (TRAIN_LANES > 1 && column + 2 * TRAIN_LANES <= p.columns) {
    train_strip(&p, column, 4, 2, TRAIN_LANES);
    column += 2 * TRAIN_LANES;
  }
  for (; column + TRAIN_LANES <= p.columns; column += TRAIN_LANES) {
    train_strip(&p, column, TRAIN_LANES > 1 ? 8 : 4, 1, TRAIN_LANES);
  }
  if (TRAIN_LANES > 1 && column < p.columns) train_strip(&p, column, 8, 1, p.columns - column);
}

/* A dot product is 16 sums, folded in halves, however wide the lanes are: so all cores that fuse get the same bits. */
#define TRAIN_DOT_VECTORS (16 / TRAIN_LANES)
#define TRAIN_DOT_TILE (TRAIN_LANES > 1 ? TRAIN_LANES / 2 : 1)

OM_INLINE void train_dot_tile(const float *x, const float *filters, int32_t depth, int count, float *out) {
  TrainLanes sums[TRAIN_DOT_TILE][TRAIN_DOT_VECTORS];
  int32_t k = 0;
  TRAIN_UNROLLED for (int f = 0; f < count; f++) {
    TRAIN_UNROLLED for (int v = 0; v < TRAIN_DOT_VECTORS; v++) sums[f][v] = train_splat(0.0f);
  }
#define TRAIN_DOT_STEP(v, n)                                                                                  \
  TRAIN_UNROLLED for (int f = 0; f < count; f++) {                                                            \
    sums[f][v] = train_multiply_add(sums[f][v], train_load(x + k, n), train_load(filters + (ptrdiff_t)f * depth + k, n)); \
  }
  while (k + TRAIN_DOT_VECTORS * TRAIN_LANES <= depth) {
    TRAIN_UNROLLED for (int v = 0; v < TRAIN_DOT_VECTORS; v++, k += TRAIN_LANES) TRAIN_DOT_STEP(v, TRAIN_LANES)
  }
  TRAIN_UNROLLED for (int v = 0; v < TRAIN_DOT_VECTORS; v++, k += TRAIN_LANES) {
    if (k < depth) TRAIN_DOT_STEP(v, om_min(depth - k, TRAIN_LANES))
  }
#undef TRAIN_DOT_STEP
  TRAIN_UNROLLED for (int f = 0; f < count; f++) {
    TRAIN_UNROLLED for (int half = TRAIN_DOT_VECTORS / 2; half; half /= 2) {
      TRAIN_UNROLLED for (int v = 0; v < half; v++) sums[f][v] += sums[f][v + half];
    }
    out[f] = train_total(sums[f][0]);
  }
}

/* out[count] = filters[count][depth] x[depth]. */
static inline void train_dots(const float *x, const float *filters, int32_t depth, int32_t count, float *out) {
  const int tile = TRAIN_DOT_TILE;
  ptrdiff_t f = 0;
  for (; f + tile <= count; f += tile) train_dot_tile(x, filters + f * depth, depth, tile, out + f);
  for (; tile > 1 && f < count; f++) train_dot_tile(x, filters + f * depth, depth, 1, out + f);
}

/* to[columns][rows] = from[rows][columns]. */
static inline void train_transpose(const float *from, ptrdiff_t rows, ptrdiff_t columns, float *to) {
  const ptrdiff_t whole_rows = rows - rows % TRAIN_SQUARE, whole_columns = columns - columns % TRAIN_SQUARE;
  for (ptrdiff_t r = 0; r < whole_rows; r += TRAIN_SQUARE) {
    for (ptrdiff_t c = 0; c < whole_columns; c += TRAIN_SQUARE) {
      train_transpose_square(from + r * columns + c, columns, to + c * rows + r, rows);
    }
  }
  for (ptrdiff_t r = 0; r < rows; r++) {
    for (ptrdiff_t c = r < whole_rows ? whole_columns : 0; c < columns; c++) to[c * rows + r] = from[r * columns + c];
  }
}

/* to += from. */
OM_INLINE void train_add(float *to, const float *from, int32_t count) {
  TRAIN_EACH(count, train_store(to + i, train_load(to + i, n) + train_load(from + i, n), n));
}

#endif
