/* A layer of one int8 row, with four-bit weights.
 *
 * A byte is 16 times an odd channel's weight, plus the even one's, plus 8. So one load and one mask serve two
 * products, and the odd channel's sum follows from that of the whole bytes. For each eight channels, and each two
 * values of the row, there are two words. Each has four channels' weights for the first value, then the second. */
#include "dots_s8.h"

/* `acc` has the sums of the low nibbles and of the whole bytes, for two pairs of channels. */
static inline void add_word_s4(int32_t x0, int32_t x1, const int8_t *w, int32_t *acc) {
#ifdef OM_HAS_DUAL_MAC
  const uint32_t x = (uint16_t)x0 | (uint32_t)x1 << 16, word = om_load_four(w);
  acc[0] = om_dual_mac(x, word & 0x000F000F, acc[0]), acc[1] = om_dual_mac(x, om_even_bytes(word), acc[1]);
  acc[2] = om_dual_mac(x, word >> 8 & 0x000F000F, acc[2]), acc[3] = om_dual_mac(x, om_odd_bytes(word), acc[3]);
#else
  acc[0] += x0 * (w[0] & 15), acc[1] += x0 * w[0], acc[2] += x0 * (w[1] & 15), acc[3] += x0 * w[1];
  acc[0] += x1 * (w[2] & 15), acc[1] += x1 * w[2], acc[2] += x1 * (w[3] & 15), acc[3] += x1 * w[3];
#endif
}

static void one_row_s4(const LayerParams *p, int32_t group, const void *row, int32_t count, void *output) {
  const int8_t *const start = (const int8_t *)row, *const end = start + (p->depth & ~1), *w = (const int8_t *)p->weights;
  int32_t total = 0;
  (void)group, (void)count;
  for (int32_t k = 0; k < p->depth; k++) total += start[k];
  for (int32_t first = 0; first < p->group_channels; first += 8) {
    int32_t a[4] = {0, 0, 0, 0}, b[4] = {0, 0, 0, 0};
    for (const int8_t *x = start; x != end; x += 2, w += 8) add_word_s4(x[0], x[1], w, a), add_word_s4(x[0], x[1], w + 4, b);
    if (p->depth & 1) add_word_s4(*end, 0, w, a), add_word_s4(*end, 0, w + 4, b), w += 8;
    const int32_t acc[8] = {a[0] - 8 * total, (a[1] - a[0]) >> 4, a[2] - 8 * total, (a[3] - a[2]) >> 4,
                            b[0] - 8 * total, (b[1] - b[0]) >> 4, b[2] - 8 * total, (b[3] - b[2]) >> 4};
    const int32_t channels = om_min(p->group_channels - first, 8);
    if (p->output_size == 1) {
      om_layer_store_s8(p, first, channels, acc, (int8_t *)output);
    } else {
      for (int32_t c = 0; c < channels; c++) ((int16_t *)output)[first + c] = (int16_t)om_layer_requantize(p, first + c, acc[c]);
    }
  }
}

OM_KERNEL int om_one_row_s4(const LayerParams *p, void *const *io) { return om_run_layer(p, io, one_row_s4); }
