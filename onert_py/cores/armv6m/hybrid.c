/* The sums of a hybrid layer on the Cortex-M0. Its products are those of a 16x8 layer, whose weights are 128 more. */
#include "kernels/portable/layers/hybrid_layers.h"
#include "thumb1.h"

OM_OUTLINE void om_thumb1_hybrid_products(const OmHybridProducts *job, int32_t *sums) {
  for (int32_t row = 0; row < job->count; row++) {
    const int16_t *const x = job->rows + row * job->pitch, *const end = x + job->depth;
    OmDenseJob tile = {(const uint32_t *)job->weights, (const uint8_t *)x, (const uint8_t *)end, NULL, NULL, 0};
    for (const int16_t *at = x; at != end; at += 2) tile.start -= (uint32_t)(at[0] + at[1]);
    tile.start *= 128;
    for (int32_t i = 0; i < job->tiles; i++) {
      tile.acc = (uint32_t *)sums + 4 * (i * job->count + row), tile.acc_end = tile.acc + 4;
      tile.weights = om_thumb1_dense_sums_s16(&tile);
    }
  }
}

OM_HYBRID_KERNELS(om_thumb1_hybrid, om_hybrid, om_hybrid_unpack, om_thumb1_hybrid_products, om_hybrid_taps, 0)
