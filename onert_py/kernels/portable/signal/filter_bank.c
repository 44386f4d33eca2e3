/* From a power spectrum to features, as in filter_bank.py. Unsigned arithmetic wraps, here as there. */
#include "kernels/params/audio.h"
#include "kernels/portable/kernel.h"

static inline int32_t bank_bit_length(uint32_t x) {
  int32_t bits = 0;
  for (int32_t half = 16; half; half /= 2) {
    if (x >> (bits + half)) bits += half;
  }
  return bits + (x != 0);
}

/* io: powers, output. */
OM_KERNEL int om_filter_bank(const FilterBankCall *p, void *const *io) {
  const uint32_t *x = io[0];
  uint64_t *y = io[1];
  const FilterBankParams filters = p->filters;
  for (int32_t channel = 0; channel < p->size; ++channel) {
    uint64_t sum = 0;
    for (int32_t term = filters.bounds[channel]; term < filters.bounds[channel + 1]; ++term) {
      sum += (uint64_t)((int64_t)x[filters.bins[term]] * filters.weights[term]);
    }
    y[channel] = sum;
  }
  return 0;
}

/* io: powers, the shift to undo, output. */
OM_KERNEL int om_filter_bank_square_root(const SignalLength *p, void *const *io) {
  const uint64_t *x = io[0];
  const uint32_t shift = (uint32_t)*(const int32_t *)io[1] % 32;
  uint32_t *y = io[2];
  for (int32_t i = 0; i < p->size; ++i) {
    const uint32_t largest = x[i] > UINT32_MAX ? UINT32_MAX : UINT16_MAX;
    uint32_t root = 0;
    for (uint32_t bit = largest / 2 + 1; bit; bit >>= 1) {
      if ((uint64_t)(root | bit) * (root | bit) <= x[i]) root |= bit;
    }
    y[i] = (root + (x[i] - (uint64_t)root * root > root && root < largest)) >> shift;
  }
  return 0;
}

/* io: magnitudes, the noise estimate (state), output, a copy of the estimate. */
OM_KERNEL int om_spectral_subtraction(const SpectralSubtractionCall *p, void *const *io) {
  const uint32_t *x = io[0];
  uint32_t *noise = io[1], *y = io[2], *noise_out = io[3];
  const SpectralSubtractionParams s = p->settings;
  for (int32_t i = 0; i < p->size; ++i) {
    const uint64_t new_share = (uint32_t)(i % 2 ? s.alternate_smoothing : s.smoothing);
    const uint64_t old_share = (uint32_t)(i % 2 ? s.alternate_one_minus_smoothing : s.one_minus_smoothing);
    const uint32_t level = x[i] << s.smoothing_bits;
    const uint32_t estimate = (uint32_t)((level * new_share + noise[i] * old_share) >> s.spectral_subtraction_bits);
    const uint32_t removed = estimate < level ? estimate : level;
    const uint32_t left = (level - removed) >> s.smoothing_bits;
    const uint32_t least = (uint32_t)((uint64_t)x[i] * (uint32_t)s.min_signal_remaining >> s.spectral_subtraction_bits);
    y[i] = left > least ? left : least;
    noise_out[i] = noise[i] = s.clamping ? removed : estimate;
  }
  return 0;
}

static int16_t bank_gain(uint32_t noise, const int16_t *gains) {
  if (noise <= 2) return gains[noise];
  const int32_t bits = bank_bit_length(noise);
  const int16_t *parabola = gains + 4 * bits - 6;
  const int32_t fraction = (int32_t)(noise << (32 - bits) >> 21) & 0x3FF;
  const int32_t slope = (parabola[2] * fraction >> 5) + (int32_t)parabola[1] * 32;
  return (int16_t)(parabola[0] + ((int32_t)((uint32_t)slope * (uint32_t)fraction + (1 << 14)) >> 15));
}

/* io: magnitudes, the noise estimate, the gain table, output. */
OM_KERNEL int om_pcan(const PcanCall *p, void *const *io) {
  const uint32_t *x = io[0], *noise = io[1];
  uint32_t *y = io[3];
  for (int32_t i = 0; i < p->size; ++i) {
    const uint64_t gain = (uint32_t)bank_gain(noise[i], io[2]);
    const uint32_t snr = (uint32_t)(x[i] * gain >> p->settings.snr_shift);
    y[i] = snr < 2 << 12 ? snr * snr >> 20 : (snr >> 6) - (1 << 6);
  }
  return 0;
}

/* io: magnitudes, output. */
OM_KERNEL int om_filter_bank_log(const FilterBankLogCall *p, void *const *io) {
  const uint32_t *x = io[0];
  int16_t *y = io[1];
  const FilterBankLogParams s = p->settings;
  const int64_t ln_2 = 45426;
  for (int32_t i = 0; i < p->size; ++i) {
    const uint32_t scaled = x[i] << s.input_correction_bits;
    const int32_t whole = bank_bit_length(scaled >> 1);
    const int32_t fraction = (int32_t)(scaled << (31 - whole) >> 15) & 0xFFFF;
    const int32_t below = s.corrections[fraction >> 9], above = s.corrections[(fraction >> 9) + 1];
    const int32_t binary = (whole << 16) + fraction + below + ((above - below) * (fraction & 0x1FF) >> 16);
    const uint32_t natural = (uint32_t)((binary * ln_2 + (1 << 15)) >> 16);
    y[i] = (int16_t)om_min((int32_t)((natural * (uint32_t)s.output_scale + (1 << 15)) >> 16), INT16_MAX);
  }
  return 0;
}
