/* From a power spectrum to features. Each kernel overrides its namesake in portable/, with the same params. */
#include "helium.h"
#include "kernels/params/audio.h"
#include "kernels/portable/signal/bits.h"

/* Lanes are unsigned. A negative shift goes to the right, and one of 32 or more either way leaves 0. */
static inline uint32_t word_shifted(uint32_t x, int32_t shift) {
  return shift >= 32 || shift <= -32 ? 0 : shift >= 0 ? x << shift : x >> -shift;
}

OM_HELIUM_INLINE OmVector words_shifted(OmVector a, OmVector b) { OM_LANES(u32, word_shifted(a.u32[i], b.s32[i]), "vshl.u32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector words_shifted_by(OmVector a, int32_t s) { OM_LANES_OF_A(u32, word_shifted(a.u32[i], s), "vshl.u32 %q0, %1", "r"(s)); }
OM_HELIUM_INLINE OmVector words_leading_zeros(OmVector a) { OM_LANES(s32, 32 - signal_bit_length(a.u32[i]), "vclz.i32 %q0, %q1", "w"(a)); }
OM_HELIUM_INLINE OmVector words_half_sum(OmVector a, OmVector b) { OM_LANES(u32, (uint32_t)(((uint64_t)a.u32[i] + b.u32[i]) >> 1), "vhadd.u32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector words_lesser(OmVector a, OmVector b) { OM_LANES(u32, (a.u32[i] < b.u32[i] ? a : b).u32[i], "vmin.u32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector words_greater(OmVector a, OmVector b) { OM_LANES(u32, (a.u32[i] > b.u32[i] ? a : b).u32[i], "vmax.u32 %q0, %q1, %q2", "w"(a), "w"(b)); }
/* b where x reaches s, and elsewhere a. */
OM_HELIUM_INLINE OmVector words_unless(OmVector a, OmVector x, uint32_t s, OmVector b) { OM_LANES(u32, (x.u32[i] >= s ? b : a).u32[i], "vcmp.u32 cs, %q3, %4\n\tvpsel %q0, %q2, %q1", "w"(a), "w"(b), "w"(x), "r"(s)); }

/* The low word of a 64-bit number, once it is shifted to the right. */
OM_HELIUM_INLINE OmVector wide_shifted(OmVector low, OmVector high, int32_t shift) {
  return om_xor(words_shifted_by(low, -shift), words_shifted_by(high, 32 - shift));
}

OM_HELIUM_INLINE OmVector shifted_product(OmVector a, OmVector b, int32_t shift) {
  return wide_shifted(om_product(a, b), om_high_product(a, b), shift);
}

/* Of at least one power. The loop predicates its own last round. */
OM_HELIUM_INLINE uint64_t weighted_sum(const uint32_t *x, const uint16_t *weights, int32_t count) {
#if OM_HELIUM
  register uint32_t low __asm__("r2") = 0, high __asm__("r3") = 0;
  OmVector a, b;
  __asm__ volatile("dlstp.32 lr, %6\n1:\tvldrw.u32 %q2, [%4], #16\n\tvldrh.u32 %q3, [%5], #8\n\tvmlaldava.u32 %0, %1, %q2, %q3\n\tletp lr, 1b"
                   : "+&r"(low), "+&r"(high), "=&w"(a), "=&w"(b), "+&r"(x), "+&l"(weights) : "r"(count) : "lr", "memory");
  return (uint64_t)high << 32 | low;
#else
  uint64_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (uint64_t)x[i] * weights[i];
  return sum;
#endif
}

OM_KERNEL int om_helium_filter_bank(const FilterBankCall *p, void *const *io) {
  const uint32_t *const x = io[0];
  const uint16_t *weights = p->magnitudes;
  const int32_t *run = p->runs;
  for (uint64_t *y = io[1], *const end = y + p->size; y != end; y++) {
    uint64_t sum = 0;
    for (int32_t left = *run++; left; left--, weights += run[1], run += 3) {
      const uint64_t part = weighted_sum(x + run[0], weights, run[1]);
      sum = run[2] ? sum - part : sum + part;
    }
    *y = sum;
  }
  return 0;
}

OM_KERNEL int om_helium_spectral_subtraction(const SpectralSubtractionCall *p, void *const *io) {
  const SpectralSubtractionParams s = p->settings;
  const uint32_t even = (uint32_t)s.smoothing, odd = (uint32_t)s.alternate_smoothing;
  const uint32_t even_rest = (uint32_t)s.one_minus_smoothing, odd_rest = (uint32_t)s.alternate_one_minus_smoothing;
  const OmVector new_share = om_vector_of(even, odd, even, odd), old_share = om_vector_of(even_rest, odd_rest, even_rest, odd_rest);
  const void *from = io[0], *old_noise = io[1];
  void *new_noise = io[1], *to = io[2], *noise_out = io[3];
  OM_FOR_VECTORS(p->size, 4, {
    const OmVector x = om_load_s32(&from, n), noise = om_load_s32(&old_noise, n), level = words_shifted_by(x, s.smoothing_bits);
    const OmVector a = om_product(level, new_share), b = om_product(noise, old_share);
    const OmVector low = om_sum(a, b), carry = words_shifted_by(words_half_sum(a, b), -31);
    const OmVector high = om_sum(om_sum(carry, om_high_product(level, new_share)), om_high_product(noise, old_share));
    const OmVector estimate = wide_shifted(low, high, s.spectral_subtraction_bits), removed = words_lesser(estimate, level);
    const OmVector kept = s.clamping ? removed : estimate, left = words_shifted_by(om_difference(level, removed), -s.smoothing_bits);
    om_store_s32(&new_noise, kept, n);
    om_store_s32(&noise_out, kept, n);
    om_store_s32(&to, words_greater(left, shifted_product(x, om_splat(s.min_signal_remaining), s.spectral_subtraction_bits)), n);
  });
  return 0;
}

/* `bank_gain`. A noise of 2 or less has no fraction, so its gain is the constant of a parabola that starts there. */
OM_HELIUM_INLINE OmVector gain_values(OmVector noise, const int16_t *gains) {
  const OmVector zeros = words_leading_zeros(noise), bits = om_difference(om_splat(32), zeros);
  const OmVector parabola = om_greater_s32(om_plus(om_times(bits, 4), -6), bits);
  const OmVector fraction = words_shifted_by(words_shifted(noise, om_plus(zeros, 1)), -22);
  const OmVector bend = om_floored_by(om_product(om_gather_s16(gains + 2, parabola), fraction), -5);
  const OmVector slope = om_sum(bend, om_times(om_gather_s16(gains + 1, parabola), 32));
  const OmVector rise = om_floored_by(om_plus(om_product(slope, fraction), 1 << 14), -15);
  return om_even_halves(om_sum(om_gather_s16(gains, parabola), rise));
}

OM_KERNEL int om_helium_pcan(const PcanCall *p, void *const *io) {
  const void *from = io[0], *noise = io[1], *const gains = io[2];
  void *to = io[3];
  const int32_t shift = p->settings.snr_shift;
  OM_FOR_VECTORS(p->size, 4, {
    const OmVector gain = gain_values(om_load_s32(&noise, n), gains), snr = shifted_product(om_load_s32(&from, n), gain, shift);
    const OmVector squared = words_shifted_by(om_product(snr, snr), -20);
    om_store_s32(&to, words_unless(squared, snr, 2 << 12, om_plus(words_shifted_by(snr, -6), -(1 << 6))), n);
  });
  return 0;
}

OM_HELIUM_INLINE OmVector logarithm_values(const FilterBankLogParams *s, OmVector x) {
  const int32_t ln_2 = 45426 << 15;
  const OmVector scaled = words_greater(words_shifted_by(x, s->input_correction_bits), om_splat(1));
  /* These are the fraction's 16 bits, under a 1. */
  const OmVector zeros = words_leading_zeros(scaled), top = words_shifted(scaled, om_plus(zeros, -15));
  const OmVector segment = om_plus(words_shifted_by(top, -9), -128), below = om_gather_s16(s->corrections, segment);
  const OmVector rise = om_difference(om_gather_s16(s->corrections + 1, segment), below);
  const OmVector correction = om_sum(below, om_floored_by(om_product(rise, om_and(top, om_splat(0x1FF))), -16));
  const OmVector binary = om_plus(om_sum(om_sum(om_times(zeros, -(1 << 16)), top), correction), 30 << 16);
  const OmVector output = om_plus(om_times(om_rounded_share_by(binary, ln_2), s->output_scale), 1 << 15);
  return words_lesser(words_shifted_by(output, -16), om_splat(INT16_MAX));
}

OM_KERNEL int om_helium_filter_bank_log(const FilterBankLogCall *p, void *const *io) {
  const FilterBankLogParams s = p->settings;
  const void *from = io[0];
  void *to = io[1];
  OM_FOR_VECTORS(p->size, 4, { om_store_s16(&to, logarithm_values(&s, om_load_s32(&from, n)), n); });
  return 0;
}
