/* From a power spectrum to features, as in filter_bank.py. Unsigned arithmetic wraps, here as there. */
#include "bits.h"
#include "kernels/params/audio.h"

/* io: powers, output. */
OM_KERNEL int om_filter_bank(const FilterBankCall *p, void *const *io) {
  const uint32_t *const powers = io[0];
  const uint16_t *weights = p->magnitudes;
  const int32_t *run = p->runs;
  for (uint64_t *y = io[1], *const end = y + p->size; y != end; y++) {
    uint64_t sum = 0;
    for (int32_t left = *run++; left; left--, run += 3) {
      const uint32_t *x = powers + run[0], *const last = x + run[1];
      uint64_t part = 0;
      do part += (uint64_t)*x++ * *weights++;
      while (x != last);
      sum = run[2] ? sum - part : sum + part;
    }
    *y = sum;
  }
  return 0;
}

/* Rounded down. The number is scaled by a power of 4 to fill 64 bits. Three of Newton's steps give the root of its high
 * word, and a division of the remainder the next 16 bits. Each of the two can be one too great. */
static inline uint32_t bank_square_root(uint64_t x) {
  if (!x) return 0;
  const int32_t bits = x >> 32 ? 32 + signal_bit_length((uint32_t)(x >> 32)) : signal_bit_length((uint32_t)x);
  const int32_t shift = (64 - bits) >> 1;
  const uint64_t scaled = x << 2 * shift;
  const uint32_t high = (uint32_t)(scaled >> 32);
  uint32_t top = (high >> 17) + (1 << 15);
  top = (top + high / top) >> 1;
  top = (top + high / top) >> 1;
  top = (uint32_t)om_min((int32_t)((top + high / top) >> 1), UINT16_MAX);
  top -= top * top > high;
  const uint32_t rest = ((high - top * top) << 15 | (uint32_t)scaled >> 17) / top;
  const uint32_t root = (top << 16 | (rest < UINT16_MAX ? rest : UINT16_MAX)) >> shift;
  return root - ((uint64_t)root * root > x);
}

/* io: powers, the shift to undo, output. */
OM_KERNEL int om_filter_bank_square_root(const SignalLength *p, void *const *io) {
  const uint64_t *x = io[0];
  const uint32_t shift = (uint32_t)*(const int32_t *)io[1] % 32;
  uint32_t *y = io[2];
  for (int32_t i = 0; i < p->size; ++i) {
    const uint32_t largest = x[i] > UINT32_MAX ? UINT32_MAX : UINT16_MAX;
    const uint32_t root = bank_square_root(x[i]);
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
  const int32_t bits = signal_bit_length(noise);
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
    const int32_t whole = signal_bit_length(scaled >> 1);
    const int32_t fraction = (int32_t)(scaled << (31 - whole) >> 15) & 0xFFFF;
    const int32_t below = s.corrections[fraction >> 9], above = s.corrections[(fraction >> 9) + 1];
    const int32_t binary = (whole << 16) + fraction + below + ((above - below) * (fraction & 0x1FF) >> 16);
    const uint32_t natural = (uint32_t)((binary * ln_2 + (1 << 15)) >> 16);
    y[i] = (int16_t)om_min((int32_t)((natural * (uint32_t)s.output_scale + (1 << 15)) >> 16), INT16_MAX);
  }
  return 0;
}
