/* Integer convolutions and dense layers with MAC16, which adds one 16-bit product and loads one word in an instruction.
 *
 * Bytes are not widened one by one. Two weights are a 16-bit number W = 256 * w0 + (w1 + 128), and two inputs
 * give X = 256 * x1 and Y = 256 * ~x1 + (x0 + 128). Then
 *
 *     W * X + (W & 0xFF00) * Y = 256 * (w0 * x0 + w1 * x1 + 128 * x1 - 128 * w0)
 *
 * so one AND prepares four weights. The bias takes back the last term, and each row's `start` the one before it.
 * Scratch holds the starts, the rows as words of X and of Y in turn, and one channel's weights with their ANDs.
 *
 * int16 rows are used as they are, with a start of 0, and each weight becomes the high byte of a 16-bit number. */
#include "mac16.h"

#define OM_LEAST_PIXELS_TO_WIDEN 3
#define OM_INPUT_FLIP 0xFF80FF80u

/* Returns the row's start. `from` may be the second half of `row`. */
OM_INLINE uint32_t mac16_widen_row(OmAnyWord *row, const OmAnyWord *from, int32_t words) {
  uint32_t start = 0;
#if OM_XTENSA
  uint32_t x;
  __asm__ volatile(OM_MAC16_CLEAR("%[words]")
                   "loopnez %[words], 1f\n"
                   "l32i %[y], %[from], 0\n addi %[from], %[from], 4\n and %[x], %[y], %[mask]\n xor %[y], %[y], %[flip]\n"
                   "s32i %[x], %[row], 0\n s32i %[y], %[row], 4\n addi %[row], %[row], 8\n"
                   "mula.aa.ll %[x], %[flip]\n mula.aa.hl %[x], %[flip]\n"
                   "1:" OM_MAC16_READ("%[y]", "%[x]")
                   : [y] "=&r"(start), [x] "=&r"(x), [row] "+&r"(row), [from] "+&r"(from)
                   : [words] "r"(words), [mask] "r"(OM_HIGH_BYTES), [flip] "r"(OM_INPUT_FLIP)
                   : OM_MAC16_CLOBBERS);
#else
  for (; words > 0; words--, row += 2) {
    const uint32_t x = *from++;
    row[0] = x & OM_HIGH_BYTES, row[1] = x ^ OM_INPUT_FLIP;
    start += mac16_products(row[0], OM_INPUT_FLIP);
  }
#endif
  return start;
}

/* With the weights as they are in flash: three instructions for two products. */
OM_INLINE uint32_t mac16_dot(const OmAnyWord *row, const uint32_t *w, int32_t words) {
  uint32_t sum = 0;
#if OM_XTENSA
  __asm__ volatile("addi %[w], %[w], -4\n addi %[row], %[row], -4\n ldinc m2, %[w]\n ldinc m0, %[row]\n"
                   OM_MAC16_CLEAR("%[words]")
                   "loopnez %[words], 1f\n"
                   "rsr.m2 %[sum]\n mula.dd.ll.ldinc m1, %[row], m0, m2\n mula.dd.hh.ldinc m2, %[w], m0, m2\n"
                   "and %[sum], %[sum], %[mask]\n mula.da.ll.ldinc m0, %[row], m1, %[sum]\n mula.da.hh m1, %[sum]\n"
                   "1:" OM_MAC16_READ("%[sum]", "%[w]")
                   : [sum] "=&r"(sum), [row] "+&r"(row), [w] "+&r"(w)
                   : [words] "r"(words), [mask] "r"(OM_HIGH_BYTES)
                   : OM_MAC16_CLOBBERS);
#else
  for (; words > 0; words--, row += 2, w++) sum += mac16_products(row[0], *w) + mac16_products(row[1], *w & OM_HIGH_BYTES);
#endif
  return sum;
}

