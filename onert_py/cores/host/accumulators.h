/* What every weighted sum shares: adding one word of products to each lane, and writing the result. */
#include "cores/host/params/channels.h"

#ifdef HAS_DOT8
#define HAS_ROW_DOT8
#endif

/* Always a constant where it is used, so each format gets loops of its own. */
typedef enum {
  DOT8,   /* bytes in, bytes out */
  DOT16,  /* bytes widened to int16, bytes out */
  HALVES, /* int16 operands, int16 out */
  WIDE,   /* the same, with 64-bit accumulators */
  FLOAT,
  ACC8,  /* bytes in, plain 32-bit accumulators out */
  ACC16  /* the same, from int16 */
} Format;

INLINE int gives_acc(Format format) { return format == ACC8 || format == ACC16; }
INLINE int has_byte_output(Format format) { return format == DOT8 || format == DOT16; }

/* `Channels`, as the WIDE format fills it. */
typedef struct {
  int64_t bias[LANES], multiplier[LANES], shift[LANES];
} WideChannels;

/* fixedpoint.requantize, after any left shift, of a value to which 2**31 has been added. */
INLINE Words requantize(Words x, const Channels *channels) {
  const Words tie = shift_right_or_clear(x, channels->sign_shift);
  return plus(high_products(x, channels), tie) >> channels->right_shift;
}

INLINE Words shift_biased_left(Words x, const Channels *channels) {
  return shift_left(x ^ INT32_MIN, channels->left_shift) ^ INT32_MIN;
}

/* `OutputRange`, ready in registers. */
typedef struct {
  Words offset, low, high, flip;
} Output;

INLINE Words splat_bytes(int32_t byte) { return splat((int32_t)((uint8_t)byte * 0x01010101u)); }

/* uint8 values are packed as int8, and then flipped. */
INLINE Output byte_output(const OutputRange *range) {
  const int32_t flip = range->is_unsigned ? 128 : 0;
  return (Output){splat((int32_t)((uint16_t)(range->offset - flip) * 0x00010001u)), splat_bytes(range->clamp.min - flip),
                  splat_bytes(range->clamp.max - flip), splat_bytes(flip)};
}

INLINE Output output_of(const OutputRange *range, Format format) {
  if (format == FLOAT) return (Output){.low = splat_word(&range->float_clamp.min), .high = splat_word(&range->float_clamp.max)};
  if (has_byte_output(format)) return byte_output(range);
  return (Output){.offset = splat(range->offset), .low = splat(range->clamp.min - range->offset),
                  .high = splat(range->clamp.max - range->offset)};
}

INLINE Words first_acc(const Channels *channels, Format format) {
  return format == WIDE ? splat(0) : channels->bias;
}

INLINE Words accumulate(Words acc, Words x, Words w, Format format) {
#ifdef HAS_ROW_DOT8
  if (format == DOT8 || format == ACC8) return dot8(acc, x, w);
#endif
  if (format == FLOAT) return multiply_add(acc, x, w);
  return dot16(acc, x, w);
}

INLINE Words requantize_wide(const int64_t *acc, const Channels *channels) {
  const WideChannels *wide = (const WideChannels *)channels;
  int32_t scaled[LANES];
  for (int lane = 0; lane < LANES; ++lane) {
    const uint64_t product =
        ((uint64_t)acc[lane] + (uint64_t)wide->bias[lane]) * (uint64_t)wide->multiplier[lane];
    /* Shifting in two steps rounds without a constant. */
    scaled[lane] = (int32_t)((((int64_t)product >> (wide->shift[lane] - 1)) + 1) >> 1);
  }
  return load_words(scaled);
}

INLINE Words requantize_widened(Words acc, const Channels *channels) {
  int64_t widened[LANES];
  for (int lane = 0; lane < LANES; ++lane) widened[lane] = acc[lane];
  return requantize_wide(widened, channels);
}

#ifdef HAS_FLOORS
INLINE Words requantize_in_floats(Words acc, const Channels *c, int heeds_sign) {
  const Floats x = to_floats(acc), half = heeds_sign ? by_sign((Floats)acc, c->below, c->above) : c->above;
  return floored(fused_down(x, c->coarse, fused_down(x, c->fine, half)));
}
#endif

