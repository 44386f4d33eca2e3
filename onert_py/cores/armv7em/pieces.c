/* The DSP cores' layers that pass a bound of dense.c. The same products are taken in pieces of the
 * im2col row that cannot overflow, and the totals are requantized as the portable kernels do it. */
#include "im2col.h"

/* The channels whose totals wait on the stack. dense.py packs by it. */
#define OM_DSP_BLOCK 32

OM_DSP_RAW_TILES(om_dsp_raw_joined, JOINED)
OM_DSP_RAW_TILES(om_dsp_raw_apart, APART)

/* Totals are [tile][pixel][channel of the tile]. */
OM_OUTLINE void om_dsp_store_totals(const DspPieces *p, const int64_t *totals, int32_t count, int32_t first, int32_t channels, char *out) {
  const Requantization *r = &p->requantization;
  const int32_t low = r->centred_clamp.min, high = r->centred_clamp.max, offset = r->output_offset;
  const int is_wide = r->wide_accumulator, has_halves = p->dense.finish.value_bytes == 2;
  for (int32_t pixel = 0; pixel < count; pixel++, out += p->dense.windows.output_bytes) {
    const int64_t *total = totals + 4 * pixel;
    for (int32_t c = first; c < first + channels; c++, total += (c - first) % 4 ? 1 : 4 * count - 3) {
      const int64_t sum = (int64_t)((uint64_t)*total + (uint64_t)p->bias[c]);
      const int32_t scaled = is_wide ? om_requantize_wide(sum, r->multipliers[c], r->shifts[c])
          : om_requantize((int32_t)sum, r->multipliers[c], r->shifts[c]);
      om_dsp_store(out, c, om_clamp(scaled, low, high) + offset, has_halves ? OM_DSP_TO_S16 : OM_DSP_SIGNED);
    }
  }
}

/* If there is a `row`, each piece is widened from it in its turn, and the im2col row is never whole. */
OM_OUTLINE void om_dsp_sum_pieces(const DspPieces *p, const OmDspLoops *loops, int32_t group,
                                  const char *row, uint32_t *im2col, int32_t count, char *out) {
  const uint32_t *w = (const uint32_t *)p->dense.weights + group * p->dense.group_words;
  const int is_joined = p->value_bytes == 1;
  for (int32_t first = 0; first < p->group_channels; first += OM_DSP_BLOCK) {
    const int32_t channels = om_min(p->group_channels - first, OM_DSP_BLOCK), acc =
        (channels + 3) / 4 * 4 * count;
    DspTiles tiles = {16 * count, 0, 4 * acc - 16 * count, 0};
    int64_t totals[2 * OM_DSP_BLOCK];
    int32_t raw[2 * OM_DSP_BLOCK];
    const int32_t *piece = p->pieces;
    for (int32_t i = 0; i < acc; i++) totals[i] = 0;
    for (int32_t done = 0; done < p->dense.tiles.words; done += tiles.words) {
      tiles.words = *piece++;
      if (row) {
        const DspRuns run = {om_min(2 * tiles.words, p->dense.runs.values - 2 * done), 1, 0};
        loops->widen[0](row + 2 * done * p->value_bytes, row, im2col, &run);
      }
      w = loops->tiles[count - 1](row ? im2col : im2col + done * count, w, raw, &tiles);
      for (int32_t i = 0; i < acc; i += 2) {
        totals[i] += raw[i];
        totals[i + 1] += is_joined ? (int32_t)((uint32_t)raw[i + 1] - (uint32_t)raw[i]) >> 8 : raw[i + 1];
      }
    }
    om_dsp_store_totals(p, totals, count, group * p->group_channels + first, channels, out);
  }
}

OM_OUTLINE void om_dsp_multiply_pieces(const DspDense *p, const OmDspLoops *loops, int32_t group,
                                       uint32_t *im2col, int32_t count, char *out) {
  om_dsp_extend(p, im2col, count);
  om_dsp_sum_pieces((const DspPieces *)(const void *)p, loops, group, NULL, im2col, count, out);
}

#define OM_DSP_PIECES(stem, widen, tiles)                                                         \
  OM_DSP_DENSE_KERNELS(stem, DspPieces, widen, tiles, om_dsp_multiply_pieces)                     \
  OM_KERNEL int stem##_long_row(const DspPieces *p, void *const *io) {                            \
    static const OmDspLoops loops = {{widen##_one, NULL}, {tiles##_one, NULL}, NULL};             \
    om_dsp_sum_pieces(p, &loops, 0, (const char *)io[0], (uint32_t *)io[2], 1, (char *)io[1]);    \
    return 0;                                                                                     \
  }

OM_DSP_PIECES(om_dsp_s8_pieces, om_dsp_widen_s8, om_dsp_raw_joined)
OM_DSP_PIECES(om_dsp_u8_pieces, om_dsp_widen_u8, om_dsp_raw_joined)
OM_DSP_PIECES(om_dsp_s16_pieces, om_dsp_widen_s16, om_dsp_raw_apart)
