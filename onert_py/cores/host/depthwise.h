/* Depthwise convolution. io: input, output, scratch.
 *
 * For a band of output rows, the input rows under the filter are interleaved into words, a few rows to a
 * word, so that one dot product takes a column of taps. The band is then a list of equal units: a pixel, or
 * enough pixels of few channels to fill whole vectors. The weights are [vector of a unit][tap].
 * Output rows share interleaved rows, so tables say which ones each band adds, and where its taps then
 * lie. */
#include "cores/host/params/depthwise.h"

INLINE int rows_per_word(Format format) { return format == DOT8 ? 4 : format == FLOAT ? 1 : 2; }

/* Elements `at` onwards of each row, lowest bits first. */
INLINE Words interleaved(const char *const *rows, ptrdiff_t at, Format format) {
  if (format == FLOAT) return load_words(rows[0] + 4 * at);
  if (format == DOT8)
    return load_bytes(rows[0] + at) | shift_left(load_bytes(rows[1] + at), splat(8)) |
           shift_left(load_bytes(rows[2] + at), splat(16)) | shift_left(load_bytes(rows[3] + at), splat(24));
  if (format == DOT16) return load_bytes(rows[0] + at) | shift_left(load_bytes(rows[1] + at), splat(16));
  return load_halves(rows[0] + 2 * at) | shift_left(load_halves(rows[1] + 2 * at), splat(16));
}

INLINE void interleave_row(const DepthwiseParams *p, int32_t *to, const char *const *rows, Format format) {
  const int32_t count = p->row_elements, element_bytes = format == FLOAT ? 4 : has_byte_output(format) ? 1 : 2;
  const Words flips = splat(p->flips);
  if (count < LANES) {
    char short_rows[4][VECTOR_BYTES] = {{0}};
    for (int i = 0; i < rows_per_word(format); ++i) memcpy(short_rows[i], rows[i], (size_t)count * element_bytes);
    const char *const copies[4] = {short_rows[0], short_rows[1], short_rows[2], short_rows[3]};
    store_words(to, interleaved(copies, 0, format) ^ flips, count);
    return;
  }
  /* The last vector steps back, so that it ends with the row. */
  if (has_byte_output(format) && count >= VECTOR_BYTES) {
    const Words each = splat_bytes(p->flips), none = {0};
    for (int32_t next = 0; next < count; next += VECTOR_BYTES) {
      const int32_t at = om_min(next, count - VECTOR_BYTES);
      Words x[4];
      UNROLL for (int i = 0; i < rows_per_word(format); ++i) x[i] = load_words(rows[i] + at) ^ each;
      if (format == DOT8) interleave_bytes(to + at, x[0], x[1], x[2], x[3]);
      if (format == DOT16) interleave_bytes(to + at, x[0], none, x[1], none);
    }
    return;
  }
  const ptrdiff_t last = count - LANES;
  for (ptrdiff_t at = 0; at < last; at += LANES)
    store_words(to + at, interleaved(rows, at, format) ^ flips, LANES);
  store_words(to + last, interleaved(rows, last, format) ^ flips, LANES);
}

#define UNITS_AT_ONCE 8

/* One vector of channels, in `count` units. */
typedef struct {
  const int32_t *words;
  void *out;
  ptrdiff_t first_output;
  int32_t lanes;
  const Words *weights;
  const Channels *channels;
  const int32_t *tap_starts;
} Column;

INLINE void add_tap(Words *acc, const char *const *starts, int count, const Column *column, int32_t tap,
                    Format format) {
  const ptrdiff_t at = 4 * (ptrdiff_t)column->tap_starts[tap];
  const Words w = settled(column->weights[tap]);
  UNROLL for (int u = 0; u < count; ++u) acc[u] = accumulate(acc[u], load_words(starts[u] + at), w, format);
}

