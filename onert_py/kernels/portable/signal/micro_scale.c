/* The micro front end's scaling of a frame, ahead of its Fourier transform, and of its features. */
#include "bits.h"
#include "kernels/params/audio.h"

/* io: samples, output, the shift applied. */
OM_KERNEL int om_micro_scale(const SignalLength *p, void *const *io) {
  const int16_t *x = io[0];
  int16_t *y = io[1];
  const int32_t size = p->size;
  int32_t seen = 0;
  for (int32_t i = 0; i < size; ++i) seen |= om_max(x[i], -(int32_t)x[i]);
  const int32_t bits = micro_scale_bits((uint32_t)seen);
  for (int32_t i = 0; i < size; ++i) y[i] = (int16_t)((uint32_t)x[i] << bits);
  *(int32_t *)io[2] = bits;
  return 0;
}

/* io: features, output. */
OM_KERNEL int om_micro_quantize(const SignalLength *p, void *const *io) {
  const int16_t *x = io[0];
  int8_t *y = io[1];
  for (int32_t i = 0, size = p->size; i < size; ++i) y[i] = (int8_t)(om_clamp((256 * x[i] + 333) / 666, 0, 255) - 128);
  return 0;
}
