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
  const EnergyCall call = *p;
  for (int32_t i = 0; i < call.size; ++i) {
    const int32_t re = x[2 * i], im = x[2 * i + 1];
    const int is_in_band = call.band.start_index <= i && i < call.band.end_index;
    y[i] = is_in_band ? (uint32_t)(re * re) + (uint32_t)(im * im) : 0;
  }
  return 0;
}
