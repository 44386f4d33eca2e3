/* Windows, scaling and power spectra of int16 samples. */
#include "kernels/params/audio.h"
#include "kernels/portable/kernel.h"

/* io: samples, weights, output. */
OM_KERNEL int om_window(const WindowCall *p, void *const *io) {
  const int16_t *x = io[0], *weights = io[1];
  int16_t *y = io[2];
  const int32_t size = p->window_size, shift = p->window.shift;
  for (int32_t done = 0; done < p->size; done += size, x += size, y += size) {
    for (int32_t i = 0; i < size; ++i) {
      y[i] = (int16_t)om_clamp((int32_t)x[i] * weights[i] >> shift, INT16_MIN, INT16_MAX);
    }
  }
  return 0;
}

/* io: samples, output, the shift applied. */
OM_KERNEL int om_auto_scale(const SignalLength *p, void *const *io) {
  const int16_t *x = io[0];
  int16_t *y = io[1];
  int32_t peak = 0, bits = 0;
  for (int32_t i = 0; i < p->size; ++i) peak = om_max(peak, om_max(x[i], -(int32_t)x[i]));
  while (peak && peak << (bits + 1) <= INT16_MAX) ++bits;
  for (int32_t i = 0; i < p->size; ++i) y[i] = (int16_t)(x[i] * (1 << bits));
  *(int32_t *)io[2] = bits;
  return 0;
}

/* io: complex bins, output. */
OM_KERNEL int om_energy(const EnergyCall *p, void *const *io) {
  const int16_t *x = io[0];
  uint32_t *y = io[1];
  const int32_t size = p->size, start = om_clamp(p->band.start_index, 0, size), end = om_clamp(p->band.end_index, start, size);
  for (int32_t i = 0; i < start; ++i) y[i] = 0;
  for (int32_t i = start; i < end; ++i) {
    const int32_t re = x[2 * i], im = x[2 * i + 1];
    y[i] = (uint32_t)(re * re) + (uint32_t)(im * im);
  }
  for (int32_t i = end; i < size; ++i) y[i] = 0;
  return 0;
}
