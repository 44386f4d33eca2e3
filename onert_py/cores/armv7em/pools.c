/* Pools and reductions for the DSP cores. Quantized values go a word of channels at a time, so a pixel must
 * fill one. */
#include "dsp.h"
#include "kernels/portable/layers/pool.h"

/* This many quantized values can be summed in 16 bits. */
#define OM_DSP_MOST_TERMS 256

#if OM_HAS_DSP
#define OM_DSP_GREATER(subtract) __asm__(subtract " %1, %0, %2\n sel %0, %0, %2" : "+r"(best), "=&r"(difference) : "r"(word) : "cc")

OM_INLINE uint32_t om_dsp_greatest(uint32_t best, uint32_t word, int type) {
  uint32_t difference;
  if (type == OM_DSP_S8) OM_DSP_GREATER("ssub8");
  if (type == OM_DSP_U8) OM_DSP_GREATER("usub8");
  if (type == OM_DSP_S16) OM_DSP_GREATER("ssub16");
  return best;
}

/* Adds bytes 0 and 2 to the halves of `acc[0]`, and bytes 1 and 3 to those of `acc[1]`. */
OM_INLINE void om_dsp_add_bytes(uint32_t *acc, uint32_t word, int type) {
  if (type == OM_DSP_S8)
    __asm__("sxtab16 %0, %0, %2\n sxtab16 %1, %1, %2, ror #8" : "+&r"(acc[0]), "+r"(acc[1]) : "r"(word));
  if (type == OM_DSP_U8)
    __asm__("uxtab16 %0, %0, %2\n uxtab16 %1, %1, %2, ror #8" : "+&r"(acc[0]), "+r"(acc[1]) : "r"(word));
}
#else
OM_INLINE uint32_t om_dsp_greatest(uint32_t best, uint32_t word, int type) {
  const uint32_t flip = type == OM_DSP_U8 ? 0x80808080u : 0;
  uint32_t greatest = 0;
  for (uint32_t lane = type == OM_DSP_S16 ? 0xFFFF : 0xFF, up = type == OM_DSP_S16 ? 16 : 24; lane; lane <<= type == OM_DSP_S16 ? 16 : 8) {
    greatest |= ((int32_t)(((best ^ flip) & lane) << up) > (int32_t)(((word ^ flip) & lane) << up) ? best : word) & lane;
    up -= type == OM_DSP_S16 ? 16 : 8;
  }
  return greatest;
}

OM_INLINE int32_t om_dsp_byte(uint32_t word, int type) { return type == OM_DSP_S8 ? (int8_t)word : (uint8_t)word; }

OM_INLINE void om_dsp_add_bytes(uint32_t *acc, uint32_t word, int type) {
  for (int i = 0; i < 2; i++) {
    const uint32_t low = (uint32_t)om_dsp_byte(word >> 8 * i, type), high = (uint32_t)om_dsp_byte(word >> (8 * i + 16), type);
    acc[i] = ((acc[i] + low) & 0xFFFF) | ((acc[i] & 0xFFFF0000u) + (high << 16));
  }
}
#endif

OM_INLINE uint32_t om_dsp_repeated(int32_t quantized, int type) {
  return type == OM_DSP_S16 ? (uint16_t)quantized * 0x10001u : (uint8_t)quantized * 0x1010101u;
}

OM_INLINE uint32_t om_dsp_least(uint32_t a, uint32_t b, int type) { return a ^ b ^ om_dsp_greatest(a, b, type); }

/* The greatest values in `words` words, which is 1, 2 or 4, within the activation's range. */
OM_INLINE void om_dsp_max_words(const PoolWindow *w, const char *x, uint32_t lowest, uint32_t highest, int words, int type, char *out) {
  const size_t size = type == OM_DSP_S16 ? 2 : 1, pixel_bytes = w->column_stride * size;
  uint32_t a = lowest, b = lowest, c = lowest, d = lowest;
  size_t rows = w->rows, offset = 0;
  do {
    const size_t end = offset + w->columns * pixel_bytes;
    size_t at = offset;
    do {
      a = om_dsp_greatest(a, om_dsp_load(x + at), type);
      if (words > 1) b = om_dsp_greatest(b, om_dsp_load(x + at + 4), type);
      if (words > 2) c = om_dsp_greatest(c, om_dsp_load(x + at + 8), type), d = om_dsp_greatest(d, om_dsp_load(x + at + 12), type);
    } while ((at += pixel_bytes) != end);
    offset += w->row_stride * size;
  } while (--rows);
  om_dsp_put(out, om_dsp_least(a, highest, type));
  if (words > 1) om_dsp_put(out + 4, om_dsp_least(b, highest, type));
  if (words > 2) om_dsp_put(out + 8, om_dsp_least(c, highest, type)), om_dsp_put(out + 12, om_dsp_least(d, highest, type));
}

