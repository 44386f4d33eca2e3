/* What the ESP32s' layers share: requantization, and the walk over tiles of pixels.
 *
 * The assembly leaves the choice of registers to the compiler, so it suits the windowed ABI and call0. GCC may use
 * MAC16's accumulator, so no sum stays there between statements. It never uses m0 to m3 or the vector registers,
 * and it makes no zero-overhead loop round assembly. */
#ifndef OM_XTENSA_H
#define OM_XTENSA_H

#include "cores/common/packed_layers.h"

/* The ESP32-S2 has no MAC16. GCC says so from version 13; before that, its assembler does. */
#if defined(__GNUC__) && defined(__XTENSA__) && (!defined(__XCHAL_HAVE_MAC16) || __XCHAL_HAVE_MAC16)
#define OM_XTENSA 1
#else
#define OM_XTENSA 0
#endif

#ifdef __clang__
#define OM_MAC16_CLOBBERS "memory"
#else
#define OM_MAC16_CLOBBERS "memory", "acc"
#endif

/* These are the constants of common/requantization.py with one more bit, so that
 * the first rounding is part of the offset, and the product's low word is not needed. */
typedef struct {
  uint32_t bias, multiplier, offset;
  uint32_t shift; /* Only its low five bits count. */
} XtensaChannel;

#define OM_CHANNEL_WORDS 4

OM_INLINE XtensaChannel xtensa_channel(const uint32_t *words) {
  const XtensaChannel channel = {words[0], words[1], words[2], words[3]};
  return channel;
}

/* For the assembly of a channel's loop over pixels, which has set SAR: stores the output for `sum`. */
#define OM_XTENSA_OUTPUT                                                                                          \
  "addx4 %[sum], %[sum], %[bias]\n srai %[sign], %[sum], 31\n mulsh %[sum], %[sum], %[multiplier]\n"              \
  "addx2 %[sign], %[sign], %[offset]\n add %[sum], %[sum], %[sign]\n sra %[sum], %[sum]\n clamps %[sum], %[sum], 7\n" \
  "s8i %[sum], %[out], 0\n"
#define OM_XTENSA_CHANNEL(c) [bias] "r"((c).bias), [multiplier] "r"((c).multiplier), [offset] "r"((c).offset), [shift] "r"((c).shift)

OM_INLINE int8_t xtensa_requantize(uint32_t sum, XtensaChannel c) {
#if OM_XTENSA
  uint32_t sign;
  __asm__("addx4 %0, %0, %2\n srai %1, %0, 31\n mulsh %0, %0, %3\n addx2 %1, %1, %4\n ssr %5\n"
          "add %0, %0, %1\n sra %0, %0\n clamps %0, %0, 7"
          : "+&r"(sum), "=&r"(sign)
          : "r"(c.bias), "r"(c.multiplier), "r"(c.offset), "r"(c.shift));
  return (int8_t)sum;
#else
  const int32_t scaled = (int32_t)(4 * sum + c.bias), high = (int32_t)((int64_t)scaled * (int32_t)c.multiplier >> 32);
  return (int8_t)om_clamp((high + 2 * (scaled >> 31) + (int32_t)c.offset) >> (c.shift & 31), INT8_MIN, INT8_MAX);
#endif
}

/* A constant of each kernel, so that its branches vanish. The first two have the constants above. The others have
 * TFLM's bias, multiplier and shift, and their outputs may be int16. */
typedef enum { XTENSA_S8, XTENSA_U8, XTENSA_S8_UNFOLDED, XTENSA_S16 } XtensaFormat;

OM_INLINE int32_t xtensa_value_bytes(const PackedLayer *p, XtensaFormat format) { return format <= XTENSA_U8 ? 1 : p->value_bytes; }

OM_INLINE void xtensa_store(const PackedLayer *p, XtensaFormat format, int8_t *out, uint32_t sum, XtensaChannel c) {
  if (format == XTENSA_S8) {
    *out = xtensa_requantize(sum, c);
  } else if (format == XTENSA_U8) {
    *(uint8_t *)out = (uint8_t)(xtensa_requantize(sum, c) + 128);
  } else {
    om_store_unfolded(p, out, 0, sum + c.bias, (int32_t)c.multiplier, (int32_t)c.shift);
  }
}

/* A uint8 layer runs as int8. Its rows are made 128 less, and its weights are stored less an offset, which lies
 * above each channel's shift and multiplies the row's total. The totals lie just before the int8 layer's scratch. */
OM_INLINE uint32_t xtensa_offset_share(XtensaFormat format, XtensaChannel c, const char *scratch, int32_t index) {
  return format == XTENSA_U8 ? (uint32_t)((int32_t)c.shift >> 8) * ((const OmAnyWord *)(const void *)scratch)[~index] : 0;
}

