/* What Helium's layers share: their number formats, and the way from four channels' sums to their codes. */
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
  OmCodes input, output;
  OmRounding rounding;
} OmFormat;

/* A layer's own constants, read once for all of its channels. */
typedef struct {
  OmVector lowest, highest;
  int32_t offset;
} OmRange;

OM_HELIUM_INLINE OmRange om_range_of(const StreamLayer *p) {
  const OmRange range = {om_splat(p->range.lowest - p->output_offset), om_splat(p->range.highest - p->output_offset), p->output_offset};
  return range;
}

/* `sums` have their bias. */
OM_HELIUM_INLINE OmVector om_channel_codes(OmFormat format, OmRange range, OmVector sums, OmVector multipliers, OmVector shifts) {
  OmVector scaled;
  if (format.rounding == OM_ANY_SHIFTS) {
    scaled = om_rounded_share(om_shifted(sums, om_greater_s32(shifts, om_splat(0))), multipliers);
    scaled = om_sum(scaled, om_negatives(om_and(scaled, shifts)));
    shifts = om_lesser_s32(shifts, om_splat(0));
  } else {
    scaled = format.rounding == OM_ROUNDED_ONCE ? om_share(sums, multipliers) : om_nudged(om_rounded_share(sums, multipliers), 1);
  }
  return om_plus(om_lesser_s32(om_greater_s32(om_shifted(scaled, shifts), range.lowest), range.highest), range.offset);
}

static inline void om_helium_gather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch) {
  om_copy_patches((const StreamLayer *)params, spots, count, skip, (char *)scratch, om_copy_vectors);
}

#endif
