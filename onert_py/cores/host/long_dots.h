/* A deep dense layer with at most LANES channels: the lanes share out the depth instead. io: operands, output.
 *
 * The weights are [channel][vector], and the vectors of a row come in fours. */
#include "cores/host/params/long_dots.h"

INLINE int32_t total_of(const Words *four, Format format) {
  Words total;
  if (format == FLOAT) {
    const Floats lanes = ((Floats)four[0] + (Floats)four[1]) + ((Floats)four[2] + (Floats)four[3]);
    Floats sum = {0};
    UNROLL for (int lane = 0; lane < LANES; ++lane) sum[0] += lanes[lane];
    total = (Words)sum;
  } else {
    const UnsignedWords lanes = (UnsignedWords)plus(plus(four[0], four[1]), plus(four[2], four[3]));
    uint32_t sum = 0;
    for (int lane = 0; lane < LANES; ++lane) sum += lanes[lane];
    total = splat((int32_t)sum);
  }
  return total[0];
}

INLINE void long_dots(const LongDotsParams *p, void *const *io, Format format) {
  const Output output = output_of(&p->output, format);
  const Channels *channels = p->channels;
  for (ptrdiff_t row = 0; row < p->rows; ++row) {
    const char *x = (const char *)io[0] + row * p->row_step;
    const Words *weights = p->weights;
    int32_t totals[LANES] = {0};
    for (int32_t channel = 0; channel < p->channel_count; ++channel, weights += p->vectors) {
      Words acc[4] = {{0}};
      for (ptrdiff_t v = 0; v < p->vectors; v += 4)
        UNROLL for (int i = 0; i < 4; ++i)
          acc[i] = accumulate(acc[i], load_words(x + (v + i) * VECTOR_BYTES), weights[v + i], format);
      totals[channel] = total_of(acc, format);
    }
    Words acc = format == FLOAT ? (Words)((Floats)load_words(totals) + (Floats)channels->bias)
                                 : plus(load_words(totals), first_acc(channels, format));
    scale_acc(&acc, 1, 1, channels, format);
    const Words tile[4] = {acc, acc, acc, acc};
    const ptrdiff_t start = row * p->channel_count;
    store_tile(io[1], &start, tile, 1, 1, p->channel_count, &output, format);
  }
}

#ifdef HAS_ROW_DOT8
KERNEL_FOR(long_dots_dot8, LongDotsParams, long_dots, DOT8)
#endif
KERNEL_FOR(long_dots_dot16, LongDotsParams, long_dots, DOT16)
KERNEL_FOR(long_dots_float, LongDotsParams, long_dots, FLOAT)
