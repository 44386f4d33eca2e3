/* The vector types, and what needs no particular instruction. The including file defines LANES and ISA,
 * and IN_REGISTER, the constraint of a vector that assembly changes.
 *
 * An instruction set then supplies these, on vectors of LANES 32-bit words:
 *   dot16(acc, x, w)          adds the two int16 products in each word
 *   dot8(acc, x, w)           adds the four byte products in each word, if it defines HAS_DOT8, or
 * HAS_ROW_DOT8
 *                             for one that pays only on a single row
 *   multiply_add(acc, x, w)   for floats, as is fused(a, b, c), which need not overwrite c
 *   load_bytes(p), load_halves(p)    LANES values, zero-extended
 *   high_products(x, channels)       the high word of x * multiplier + addend, in unsigned 64-bit arithmetic
 *   shift_right_or_clear(x, shift)   a logical shift, which gives 0 for a shift of 32
 *   minimum(a, b), maximum(a, b), minimum_bytes(a, b), maximum_bytes(a, b)
 *   at_least(x, low), clamp_floats(x, low, high)    which keep a NaN in x
 *   higher(x, high), lower(x, low)   of floats, passing over a NaN in x
 *   load_few(p, n, rest)             fewer than LANES words, and then the lanes of `rest`
 *   by_sign(x, if_negative, otherwise)    of the top bit of each word of x
 *   look_up(table, bytes)            each byte through a table of 256
 *   pack_values(four, offset)         four vectors, plus int16 offsets, as one of saturated int8, in order
 *   store_quarters(p, quantized values, first, count, n)   the first n bytes of 1, 2 or 4 of its quarters
 *   store_halves(p, v, n), store_words(p, v, n)    the first n lanes
 *   interleave_bytes(to, a, b, c, d)      four vectors of words, from a byte of each
 *   fused_down(a, b, c), floored(x)    rounding down, between start_flooring() and stop_flooring(what it gave),
 *                             if it defines HAS_FLOORS
 * and TILE_VECTORS and TILE_ROWS(vectors), the shape of a tile of accumulators that fits in its registers. */
#include <string.h>

#include "kernels/portable/kernel.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#define JOIN_NAME(name, isa) om_##name##_##isa
#define EXPAND_NAME(name, isa) JOIN_NAME(name, isa)
#define KERNEL(name) OM_KERNEL int EXPAND_NAME(name, ISA)

#define VECTOR_BYTES (4 * LANES)
typedef int32_t Words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t UnsignedWords __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

/* What a vector of output channels needs besides its weights. channels.py explains it. */
typedef enum { IN_INTEGERS, IN_INTEGERS_SHIFTED, IN_FLOATS, IN_FLOATS_FROM_ZERO } RequantizationKind;
typedef struct {
  Words bias, requantization;
  union {
    struct {
      Words even_multipliers, odd_multipliers, even_addends, odd_addends, sign_shift, right_shift, left_shift;
    };
    struct {
      Floats coarse, fine, above, below;
    };
  };
} Channels;

INLINE Words splat(int32_t value) { return (Words){0} + value; }

INLINE Words load_words(const void *from) {
  Words words;
  memcpy(&words, from, sizeof words);
  return words;
}

INLINE Words splat_word(const void *from) {
  int32_t word;
  memcpy(&word, from, sizeof word);
  return splat(word);
}

INLINE Words shift_left(Words x, Words shift) { return (Words)((UnsignedWords)x << (UnsignedWords)shift); }

INLINE Words plus(Words a, Words b) { return (Words)((UnsignedWords)a + (UnsignedWords)b); }

/* Hides where a value came from. GCC otherwise carries a loop's accumulators once for each type that they are
 * cast to. */
INLINE Words settled(Words x) {
  __asm__("" : IN_REGISTER(x));
  return x;
}

/* The same for an address. GCC otherwise works out all the multiples of its step beforehand, and spills them. */
#define IN_ONE_REGISTER(x) \
  __asm__("" : "+r"(x))

/* Fewer bytes than a vector's, where there is no masked store. A call would cost the caller all its registers. */
INLINE void store_few(char *to, Words v, int start, int32_t bytes) {
  char from[VECTOR_BYTES];
  /* Volatile, or the spill would be moved to the usual path. */
  __asm__ volatile("" : IN_REGISTER(v));
  memcpy(from, &v, sizeof v);
  UNROLL for (int piece = VECTOR_BYTES / 2; piece > 0; piece /= 2) {
    const int32_t at = bytes & -2 * piece;
    if (bytes & piece) memcpy(to + at, from + start + at, (size_t)piece);
  }
}
