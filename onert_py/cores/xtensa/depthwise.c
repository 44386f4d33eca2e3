/* int8 depthwise layers with MAC16. It has one accumulator, so a channel's taps must follow one another.
 *
 * For a part of an output row, four input channels are copied into two strips. A word of a strip is one tap of two
 * channels, each plus 128. The words go column by column, so every window is a run of them. Weights are used as the
 * high bytes of 16-bit numbers. Scratch holds the strips, and then one channel's weights in that form.
 *
 * Under a 3x3 filter, the strips of a narrow image hold several output rows. A window is then three runs. */
#include "xtensa.h"
#include "cores/xtensa/params/layers.h"

#define OM_STRIP_WORDS 128
/* A filter of this size has its first weight in the top byte of its shift. */
#define OM_TAPS_IN_REGISTERS 9
#define OM_LOW_BYTES 0x00FF00FFu
#define OM_SIGN_BITS 0x80808080u

/* The pixels that one pair of strips gives. */
typedef struct {
  OmAnyWord *strips;
  int32_t step; /* The words from one window to the next. */
  int32_t taps, pitch, output_bytes, pixels; /* The pixels are those of one row. */
  /* The bytes that the loop of nine taps skips: between a window's columns, after a window, and after a row. */
  int32_t gap, back, next_line;
} Mac16Span;

/* The part of the strips that is on the image. */
typedef struct {
  OmAnyWord *to;
  int32_t rows, columns, height, down, across;
} Mac16Patch;

OM_INLINE void mac16_put_tap(OmAnyWord *to, uint32_t channels) {
  channels ^= OM_SIGN_BITS;
  to[0] = channels & OM_LOW_BYTES, to[OM_STRIP_WORDS] = channels >> 8 & OM_LOW_BYTES;
}

OM_OUTLINE void mac16_fill_from_bytes(const Mac16Patch *patch, const char *from, int32_t lanes) {
  for (int32_t row = 0; row < patch->rows; row++) {
    for (int32_t column = 0; column < patch->columns; column++) {
      const uint8_t *const x = (const uint8_t *)from + row * patch->down + column * patch->across;
      uint32_t channels = x[0];
      if (lanes > 1) channels |= (uint32_t)x[1] << 8;
      if (lanes > 2) channels |= (uint32_t)x[2] << 16;
      if (lanes > 3) channels |= (uint32_t)x[3] << 24;
      mac16_put_tap(patch->to + column * patch->height + row, channels);
    }
  }
}

/* A word of a strip, from two bytes of an input that is not aligned. */
#define OM_TWO_BYTES(low, high, place)                                                   \
  "l8ui %[b], %[x], " high "\n l8ui %[a], %[x], " low "\n slli %[b], %[b], 16\n"         \
  "or %[a], %[a], %[b]\n xor %[a], %[a], %[signs]\n s32i %[a], %[to], " place "\n"

OM_OUTLINE void mac16_fill(const Mac16Patch *patch, const char *from, int32_t lanes) {
#if OM_XTENSA
  if (!(((uintptr_t)from | (uintptr_t)patch->across) & 3)) {
    const int32_t columns = patch->columns, across = patch->across, height = patch->height, down = patch->down;
    for (OmAnyWord *first = patch->to, *const end = first + patch->rows; first != end; first++, from += down) {
      OmAnyWord *to = first;
      const char *x = from;
      uint32_t odd, even;
      __asm__ volatile("loopnez %[columns], 1f\n"
                       "l32i %[odd], %[x], 0\n add %[x], %[x], %[across]\n xor %[odd], %[odd], %[signs]\n"
                       "and %[even], %[odd], %[mask]\n srli %[odd], %[odd], 8\n and %[odd], %[odd], %[mask]\n"
                       "s32i %[even], %[to], 0\n s32i %[odd], %[to], %[second]\n addx4 %[to], %[height], %[to]\n 1:"
                       : [odd] "=&r"(odd), [even] "=&r"(even), [x] "+&r"(x), [to] "+&r"(to)
                       : [columns] "r"(columns), [across] "r"(across), [height] "r"(height), [signs] "r"(OM_SIGN_BITS),
                         [mask] "r"(OM_LOW_BYTES), [second] "i"(4 * OM_STRIP_WORDS)
                       : "memory");
    }
    return;
  }
  if (lanes >= 4) {
    const int32_t columns = patch->columns, across = patch->across, height = patch->height, down = patch->down;
    for (OmAnyWord *first = patch->to, *const end = first + patch->rows; first != end; first++, from += down) {
      OmAnyWord *to = first;
      const char *x = from;
      uint32_t a, b;
      __asm__ volatile("loopnez %[columns], 1f\n" OM_TWO_BYTES("0", "2", "0") OM_TWO_BYTES("1", "3", "%[second]")
                       "add %[x], %[x], %[across]\n addx4 %[to], %[height], %[to]\n 1:"
                       : [a] "=&r"(a), [b] "=&r"(b), [x] "+&r"(x), [to] "+&r"(to)
                       : [columns] "r"(columns), [across] "r"(across), [height] "r"(height),
                         [signs] "r"(OM_SIGN_BITS & OM_LOW_BYTES), [second] "i"(4 * OM_STRIP_WORDS)
                       : "memory");
    }
    return;
  }
#endif
  mac16_fill_from_bytes(patch, from, lanes);
}