/* `to` may be `from`. */
OM_OUTLINE void xtensa_make_signed(const PackedLayer *p, OmAnyWord *to, const OmAnyWord *from, char *scratch, int32_t index) {
  uint32_t total = 0;
  /* So many words cannot overflow a 16-bit half. */
  for (int32_t left = p->depth >> 2; left > 0; left -= 128) {
    const OmAnyWord *const end = from + om_min(left, 128);
    uint32_t halves = 0;
    do {
      const uint32_t word = *from++;
      *to++ = word ^ 0x80808080u;
      halves += (word & 0x00FF00FFu) + (word >> 8 & 0x00FF00FFu);
    } while (from != end);
    total += (halves & 0xFFFF) + (halves >> 16);
  }
  ((OmAnyWord *)(void *)scratch)[~index] = total;
}

/* Most activations clamp to their type's own range, so the others take a pass of their own. The clamp is int8's, and
 * `flip` makes that of uint8. */
OM_INLINE void xtensa_clamp_outputs(const PackedLayer *p, int32_t channels, int8_t *out, int8_t flip) {
  const int32_t low = p->clamp.min, high = p->clamp.max;
  if (low == INT8_MIN && high == INT8_MAX) return;
  /* The call may compute only some of each pixel's channels. */
  const int32_t pitch = p->windows.output_bytes;
  for (int32_t pixel = 0, pixels = p->windows.pixels; pixel < pixels; pixel++) {
    for (int8_t *at = out + pixel * pitch, *const end = at + channels; at != end; at++) *at = (int8_t)(om_clamp(*at ^ flip, low, high) ^ flip);
  }
}

OM_OUTLINE void xtensa_activate(const PackedLayer *p, int32_t channels, int8_t *out) { xtensa_clamp_outputs(p, channels, out, 0); }

/* Makes row `index` of the tile in scratch. The pixel's values are at `values` if that is not null. */
typedef void XtensaGather(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch);

/* Computes a group's channels for the tile's first `count` rows. */
typedef void XtensaMultiply(const PackedLayer *p, const uint32_t *weights, const uint32_t *constants, char *scratch,
                            int32_t count, int8_t *out);

/* As om_run_im2col, but for tiles of any size. io: input, output, scratch. */
OM_INLINE int xtensa_run_tiles(const PackedLayer *p, XtensaFormat format, const uint32_t *packed, void *const *io,
                               XtensaGather *gather, XtensaMultiply *multiply) {
  const WindowWalk *const w = &p->windows;
  const char *values = (const char *)io[0];
  char *const scratch = (char *)io[2] + (format == XTENSA_U8 ? (4 * p->tile_pixels + 15) & ~15 : 0);
  int8_t *out = (int8_t *)io[1];
  const int32_t row_bytes = format == XTENSA_S16 ? 2 * p->depth : p->depth;
  OmSpot at = om_first_spot(w, values);
  for (int32_t remaining = w->pixels; remaining > 0; remaining -= p->tile_pixels) {
    const int32_t count = om_min(remaining, p->tile_pixels);
    const OmSpot first = at;
    for (int32_t group = 0; group < w->groups; group++) {
      if (p->reads_in_place) {
        for (int32_t i = 0; i < count; i++, values += row_bytes) gather(p, values, &at, 0, i, scratch);
      } else {
        at = first;
        for (int32_t i = 0; i < count; i++, om_move_spot(w, &at)) gather(p, NULL, &at, group * w->run_bytes, i, scratch);
      }
      const uint32_t *const constants = p->constants + group * p->channels * OM_CHANNEL_WORDS;
      multiply(p, packed + group * p->group_words, constants, scratch, count, out + group * p->channels * xtensa_value_bytes(p, format));
    }
    out += count * w->output_bytes;
  }
  if (format == XTENSA_S8) xtensa_activate(p, p->channels * w->groups, (int8_t *)io[1]);
  if (format == XTENSA_U8) xtensa_clamp_outputs(p, p->channels * w->groups, (int8_t *)io[1], INT8_MIN);
  return 0;
}

/* `to` and `from` do not overlap. */
OM_INLINE void xtensa_copy(void *to, const void *from, size_t bytes) {
#if OM_XTENSA
  uint32_t value;
  if (((uintptr_t)to | (uintptr_t)from | bytes) & 3) {
    __asm__ volatile("loopnez %3, 1f\n l8ui %2, %1, 0\n addi %1, %1, 1\n s8i %2, %0, 0\n addi %0, %0, 1\n 1:"
                     : "+&r"(to), "+&r"(from), "=&r"(value) : "r"(bytes) : "memory");
  } else {
    __asm__ volatile("loopnez %3, 1f\n l32i %2, %1, 0\n addi %1, %1, 4\n s32i %2, %0, 0\n addi %0, %0, 4\n 1:"
                     : "+&r"(to), "+&r"(from), "=&r"(value) : "r"(bytes / 4) : "memory");
  }
#else
  memcpy(to, from, bytes);
#endif
}

#define OM_HIGH_BYTES 0xFF00FF00u

/* A word's first and third bytes, or its second and fourth, as the high bytes of two 16-bit numbers. */
OM_INLINE uint32_t xtensa_weight_pair(uint32_t word, int is_second) { return (is_second ? word : word << 8) & OM_HIGH_BYTES; }

OM_INLINE int32_t xtensa_half(uint32_t word, int is_high) { return (int16_t)(is_high ? word >> 16 : word); }

#endif
