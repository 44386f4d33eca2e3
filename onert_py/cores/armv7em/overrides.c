/* The DSP cores' forms of portable kernels, with the same params and operands. */
#include "kernels/params/accumulators.h"
#include "kernels/params/copies.h"
#include "dsp.h"
#include "kernels/params/svdf.h"

OM_KERNEL int om_dsp_copy_run(const CopyRunParams *p, void *const *io) {
  char *const target = (char *)io[1] + p->target_offset;
  const char *const source = (const char *)io[0] + p->source_offset;
  const uintptr_t size = (uintptr_t)p->size, ahead = (uintptr_t)target - (uintptr_t)source;
  if (ahead >= size) {
    om_dsp_move_down(target, source, size);
  } else if (ahead) {
    memmove(target, source, size);
  }
  return 0;
}

OM_INLINE int om_dsp_svdf(const SvdfFilterParams *params, void *const *io, int type) {
  const SvdfFilterParams p = *params;
  const int32_t size = type == OM_DSP_S16 ? 2 : 1, span = p.rank * p.memory * size, filters = p.batch * p.units * p.rank;
  char *state = (char *)io[1];
  int8_t *out = (int8_t *)io[2];
  om_dsp_move_down(state, state + size, (size_t)((filters * p.memory - 1) * size));
  for (int32_t filter = 0; filter < filters; filter++) {
    const int32_t quantized = om_dsp_value((const char *)io[0], filter, type) + p.state_zero_point;
    om_dsp_store(state, (filter + 1) * p.memory - 1, quantized, size == 2 ? OM_DSP_TO_S16 : OM_DSP_SIGNED);
  }
  for (int32_t sample = 0; sample < p.batch; sample++) {
    const char *w = (const char *)p.time_weights;
    for (int32_t unit = 0; unit < p.units; unit++) {
      uint32_t sum = (uint32_t)((const int32_t *)p.bias)[unit];
      for (const char *const end = w + (span & ~7); w != end; w += 8, state += 8) {
        for (int at = 0; at < 8; at += 4) {
          sum = (size == 2 ? om_dsp_add_products : om_dsp_add_byte_products)(sum, om_dsp_load(state + at), om_dsp_load(w + at));
        }
      }
      for (const char *const end = w + (span & 7); w != end; w += size, state += size) {
        sum += (uint32_t)(om_dsp_value(state, 0, type) * om_dsp_value(w, 0, type));
      }
      *out++ = (int8_t)om_output_value(om_requantize((int32_t)sum, p.multiplier, p.shift),
                                       p.output_zero_point, p.quantized_min, p.quantized_max);
    }
  }
  return 0;
}

OM_KERNEL int om_dsp_svdf_s8(const SvdfFilterParams *p, void *const *io) { return om_dsp_svdf(p, io, OM_DSP_S8); }

OM_KERNEL int om_dsp_svdf_s16(const SvdfFilterParams *p, void *const *io) { return om_dsp_svdf(p, io, OM_DSP_S16); }

/* Three channels fit in the registers. The last three step back over those before, so there must be three. */
OM_KERNEL int om_dsp_add_products_s8_s8(const AccumulateParams *p, void *const *io) {
  const char *const first = (const char *)io[0], *const words_end = first + (p->values & ~3);
  uint32_t *const acc = (uint32_t *)io[2];
  for (int32_t next = 0; next < p->channels; next += 3) {
    const int32_t c = om_min(next, p->channels - 3), pitch = p->depth;
    const char *w = (const char *)io[1] + c * pitch, *x = first;
    uint32_t three[3] = {0, 0, 0};
    for (; x != words_end; x += 4, w += 4) {
      const uint32_t word = om_dsp_load(x);
      three[2] = om_dsp_add_byte_products(three[2], word, om_dsp_load(w + 2 * pitch));
      three[1] = om_dsp_add_byte_products(three[1], word, om_dsp_load(w + pitch));
      three[0] = om_dsp_add_byte_products(three[0], word, om_dsp_load(w));
    }
    for (int32_t i = next - c; i < 3; i++) {
      acc[c + i] += i == 0 ? three[0] : i == 1 ? three[1] : three[2];
      for (int32_t k = 0; k < (p->values & 3); k++)
        acc[c + i] += (uint32_t)((int8_t)x[k] * (int8_t)w[i * pitch + k]);
    }
  }
  return 0;
}
