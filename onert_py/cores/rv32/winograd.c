/* Winograd's F(2x2, 3x3) in plain C. */
#include "cores/common/winograd.h"
#include "rv32.h"

/* One input channel: half of a word of each tile, and of each channel's weights. */
OM_RV32_INLINE void rv32_plane_products(const OmAnyHalf *x, const OmAnyHalf *w, OmFourAccumulators *s, OmFourAccumulators *t) {
  const int32_t x0 = x[0], x1 = x[2];
  int32_t w0 = w[0], w1 = w[2];
  om_add_products(&s->a, &s->b, x0, w0, x0, w1), om_add_products(&t->a, &t->b, x1, w0, x1, w1);
  w0 = w[4], w1 = w[6];
  om_add_products(&s->c, &s->d, x0, w0, x0, w1), om_add_products(&t->c, &t->d, x1, w0, x1, w1);
}

OM_OUTLINE const uint32_t *rv32_winograd_products(const uint32_t *planes, const uint32_t *weights, OmPlaneSums *sums, int32_t words) {
  const OmAnyHalf *x = (const OmAnyHalf *)planes, *w = (const OmAnyHalf *)weights;
  for (const OmPlaneSums *const last = sums + 16; sums != last; sums++) {
    OmFourAccumulators s = {0, 0, 0, 0}, t = {0, 0, 0, 0};
    const OmAnyHalf *const end = x + 4 * words;
    do {
      rv32_plane_products(x, w, &s, &t), rv32_plane_products(x + 1, w + 1, &s, &t);
      rv32_plane_products(x + 4, w + 8, &s, &t), rv32_plane_products(x + 5, w + 9, &s, &t);
      w += 16;
    } while ((x += 8) != end);
    sums->acc[0][0] = s.a, sums->acc[0][1] = s.b, sums->acc[0][2] = s.c, sums->acc[0][3] = s.d;
    sums->acc[1][0] = t.a, sums->acc[1][1] = t.b, sums->acc[1][2] = t.c, sums->acc[1][3] = t.d;
  }
  return weights + 64 * words;
}

OM_OUTLINE void rv32_winograd_outputs(const WinogradLayer *p, const uint32_t *acc, const uint32_t *table,
                                      char *const *pixels, int32_t first, int32_t count) {
  const FlooredClamp clamp = p->clamp;
  for (int32_t c = first; c < first + count; acc++, table += 4, c++) {
    const OmTileSums sums = om_winograd_results(acc);
    const int32_t bias = (int32_t)table[0] >> 1, multiplier = (int32_t)table[1], offset = (int32_t)table[2], shift = (int32_t)table[3];
#define OM_STORE_PIXEL(k) pixels[k][c] = (char)om_rv32_requantize((uint32_t)(sums.pixel[k] >> 2) + (uint32_t)bias, multiplier, offset, shift, clamp)
    OM_STORE_PIXEL(0), OM_STORE_PIXEL(1), OM_STORE_PIXEL(2), OM_STORE_PIXEL(3);
#undef OM_STORE_PIXEL
  }
}

OM_KERNEL int om_rv32_winograd(const WinogradLayer *p, void *const *io) {
  return om_run_winograd(p, io, om_winograd_inputs, rv32_winograd_products, rv32_winograd_outputs);
}
