/* The Arm DSP extension of the Cortex-M4, M7 and M33: two 16-bit products in one instruction.
 *
 * The hot loops need all fourteen registers, so each is a whole function in assembly, which is the same
 * under every compiler and -O level. Each has a form in plain C, which defines it and serves other computers.
 * Some load words from any address. Where the compiler's flags forbid that, they take only aligned data. */
#ifndef OM_DSP_H
#define OM_DSP_H

#include "cores/armv7em/params/requantization.h"
#include "cores/common/windows.h"

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP)
#define OM_HAS_DSP 1

/* The high word of a 64-bit total, once 2**31 is added to it unless it is negative. */
#define OM_DSP_LIFT(low, high) "bic " low ", " high "\n add " high ", " high ", " low ", lsr #31\n"

#define OM_DSP_SIXTEEN "ldm %1!, {r3-r6}\n stm %0!, {r3-r6}\n"

/* Copies 64 bytes between addresses that are multiples of 4, and advances both. */
OM_INLINE void om_dsp_move_block(char **to, const char **from) {
  __asm__ volatile(OM_DSP_SIXTEEN OM_DSP_SIXTEEN OM_DSP_SIXTEEN OM_DSP_SIXTEEN : "+r"(*to), "+r"(*from) : : "r3", "r4", "r5", "r6", "memory");
}

/* Adds the even words before `end` to one sum and the odd ones to the other. They are a multiple of four, and not none. */
OM_INLINE void om_dsp_add_words(const uint32_t *word, const uint32_t *end, uint32_t *even, uint32_t *odd) {
  uint32_t first = *even, second = *odd;
  __asm__("1: ldm %0!, {r8, r10, r12, lr}\n add %1, r8\n add %2, r10\n add %1, r12\n add %2, lr\n cmp %0, %3\n bne 1b"
          : "+&r"(word), "+&r"(first), "+&r"(second) : "r"(end) : "r8", "r10", "r12", "lr", "cc", "memory");
  *even = first, *odd = second;
}