/* The last word steps back over the one before, if it has to. */
OM_INLINE void om_dsp_max_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const char *x, char *out, int type) {
  const uint32_t lowest = om_dsp_repeated(p->clamp.min, type), highest = om_dsp_repeated(p->clamp.max, type);
  size_t left = type == OM_DSP_S16 ? 2 * channels : channels;
  for (; left >= 16; left -= 16, x += 16, out += 16) om_dsp_max_words(w, x, lowest, highest, 4, type, out);
  if (left & 8) om_dsp_max_words(w, x, lowest, highest, 2, type, out), left -= 8, x += 8, out += 8;
  for (size_t bytes; left; left -= bytes, x += bytes, out += bytes) {
    bytes = left < 4 ? left : 4;
    om_dsp_max_words(w, x + bytes - 4, lowest, highest, 1, type, out + bytes - 4);
  }
}

typedef struct {
  int32_t a, b, c, d;
} OmDspSums;

/* Four channels of up to OM_DSP_MOST_TERMS pixels. */
OM_INLINE OmDspSums om_dsp_sum_word(const PoolWindow *w, const char *x, size_t rows, size_t columns, int type) {
  const size_t line_bytes = columns * w->column_stride;
  uint32_t acc[2] = {0, 0};
  size_t offset = 0;
  do {
    size_t at = offset;
    do om_dsp_add_bytes(acc, om_dsp_load(x + at), type);
    while ((at += w->column_stride) != offset + line_bytes);
    offset += w->row_stride;
  } while (--rows);
  const OmDspSums of_signed = {(int16_t)acc[0], (int16_t)acc[1], (int32_t)acc[0] >> 16,
      (int32_t)acc[1] >> 16};
  const OmDspSums of_unsigned = {(uint16_t)acc[0], (uint16_t)acc[1], (int32_t)(acc[0] >> 16),
      (int32_t)(acc[1] >> 16)};
  return type == OM_DSP_S8 ? of_signed : of_unsigned;
}

/* Four channels of any window. */
OM_INLINE OmDspSums om_dsp_sum_window(const PoolWindow *w, const char *x, int type) {
  const size_t rows = w->rows * w->columns <= OM_DSP_MOST_TERMS ? w->rows : 1;
  OmDspSums totals = {0, 0, 0, 0};
  for (size_t row = 0; row < w->rows; row += rows) {
    for (size_t column = 0; column < w->columns; column += OM_DSP_MOST_TERMS) {
      const size_t columns = w->columns - column < OM_DSP_MOST_TERMS ? w->columns - column : OM_DSP_MOST_TERMS;
      const OmDspSums acc = om_dsp_sum_word(w, x + row * w->row_stride + column * w->column_stride, rows,
                                            columns, type);
      totals.a += acc.a, totals.b += acc.b, totals.c += acc.c, totals.d += acc.d;
    }
  }
  return totals;
}

/* The last word steps back over the one before, if it has to. */
OM_INLINE void om_dsp_sum_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const char *x, char *out, int type) {
  for (size_t next = 0; next < channels; next += 4) {
    const size_t first = next + 4 < channels ? next : channels - 4;
    const OmDspSums acc = om_dsp_sum_window(w, x + first, type);
    const int32_t totals[4] = {acc.a, acc.b, acc.c, acc.d};
    uint32_t quantized = 0;
    for (int i = 0; i < 4; i++)
      quantized |= (uint32_t)(uint8_t)pooled_value(p, totals[i], (int32_t)(w->rows * w->columns)) << 8 * i;
    om_dsp_put(out + first, quantized);
  }
}

/* Halves round away from zero. */
OM_INLINE uint32_t om_dsp_average(int32_t sum, int32_t taps) { return (uint8_t)((2 * sum + ((sum >> 31) | 1) * taps) / (2 * taps)); }

