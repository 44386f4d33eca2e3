/* The layers of wide_sums.h for cores that multiply one pair of values at a time, and every core's depthwise one. */
#include "wide_sums.h"

#ifdef __thumb2__
typedef struct {
  int64_t whole;
} WideSum;

OM_INLINE void wide_add(WideSum *sum, int32_t x0, int32_t w0, int32_t x1, int32_t w1) {
  sum->whole += (int64_t)x0 * w0, sum->whole += (int64_t)x1 * w1;
}

OM_INLINE int64_t wide_whole(WideSum sum) { return sum.whole; }
#else
/* Without a long multiplier, these hold a sum of up to 2**16 terms for less than 64-bit additions cost. */
typedef struct {
  uint32_t wrapped;
  int32_t high_halves;
} WideSum;

/* The lowering sees to it that two products fit in 32 bits. */
OM_INLINE void wide_add(WideSum *sum, int32_t x0, int32_t w0, int32_t x1, int32_t w1) {
  const int32_t term = x0 * w0 + x1 * w1;
  sum->wrapped += (uint32_t)term, sum->high_halves += term >> 16;
}

OM_INLINE int64_t wide_whole(WideSum sum) {
  return (int64_t)sum.high_halves * 65536 + (sum.wrapped - ((uint32_t)sum.high_halves << 16));
}
#endif

#if defined(__thumb__) && !defined(__thumb2__)
/* Here signed halfwords are slow to address, and there are registers for only one sum. */
OM_INLINE void wide_add_words(WideSum *sum, uint32_t x, uint32_t w) {
  wide_add(sum, (int16_t)x, (int16_t)w, (int32_t)x >> 16, (int32_t)w >> 16);
}

OM_OUTLINE int64_t wide_dot(const void *values, const void *weights, int32_t count) {
  const OmAnyWord *x = (const OmAnyWord *)values, *w = (const OmAnyWord *)weights, *const end = x + (count >> 1);
  WideSum sum = {0};
  do wide_add_words(&sum, x[0], w[0]), wide_add_words(&sum, x[1], w[1]), w += 2;
  while ((x += 2) != end);
  return wide_whole(sum);
}

OM_INLINE void wide_dots_s16(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  sums[0] = wide_dot(x, first, values);
  if (second != first) sums[1] = wide_dot(x, second, values);
}
#else
OM_OUTLINE void wide_dots_s16(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  const OmAnyHalf *a = (const OmAnyHalf *)first, *b = (const OmAnyHalf *)second, *const end = x + values;
  WideSum s = {0}, t = {0};
  do {
    wide_add(&s, x[0], a[0], x[1], a[1]), wide_add(&t, x[0], b[0], x[1], b[1]);
    wide_add(&s, x[2], a[2], x[3], a[3]), wide_add(&t, x[2], b[2], x[3], b[3]);
    a += OM_WIDE_BLOCK, b += OM_WIDE_BLOCK;
  } while ((x += OM_WIDE_BLOCK) != end);
  sums[0] = wide_whole(s), sums[1] = wide_whole(t);
}
#endif

OM_OUTLINE void wide_dots_s8(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  const int8_t *a = (const int8_t *)first, *b = (const int8_t *)second;
  sums[0] = sums[1] = 0;
  for (; values > 0; values -= OM_WIDE_PART) {
    const OmAnyHalf *const end = x + om_min(values, OM_WIDE_PART);
    int32_t s = 0, t = 0;
    do {
      s += x[0] * a[0], t += x[0] * b[0], s += x[1] * a[1], t += x[1] * b[1];
      s += x[2] * a[2], t += x[2] * b[2], s += x[3] * a[3], t += x[3] * b[3];
      a += OM_WIDE_BLOCK, b += OM_WIDE_BLOCK;
    } while ((x += OM_WIDE_BLOCK) != end);
    sums[0] += s, sums[1] += t;
  }
}

OM_WIDE_TILES(om_wide_tiles_s16, 2, wide_dots_s16, om_copy_aligned)
OM_WIDE_TILES(om_wide_tiles_s8, 1, wide_dots_s8, om_copy_aligned)

OM_INLINE int32_t wide_tap(const char *tap, int32_t offset) { return *(const OmAnyHalf *)(const void *)(tap + offset); }

/* Gives the weights that follow. They come in pairs, and the table of taps has a spare entry for the last. */
OM_OUTLINE const OmAnyHalf *wide_tap_sums(const char *const *taps, const char *const *end, int32_t offset, int32_t step,
                                          const OmAnyHalf *w, int64_t *sums, const int64_t *sums_end) {
  do {
    const char *const *tap = taps;
    WideSum sum = {0};
    do wide_add(&sum, wide_tap(tap[0], offset), w[0], wide_tap(tap[1], offset), w[1]), w += 2;
    while ((tap += 2) != end);
    *sums = wide_whole(sum), offset += step;
  } while (++sums != sums_end);
  return w;
}

/* The packed array has all channels' constants, and then their weights. A block of channels reads consecutive
 * inputs, or with a depth multiplier one input. */
OM_OUTLINE void wide_lanes(const void *params, const char *const *taps, int32_t pixels, int32_t step, void *output) {
  const PackedLayer *const p = (const PackedLayer *)params;
  const char *const *const end = taps + ((p->depth + 1) & ~1);
  const int32_t multiplier = p->windows.output_bytes / p->windows.pixel_bytes, run = multiplier > 1 ? multiplier : p->channels;
  int16_t *out = (int16_t *)output;
  OmWideRow no_row = {NULL, 0, 0};
  int64_t sums[OM_WIDE_CHANNELS];
  for (int32_t start = 0; pixels > 0; pixels--, start += step, out += p->channels) {
    const OmAnyHalf *w = (const OmAnyHalf *)(const void *)(p->packed + 4 * p->channels);
    for (int32_t first = 0, offset = start; first < p->channels; first += run, offset += 2) {
      for (int32_t c = first; c < first + run; c += OM_WIDE_CHANNELS) {
        const int32_t count = om_min(first + run - c, OM_WIDE_CHANNELS), across = multiplier > 1 ? 0 : 2;
        w = wide_tap_sums(taps, end, offset + c * across, across, w, sums, sums + count);
        om_wide_store(p, sums, count, p->packed + 4 * c, &no_row, out + c);
      }
    }
  }
}

OM_KERNEL int om_wide_lanes(const PackedLayer *p, void *const *io) { return om_run_taps(p, &p->windows, io, io[2], wide_lanes); }
