/* The driver of depthwise layers that run a channel at a time, over a band of lines: bands.py. */
#ifndef OM_BANDS_H
#define OM_BANDS_H

#include "cores/common/params/bands.h"
#include "im2col.h"

#define OM_MOST_FILTER_ROWS 5

/* Lines of output whose windows have the same rows on the image. */
typedef struct {
  int32_t lines, output;
  int32_t visible;  /* A bit for each of the filter's rows. */
  int32_t inputs[OM_MOST_FILTER_ROWS]; /* One for each row that the filter has. */
} OmBand;

/* Computes every channel of a band. `out` is the band's own. */
typedef void OmBandOutputs(const void *params, const OmBand *band, const int8_t *in, int8_t *out);

/* io: input, output. An output may land on an input of its own channel, but not of another. So if the two
 * overlap, the output is made a whole number of pixels before the input, and then moved to its place. */
OM_OUTLINE int om_run_bands(const void *params, const BandWalk *p, void *const *io, OmBandOutputs *compute, OmCopy *move_down) {
  const int8_t *const in = (const int8_t *)io[0];
  const uintptr_t distance = (uintptr_t)in - (uintptr_t)io[1];
  const int32_t channels = p->channels;
  int32_t shift = distance < (uintptr_t)p->output_bytes ? (int32_t)distance : 0;
  while (shift >= channels) shift -= channels;
  int8_t *const out = (int8_t *)io[1] + shift;
  for (const int32_t *next = p->bands, *const end = next + p->band_words; next != end; next += sizeof(OmBand) / 4) {
    const OmBand *const band = (const OmBand *)(const void *)next;
    compute(params, band, in, out + band->output);
  }
  if (shift) move_down(io[1], out, (size_t)p->output_bytes);
  return 0;
}

#endif
