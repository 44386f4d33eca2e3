/* Runs a DSP core's depthwise loop over an image. */
#ifndef OM_DSP_TAPS_H
#define OM_DSP_TAPS_H

#include "cores/armv7em/params/depthwise.h"
#include "dsp.h"
#include "cores/common/taps.h"

/* Every channel of `count` pixels. */
typedef void OmDspLanes(const char *const *taps, int32_t count, void *out, const DspLanes *lanes);

typedef struct OmDspLanesJob {
  const DspDepthwise *p;
  OmDspLanes *lanes;
  void (*finished)(const struct OmDspLanesJob *job, const char *const *taps, int32_t count, char *out);
  char *scratch;
} OmDspLanesJob;

/* For quantized values that need finishing, or a depth multiplier: each of its filters fills a plane of
 * scratch. */
OM_OUTLINE void om_dsp_lanes_and_finish(const OmDspLanesJob *job, const char *const *taps, int32_t count, char *out) {
  const DspDepthwise *p = job->p;
  const int32_t multiplier = p->multiplier, bytes = p->lanes.pixel_bytes;
  if (multiplier == 1) job->lanes(taps, count, out, &p->lanes);
  for (int32_t pixel = 0; multiplier > 1 && pixel < count; pixel++) {
    DspLanes lanes = p->lanes;
    for (int32_t plane = 0; plane < multiplier; plane++) {
      job->lanes(taps, 1, job->scratch + plane * bytes, &lanes);
      lanes.weights = (const uint32_t *)lanes.weights + p->plane_words;
    }
    for (int32_t plane = 0; plane < multiplier; plane++) {
      const char *from = job->scratch + plane * bytes, *const end = from + bytes;
      char *const to = out + pixel * bytes * multiplier;
      if (p->finish.value_bytes == 1) {
        for (int32_t at = plane; from != end; at += multiplier) to[at] = *from++;
      } else if (p->finish.value_bytes == 2) {
        for (int32_t at = 2 * plane; from != end; at += 2 * multiplier, from += 2) memcpy(to + at, from, 2);
      } else {
        for (int32_t at = 4 * plane; from != end; at += 4 * multiplier, from += 4) memcpy(to + at, from, 4);
      }
    }
    /* The table is this kernel's own scratch. */
    for (int32_t tap = 0; pixel + 1 < count && tap < lanes.taps; tap++) ((const char **)taps)[tap] += lanes.step;
  }
  if (p->finish.is_needed) om_dsp_finish(&p->finish, out, count * bytes * multiplier);
}

OM_INLINE void om_dsp_depthwise_pixels(const void *params, const char *const *taps, int32_t count, int32_t step, void *out) {
  const OmDspLanesJob *job = (const OmDspLanesJob *)params;
  (void)step;
  if (job->finished) {
    job->finished(job, taps, count, (char *)out);
  } else {
    job->lanes(taps, count, out, &job->p->lanes);
  }
}

OM_OUTLINE int om_dsp_run_depthwise(const OmDspLanesJob *job, void *const *io) {
  return om_run_taps(job, &job->p->windows, io, job->scratch + job->p->table_offset, om_dsp_depthwise_pixels);
}

#define OM_DSP_DEPTHWISE_KERNEL(kernel, lanes, finished)           \
  OM_KERNEL int kernel(const DspDepthwise *p, void *const *io) {   \
    const OmDspLanesJob job = {p, lanes, finished, (char *)io[2]}; \
    return om_dsp_run_depthwise(&job, io);                         \
  }
#define OM_DSP_DEPTHWISE(stem, lanes) \
  OM_DSP_DEPTHWISE_KERNEL(stem, lanes, NULL) OM_DSP_DEPTHWISE_KERNEL(stem##_finished, lanes, om_dsp_lanes_and_finish)

#endif
