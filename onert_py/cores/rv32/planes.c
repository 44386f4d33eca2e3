/* int8 depthwise layers, a channel at a time, in plain C. */
#include "cores/common/planes.h"
#include "rv32.h"

typedef struct {
  int32_t multiplier, offset, shift;
  FlooredClamp clamp;
} Rv32Channel;

OM_RV32_INLINE int32_t rv32_plane_output(uint32_t sum, const void *constants) {
  const Rv32Channel *const c = (const Rv32Channel *)constants;
  return om_rv32_requantize(sum, c->multiplier, c->offset, c->shift, c->clamp);
}

OM_RV32_INLINE void rv32_slide(const PlaneLayer *p, OmFilterShape shape, const OmBand *band, const int8_t *bytes,
                               const uint32_t *words, const int8_t *in, int8_t *out) {
  const Rv32Channel channel = {(int32_t)words[1], (int32_t)words[2], bytes[shape.height * shape.width], p->clamp};
  om_slide_filter(p, shape, band, bytes, (uint32_t)((int32_t)words[0] >> 1), in, out, rv32_plane_output, &channel);
}

OM_PLANE_KERNELS(om_rv32_planes, rv32_slide)