/* sum + a.low * b.low + a.high * b.high, which wraps. */
OM_INLINE uint32_t om_dsp_add_products(uint32_t sum, uint32_t a, uint32_t b) {
  __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

/* Bytes 0 and 2, or 1 and 3, as two int16. */
OM_INLINE uint32_t om_dsp_signed_bytes(uint32_t word, int are_odd) {
  uint32_t pair;
  if (are_odd) __asm__("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(word));
  else __asm__("sxtb16 %0, %1" : "=r"(pair) : "r"(word));
  return pair;
}

/* Each byte or halfword of x, kept between those of `low` and `high`. */
#define OM_DSP_CLAMP(name, subtract)                                                                         \
  OM_INLINE uint32_t name(uint32_t x, uint32_t low, uint32_t high) {                                         \
    uint32_t difference;                                                                                     \
    __asm__(subtract " %1, %0, %2\n sel %0, %0, %2\n" subtract " %1, %0, %3\n sel %0, %3, %0"                \
            : "+&r"(x), "=&r"(difference) : "r"(low), "r"(high) : "cc");                                     \
    return x;                                                                                                \
  }
OM_DSP_CLAMP(om_clamp_bytes, "ssub8")
OM_DSP_CLAMP(om_clamp_halves, "ssub16")
#else
#define OM_HAS_DSP 0

OM_INLINE void om_dsp_move_block(char **to, const char **from) { memmove(*to, *from, 64), *to += 64, *from += 64; }

OM_INLINE void om_dsp_add_words(const uint32_t *word, const uint32_t *end, uint32_t *even, uint32_t *odd) {
  for (; word != end; word += 2) *even += word[0], *odd += word[1];
}

OM_INLINE uint32_t om_dsp_add_products(uint32_t sum, uint32_t a, uint32_t b) {
  return sum + (uint32_t)((int16_t)a * (int16_t)b) + (uint32_t)((int16_t)(a >> 16) * (int16_t)(b >> 16));
}

OM_INLINE uint32_t om_dsp_signed_bytes(uint32_t word, int are_odd) {
  return (uint16_t)(int8_t)(word >> 8 * are_odd) | (uint32_t)(int8_t)(word >> (16 + 8 * are_odd)) << 16;
}

OM_INLINE uint32_t om_clamp_bytes(uint32_t x, uint32_t low, uint32_t high) {
  uint32_t word = 0;
  for (int bit = 0; bit < 32; bit += 8) word |= (uint32_t)(uint8_t)om_clamp((int8_t)(x >> bit), (int8_t)low, (int8_t)high) << bit;
  return word;
}

OM_INLINE uint32_t om_clamp_halves(uint32_t x, uint32_t low, uint32_t high) {
  uint32_t word = 0;
  for (int bit = 0; bit < 32; bit += 16) word |= (uint32_t)(uint16_t)om_clamp((int16_t)(x >> bit), (int16_t)low, (int16_t)high) << bit;
  return word;
}
#endif

#if OM_HAS_DSP && defined(__ARM_FEATURE_UNALIGNED)
typedef struct __attribute__((may_alias)) {
  char bytes[4];
} OmFourBytes;

OM_INLINE uint32_t om_dsp_load(const char *at) {
  uint32_t word;
  __asm__("ldr %0, %1" : "=r"(word) : "m"(*(const OmFourBytes *)(const void *)at));
  return word;
}

OM_INLINE void om_dsp_put(char *at, uint32_t word) { __asm__("str %1, %0" : "=m"(*(OmFourBytes *)(void *)at) : "r"(word)); }
#else
OM_INLINE uint32_t om_dsp_load(const char *at) {
  uint32_t word;
  memcpy(&word, at, 4);
  return word;
}

OM_INLINE void om_dsp_put(char *at, uint32_t word) { memcpy(at, &word, 4); }
#endif

/* memmove, for a `to` that is not within `from`. Newlib's moves a byte at a time. */
OM_OUTLINE void om_dsp_move_down(char *to, const char *from, size_t bytes) {
  if (!(((uintptr_t)to | (uintptr_t)from) & 3)) {
    for (; bytes >= 64; bytes -= 64) om_dsp_move_block(&to, &from);
  }
  for (const char *const end = from + bytes / 16 * 16; from != end; from += 16, to += 16) {
    const uint32_t a = om_dsp_load(from), b = om_dsp_load(from + 4), c = om_dsp_load(from + 8), d = om_dsp_load(from + 12);
    om_dsp_put(to, a), om_dsp_put(to + 4, b), om_dsp_put(to + 8, c), om_dsp_put(to + 12, d);
  }
  for (bytes %= 16; bytes >= 4; bytes -= 4, from += 4, to += 4) om_dsp_put(to, om_dsp_load(from));
  while (bytes--) *to++ = *from++;
}

OM_INLINE uint32_t om_dsp_add_byte_products(uint32_t sum, uint32_t a, uint32_t b) {
  sum = om_dsp_add_products(sum, om_dsp_signed_bytes(a, 0), om_dsp_signed_bytes(b, 0));
  return om_dsp_add_products(sum, om_dsp_signed_bytes(a, 1), om_dsp_signed_bytes(b, 1));
}

/* What an input holds. */
enum { OM_DSP_S8, OM_DSP_U8, OM_DSP_S16 };

/* How a sum becomes a quantized value: as common/requantization.py folds it, with or without the step for
 * negatives, or its form for 64 bits, which rounds TWICE for a 32-bit accumulator. OM_DSP_RAW leaves the sum
 * as it is. */
enum { OM_DSP_RELU, OM_DSP_SIGNED, OM_DSP_TO_S16, OM_DSP_WIDE_RELU, OM_DSP_WIDE, OM_DSP_WIDE_TWICE, OM_DSP_RAW };

/* `doubled` has its bias. The constants are the multiplier, the offset and the shift. For int16 values the
 * shift's second byte is a shift to the left, and its top bit asks for the step for negatives. */
OM_INLINE int32_t om_dsp_folded_value(uint32_t doubled, const uint32_t *constants, int form) {
  const int32_t shifted = (int32_t)(doubled << (uint8_t)(constants[2] >> 8)), highest = form == OM_DSP_TO_S16 ? INT16_MAX : INT8_MAX;
  const int rounds_negatives = form == OM_DSP_TO_S16 ? (int32_t)constants[2] < 0 : form == OM_DSP_SIGNED;
  const int64_t product = (int64_t)shifted * (int32_t)constants[0] + INT64_C(0x80000000);
  const int32_t high = (int32_t)(product >> 32) + (int32_t)constants[1] - (rounds_negatives && shifted < 0);
  return om_clamp(high >> (uint8_t)constants[2], -highest - 1, highest);
}

/* The constants are the two halves of the offset, the multiplier and the shift. */
OM_INLINE int32_t om_dsp_wide_value(uint32_t sum, const uint32_t *constants, int form) {
  const int64_t total = (int64_t)(int32_t)sum * (int32_t)constants[2] + (int64_t)((uint64_t)constants[1] << 32 | constants[0]);
  const int64_t lifted = form == OM_DSP_WIDE_TWICE && total >= 0 ? total + INT64_C(0x80000000) : total;
  return om_clamp((int32_t)(lifted >> 32) >> constants[3], form == OM_DSP_WIDE_RELU ? 0 : INT16_MIN, INT16_MAX);
}

OM_INLINE int32_t om_dsp_value(const char *values, int32_t index, int type) {
  if (type == OM_DSP_S16) return ((const int16_t *)(const void *)values)[index];
  return type == OM_DSP_U8 ? (uint8_t)values[index] : (int8_t)values[index];
}

OM_INLINE void om_dsp_store(void *outputs, int32_t index, int32_t quantized, int form) {
  if (form == OM_DSP_RAW) {
    ((int32_t *)outputs)[index] = quantized;
  } else if (form >= OM_DSP_TO_S16) {
    ((int16_t *)outputs)[index] = (int16_t)quantized;
  } else {
    ((int8_t *)outputs)[index] = (int8_t)quantized;
  }
}

/* The loops only saturate. This narrows their quantized values to the activation's range, and makes uint8 of
 * int8. */
OM_OUTLINE void om_dsp_finish(const DspFinish *p, char *outputs, int32_t bytes) {
  const uint32_t low = (uint32_t)p->clamp.min, high = (uint32_t)p->clamp.max, flip = (uint32_t)p->flip;
  if (p->value_bytes == 2) {
    for (; bytes >= 4; bytes -= 4, outputs += 4)
      om_dsp_put(outputs, om_clamp_halves(om_dsp_load(outputs), low, high));
    if (bytes)
      *(uint16_t *)(void *)outputs = (uint16_t)om_clamp_halves(*(uint16_t *)(void *)outputs, low, high);
    return;
  }
  if (low == 0x80808080 && high == 0x7F7F7F7F) {
    /* The usual uint8 layer needs only the flip. */
    for (; bytes >= 4; bytes -= 4, outputs += 4) om_dsp_put(outputs, om_dsp_load(outputs) ^ flip);
  }
  for (; bytes >= 4; bytes -= 4, outputs += 4)
    om_dsp_put(outputs, om_clamp_bytes(om_dsp_load(outputs), low, high) ^ flip);
  for (; bytes > 0; bytes--, outputs++)
    *outputs = (char)(om_clamp_bytes((uint8_t)*outputs, low, high) ^ flip);
}

#endif
