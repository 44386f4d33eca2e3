/* An indirect matrix product: every convolution and dense layer. io: operands, output.
 *
 * Row r's operands are `segments` runs of `segment_words` words, each at row_starts[r] + segment_starts[s].
 * The weights are panels of up to TILE_VECTORS vectors of channels: [panel][segment][word][vector].
 * `gemv` is for a single row. It has panels of ROW_VECTORS, so that it too has enough accumulators in
 * flight. */
#include "cores/host/params/gemm.h"

#define MOST_TILE_ROWS 8
#define ROW_VECTORS 8

typedef struct {
  const char *operands;
  void *out;
  const Words *weights;
  const Channels *channels;
  int32_t first_channel, channel_count;
  Output output;
} Panel;

INLINE void gemm_tile(const GemmParams *p, const Panel *panel, int32_t row, int rows, int vectors, Format format) {
  Words acc[MOST_TILE_ROWS][ROW_VECTORS];
  int64_t totals[MOST_TILE_ROWS][TILE_VECTORS][LANES];
  const char *starts[MOST_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; ++r) {
    starts[r] = panel->operands + p->row_starts[row + r];
    UNROLL for (int v = 0; v < vectors; ++v) acc[r][v] = first_acc(panel->channels + v, format);
    if (format == WIDE) memset(totals[r], 0, vectors * sizeof totals[r][0]);
  }
  const Words *weights = panel->weights;
  const ptrdiff_t segment_bytes = 4 * (ptrdiff_t)p->segment_words;
  int32_t segment = 0;
  do {
    ptrdiff_t at = p->segment_starts[segment++];
    const ptrdiff_t end = at + segment_bytes;
    do {
      Words w[ROW_VECTORS];
      UNROLL for (int v = 0; v < vectors; ++v) w[v] = weights[v];
      UNROLL for (int r = 0; r < rows; ++r) {
        const Words x = splat_word(starts[r] + at);
        UNROLL for (int v = 0; v < vectors; ++v) acc[r][v] = accumulate(acc[r][v], x, w[v], format);
      }
      weights += vectors;
    } while ((at += 4) != end);
    if (format == WIDE && (segment == p->segments || segment % p->segments_per_spill == 0)) {
      UNROLL for (int r = 0; r < rows; ++r) UNROLL for (int v = 0; v < vectors; ++v) {
        int32_t lanes[LANES];
        const Words spilled = settled(acc[r][v]);
        memcpy(lanes, &spilled, sizeof lanes);
        for (int lane = 0; lane < LANES; ++lane) totals[r][v][lane] += lanes[lane];
        acc[r][v] = splat(0);
      }
    }
  } while (segment < p->segments);

  Words tile[MOST_TILE_ROWS * TILE_VECTORS + 3];
  ptrdiff_t output_starts[MOST_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; ++r) UNROLL for (int v = 0; v < vectors; ++v)
    tile[r * vectors + v] = format == WIDE ? requantize_wide(totals[r][v], panel->channels + v)
        : settled(acc[r][v]);
  UNROLL for (int v = 0; v < vectors; ++v)
    if (format != WIDE) scale_acc(tile + v, rows, vectors, panel->channels + v, format);
  UNROLL for (int spare = 0; spare < 3; ++spare) tile[rows * vectors + spare] = tile[0];
  UNROLL for (int r = 0; r < rows; ++r) output_starts[r] = p->output_starts[row + r] + panel->first_channel;
  store_tile(panel->out, output_starts, tile, rows, vectors, panel->channel_count, &panel->output, format);
}

INLINE void gemm_panel(const GemmParams *p, const Panel *panel, int32_t row, int32_t end, int vectors, Format format) {
  const int full = TILE_ROWS(vectors);
  /* A tile of one or two rows waits for its own accumulators, so the last full tile shares its rows with
   * it. */
  for (; row + full == end || row + full + 2 < end; row += full) gemm_tile(p, panel, row, full, vectors, format);
  for (; row + 4 <= end; row += 4) gemm_tile(p, panel, row, 4, vectors, format);
  UNROLL for (int rows = 1; rows < 4; ++rows)
    if (end - row == rows) gemm_tile(p, panel, row, rows, vectors, format);
}

INLINE Panel first_panel(const GemmParams *p, void *const *io, Format format) {
  return (Panel){io[0], io[1], p->weights, p->channels, 0, 0, output_of(&p->output, format)};
}

/* Gives the panel as many of the remaining channels as it may have, and returns its vectors. */
INLINE int fill_panel(const GemmParams *p, Panel *panel, int most_vectors) {
  panel->channel_count = om_min(p->channel_count - panel->first_channel, most_vectors * LANES);
  return (panel->channel_count + LANES - 1) / LANES;
}

INLINE void next_panel(const GemmParams *p, Panel *panel, int vectors) {
  panel->weights += (ptrdiff_t)p->segments * p->segment_words * vectors;
  panel->channels += vectors;
  panel->first_channel += panel->channel_count;
}

/* A block of rows stays in cache while it meets every panel. */
INLINE void gemm(const GemmParams *p, void *const *io, Format format) {
  for (int32_t row = 0; row < p->rows; row += p->block_rows) {
    const int32_t end = om_min(row + p->block_rows, p->rows);
    Panel panel = first_panel(p, io, format);
    for (int vectors; (vectors = fill_panel(p, &panel, TILE_VECTORS)); next_panel(p, &panel, vectors)) {
      if (vectors == 1) gemm_panel(p, &panel, row, end, 1, format);
      if (vectors == 2) gemm_panel(p, &panel, row, end, 2, format);
#if TILE_VECTORS == 4
      if (vectors == 3) gemm_panel(p, &panel, row, end, 3, format);
      if (vectors == 4) gemm_panel(p, &panel, row, end, 4, format);
#endif
    }
  }
}

INLINE void gemv(const GemmParams *p, void *const *io, Format format) {
  Panel panel = first_panel(p, io, format);
  for (int vectors; (vectors = fill_panel(p, &panel, ROW_VECTORS)); next_panel(p, &panel, vectors)) {
    UNROLL for (int width = 1; width <= ROW_VECTORS; ++width)
      if (vectors == width) gemm_tile(p, &panel, 0, 1, width, format);
  }
}

KERNELS(gemm, GemmParams)
KERNEL_FOR(gemm_acc16, GemmParams, gemm, ACC16)
KERNEL_FOR(gemv_acc16, GemmParams, gemv, ACC16)
KERNEL_FOR(gemv_dot16, GemmParams, gemv, DOT16)
KERNEL_FOR(gemv_float, GemmParams, gemv, FLOAT)
#ifdef HAS_DOT8
FLOORING_KERNEL_FOR(gemm_dot8, GemmParams, gemm, DOT8)
KERNEL_FOR(gemm_acc8, GemmParams, gemm, ACC8)
#endif
#ifdef HAS_ROW_DOT8
KERNEL_FOR(gemv_dot8, GemmParams, gemv, DOT8)
KERNEL_FOR(gemv_acc8, GemmParams, gemv, ACC8)
#endif
