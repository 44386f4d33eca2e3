/* What Helium's layers share: their number formats, and the way from four channels' accumulators to their
 * quantized values. */
#ifndef OM_HELIUM_LAYERS_H
#define OM_HELIUM_LAYERS_H

#include "helium.h"
#include "cores/common/packed_layers.h"

typedef enum {
  OM_RIGHT_SHIFTS, /* TFLM's two roundings, where every channel shifts to the right */
  OM_ANY_SHIFTS,
  OM_ROUNDED_ONCE /* as after a 64-bit accumulator, to the right */
} OmRounding;

/* A constant of each kernel, so that its branches vanish. */
typedef struct {
  OmOutputs input, output;
  OmRounding rounding;
} OmFormat;

/* A layer's own constants, read once for all of its channels. */
typedef struct {
  OmVector lowest, highest;
  int32_t offset;
} OmRange;

OM_HELIUM_INLINE OmRange om_range_of(const PackedLayer *p) {
  const OmRange range = {om_splat(p->clamp.min - p->output_offset), om_splat(p->clamp.max - p->output_offset), p->output_offset};
  return range;
}

/* `acc` have their bias. */
OM_HELIUM_INLINE OmVector om_requantize_channels(OmFormat format, OmRange range, OmVector acc,
                                                 OmVector multipliers, OmVector shifts) {
  OmVector scaled;
  if (format.rounding == OM_ANY_SHIFTS) {
    scaled = om_rounded_share(om_shifted(acc, om_greater_s32(shifts, om_splat(0))), multipliers);
    scaled = om_sum(scaled, om_negatives(om_and(scaled, shifts)));
    shifts = om_lesser_s32(shifts, om_splat(0));
  } else {
    scaled = format.rounding == OM_ROUNDED_ONCE ? om_share(acc, multipliers)
        : om_nudged(om_rounded_share(acc, multipliers), 1);
  }
  return om_plus(om_lesser_s32(om_greater_s32(om_shifted(scaled, shifts), range.lowest), range.highest), range.offset);
}

static inline void om_helium_gather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch) {
  om_copy_im2col((const PackedLayer *)params, spots, count, skip, (char *)scratch, om_copy_vectors);
}

#endif