/* For a window of up to OM_DSP_MOST_TERMS pixels. An average pool has no offsets. */
OM_INLINE void om_dsp_average_pixel(const PoolParams *p, const PoolWindow *window, size_t channels, const char *x, char *out, int type) {
  const uint32_t lowest = om_dsp_repeated(p->clamp.min, type), highest = om_dsp_repeated(p->clamp.max, type);
  const PoolWindow w = *window;
  const int32_t taps = (int32_t)(w.rows * w.columns);
  for (size_t next = 0; next < channels; next += 4) {
    const size_t first = next + 4 < channels ? next : channels - 4;
    const OmDspSums acc = om_dsp_sum_word(&w, x + first, w.rows, w.columns, type);
    const uint32_t quantized = om_dsp_average(acc.a, taps) | om_dsp_average(acc.b, taps) << 8
        | om_dsp_average(acc.c, taps) << 16 | om_dsp_average(acc.d, taps) << 24;
    om_dsp_put(out + first, om_dsp_least(om_dsp_greatest(quantized, lowest, type), highest, type));
  }
}

/* `lanes` is a constant, up to 4. NaN is never the greatest. */
OM_INLINE void om_dsp_max_floats(const PoolParams *p, const PoolWindow *w, const float *x, int lanes, float *out) {
  const float high = p->float_clamp.max;
  float a = p->float_clamp.min, b = a, c = a, d = a;
  size_t rows = w->rows, offset = 0;
  do {
    const size_t end = offset + w->columns * w->column_stride;
    size_t at = offset;
    do {
      if (x[at] > a) a = x[at];
      if (lanes > 1 && x[at + 1] > b) b = x[at + 1];
      if (lanes > 2 && x[at + 2] > c) c = x[at + 2];
      if (lanes > 3 && x[at + 3] > d) d = x[at + 3];
    } while ((at += w->column_stride) != end);
    offset += w->row_stride;
  } while (--rows);
  out[0] = a < high ? a : high;
  if (lanes > 1) out[1] = b < high ? b : high;
  if (lanes > 2) out[2] = c < high ? c : high;
  if (lanes > 3) out[3] = d < high ? d : high;
}

OM_INLINE void om_dsp_max_float_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const float *x, float *out) {
  for (; channels >= 4; channels -= 4, x += 4, out += 4) om_dsp_max_floats(p, w, x, 4, out);
  if (channels == 3) om_dsp_max_floats(p, w, x, 3, out);
  if (channels == 2) om_dsp_max_floats(p, w, x, 2, out);
  if (channels == 1) om_dsp_max_floats(p, w, x, 1, out);
}

/* `pixel` is a call with the arguments of a `PoolLanes`. */
#define OM_DSP_POOL(kernel, Type, size, pixel)                                                               \
  OM_OUTLINE void kernel##_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const void *input, void *output) { \
    const Type *const x = (const Type *)input;                                                               \
    Type *const out = (Type *)output;                                                                        \
    pixel;                                                                                                   \
  }                                                                                                          \
  OM_KERNEL int kernel(const PoolParams *p, void *const *io) { return om_run_pool(p, io, size, kernel##_pixel, 1); }

OM_DSP_POOL(om_dsp_max_pool_s8, char, 1, om_dsp_max_pixel(p, w, channels, x, out, OM_DSP_S8))
OM_DSP_POOL(om_dsp_max_pool_u8, char, 1, om_dsp_max_pixel(p, w, channels, x, out, OM_DSP_U8))
OM_DSP_POOL(om_dsp_max_pool_s16, char, 2, om_dsp_max_pixel(p, w, channels, x, out, OM_DSP_S16))
OM_DSP_POOL(om_dsp_max_pool_f32, float, 4, om_dsp_max_float_pixel(p, w, channels, x, out))
OM_DSP_POOL(om_dsp_average_pool_s8, char, 1, om_dsp_average_pixel(p, w, channels, x, out, OM_DSP_S8))
OM_DSP_POOL(om_dsp_average_pool_u8, char, 1, om_dsp_average_pixel(p, w, channels, x, out, OM_DSP_U8))
OM_DSP_POOL(om_dsp_sum_pool_s8, char, 1, om_dsp_sum_pixel(p, w, channels, x, out, OM_DSP_S8))
OM_DSP_POOL(om_dsp_sum_pool_u8, char, 1, om_dsp_sum_pixel(p, w, channels, x, out, OM_DSP_U8))
