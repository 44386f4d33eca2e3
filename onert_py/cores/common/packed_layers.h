/* Layers with packed weights, which a pixel reads from start to end: packed_layers.py. */
#ifndef OM_PACKED_LAYERS_H
#define OM_PACKED_LAYERS_H

#include "aligned_copy.h"
#include "cores/common/params/packed_layers.h"
#include "im2col.h"
#include "taps.h"

typedef enum { OM_S8, OM_U8, OM_S16 } OmOutputs;

OM_INLINE int32_t om_output_bytes(OmOutputs quantized) { return quantized == OM_S16 ? 2 : 1; }

OM_INLINE int32_t om_output_at(OmOutputs quantized, const void *at, int32_t index) {
  return quantized == OM_S16 ? ((const OmAnyHalf *)at)[index] : quantized == OM_U8
      ? ((const uint8_t *)at)[index] : ((const int8_t *)at)[index];
}

/* x * multiplier >> 31. A 64-bit accumulator's multiplier has 16 bits, and then needs no long product. */
OM_INLINE int32_t om_share_of(int32_t x, int32_t multiplier) {
  if (multiplier & 0xFFFF) return (int32_t)((int64_t)x * multiplier >> 31);
  return 2 * ((x >> 16) * (multiplier >> 16)) + ((x & 0xFFFF) * (multiplier >> 16) >> 15);
}

/* For a layer that requantization.py cannot fold: stores channel `c` of a pixel, from its sum with the
 * bias. */
OM_OUTLINE void om_store_unfolded(const PackedLayer *p, void *pixel, int32_t c, uint32_t sum,
                                  int32_t multiplier, int32_t shift) {
  const int32_t scaled = p->rounds_once ? ((om_share_of((int32_t)sum,
      multiplier) >> (-shift - 1)) + 1) >> 1 : om_requantize((int32_t)sum, multiplier, shift);
  const int32_t quantized = om_output_value(scaled, p->output_offset, p->clamp.min, p->clamp.max);
  if (p->value_bytes == 2) {
    ((int16_t *)pixel)[c] = (int16_t)quantized;
  } else {
    ((uint8_t *)pixel)[c] = (uint8_t)quantized;
  }
}

OM_INLINE const void *om_group_weights(const PackedLayer *p, int32_t group) {
  return p->packed + group * p->group_words;
}

/* For a core whose constants take `words` for each four channels. */
OM_INLINE const uint32_t *om_group_constants(const PackedLayer *p, int32_t group, int32_t words) {
  return p->constants + group * ((p->channels + 3) >> 2) * words;
}

/* Im2col rows as they are in the input, one after another. */
OM_INLINE void om_copy_im2col(const PackedLayer *p, const OmSpot *spots, int32_t count, int32_t skip,
                              char *to, OmCopy *copy) {
  do {
    om_copy_im2col_row(&p->windows, spots++, skip, to, p->windows.run_bytes, copy);
    to += p->im2col_row_bytes;
  } while (--count);
}

/* `multiply` takes any number of pixels. */
OM_DRIVER int om_run_packed(const PackedLayer *p, void *const *io, OmGather *gather, OmMultiply *multiply) {
  if (!p->reads_in_place)
    return om_run_im2col(p, &p->windows, io, om_min(p->tile_pixels, OM_MOST_TILE_PIXELS), gather, multiply);
  multiply(p, 0, io[0], p->windows.pixels, io[1]);
  return 0;
}

#endif
