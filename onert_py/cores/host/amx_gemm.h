/* The product of gemm.h, for bytes, on the matrix unit. io: operands, output, scratch.
 *
 * The unit wants its rows evenly spaced, so a block of them is first gathered into scratch. Whatever lies after a
 * row's operands there meets zero weights. The weights are [vector of channels][word]. */
#include "amx.h"
#include "cores/host/params/amx_gemm.h"

#define MATRIX_ROWS 16
#define FINISHED_ROWS 4

/* The sums of up to two matrices of rows by two vectors of channels, and where they belong. */
typedef struct {
  Words acc[2 * MATRIX_ROWS][2];
  int32_t row, rows, channel;
} Square;

INLINE void gather_rows(const AmxGemmParams *p, const char *operands, char *to, int32_t row, int32_t end) {
  const int32_t whole = (p->segment_bytes - 1) & -VECTOR_BYTES;
  const uint64_t rest = first(p->segment_bytes - whole);
  const Words flips = splat_bytes(p->flip);
  for (int32_t segment = 0; segment < p->segments; ++segment, to += p->segment_bytes) {
    char *line = to;
    for (int32_t r = row; r < end; ++r, line += p->row_step) {
      const char *from = operands + p->row_starts[r] + p->segment_starts[segment];
      for (int32_t at = 0; at < whole; at += VECTOR_BYTES) store_words(line + at, load_words(from + at) ^ flips, LANES);
      store_words(line + whole, (Words)_mm512_maskz_loadu_epi8(rest, from + whole) ^ flips, LANES);
    }
  }
}

/* Leaves the accumulators in matrices 0 to 3. */
INLINE void multiply_square(const AmxGemmParams *p, const char *x, const Words *w, int is_tall, int is_wide) {
  CLEAR_MATRIX(0);
  if (is_wide) CLEAR_MATRIX(1);
  if (is_tall) CLEAR_MATRIX(2);
  if (is_tall && is_wide) CLEAR_MATRIX(3);
  for (const Words *end = w + p->words; w != end; w += MATRIX_ROWS, x += VECTOR_BYTES) {
    LOAD_MATRIX(4, x, p->row_step);
    LOAD_MATRIX(6, w, VECTOR_BYTES);
    MULTIPLY_MATRICES(0, 4, 6);
    if (is_wide) LOAD_MATRIX(7, w + p->words, VECTOR_BYTES);
    if (is_wide) MULTIPLY_MATRICES(1, 4, 7);
    if (is_tall) LOAD_MATRIX(5, x + MATRIX_ROWS * (ptrdiff_t)p->row_step, p->row_step);
    if (is_tall) MULTIPLY_MATRICES(2, 5, 6);
    if (is_tall && is_wide) MULTIPLY_MATRICES(3, 5, 7);
  }
}

INLINE void store_square(Square *square, int is_tall, int is_wide) {
  STORE_MATRIX(0, &square->acc[0][0], sizeof square->acc[0]);
  if (is_wide) STORE_MATRIX(1, &square->acc[0][1], sizeof square->acc[0]);
  if (is_tall) STORE_MATRIX(2, &square->acc[MATRIX_ROWS][0], sizeof square->acc[0]);
  if (is_tall && is_wide) STORE_MATRIX(3, &square->acc[MATRIX_ROWS][1], sizeof square->acc[0]);
}

INLINE void finish_rows(const AmxGemmParams *p, const Square *square, void *out, const Output *output, int vectors,
                        Format format) {
  const Channels *channels = (const Channels *)p->channels + square->channel / LANES;
  const int32_t rows = square->rows, count = om_min(p->channel_count - square->channel, vectors * LANES);
  const int32_t *output_starts = p->output_starts + square->row;
  const ptrdiff_t channel = square->channel;
  for (int32_t row = 0; row < rows; row += FINISHED_ROWS) {
    Words tile[FINISHED_ROWS * 2];
    ptrdiff_t starts[FINISHED_ROWS];
    UNROLL for (int r = 0; r < FINISHED_ROWS; ++r) {
      starts[r] = output_starts[row + r] + channel;
      UNROLL for (int v = 0; v < vectors; ++v) tile[r * vectors + v] =
          plus(square->acc[row + r][v], channels[v].bias);
    }
    UNROLL for (int v = 0; v < vectors; ++v) scale_acc(tile + v, FINISHED_ROWS, vectors, channels + v,
                                                       format);
    store_tile(out, starts, tile, FINISHED_ROWS, vectors, count, output, format);
  }
}

INLINE void finish_square(const AmxGemmParams *p, const Square *square, void *out, const Output *output, Format format) {
  if (p->channel_count - square->channel > LANES)
    finish_rows(p, square, out, output, 2, format);
  else
    finish_rows(p, square, out, output, 1, format);
}

INLINE void amx_gemm(const AmxGemmParams *params, void *const *io, Format format) {
  const AmxGemmParams p = *params;
  const Output output = output_of(&p.output, format);
  Square square;
  square.row = square.rows = square.channel = 0;
  start_matrices();
  for (int32_t block = 0; block < p.rows; block += p.block_rows) {
    const int32_t end = om_min(block + p.block_rows, p.rows);
    gather_rows(&p, io[0], io[2], block, end);
    for (int32_t channel = 0; channel < p.channel_count; channel += 2 * LANES) {
      const Words *weights = (const Words *)p.weights + (ptrdiff_t)(channel / LANES) * p.words;
      for (int32_t row = block; row < end; row += 2 * MATRIX_ROWS) {
        const int is_tall = end - row > MATRIX_ROWS, is_wide = p.channel_count - channel > LANES;
        multiply_square(&p, (const char *)io[2] + (ptrdiff_t)(row - block) * p.row_step, weights, is_tall, is_wide);
        /* The vector units finish the square before, while the matrix unit works on this one. */
        finish_square(&p, &square, io[1], &output, format);
        store_square(&square, is_tall, is_wide);
        square.row = row, square.rows = om_min(end - row, 2 * MATRIX_ROWS), square.channel = channel;
      }
    }
  }
  stop_matrices();
  finish_square(&p, &square, io[1], &output, format);
}

FLOORING_KERNEL_FOR(amx_gemm_dot8, AmxGemmParams, amx_gemm, DOT8)
KERNEL_FOR(amx_gemm_acc8, AmxGemmParams, amx_gemm, ACC8)