/* Brings `count` sums of the same channels, `step` apart, to the output's scale. They get no offset or clamp yet. */
INLINE void scale_acc(Words *acc, int count, int step, const Channels *channels, Format format) {
  if (format == FLOAT || gives_acc(format)) return;
#define EACH_SUM(result)                             \
  UNROLL for (int i = 0; i < count; ++i) {           \
    const Words x = acc[i * step];                   \
    acc[i * step] = result;                          \
  }
  const int32_t requantization = channels->requantization[0];
  if (format == WIDE) {
    EACH_SUM(requantize_widened(x, channels))
#ifdef HAS_FLOORS
  } else if (has_byte_output(format) && __builtin_expect(requantization == IN_FLOATS_FROM_ZERO, 1)) {
    EACH_SUM(requantize_in_floats(x, channels, 0))
  } else if (has_byte_output(format) && requantization == IN_FLOATS) {
    EACH_SUM(requantize_in_floats(x, channels, 1))
#endif
  } else {
    if (__builtin_expect(requantization == IN_INTEGERS_SHIFTED, 0)) EACH_SUM(shift_biased_left(x, channels))
    EACH_SUM(requantize(x, channels))
  }
}

INLINE Words byte_values(const Words *four, const Output *output) {
  return minimum_bytes(maximum_bytes(pack_values(four, output->offset), output->low),
                       output->high) ^ output->flip;
}

/* Writes a tile of scaled accumulators, [rows][vectors], with `n` outputs in each row. Reads up to 3 vectors
 * more. */
INLINE void store_tile(void *out, const ptrdiff_t *row_starts, const Words *tile, int rows, int vectors, int32_t n,
                       const Output *output, Format format) {
  /* Bytes are packed four vectors at a time, and stored in the largest pieces that stay within a row. */
  const int piece = !has_byte_output(format) ? 1 : vectors % 4 == 0 ? 4 : vectors % 2 == 0 ? 2 : 1;
  Words quantized = {0};
  UNROLL for (int i = 0; i < rows * vectors; i += piece) {
    const int v = i % vectors;
    const ptrdiff_t at = row_starts[i / vectors] + v * LANES;
    const int32_t count = v + piece < vectors ? piece * LANES : n - v * LANES;
    if (format == FLOAT) {
      const Floats clamped = clamp_floats((Floats)tile[i], (Floats)output->low, (Floats)output->high);
      store_words((float *)out + at, (Words)clamped, count);
    } else if (gives_acc(format)) {
      store_words((int32_t *)out + at, tile[i], count);
    } else if (has_byte_output(format)) {
      if (i % 4 == 0) quantized = byte_values(tile + i, output);
      store_quarters((int8_t *)out + at, quantized, i % 4, piece, count);
    } else {
      store_halves((int16_t *)out + at, minimum(maximum(tile[i], output->low), output->high) + output->offset, count);
    }
  }
}

/* Defines a kernel for each format from `body(params, io, format)`. */
#define KERNEL_FOR(name, Params, body, format)  \
  KERNEL(name)(const Params *p, void *const *io) { \
    body(p, io, format);                        \
    return 0;                                   \
  }
/* The same for one whose channels may be requantized in floats. */
#ifdef HAS_FLOORS
#define FLOORING_KERNEL_FOR(name, Params, body, format) \
  KERNEL(name)(const Params *p, void *const *io) {      \
    const unsigned saved = start_flooring();            \
    body(p, io, format);                                \
    stop_flooring(saved);                               \
    return 0;                                           \
  }
#else
#define FLOORING_KERNEL_FOR KERNEL_FOR
#endif
#define KERNELS(body, Params)                     \
  FLOORING_KERNEL_FOR(body##_dot16, Params, body, DOT16)   \
  KERNEL_FOR(body##_halves, Params, body, HALVES) \
  KERNEL_FOR(body##_wide, Params, body, WIDE)     \
  KERNEL_FOR(body##_float, Params, body, FLOAT)
