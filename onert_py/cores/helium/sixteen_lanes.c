/* The usual int8 depthwise layer, sixteen channels at a time. Two taps' products are added in 16 bits before they
 * widen, so accumulators[k] has the channels 4i + k.
 *
 * The packed weights hold, for each vector: the biases, the weights of each tap, and multipliers and shifts in the
 * order 0, 2, 1, 3. A last vector that follows others starts up to three channels early, to have a multiple of four.
 * Four or eight channels are repeated to fill a vector, which then has `tile_pixels` adjacent pixels.
 * `constants` has, for each four taps, their rows and then their columns, as halfwords. */
#include "tap_loop.h"

OM_HELIUM_INLINE int32_t repeated_channels(int32_t channels) { return channels > 16 ? -channels & 3 : 0; }

OM_HELIUM_INLINE OmVector sixteen_scaled(OmVector acc, const void **w) {
  const OmVector scaled = om_nudged(om_rounded_share(acc, om_load_s32(w, OM_WHOLE)), 1);
  return om_shifted(scaled, om_load_s8(w, OM_WHOLE));
}

OM_HELIUM_INLINE OmVector eight_values(OmVector first, OmVector second, const void **w, int32_t offset) {
  first = sixteen_scaled(first, w);
  return om_plus_s16x8(om_narrowed_s16x8(first, sixteen_scaled(second, w)), offset);
}

typedef struct {
  OmVector s0, s1, s2, s3;
} SixteenSums;

/* Adds the products of one tap, or of two. */
OM_HELIUM_INLINE void sixteen_taps(SixteenSums *s, const char *const *tap, int is_pair, int32_t offset, int32_t n, const void **w) {
  const void *first = tap[0] + offset, *second = tap[is_pair] + offset;
  OmVector x = om_load_s8x16(&first, n);
  const OmVector weights = om_load_s8x16(w, OM_WHOLE);
  OmVector even = om_even_products_s8(x, weights), odd = om_odd_products_s8(x, weights);
  if (is_pair) {
    x = om_load_s8x16(&second, n);
    /* There is no register to keep the second tap's weights in. */
    even = om_sum_s16x8(even, om_even_products_s8(x, om_peek(*w)));
  }
  s->s2 = om_plus_odd_halves(s->s2, even), s->s0 = om_sum(s->s0, om_even_halves(even));
  if (is_pair) odd = om_sum_s16x8(odd, om_odd_products_s8(x, om_load_s8x16(w, OM_WHOLE)));
  s->s3 = om_plus_odd_halves(s->s3, odd), s->s1 = om_sum(s->s1, om_even_halves(odd));
}

OM_OUTLINE void sixteen_lanes(const void *params, const char *const *taps, int32_t count, int32_t step, void *output) {
  const PackedLayer *const p = params;
  const int32_t channels = p->channels, depth = p->depth, zero_point = p->output_offset;
  const int is_clamped = p->clamp.max - p->clamp.min != 255;
  char *pixel = output;
  for (int32_t start = 0; count > 0; count--, start += step, pixel += channels) {
    const void *w = p->packed;
    for (int32_t first = 0; first < channels; first += 16) {
      if (channels - first < 16) first -= repeated_channels(channels);
      const int32_t n = channels - first, offset = start + first;
      void *out = pixel + first;
      SixteenSums s;
      s.s0 = om_load_s32(&w, OM_WHOLE), s.s1 = om_load_s32(&w, OM_WHOLE), s.s2 = om_load_s32(&w, OM_WHOLE), s.s3 = om_load_s32(&w, OM_WHOLE);
      const char *const *tap = taps;
      for (uint32_t pairs = (uint32_t)depth / 2; pairs > 0; pairs--, tap += 2) sixteen_taps(&s, tap, 1, offset, n, &w);
      if (depth & 1) sixteen_taps(&s, tap, 0, offset, n, &w);
      const OmVector even = eight_values(s.s0, s.s2, &w, zero_point);
      OmVector quantized = om_narrowed_s8x16(even, eight_values(s.s1, s.s3, &w, zero_point));
      if (is_clamped)
        quantized = om_lesser_s8x16(om_greater_s8x16(quantized, om_splat_s8x16((int8_t)p->clamp.min)), om_splat_s8x16((int8_t)p->clamp.max));
      om_store_s8x16(&out, quantized, n);
    }
  }
}

/* Any number of channels and taps. Only a filter with more taps than there are registers has scratch. */
OM_KERNEL int om_helium_any_lanes_s8(const PackedLayer *p, void *const *io) {
  const char *short_table[TAP_REGISTERS + 1];
  return om_run_taps(p, &p->windows, io, p->depth > TAP_REGISTERS ? io[2] : short_table, sixteen_lanes);
}

#if OM_HELIUM