/* The first word comes again at the end, so that each row's loop leaves the next one's operands loaded. */
OM_INLINE void mac16_widen_weights(OmAnyWord *to, const uint32_t *w, int32_t words) {
  to[2 * words] = *w;
#if OM_XTENSA
  uint32_t word;
  __asm__ volatile("loopnez %[words], 1f\n"
                   "l32i %[word], %[w], 0\n addi %[w], %[w], 4\n s32i %[word], %[to], 0\n"
                   "and %[word], %[word], %[mask]\n s32i %[word], %[to], 4\n addi %[to], %[to], 8\n 1:"
                   : [word] "=&r"(word), [to] "+&r"(to), [w] "+&r"(w)
                   : [words] "r"(words), [mask] "r"(OM_HIGH_BYTES)
                   : "memory");
#else
  for (; words > 0; words--, to += 2, w++) to[0] = *w, to[1] = *w & OM_HIGH_BYTES;
#endif
}

OM_INLINE void mac16_widen_weights_s16(OmAnyWord *to, const uint32_t *w, int32_t words) {
  to[2 * words] = xtensa_weight_pair(*w, 0);
  for (const uint32_t *const end = w + words; w != end; w++, to += 2) {
    const uint32_t word = *w;
    to[0] = xtensa_weight_pair(word, 0), to[1] = xtensa_weight_pair(word, 1);
  }
}

OM_INLINE OmAnyWord *mac16_row(const PackedLayer *p, char *scratch, int32_t index) {
  return (OmAnyWord *)(void *)(scratch + 4 * p->tile_pixels + index * p->im2col_row_bytes);
}

OM_OUTLINE void mac16_im2col(const PackedLayer *p, const OmSpot *at, int32_t skip, char *to) {
  om_copy_im2col_row(&p->windows, at, skip, to, p->windows.run_bytes, xtensa_copy);
}

/* The pixel's bytes where they lie, or else in `staged`. */
OM_INLINE const OmAnyWord *mac16_aligned_values(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, char *staged) {
  if (!values) {
    mac16_im2col(p, at, skip, staged), values = staged;
  } else if ((uintptr_t)values & 3) {
    xtensa_copy(staged, values, (size_t)p->depth), values = staged;
  }
  return (const OmAnyWord *)(const void *)values;
}

OM_INLINE void mac16_gather(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  OmAnyWord *const row = mac16_row(p, scratch, index);
  const OmAnyWord *const from = mac16_aligned_values(p, values, at, skip, (char *)row + p->depth);
  ((OmAnyWord *)(void *)scratch)[index] = mac16_widen_row(row, from, p->depth >> 2);
}

OM_INLINE void mac16_gather_u8(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  char *const staged = (char *)mac16_row(p, scratch, index) + p->depth;
  xtensa_make_signed(p, (OmAnyWord *)(void *)staged, mac16_aligned_values(p, values, at, skip, staged), scratch, index);
  mac16_gather(p, staged, at, skip, index, scratch);
}

OM_INLINE void mac16_gather_s16(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  char *const row = (char *)mac16_row(p, scratch, index);
  if (values) {
    xtensa_copy(row, values, (size_t)p->im2col_row_bytes);
  } else {
    mac16_im2col(p, at, skip, row);
  }
  ((OmAnyWord *)(void *)scratch)[index] = 0;
}

/* Every channel of row `index`. `w` and `k` are the first one's weights and constants. */
OM_INLINE void mac16_pixel(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch,
                           int32_t index, int8_t *out) {
  const int32_t words = p->depth >> 2, size = xtensa_value_bytes(p, format);
  const OmAnyWord *const row = mac16_row(p, scratch, index), start = ((const OmAnyWord *)(void *)scratch)[index];
  for (int8_t *const end = out + p->channels * size; out != end; out += size, w += words, k += OM_CHANNEL_WORDS) {
    const uint32_t sum = format == XTENSA_S16 ? mac16_dot_s16(row, w, words) : start + mac16_dot(row, w, words);
    const XtensaChannel channel = xtensa_channel(k);
    xtensa_store(p, format, out, sum + xtensa_offset_share(format, channel, scratch, index), channel);
  }
}

