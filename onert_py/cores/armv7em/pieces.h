/* Sums an im2col row in pieces that cannot overflow, and requantizes the totals as the portable kernels do. */
#ifndef OM_DSP_PIECES_H
#define OM_DSP_PIECES_H

#include "im2col.h"

/* The channels whose totals wait on the stack. dense.py packs by it. */
#define OM_DSP_BLOCK 32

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
    DspTiles tiles = {16 * count, 0, 4 * acc - 16 * count, 0, NULL};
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

#endif
