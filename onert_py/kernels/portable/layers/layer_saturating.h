/* For the layers that keep an exact sum, and cannot wrap. */
#ifndef OM_LAYER_SATURATING_H
#define OM_LAYER_SATURATING_H

#include "layer.h"
#include "saturating.h"

/* A channel's output, for a sum that includes its bias. */
static inline int32_t om_layer_requantize_saturating(const LayerParams *p, int32_t channel, int64_t sum) {
  const Requantization *r = &p->requantization;
  const int32_t multiplier = r->multipliers[channel], shift = r->shifts[channel];
  if (!r->wide_accumulator) return om_layer_value(p, om_requantize_saturating(sum, multiplier, shift));
  return om_layer_value(p, om_requantize_wide_saturating(sum, multiplier, shift, r->precise_multiplier));
}

#endif