/* One channel of the first `count` rows. */
OM_INLINE void mac16_channel(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch,
                             int32_t count, int8_t *out) {
  const int32_t words = p->depth >> 2, pitch = p->windows.output_bytes;
  OmAnyWord *const widened = mac16_row(p, scratch, p->tile_pixels);
  if (format == XTENSA_S16) {
    mac16_widen_weights_s16(widened, w, words);
  } else {
    mac16_widen_weights(widened, w, words);
  }
  const XtensaChannel channel = xtensa_channel(k);
  const OmAnyWord *start = (const OmAnyWord *)(void *)scratch, *const end = start + count;
  const OmAnyWord *row = mac16_first_row(start + p->tile_pixels, widened);
  int32_t index = 0;
  do {
    const uint32_t sum = mac16_next_dot(&row, widened, words);
    xtensa_store(p, format, out, sum + *start + xtensa_offset_share(format, channel, scratch, index++), channel);
    out += pitch;
  } while (++start != end);
}

typedef void Mac16Loop(const PackedLayer *p, const uint32_t *w, const uint32_t *k, char *scratch, int32_t n, int8_t *out);

OM_INLINE void mac16_multiply(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch,
                              int32_t count, int8_t *out, Mac16Loop *pixel, Mac16Loop *channel) {
  if (count < OM_LEAST_PIXELS_TO_WIDEN) {
    for (int32_t i = 0; i < count; i++) pixel(p, w, k, scratch, i, out + i * p->windows.output_bytes);
    return;
  }
  const int32_t words = p->depth >> 2, size = xtensa_value_bytes(p, format);
  for (int8_t *const end = out + p->channels * size; out != end; out += size, w += words, k += OM_CHANNEL_WORDS)
    channel(p, w, k, scratch, count, out);
}

/* Each loop is a function of its own, so that all it needs stays in registers. */
#define OM_MAC16_LOOP(name, call)                                                                                      \
  OM_OUTLINE void name(const PackedLayer *p, const uint32_t *w, const uint32_t *k, char *scratch, int32_t n, int8_t *out) { \
    call;                                                                                                              \
  }

