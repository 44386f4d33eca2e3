/* The driver of Winograd's F(2x2, 3x3), two tiles by four channels at a time: winograd.py.
 *
 * A tile's 4x4 inputs become 16 planes of int16. Two tiles' planes take turns by the word, and each four
 * channels are the words (0, 2) and (1, 3). Accumulators may wrap, since only the results need fit. */
#ifndef OM_WINOGRAD_H
#define OM_WINOGRAD_H

#include "aligned_copy.h"
#include "cores/common/params/winograd.h"
#include "windows.h"

/* One plane's accumulators, for two tiles and four channels. */
typedef struct {
  uint32_t acc[2][4];
} OmPlaneSums;

/* Fills one tile's words of the planes, from the pixels under its 16 taps. */
typedef void OmWinogradInputs(const WinogradLayer *p, const char *const *taps, uint32_t *planes);

/* Fills the 16 planes' accumulators, and gives the end of the weights that it read. */
typedef const uint32_t *OmWinogradProducts(const uint32_t *planes, const uint32_t *weights, OmPlaneSums *sums, int32_t words);

/* Writes `count` channels from `first` on, in each of a tile's four pixels. `acc` is its part of the first plane. */
typedef void OmWinogradOutputs(const WinogradLayer *p, const uint32_t *acc, const uint32_t *table,
                               char *const *pixels, int32_t first, int32_t count);

/* Four times the accumulators of one channel's four pixels. */
typedef struct {
  int32_t pixel[4];
} OmTileSums;

OM_INLINE OmTileSums om_winograd_results(const uint32_t *m) {
  uint32_t a = m[0] + m[8] + m[16], b = m[8] - m[16] - m[24];
  uint32_t c = m[32] + m[40] + m[48], d = m[40] - m[48] - m[56];
  const uint32_t left = m[64] + m[72] + m[80], right = m[72] - m[80] - m[88];
  a += c + left, b += d + right;
  c -= left + m[96] + m[104] + m[112], d -= right + m[104] - m[112] - m[120];
  const OmTileSums sums = {{(int32_t)a, (int32_t)b, (int32_t)c, (int32_t)d}};
  return sums;
}

/* One row of planes, from the same row of the transform along the columns. */
OM_INLINE void om_winograd_row(OmAnyHalf *to, int32_t plane, int32_t a, int32_t b, int32_t c, int32_t d) {
  to[0] = (int16_t)(a - c), to[plane] = (int16_t)(b + c), to[2 * plane] = (int16_t)(c - b), to[3 * plane] = (int16_t)(b - d);
}

OM_OUTLINE void om_winograd_inputs(const WinogradLayer *p, const char *const *taps, uint32_t *planes) {
  const int32_t plane = 4 * p->words, last = p->windows.pixel_bytes - 4;
  for (int32_t k = 0; k < 2 * p->words; k++) {
    const int32_t at = om_min(k & ~3, last) + (k & 3);
    OmAnyHalf *const to = (OmAnyHalf *)planes + 2 * (k & ~3) + 4 * (k & 1) + (k >> 1 & 1);
#define OM_TAP(index) (int32_t)(int8_t) taps[index][at]
    const int32_t a = OM_TAP(4), b = OM_TAP(5), c = OM_TAP(6), d = OM_TAP(7), e = OM_TAP(8), f = OM_TAP(9), g = OM_TAP(10), h = OM_TAP(11);
    om_winograd_row(to, plane, OM_TAP(0) - e, OM_TAP(1) - f, OM_TAP(2) - g, OM_TAP(3) - h);
    om_winograd_row(to + 4 * plane, plane, a + e, b + f, c + g, d + h);
    om_winograd_row(to + 8 * plane, plane, e - a, f - b, g - c, h - d);
    om_winograd_row(to + 12 * plane, plane, a - OM_TAP(12), b - OM_TAP(13), c - OM_TAP(14), d - OM_TAP(15));
#undef OM_TAP
  }
}