/* A span's windows. `half` is "l" or "h": the channel's place in each word. Each window's last two products load
 * the next one's first two taps. */
#define OM_NINE_TAPS(half)                                                                                       \
  __asm__ volatile("ssr %[shift]\n 0: l32i %[sign], %[pixels]\n ldinc m0, %[x]\n ldinc m1, %[x]\n loopnez %[sign], 1f\n" \
                   "mul.da." half "h m0, %[shift]\n ldinc m0, %[x]\n add %[x], %[x], %[gap]\n"                   \
                   "mula.dd." half "l.ldinc m1, %[x], m1, m2\n mula.dd." half "h.ldinc m0, %[x], m0, m2\n"       \
                   "mula.dd." half "l.ldinc m1, %[x], m1, m3\n add %[x], %[x], %[gap]\n"                         \
                   "mula.dd." half "h.ldinc m0, %[x], m0, m3\n"                                                  \
                   "mula.da." half "l.ldinc m1, %[x], m1, %[w2]\n mula.da." half "h.ldinc m0, %[x], m0, %[w2]\n" \
                   "add %[x], %[x], %[back]\n"                                                                   \
                   "mula.da." half "h.ldinc m0, %[x], m0, %[w3]\n mula.da." half "l.ldinc m1, %[x], m1, %[w3]\n" \
                   "rsr.acclo %[sum]\n srai %[sum], %[sum], 8\n" OM_XTENSA_OUTPUT "add %[out], %[out], %[pitch]\n" \
                   "1: l32i %[sum], %[next_line]\n l32i %[sign], %[end]\n add %[x], %[x], %[sum]\n bne %[out], %[sign], 0b" \
                   : [sum] "=&r"(sum), [sign] "=&r"(sign), [x] "+&r"(x), [out] "+&r"(out)                        \
                   : [w2] "r"(w2), [w3] "r"(w3), [back] "r"(back), [pitch] "r"(pitch), [gap] "r"(gap),           \
                     [pixels] "m"(line[0]), [next_line] "m"(line[1]), [end] "m"(line[2]), OM_XTENSA_CHANNEL(channel) \
                   : OM_MAC16_CLOBBERS)

#define OM_PAIRS_OF_TAPS(half)                                                                             \
  __asm__ volatile("ldinc m0, %[x]\n ldinc m2, %[w]\n ldinc m1, %[x]\n mul.aa.hh %[pairs], %[pairs]\n"     \
                   "loopnez %[pairs], 1f\n"                                                                \
                   "mula.dd." half "l.ldinc m0, %[x], m0, m2\n mula.dd." half "h.ldinc m2, %[w], m1, m2\n" \
                   "ldinc m1, %[x]\n 1: rsr.acclo %[w]"                                                    \
                   : [w] "+&r"(sum), [x] "+&r"(before)                                                     \
                   : [pairs] "r"(pairs)                                                                    \
                   : OM_MAC16_CLOBBERS)

OM_INLINE int32_t mac16_window(const OmAnyWord *x, const OmAnyWord *widened, int32_t pairs, int is_high) {
#if OM_XTENSA
  uintptr_t before = (uintptr_t)x - 4, sum = (uintptr_t)widened - 4;
  if (is_high) OM_PAIRS_OF_TAPS("h");
  if (!is_high) OM_PAIRS_OF_TAPS("l");
#else
  int32_t sum = 0;
  for (int32_t i = 0; i < 2 * pairs; i++) {
    const int32_t weight = xtensa_half(widened[i / 2], i % 2);
    /* An odd filter's last pair reaches past the window. */
    if (weight) sum += xtensa_half(x[i], is_high) * weight;
  }
#endif
  return (int32_t)sum;
}

