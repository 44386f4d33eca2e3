/* From int16 samples to their power spectrum. Each kernel overrides its namesake in portable/, with the same params. */
#include "helium.h"
#include "kernels/portable/signal/bits.h"
#include "kernels/portable/signal/rfft_s16.h"

/* Eight 16-bit lanes, or four complex numbers with their real parts in the even lanes. Sums wrap. */
OM_HELIUM_INLINE OmVector halves_difference(OmVector a, OmVector b) { OM_LANES(u16, (uint16_t)(a.u16[i] - b.u16[i]), "vsub.i16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector halves_product(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)(a.s16[i] * b.s16[i]), "vmul.i16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector halves_times(OmVector a, int32_t s) { OM_LANES(s16, (int16_t)(a.s16[i] * s), "vmul.i16 %q0, %q1, %2", "w"(a), "r"(s)); }
OM_HELIUM_INLINE OmVector halves_half_sum(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)((a.s16[i] + b.s16[i]) >> 1), "vhadd.s16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector halves_half_difference(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)((a.s16[i] - b.s16[i]) >> 1), "vhsub.s16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector halves_plus_i_times(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)(a.s16[i] + (i % 2 ? 1 : -1) * b.s16[i ^ 1]), "vcadd.i16 %q0, %q1, %q2, #90", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector halves_minus_i_times(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)(a.s16[i] - (i % 2 ? 1 : -1) * b.s16[i ^ 1]), "vcadd.i16 %q0, %q1, %q2, #270", "w"(a), "w"(b)); }
/* The odd lanes of a and the even ones of b. */
OM_HELIUM_INLINE OmVector halves_with_even(OmVector a, OmVector b) { OM_LANES_OF_A(u16, (i % 2 ? a : b).u16[i], "vmovnb.i32 %q0, %q1", "w"(b)); }
/* The magnitude of -32768 is itself. */
OM_HELIUM_INLINE OmVector halves_magnitudes(OmVector a) { OM_LANES(s16, (int16_t)om_max(a.s16[i], -a.s16[i]), "vabs.s16 %q0, %q1", "w"(a)); }
OM_HELIUM_INLINE OmVector halves_or(OmVector a, OmVector b) { OM_LANES(u16, a.u16[i] | b.u16[i], "vorr %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE uint32_t halves_greatest(uint32_t s, OmVector a) { OM_ACROSS(u16, s > a.u16[i] ? s : a.u16[i], "vmaxv.u16 %0, %q1", "w"(a)); }
/* `fft_round` of each product with s, and of the 32-bit lanes of a and b as even and odd lanes. */
OM_HELIUM_INLINE OmVector halves_share(OmVector a, int32_t s) { OM_LANES(s16, (int16_t)fft_round(a.s16[i] * s), "vqrdmulh.s16 %q0, %q1, %2", "w"(a), "r"(s)); }
OM_HELIUM_INLINE OmVector halves_rounded(OmVector a, OmVector b) { OM_LANES_OF_A(s16, (int16_t)fft_round((i % 2 ? b : a).s32[i / 2]), "vrshrnb.i32 %q0, %q0, #15\n\tvrshrnt.i32 %q0, %q1, #15", "w"(b)); }
OM_HELIUM_INLINE OmVector halves_swapped(OmVector a) { OM_LANES(u16, a.u16[i ^ 1], "vrev32.16 %q0, %q1", "w"(a)); }

/* `fft_turn`, for numbers that were divided by 4, and so cannot saturate. */
OM_HELIUM_INLINE OmVector halves_turned(OmVector a, OmVector b) {
#if OM_HELIUM
  OmVector v;
  __asm__ volatile("vqrdmlsdh.s16 %q0, %q1, %q2\n\tvqrdmladhx.s16 %q0, %q1, %q2" : "=&w"(v) : "w"(a), "w"(b));
#else
  OmVector v;
  OM_FOR_EACH(v.s32) {
    const FftComplex turned = fft_turn(fft_load(a.s16, i), fft_load(b.s16, i));
    fft_store(v.s16, i, turned.re, turned.im);
  }
#endif
  return v;
}

/* Lanes are moved singly, since int16 tensors need not lie on a word's boundary. */
OM_HELIUM_INLINE void halves_scatter(int16_t *to, OmVector offsets, OmVector a) {
#if OM_HELIUM
  __asm__ volatile("vstrh.16 %q2, [%0, %q1, uxtw #1]" : : "r"(to), "w"(offsets), "w"(a) : "memory");
#else
  OM_FOR_EACH(a.s16) to[offsets.u16[i]] = a.s16[i];
#endif
}

/* The offsets of the parts of four complex numbers. */
OM_HELIUM_INLINE OmVector complex_offsets(int32_t first, int32_t step) {
  return om_plus(om_times(om_plus(om_times(om_vector_of(0, 1, 2, 3), step), first), 0x20002), 0x10000);
}

OM_HELIUM_INLINE void halves_put(void *to, OmVector a) { om_store_s16x8(&to, a, OM_WHOLE); }

OM_KERNEL int om_helium_window(const WindowCall *p, void *const *io) {
  const int32_t size = p->window_size, shift = -p->window.shift;
  for (int32_t done = 0; done < p->size; done += size) {
    const void *from = (const int16_t *)io[0] + done, *weights = io[1];
    void *to = (int16_t *)io[2] + done;
    OM_FOR_VECTORS(size, 8, {
      const OmVector x = om_load_s16x8(&from, n), w = om_load_s16x8(&weights, n);
      om_store_s16x8(&to, om_narrowed_s16x8(om_floored_by(om_even_products(x, w), shift), om_floored_by(om_odd_products(x, w), shift)), n);
    });
  }
  return 0;
}

OM_KERNEL int om_helium_micro_scale(const SignalLength *p, void *const *io) {
  const int32_t size = p->size;
  const void *from = io[0];
  void *to = io[1];
  OmVector seen = om_splat(0);
  OM_FOR_VECTORS(size, 8, { seen = halves_or(seen, halves_magnitudes(om_load_s16x8(&from, n))); });
  const int32_t bits = micro_scale_bits(halves_greatest(0, om_and(seen, om_splat_s16x8(INT16_MAX))));
  from = io[0];
  OM_FOR_VECTORS(size, 8, { om_store_s16x8(&to, halves_times(om_load_s16x8(&from, n), 1 << bits), n); });
  *(int32_t *)io[2] = bits;
  return 0;
}

OM_KERNEL int om_helium_energy(const EnergyCall *p, void *const *io) {
  const int32_t start = om_clamp(p->band.start_index, 0, p->size), end = om_clamp(p->band.end_index, start, p->size);
  const void *from = (const int16_t *)io[0] + 2 * start;
  uint32_t *const y = io[1];
  void *to = y + start;
  OM_FOR_VECTORS(end - start, 4, {
    const OmVector x = om_load_s16x8(&from, 2 * n);
    om_store_s32(&to, om_sum(om_even_products(x, x), om_odd_products(x, x)), n);
  });
  for (int32_t i = 0; i < start; i++) y[i] = 0;
  for (int32_t i = end; i < p->size; i++) y[i] = 0;
  return 0;
}

/* Four pairs of samples, which are padded with zeros, divided. */
OM_HELIUM_INLINE OmVector vector_of_samples(const int16_t *x, int32_t size, int32_t i, int32_t divisor) {
  const int32_t start = om_min(2 * i, size);
  const void *from = x + start;
  return halves_share(om_load_s16x8(&from, size - start), INT16_MAX / divisor);
}

/* Replaces the four inputs with the four outputs. */
OM_HELIUM_INLINE void vector_butterfly(OmVector *a, OmVector *b, OmVector *c, OmVector *d) {
  const OmVector even = om_sum_s16x8(*a, *c), centre = halves_difference(*a, *c);
  const OmVector odd = om_sum_s16x8(*b, *d), side = halves_difference(*b, *d);
  *a = om_sum_s16x8(even, odd), *c = halves_difference(even, odd);
  *b = halves_minus_i_times(centre, side), *d = halves_plus_i_times(centre, side);
}

/* Neighbours differ in the lowest digit of their number, so their results go to the four quarters. */
static void vectors_first_stage(const int16_t *x, int32_t size, int16_t *bins, int32_t points) {
  const int32_t radix = fft_first_radix(points), count = points / radix;
  const OmVector quarters = complex_offsets(0, points / 4);
  for (int32_t i = 0, place = 0; i < count; i += 4, place = fft_next_place(place, count >> 2)) {
    int16_t *const to = bins + 2 * radix * place;
    if (radix == 2) {
      const OmVector a = vector_of_samples(x, size, i, 2), b = vector_of_samples(x, size, i + count, 2);
      halves_scatter(to, quarters, om_sum_s16x8(a, b));
      halves_scatter(to + 2, quarters, halves_difference(a, b));
      continue;
    }
    OmVector a = vector_of_samples(x, size, i, 4), b = vector_of_samples(x, size, i + count, 4);
    OmVector c = vector_of_samples(x, size, i + 2 * count, 4), d = vector_of_samples(x, size, i + 3 * count, 4);
    vector_butterfly(&a, &b, &c, &d);
    halves_scatter(to, quarters, a), halves_scatter(to + 2, quarters, b);
    halves_scatter(to + 4, quarters, c), halves_scatter(to + 6, quarters, d);
  }
}

OM_HELIUM_INLINE OmVector vector_quartered(const int16_t *at) { return halves_share(om_peek(at), INT16_MAX / 4); }

/* The span is a multiple of 4. */
static void vectors_radix4(int16_t *bins, int32_t points, const int16_t *twiddles, int32_t span) {
  const int32_t stride = points / (4 * span);
  for (int32_t k = 0; k < span; k += 4) {
    const OmVector once = complex_offsets(k * stride, stride);
    const OmVector step = om_plus(once, -0x10000), twice = om_sum(once, step);
    const OmVector w1 = om_gather_s16x8(twiddles, once), w2 = om_gather_s16x8(twiddles, twice);
    const OmVector w3 = om_gather_s16x8(twiddles, om_sum(twice, step));
    for (int32_t first = k; first < points; first += 4 * span) {
      int16_t *const at = bins + 2 * first;
      OmVector b = halves_turned(vector_quartered(at + 2 * span), w1), c = halves_turned(vector_quartered(at + 4 * span), w2);
      OmVector d = halves_turned(vector_quartered(at + 6 * span), w3), a = vector_quartered(at);
      vector_butterfly(&a, &b, &c, &d);
      halves_put(at, a), halves_put(at + 2 * span, b), halves_put(at + 4 * span, c), halves_put(at + 6 * span, d);
    }
  }
}

static void vectors_split(int16_t *bins, int32_t points, const void *twiddles) {
  const OmVector backwards = complex_offsets(3, -1), conjugating = om_splat(1 - 0x10000);
  fft_split_ends(bins, points);
  for (int16_t *up = bins + 2, *down = bins + 2 * (points - 4); up < down; up += 8, down -= 8) {
    const OmVector low = halves_share(om_peek(up), INT16_MAX / 2);
    const OmVector mirrored = halves_share(halves_product(om_gather_s16x8(down, backwards), conjugating), INT16_MAX / 2);
    const OmVector even = om_sum_s16x8(low, mirrored), x = halves_difference(low, mirrored);
    /* This product may wrap, so it goes through 32 bits. */
    const OmVector w = om_load_s16x8(&twiddles, OM_WHOLE), re = om_difference(om_even_products(x, w), om_odd_products(x, w));
    const OmVector swapped = halves_swapped(w);
    const OmVector odd = halves_rounded(re, om_sum(om_even_products(x, swapped), om_odd_products(x, swapped)));
    halves_put(up, halves_half_sum(even, odd));
    halves_scatter(down, backwards, halves_with_even(halves_half_difference(odd, even), halves_half_difference(even, odd)));
  }
}

OM_KERNEL int om_helium_rfft_s16(const RfftCall *p, void *const *io) {
  const int32_t points = p->fft.points, radix = fft_first_radix(points);
  const int16_t *x = io[0];
  int16_t *bins = io[1];
  for (int32_t row = 0; row < p->rows; ++row, x += p->row_size, bins += 2 * (points + 1)) {
    vectors_first_stage(x, p->row_size, bins, points);
    if (radix == 2) fft_radix4(bins, points, p->fft.twiddles, 2);
    for (int32_t span = radix == 2 ? 8 : 4; span < points; span *= 4) vectors_radix4(bins, points, p->fft.twiddles, span);
    vectors_split(bins, points, p->fft.split_twiddles);
  }
  return 0;
}
