/* The micro front end's scaling of a frame, ahead of its Fourier transform. */
#include "kernels/params/audio.h"
#include "kernels/portable/kernel.h"

/* io: samples, output, the shift applied. */
OM_KERNEL int om_micro_scale(const SignalLength *p, void *const *io) {
  const int16_t *x = io[0];
  int16_t *y = io[1];
  const int32_t size = p->size;
  int32_t seen = 0, bits = 15;
  /* The mask drops -32768, as the library's 16-bit magnitude does. */
  for (int32_t i = 0; i < size; ++i) seen |= om_max(x[i], -(int32_t)x[i]);
  for (seen &= INT16_MAX; seen; seen >>= 1) --bits;
  for (int32_t i = 0; i < size; ++i) y[i] = (int16_t)(bits && x[i] == INT16_MIN ? 0 : x[i] * (1 << bits));
  *(int32_t *)io[2] = bits;
  return 0;
}