/* One channel's outputs. Each of these returns the next channel's weights. */
OM_INLINE const uint32_t *mac16_any_taps(const Mac16Span *span, const uint32_t *w, const OmAnyWord *x, int8_t *out, int is_high) {
  OmAnyWord *const widened = span->strips + 2 * OM_STRIP_WORDS, *to = widened;
  const int has_nine = span->taps == OM_TAPS_IN_REGISTERS;
  const int32_t pairs = (span->taps + 1) >> 1, step = span->step, pitch = span->pitch;
  for (const uint32_t *const end = w + (has_nine ? 2 : (span->taps + 3) >> 2); w != end; w++, to += 2)
    to[0] = xtensa_weight_pair(*w, 0), to[1] = xtensa_weight_pair(*w, 1);
  const XtensaChannel channel = xtensa_channel(w);
  if (has_nine) {
    /* The first weight is the one in the shift, so the others move up by one. */
    uint32_t carried = channel.shift >> 16;
    for (to = widened; to != widened + 4; to++) {
      const uint32_t pair = *to;
      *to = pair << 16 | carried, carried = pair >> 16;
    }
    *to = carried;
  }
  for (int32_t at = 0, end = span->output_bytes; at != end; at += pitch, x += step)
    out[at] = xtensa_requantize((uint32_t)(mac16_window(x, widened, pairs, is_high) >> 8), channel);
  return w + OM_CHANNEL_WORDS;
}

OM_INLINE const uint32_t *mac16_nine_taps(const Mac16Span *span, const uint32_t *w, const OmAnyWord *strip, int8_t *out, int is_high) {
#if OM_XTENSA
  const uint32_t w2 = xtensa_weight_pair(w[1], 0), w3 = xtensa_weight_pair(w[1], 1);
  __asm__ volatile("wsr.m2 %0\n wsr.m3 %1" : : "r"(xtensa_weight_pair(w[0], 0)), "r"(xtensa_weight_pair(w[0], 1)));
  const XtensaChannel channel = xtensa_channel(w + 2);
  const int32_t gap = span->gap, back = span->back, pitch = span->pitch;
  const uintptr_t line[3] = {(uintptr_t)span->pixels, (uintptr_t)span->next_line, (uintptr_t)out + (uintptr_t)span->output_bytes};
  uintptr_t x = (uintptr_t)strip - 4;
  int32_t sum, sign;
  if (is_high) OM_NINE_TAPS("h");
  if (!is_high) OM_NINE_TAPS("l");
  return w + 2 + OM_CHANNEL_WORDS;
#else
  const XtensaChannel channel = xtensa_channel(w + 2);
  const int32_t line_step = span->next_line / 4 + span->pixels * span->step + 2;
  for (int32_t pixel = 0; pixel * span->pitch != span->output_bytes; pixel++) {
    const OmAnyWord *const x = strip + pixel / span->pixels * line_step + pixel % span->pixels * span->step;
    int32_t sum = xtensa_half(x[0], is_high) * xtensa_half(channel.shift, 1);
    for (int32_t i = 0; i < 8; i++)
      sum += xtensa_half(x[i + 1 + (i + 1) / 3 * span->gap / 4], is_high) * xtensa_half(xtensa_weight_pair(w[i / 4], i / 2 % 2), i % 2);
    out[pixel * span->pitch] = xtensa_requantize((uint32_t)(sum >> 8), channel);
  }
  return w + 2 + OM_CHANNEL_WORDS;
#endif
}

typedef const uint32_t *Mac16Lane(const Mac16Span *span, const uint32_t *w, const OmAnyWord *strip, int8_t *out);

#define OM_MAC16_LANE(name, loop, is_high)                                                                   \
  OM_OUTLINE const uint32_t *name(const Mac16Span *span, const uint32_t *w, const OmAnyWord *strip, int8_t *out) { \
    return loop(span, w, strip, out, is_high);                                                               \
  }

OM_MAC16_LANE(mac16_nine_low, mac16_nine_taps, 0)
OM_MAC16_LANE(mac16_nine_high, mac16_nine_taps, 1)
OM_MAC16_LANE(mac16_any_low, mac16_any_taps, 0)
OM_MAC16_LANE(mac16_any_high, mac16_any_taps, 1)