INLINE void depthwise_units(const DepthwiseParams *p, const Column *column, ptrdiff_t unit, int count, const Output *output, Format format) {
  Words acc[UNITS_AT_ONCE];
  const char *starts[UNITS_AT_ONCE];
  ptrdiff_t output_starts[UNITS_AT_ONCE];
  UNROLL for (int u = 0; u < count; ++u) {
    acc[u] = first_acc(column->channels, format);
    starts[u] = (const char *)(column->words + p->unit_starts[unit + u]);
    IN_ONE_REGISTER(starts[u]);
  }
  int32_t tap = 0;
  do add_tap(acc, starts, count, column, tap, format);
  while (++tap < p->taps);
  UNROLL for (int u = 0; u < count; ++u) acc[u] = settled(acc[u]);
  scale_acc(acc, count, 1, column->channels, format);
  UNROLL for (int u = count; u < UNITS_AT_ONCE; ++u) acc[u] = acc[0];
  ptrdiff_t at = column->first_output + unit * p->unit_outputs;
  UNROLL for (int u = 0; u < count; ++u, at += p->unit_outputs) {
    IN_ONE_REGISTER(at);
    output_starts[u] = at;
  }
  if (__builtin_expect(column->lanes == LANES, 1))
    store_tile(column->out, output_starts, acc, count, 1, LANES, output, format);
  else
    store_tile(column->out, output_starts, acc, count, 1, column->lanes, output, format);
}

INLINE void depthwise_band(const DepthwiseParams *p, void *const *io, int32_t first_row, int32_t rows,
                           const int32_t *tap_starts, Format format) {
  const Output output = output_of(&p->output, format);
  const int32_t units = rows * p->row_units;
  Column column = {io[2], io[1], (ptrdiff_t)first_row * p->row_units * p->unit_outputs, 0, p->weights, p->channels,
                   tap_starts};
  for (int32_t left = p->unit_outputs; left > 0; left -= LANES) {
    column.lanes = om_min(left, LANES);
    ptrdiff_t unit = 0;
    for (; unit + UNITS_AT_ONCE <= units; unit += UNITS_AT_ONCE)
      depthwise_units(p, &column, unit, UNITS_AT_ONCE, &output, format);
    /* The last four step back to end with the band. */
    for (; unit < units && units >= 4; unit += 4) depthwise_units(p, &column, unit + 4 < units ? unit : units - 4, 4, &output, format);
    for (; unit < units; ++unit) depthwise_units(p, &column, unit, 1, &output, format);
    column.words += LANES, column.first_output += LANES, column.weights += p->taps, ++column.channels;
  }
}

INLINE void depthwise(const DepthwiseParams *params, void *const *io, Format format) {
  const DepthwiseParams copy = *params, *p = &copy;
  const int per_word = rows_per_word(format);
  int32_t *words = io[2];
  for (int32_t i = 0; i < p->padding_vectors; ++i) store_words(words + p->padding_starts[i], splat(p->padding_word), LANES);
  for (int32_t image = 0; image < p->images; ++image) {
    const char *in = (const char *)io[0] + (ptrdiff_t)image * p->image_bytes;
    const int32_t *interleave = p->interleavings, *interleave_count = p->interleave_counts, *tap_starts =
        p->tap_starts;
    for (int32_t row = 0; row < p->output_rows; row += p->band_rows, tap_starts += p->taps) {
      for (int32_t left = *interleave_count++; left > 0; --left, interleave += 1 + per_word) {
        const char *sources[4];
        UNROLL for (int i = 0; i < per_word; ++i) sources[i] = interleave[1 + i] < 0 ? p->padding_row
            : in + interleave[1 + i];
        interleave_row(p, words + interleave[0], sources, format);
      }
      const int32_t first_row = image * p->output_rows + row, rows = om_min(p->band_rows, p->output_rows - row);
      depthwise_band(p, io, first_row, rows, tap_starts, format);
    }
  }
}

KERNELS(depthwise, DepthwiseParams)
#ifdef HAS_DOT8
FLOORING_KERNEL_FOR(depthwise_dot8, DepthwiseParams, depthwise, DOT8)
#endif