#define OM_MAC16_TILES(kernel, format, gather)                                                                         \
  OM_MAC16_LOOP(kernel##_pixel, mac16_pixel(p, format, w, k, scratch, n, out))                                         \
  OM_MAC16_LOOP(kernel##_channel, mac16_channel(p, format, w, k, scratch, n, out))                                     \
  OM_MAC16_LOOP(kernel##_multiply, mac16_multiply(p, format, w, k, scratch, n, out, kernel##_pixel, kernel##_channel)) \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) {                                                        \
    return xtensa_run_tiles(p, format, p->packed, io, gather, kernel##_multiply);                                      \
  }

OM_MAC16_TILES(om_mac16_tiles_s8, XTENSA_S8, mac16_gather)
OM_MAC16_TILES(om_mac16_tiles_u8, XTENSA_U8, mac16_gather_u8)
OM_MAC16_TILES(om_mac16_tiles_s8_unfolded, XTENSA_S8_UNFOLDED, mac16_gather)
OM_MAC16_TILES(om_mac16_tiles_s16_unfolded, XTENSA_S16, mac16_gather_s16)

/* Four-bit weights, for too few pixels to widen them. Each is stored 8 more, and a word has eight. Masks take the
 * nibbles where they lie, so the row's values are 256, 16, 1 and 1 times over, and every product is 256 times over.
 * All but the first kind of value are 128 more. The bias and the row's start take all of that back. */
#define OM_LOW_BYTES 0x00FF00FFu
#define OM_NIBBLES(k) (0x000F000Fu << 4 * (k))

OM_INLINE void mac16_gather_s4(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  OmAnyWord *row = mac16_row(p, scratch, index);
  const OmAnyWord *from = mac16_aligned_values(p, values, at, skip, (char *)row + p->depth);
  uint32_t total = 0;
  for (const OmAnyWord *const end = from + (p->depth >> 2); from != end; from += 2, row += 4) {
    const uint32_t word = from[0], first = word ^ 0x80808080u, second = from[1] ^ 0x80808080u;
    const uint32_t a = first & OM_LOW_BYTES, b = second & OM_LOW_BYTES, c = second >> 8 & OM_LOW_BYTES;
    const uint32_t halves = a + b + c + (first >> 8 & OM_LOW_BYTES);
    row[0] = word & OM_HIGH_BYTES, row[1] = a << 4, row[2] = b, row[3] = c;
    total += (halves & 0xFFFF) + (halves >> 16);
  }
  ((OmAnyWord *)(void *)scratch)[index] = 0 - 8 * total;
}

/* Seven instructions for four products. */
OM_INLINE uint32_t mac16_dot_s4(const OmAnyWord *row, const uint32_t *w, int32_t words) {
  uint32_t sum = 0;
#if OM_XTENSA
  uint32_t pair;
  __asm__ volatile("addi %[w], %[w], -4\n addi %[row], %[row], -4\n ldinc m2, %[w]\n ldinc m0, %[row]\n"
                   OM_MAC16_CLEAR("%[words]")
                   "loopnez %[words], 1f\n"
                   "rsr.m2 %[word]\n and %[pair], %[word], %[first]\n"
                   "mula.da.ll.ldinc m1, %[row], m0, %[pair]\n mula.da.hh.ldinc m2, %[w], m0, %[pair]\n"
                   "and %[pair], %[word], %[second]\n mula.da.ll.ldinc m0, %[row], m1, %[pair]\n mula.da.hh m1, %[pair]\n"
                   "and %[pair], %[word], %[third]\n mula.da.ll.ldinc m1, %[row], m0, %[pair]\n mula.da.hh m0, %[pair]\n"
                   "srli %[pair], %[word], 4\n and %[pair], %[pair], %[third]\n"
                   "mula.da.ll.ldinc m0, %[row], m1, %[pair]\n mula.da.hh m1, %[pair]\n"
                   "1:" OM_MAC16_READ("%[word]", "%[w]")
                   : [word] "=&r"(sum), [pair] "=&r"(pair), [row] "+&r"(row), [w] "+&r"(w)
                   : [words] "r"(words), [first] "r"(OM_NIBBLES(0)), [second] "r"(OM_NIBBLES(1)), [third] "r"(OM_NIBBLES(2))
                   : OM_MAC16_CLOBBERS);
#else
  for (; words > 0; words--, row += 4, w++) {
    for (int k = 0; k < 3; k++) sum += mac16_products(row[k], *w & OM_NIBBLES(k));
    sum += mac16_products(row[3], *w >> 4 & OM_NIBBLES(2));
  }
#endif
  return sum;
}

/* Every channel of the tile's one row. */
OM_INLINE void mac16_pixel_s4(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch, int8_t *out) {
  const int32_t words = p->depth >> 3, size = xtensa_value_bytes(p, format);
  const OmAnyWord *const row = mac16_row(p, scratch, 0), start = *(const OmAnyWord *)(void *)scratch;
  for (int8_t *const end = out + p->channels * size; out != end; out += size, w += words, k += OM_CHANNEL_WORDS) {
    const uint32_t sum = start + mac16_dot_s4(row, w, words);
    xtensa_store(p, format, out, sum, xtensa_channel(k));
  }
}

#define OM_MAC16_ROWS_S4(kernel, format)                                                    \
  OM_MAC16_LOOP(kernel##_pixel, ((void)n, mac16_pixel_s4(p, format, w, k, scratch, out)))   \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) {                             \
    return xtensa_run_tiles(p, format, p->packed, io, mac16_gather_s4, kernel##_pixel);     \
  }

OM_MAC16_ROWS_S4(om_mac16_rows_s4, XTENSA_S8)
OM_MAC16_ROWS_S4(om_mac16_rows_unfolded_s4, XTENSA_S8_UNFOLDED)