/* Every channel of a span. `from` is the patch's first pixel. */
OM_OUTLINE void mac16_span(const PackedLayer *p, const Mac16Span *span, const Mac16Patch *patch, const char *from, int8_t *out) {
  /* Their loop loads the start of a window past the last, which must be in scratch. */
  const int has_nine = span->taps == OM_TAPS_IN_REGISTERS && (span->gap || span->step <= OM_TAPS_IN_REGISTERS);
  Mac16Lane *const low = has_nine ? mac16_nine_low : mac16_any_low, *const high = has_nine ? mac16_nine_high : mac16_any_high;
  const uint32_t *w = p->packed;
  for (int32_t left = p->windows.pixel_bytes; left > 0; left -= 4, from += 4) {
    const OmAnyWord *const even = span->strips, *const odd = even + OM_STRIP_WORDS;
    mac16_fill(patch, from, left);
    if (left >= 4 && p->channels == 1) {
      w = high(span, high(span, low(span, low(span, w, even, out), odd, out + 1), even, out + 2), odd, out + 3);
      out += 4;
      continue;
    }
    for (int32_t lane = 0; lane < om_min(left, 4); lane++) {
      for (int32_t i = 0; i < p->channels; i++) w = (lane & 2 ? high : low)(span, w, lane & 1 ? odd : even, out++);
    }
  }
}

/* `count` pixels of each of `lines` rows, from `at`. The padding is the same for all channels, so it is written once. */
OM_INLINE void mac16_depthwise_pixels(const PackedLayer *p, const OmSpot *at, int32_t count, int32_t lines, OmAnyWord *strips, int8_t *out) {
  const WindowWalk *const w = &p->windows;
  const int32_t spare_rows = (lines - 1) * w->rows.stride, height = w->rows.runs + spare_rows;
  const int32_t width = (count - 1) * w->columns.stride + w->columns.runs, dilation = w->rows.run_stride;
  const int32_t left = om_max(at->left, 0), columns = om_min(at->left + width, w->columns.size) - left;
  int32_t above = 0, rows = 0;
  for (int32_t row = 0, y = at->top; row < height && y < w->rows.size; row++, y += dilation) above += y < 0, rows += y >= 0;
  if (rows < height || columns < width) {
    const uint32_t zero_points = *(const uint8_t *)w->padding * 0x01010101u;
    for (OmAnyWord *to = strips, *const end = to + width * height; to != end; to++) mac16_put_tap(to, zero_points);
  }
  const int is_seen = rows > 0 && columns > 0;
  const int32_t step = w->columns.stride * height;
  const Mac16Span span = {strips, step, p->depth, w->output_bytes, lines * count * w->output_bytes, count,
                          4 * spare_rows, 4 * (step - OM_TAPS_IN_REGISTERS - 2 * spare_rows), 4 * (w->rows.stride - count * step - 2)};
  const Mac16Patch patch = {strips + (is_seen ? (left - at->left) * height + above : 0), is_seen ? rows : 0, columns, height,
                            dilation * w->line_bytes, w->pixel_bytes};
  mac16_span(p, &span, &patch, is_seen ? om_pixel(w, at->image, at->top + above * dilation, left) : at->image, out);
}

/* The output rows in a pair of strips. The first channels of several would overwrite other channels' inputs, unless
 * the output starts a whole number of pixels before the input. */
OM_INLINE int32_t mac16_strip_lines(const StripLayer *p, void *const *io) {
  const WindowWalk *const w = &p->layer.windows;
  const uintptr_t distance = (uintptr_t)io[0] - (uintptr_t)io[1];
  return distance < (uintptr_t)(w->pixels * w->output_bytes) && (int32_t)distance % w->pixel_bytes ? 1 : p->lines;
}

/* io: input, output, scratch. `channels` is the depth multiplier. */
OM_KERNEL int om_mac16_depthwise_s8(const StripLayer *strips, void *const *io) {
  const PackedLayer *const p = &strips->layer;
  const WindowWalk *const w = &p->windows;
  OmSpot at = om_first_spot(w, io[0]);
  int8_t *out = (int8_t *)io[1];
  const int32_t most_lines = mac16_strip_lines(strips, io);
  for (int32_t remaining = w->pixels; remaining > 0;) {
    const int32_t count = om_min(p->tile_pixels, (w->columns.end - at.left) / w->columns.stride);
    const int32_t lines = om_min(most_lines, (w->rows.end - at.top) / w->rows.stride);
    mac16_depthwise_pixels(p, &at, count, lines, (OmAnyWord *)io[2], out);
    remaining -= count * lines, out += count * lines * w->output_bytes;
    at.left += (count - 1) * w->columns.stride, at.top += (lines - 1) * w->rows.stride;
    om_move_spot(w, &at);
  }
  xtensa_activate(p, p->windows.output_bytes, (int8_t *)io[1]);
  return 0;
}
