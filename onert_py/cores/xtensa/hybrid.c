/* The sums of a hybrid layer on the ESP32s. Its products are those of a 16x8 layer. */
#include "kernels/portable/layers/hybrid_layers.h"
#include "mac16.h"

OM_OUTLINE void om_mac16_hybrid_products(const OmHybridProducts *job, int32_t *sums) {
  const uint32_t *w = (const uint32_t *)job->weights;
  const OmAnyWord *const first = (const OmAnyWord *)(const void *)job->rows;
  const OmAnyWord *const second = job->count > 1 ? first + (job->pitch >> 1) : NULL;
  const int32_t words = job->depth >> 2;
  for (int32_t tiles = job->tiles; tiles > 0; tiles--, sums += second ? 4 : 0) {
    for (const int32_t *const end = sums + 4; sums != end; sums++, w += words) {
      sums[0] = (int32_t)mac16_dot_s16(first, w, words);
      if (second) sums[4] = (int32_t)mac16_dot_s16(second, w, words);
    }
  }
}

OM_HYBRID_KERNELS(om_mac16_hybrid, om_hybrid, om_hybrid_unpack, om_mac16_hybrid_products, om_hybrid_taps, 0)