/* Points at the pixel or the padding under each tap, four taps at a time. */
OM_HELIUM_INLINE void point_at_taps(const PackedLayer *p, const OmSpot *at, const char **table) {
  const WindowWalk *const w = &p->windows;
  const OmVector height = om_splat(w->rows.size), width = om_splat(w->columns.size), padding = om_splat((int32_t)w->padding);
  const void *places = p->constants;
  OmVector y, x;
  __asm__ volatile("dls lr, %[count]\n"
                   "1:\tvldrh.u32 %q[y], [%[places]], #8\n\tvadd.i32 %q[y], %q[y], %[top]\n\t"
                   "vldrh.u32 %q[x], [%[places]], #8\n\tvadd.i32 %q[x], %q[x], %[left]\n\t"
                   "vpt.u32 hi, %q[height], %q[y]\n\tvcmpt.u32 hi, %q[width], %q[x]\n\t"
                   "vmul.i32 %q[y], %q[y], %[line]\n\tvmla.u32 %q[y], %q[x], %[pixel]\n\tvadd.i32 %q[y], %q[y], %[image]\n\t"
                   "vpsel %q[y], %q[y], %q[padding]\n\tvstrw.32 %q[y], [%[table]], #16\n\tle lr, 1b"
                   : [y] "=&w"(y), [x] "=&w"(x), [places] "+&l"(places), [table] "+&r"(table)
                   : [count] "r"((p->depth + 3) >> 2), [top] "r"(at->top), [left] "r"(at->left), [line] "r"(w->line_bytes),
                     [pixel] "r"(w->pixel_bytes), [image] "r"(at->image), [height] "w"(height), [width] "w"(width), [padding] "w"(padding)
                   : "lr", "memory");
}

/* The channels are a multiple of four, or more than 16. */
OM_KERNEL int om_helium_sixteen_lanes_s8(const PackedLayer *p, void *const *io) {
  const WindowWalk *const w = &p->windows;
  const int32_t channels = p->channels, taps = p->depth, back = repeated_channels(channels);
  const int32_t leading = back ? channels & ~15 : channels, advance = ((channels + 15) & ~15) - back;
  const int32_t stride = w->columns.stride, end = om_min(w->columns.inside, w->columns.end), tile = p->tile_pixels;
  const int32_t to_next = tile * stride * channels - advance;
  const int is_short = taps <= TAP_REGISTERS && (taps & 1), has_three_rows = taps == 9 && w->columns.runs == 3;
  const int is_clamped = p->clamp.max - p->clamp.min != 255;
  TapJump to_last;
  TapJump to_pixel = {{0, 0, 0}, p->packed, tile * channels - advance, back ? &to_last : &to_pixel, tile * leading};
  TapLoop loop;
  to_last = (TapJump){{-back, -back, -back}, (const char *)p->packed + leading * (taps + 9), -back, &to_pixel, channels - leading + back};
  loop.weights = p->packed, loop.half = 1 << 15, loop.output_offset = p->output_offset;
  loop.lowest = p->clamp.min, loop.highest = p->clamp.max;
  loop.flags = (om_is_plain_relu(p) ? 0 : TAP_IS_NOT_RELU) | (is_clamped ? TAP_CLAMPS : 0) |
               (taps & 1 ? TAP_IS_ODD : 0) | (taps != 9 ? TAP_IS_NOT_NINE : 0);
  loop.skip = is_short ? (TAP_REGISTERS - taps) / 2 * TAP_PAIR_CODE : 0;
  loop.table = taps > TAP_REGISTERS ? (const char **)io[2] : loop.registers + TAP_REGISTERS - (is_short ? taps : 0);
  loop.pairs_end = loop.table + (taps & ~1);

  OmSpot at = om_first_spot(w, io[0]);
  char *out = (char *)io[1];
  for (int32_t remaining = w->pixels, count; remaining > 0; remaining -= count, out += count * channels) {
    const int is_level = (uint32_t)at.top < (uint32_t)w->rows.inside;
    point_at_taps(p, &at, loop.table);
    if (!is_short) loop.registers[0] = NULL, loop.registers[TAP_REGISTERS - 1] = loop.table[taps - 1];
    count = at.left >= 0 && (is_level || has_three_rows) ? ((end - 1 - at.left) / stride + 1) & -tile : 0;
    if (count > 1) {
      /* A row of taps in the padding stays there. */
      for (int32_t row = 0; row < 3; row++)
        to_pixel.inputs[row] = is_level || loop.registers[3 * row] != w->padding ? to_next : -advance;
      loop.jump = is_level && !back && !to_next && !to_pixel.output ? NULL : to_pixel.next;
      loop.channels = to_pixel.channels, loop.stop = out + count * channels;
      at.left += (count - 1) * stride;
    } else {
      count = 1, loop.channels = leading;
      loop.jump = back ? &to_last : NULL, loop.stop = out + (back ? channels : advance);
    }
    tap_loop(&loop, out);
    om_move_spot(w, &at);
  }
  return 0;
}

#else
OM_KERNEL int om_helium_sixteen_lanes_s8(const PackedLayer *p, void *const *io) { return om_helium_any_lanes_s8(p, io); }
#endif