/* The definition of what each core's own loop computes. */
OM_OUTLINE const uint32_t *om_winograd_products(const uint32_t *x, const uint32_t *w, OmPlaneSums *sums, int32_t words) {
  memset(sums, 0, 16 * sizeof *sums);
  for (int32_t k = 0; k < 16 * words; k++, x += 2, w += 4) {
    for (int i = 0; i < 8; i++) {
      const uint32_t a = x[i / 4], b = w[i % 4];
      sums[k / words].acc[i / 4][i % 4] += (uint32_t)((int16_t)a * (int16_t)b + (int16_t)(a >> 16) * (int16_t)(b >> 16));
    }
  }
  return w;
}

/* Where a tile's first tap is, and its first output. */
typedef struct {
  OmSpot at;
  char *out;
} OmTileSpot;

/* Lists a tile's taps and outputs, and moves on to the next. Outputs past an odd edge go to `spare`. */
OM_OUTLINE void om_winograd_next_tile(const WindowWalk *w, OmTileSpot *tile, const char **taps, char **pixels, char *spare) {
  OmSpot *const at = &tile->at;
  const int32_t left = at->left, step = w->pixel_bytes, line = (w->columns.end - w->columns.first) * w->output_bytes;
  const int is_wide = left + 1 < w->columns.end, is_tall = at->top + 1 < w->rows.end;
  const char *const padding = (const char *)w->padding, *const image = at->image;
  for (int32_t y = at->top, rows = 4; rows > 0; rows--, y++, taps += 4) {
    const uint32_t visible = (uint32_t)y < (uint32_t)w->rows.size ? (uint32_t)w->columns.size : 0;
    const int32_t offset = y * w->line_bytes + left * step;
    taps[0] = (uint32_t)left < visible ? image + offset : padding;
    taps[1] = (uint32_t)(left + 1) < visible ? image + (offset + step) : padding;
    taps[2] = (uint32_t)(left + 2) < visible ? image + (offset + 2 * step) : padding;
    taps[3] = (uint32_t)(left + 3) < visible ? image + (offset + 3 * step) : padding;
  }
  pixels[0] = tile->out;
  pixels[1] = is_wide ? tile->out + w->output_bytes : spare;
  pixels[2] = is_tall ? tile->out + line : spare;
  pixels[3] = is_wide && is_tall ? pixels[1] + line : spare;
  tile->out += (1 + is_wide) * w->output_bytes;
  if ((at->left += 2) < w->columns.end) return;
  at->left = w->columns.first, tile->out += is_tall * line;
  if ((at->top += 2) < w->rows.end) return;
  at->top = w->rows.first, at->image += w->rows.size * w->line_bytes;
}

/* io: input, output, scratch. */
OM_INLINE int om_run_winograd(const WinogradLayer *p, void *const *io, OmWinogradInputs *inputs,
                              OmWinogradProducts *products, OmWinogradOutputs *outputs) {
  const int32_t channels = p->windows.output_bytes;
  OmPlaneSums *const sums = (OmPlaneSums *)io[2];
  uint32_t *const planes = (uint32_t *)(sums + 16);
  const char *const end = (char *)io[1] + p->windows.pixels * channels;
  OmTileSpot tile = {om_first_spot(&p->windows, io[0]), (char *)io[1]};
  while (tile.out != end) {
    const char *taps[16];
    char *pixels[2][4];
    int32_t tiles = 0;
    for (; tiles < 2 && tile.out != end; tiles++) {
      om_winograd_next_tile(&p->windows, &tile, taps, pixels[tiles], (char *)(planes + 32 * p->words));
      inputs(p, taps, planes + tiles);
    }
    const uint32_t *w = p->packed;
    for (int32_t first = 0; first < channels; first += 4, w += 16) {
      const int32_t count = om_min(channels - first, 4);
      w = products(planes, w, sums, p->words);
      outputs(p, sums->acc[0], w, pixels[0], first, count);
      if (tiles == 2) outputs(p, sums->acc[1], w, pixels[1], first, count);
    }
  }
  return 0;
}

#endif
