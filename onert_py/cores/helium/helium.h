/* Helium (Cortex-M55, M85): vectors of 16 bytes. Each primitive is an instruction, written beside what it
 * does to lane `i`. Other computers run that meaning as plain C.
 *
 * Assembly, because <arm_mve.h> is slow to compile and GCC makes poor loops of it. Volatile keeps the order
 * written, in which loads, products and accumulators take turns, so that the core overlaps them. */
#ifndef OM_HELIUM_H
#define OM_HELIUM_H

#include <string.h>

#include "kernels/portable/fixed_math.h"

/* Unoptimized, every inlined call would keep its own vectors on the stack. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define OM_HELIUM_INLINE static inline __attribute__((always_inline))
#else
#define OM_HELIUM_INLINE static inline
#endif

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_FEATURE_MVE)
#warning "This model was exported for Helium, which these flags turn off, so it will run about 30 times slower. Build it with -mcpu=cortex-m55 (or m85) and -mfloat-abi=hard or softfp. For a core without Helium, export it with --target cortex-m33."
#endif

#define OM_FOR_EACH(array) for (int32_t i = 0; i < (int32_t)(sizeof(array) / sizeof *(array)); i++)

#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__)
#define OM_HELIUM 1

typedef int32_t OmVector __attribute__((vector_size(16), aligned(8)));

#define OM_LANES(lanes, meaning, text, ...) OmVector v; __asm__ volatile(text : "=w"(v) : __VA_ARGS__); return v
#define OM_LANES_OF_A(lanes, meaning, text, ...) __asm__ volatile(text : "+&w"(a) : __VA_ARGS__); return a
/* Not volatile, so that it may leave a loop. */
#define OM_SPLAT(lanes, text) OmVector v; __asm__(text " %q0, %1" : "=w"(v) : "r"(s)); return v
#define OM_GATHER(lanes, meaning, text) \
  OmVector v; __asm__ volatile(text : "=&w"(v) : "r"(table), "w"(a) : "memory"); return v
#define OM_ACROSS(lanes, meaning, text, ...) __asm__ volatile(text : "+Te"(s) : __VA_ARGS__); return s
#define OM_PEEK OmVector v; __asm__ volatile("vldrb.u8 %q0, [%1]" : "=w"(v) : "r"(at) : "memory"); return v

/* A load or store that is known to be whole needs no predicate. Only the low registers can address some. */
#define OM_MOVE(bits, Element, access, type, outputs, inputs)                                          \
  if (__builtin_constant_p(n) && n >= 128 / bits) {                                                    \
    __asm__ volatile(access type " %q[v], [%[at]], %[step]"                                            \
                     : outputs : [step] "i"(128 / bits * sizeof(Element)) inputs : "memory");          \
  } else {                                                                                             \
    __asm__ volatile("vctp." #bits " %[n]\n\tvpst\n\t" access "t" type " %q[v], [%[at]], %[step]"      \
                     : outputs : [step] "i"(128 / bits * sizeof(Element)), [n] "r"(n) inputs : "memory"); \
  }
#define OM_COMMA ,
#define OM_LOAD(lanes, bits, Element, access, type) \
  OmVector v; OM_MOVE(bits, Element, access, type, [v] "=w"(v) OM_COMMA [at] "+l"(*at), ) return v
#define OM_STORE(lanes, bits, Element, access, type) \
  OM_MOVE(bits, Element, access, type, [at] "+l"(*at), OM_COMMA [v] "w"(a)) return

/* The loop predicates its own last round. There is at least one byte, and `to` may lie just before `from`. */
OM_HELIUM_INLINE void om_copy_vectors(void *to, const void *from, size_t bytes) {
  OmVector v;
  __asm__ volatile("dlstp.8 lr, %3\n1:\tvldrb.u8 %q0, [%2], #16\n\tvstrb.8 %q0, [%1], #16\n\tletp lr, 1b"
                   : "=&w"(v), "+r"(to), "+r"(from) : "r"(bytes) : "lr", "memory");
}

/* The same for `count` runs, of which there is at least one. Those of one vector share a predicate. */
OM_HELIUM_INLINE void om_copy_runs(char *to, int32_t to_step, const char *from, int32_t from_step, int32_t bytes, int32_t count) {
  OmVector v;
  if (bytes <= 16) {
    __asm__ volatile("vctp.8 %5\n\tdls lr, %6\n1:\tvpstt\n\tvldrbt.u8 %q0, [%2]\n\tvstrbt.8 %q0, [%1]\n\t"
                     "add %1, %3\n\tadd %2, %4\n\tle lr, 1b"
                     : "=&w"(v), "+&r"(to), "+&r"(from) : "r"(to_step), "r"(from_step), "r"(bytes), "r"(count) : "lr", "memory");
  } else {
    do om_copy_vectors(to, from, (size_t)bytes), to += to_step, from += from_step;
    while (--count);
  }
}

/* Repeats a word's bytes. */
OM_HELIUM_INLINE void om_fill_vectors(void *to, int32_t word, size_t bytes) {
  OmVector v;
  __asm__ volatile("vdup.32 %q0, %2\n\tdlstp.8 lr, %3\n1:\tvstrb.8 %q0, [%1], #16\n\tletp lr, 1b"
                   : "=&w"(v), "+r"(to) : "r"(word), "r"(bytes) : "lr", "memory");
}

#else
#define OM_HELIUM 0

typedef union {
  int8_t s8[16];
  uint8_t u8[16];
  int16_t s16[8];
  uint16_t u16[8];
  int32_t s32[4];
  uint32_t u32[4];
} OmVector;

#define OM_LANES(lanes, meaning, ...) OmVector v; OM_FOR_EACH(v.lanes) v.lanes[i] = (meaning); return v
#define OM_LANES_OF_A OM_LANES
#define OM_GATHER OM_LANES
#define OM_SPLAT(lanes, text) OM_LANES(lanes, s, text)
#define OM_ACROSS(lanes, meaning, ...) OM_FOR_EACH(a.lanes) s = (meaning); return s
#define OM_PEEK OmVector v; memcpy(&v, at, sizeof v); return v
#define OM_LOAD(lanes, bits, Element, access, type)                    \
  OmVector v = {{0}};                                                  \
  Element values[128 / bits] = {0};                                    \
  const size_t bytes = (size_t)om_min(n, 128 / bits) * sizeof *values; \
  memcpy(values, *at, bytes);                                          \
  *at = (const char *)*at + bytes;                                     \
  OM_FOR_EACH(values) v.lanes[i] = values[i];                          \
  return v
#define OM_STORE(lanes, bits, Element, access, type)                   \
  Element values[128 / bits];                                          \
  const size_t bytes = (size_t)om_min(n, 128 / bits) * sizeof *values; \
  OM_FOR_EACH(values) values[i] = (Element)a.lanes[i];                 \
  *at = (char *)memcpy(*at, values, bytes) + bytes

OM_HELIUM_INLINE void om_copy_vectors(void *to, const void *from, size_t bytes) { memmove(to, from, bytes); }

OM_HELIUM_INLINE void om_copy_runs(char *to, int32_t to_step, const char *from, int32_t from_step, int32_t bytes, int32_t count) {
  for (int32_t run = 0; run < count; run++) memmove(to + run * to_step, from + run * from_step, (size_t)bytes);
}

OM_HELIUM_INLINE void om_fill_vectors(void *to, int32_t word, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((char *)to)[i] = ((const char *)&word)[i % 4];
}

#endif

/* As a count of lanes: all of them. */
#define OM_WHOLE 16

/* Runs the statements for each vector's worth of `count` elements. `n` is the elements of this one. */
#define OM_FOR_VECTORS(count, lanes, ...)                                    \
  do {                                                                       \
    for (uint32_t whole = (uint32_t)(count) / (lanes); whole > 0; whole--) { \
      const int32_t n = (lanes);                                             \
      __VA_ARGS__                                                            \
    }                                                                        \
    const int32_t n = (int32_t)((uint32_t)(count) % (lanes));                \
    if (n) { __VA_ARGS__ }                                                   \
  } while (0)

/* Each reads the first `n` lanes, leaves the others 0, and moves `*at` on. Lanes have 32 bits unless named. */
OM_HELIUM_INLINE OmVector om_load_s8(const void **at, int32_t n) { OM_LOAD(s32, 32, int8_t, "vldrb", ".s32"); }
OM_HELIUM_INLINE OmVector om_load_u8(const void **at, int32_t n) { OM_LOAD(s32, 32, uint8_t, "vldrb", ".u32"); }
OM_HELIUM_INLINE OmVector om_load_s16(const void **at, int32_t n) { OM_LOAD(s32, 32, int16_t, "vldrh", ".s32"); }
OM_HELIUM_INLINE OmVector om_load_s32(const void **at, int32_t n) { OM_LOAD(s32, 32, int32_t, "vldrw", ".u32"); }
OM_HELIUM_INLINE OmVector om_load_s8x8(const void **at, int32_t n) { OM_LOAD(s16, 16, int8_t, "vldrb", ".s16"); }
OM_HELIUM_INLINE OmVector om_load_u8x8(const void **at, int32_t n) { OM_LOAD(s16, 16, uint8_t, "vldrb", ".u16"); }
OM_HELIUM_INLINE OmVector om_load_s16x8(const void **at, int32_t n) { OM_LOAD(s16, 16, int16_t, "vldrh", ".u16"); }
OM_HELIUM_INLINE OmVector om_load_s8x16(const void **at, int32_t n) { OM_LOAD(s8, 8, int8_t, "vldrb", ".u8"); }
OM_HELIUM_INLINE OmVector om_peek(const void *at) { OM_PEEK; }

/* Each writes the low bits of the first `n` lanes, and moves `*at` on. */
OM_HELIUM_INLINE void om_store_s8(void **at, OmVector a, int32_t n) { OM_STORE(u32, 32, uint8_t, "vstrb", ".32"); }
OM_HELIUM_INLINE void om_store_u8(void **at, OmVector a, int32_t n) { om_store_s8(at, a, n); }
OM_HELIUM_INLINE void om_store_s16(void **at, OmVector a, int32_t n) { OM_STORE(u32, 32, uint16_t, "vstrh", ".32"); }
OM_HELIUM_INLINE void om_store_s32(void **at, OmVector a, int32_t n) { OM_STORE(u32, 32, uint32_t, "vstrw", ".32"); }
OM_HELIUM_INLINE void om_store_s8x8(void **at, OmVector a, int32_t n) { OM_STORE(u16, 16, uint8_t, "vstrb", ".16"); }
OM_HELIUM_INLINE void om_store_s16x8(void **at, OmVector a, int32_t n) { OM_STORE(u16, 16, uint16_t, "vstrh", ".16"); }
OM_HELIUM_INLINE void om_store_s8x16(void **at, OmVector a, int32_t n) { OM_STORE(u8, 8, uint8_t, "vstrb", ".8"); }

OM_HELIUM_INLINE OmVector om_gather_s32(const void *table, OmVector a) { OM_GATHER(u32, ((const uint32_t *)table)[a.u32[i]], "vldrw.u32 %q0, [%1, %q2, uxtw #2]"); }
OM_HELIUM_INLINE OmVector om_gather_s16(const void *table, OmVector a) { OM_GATHER(s32, ((const int16_t *)table)[a.u32[i]], "vldrh.s32 %q0, [%1, %q2, uxtw #1]"); }
OM_HELIUM_INLINE OmVector om_gather_u16(const void *table, OmVector a) { OM_GATHER(s32, ((const uint16_t *)table)[a.u32[i]], "vldrh.u32 %q0, [%1, %q2, uxtw #1]"); }
OM_HELIUM_INLINE OmVector om_gather_s8x8(const void *table, OmVector a) { OM_GATHER(s16, ((const int8_t *)table)[a.u16[i]], "vldrb.s16 %q0, [%1, %q2]"); }
OM_HELIUM_INLINE OmVector om_gather_u8x8(const void *table, OmVector a) { OM_GATHER(s16, ((const uint8_t *)table)[a.u16[i]], "vldrb.u16 %q0, [%1, %q2]"); }
OM_HELIUM_INLINE OmVector om_gather_s16x8(const void *table, OmVector a) { OM_GATHER(s16, ((const int16_t *)table)[a.u16[i]], "vldrh.u16 %q0, [%1, %q2, uxtw #1]"); }
OM_HELIUM_INLINE OmVector om_gather_s8x16(const void *table, OmVector a) { OM_GATHER(u8, ((const uint8_t *)table)[a.u8[i]], "vldrb.u8 %q0, [%1, %q2]"); }

OM_HELIUM_INLINE OmVector om_splat(int32_t s) { OM_SPLAT(s32, "vdup.32"); }
OM_HELIUM_INLINE OmVector om_splat_s16x8(int16_t s) { OM_SPLAT(s16, "vdup.16"); }
OM_HELIUM_INLINE OmVector om_splat_s8x16(int8_t s) { OM_SPLAT(s8, "vdup.8"); }
OM_HELIUM_INLINE OmVector om_vector_of(uint32_t a, uint32_t b, uint32_t c, uint32_t d) { OM_LANES(u32, i < 2 ? (i ? b : a) : (i == 2 ? c : d), "vmov %q0[2], %q0[0], %1, %3\n\tvmov %q0[3], %q0[1], %2, %4", "r"(a), "r"(b), "r"(c), "r"(d)); }

/* Accumulators and products wrap. */
OM_HELIUM_INLINE OmVector om_sum(OmVector a, OmVector b) { OM_LANES(u32, a.u32[i] + b.u32[i], "vadd.i32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_difference(OmVector a, OmVector b) { OM_LANES(u32, a.u32[i] - b.u32[i], "vsub.i32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_product(OmVector a, OmVector b) { OM_LANES(u32, a.u32[i] * b.u32[i], "vmul.i32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_plus(OmVector a, int32_t s) { OM_LANES(u32, a.u32[i] + (uint32_t)s, "vadd.i32 %q0, %q1, %2", "w"(a), "r"(s)); }
OM_HELIUM_INLINE OmVector om_times(OmVector a, int32_t s) { OM_LANES(u32, a.u32[i] * (uint32_t)s, "vmul.i32 %q0, %q1, %2", "w"(a), "r"(s)); }
OM_HELIUM_INLINE OmVector om_xor(OmVector a, OmVector b) { OM_LANES(u32, a.u32[i] ^ b.u32[i], "veor %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_and(OmVector a, OmVector b) { OM_LANES(u32, a.u32[i] & b.u32[i], "vand %q0, %q1, %q2", "w"(a), "w"(b)); }
/* The first `n` bytes of `a`, then the rest of `b`. */
OM_HELIUM_INLINE OmVector om_first_bytes(OmVector a, OmVector b, int32_t n) { OM_LANES(u8, (i < n ? a : b).u8[i], "vctp.8 %3\n\tvpsel %q0, %q1, %q2", "w"(a), "w"(b), "r"(n)); }
/* -1 where a lane is negative, else 0. */
OM_HELIUM_INLINE OmVector om_negatives(OmVector a) { OM_LANES(s32, a.s32[i] >> 31, "vshr.s32 %q0, %q1, #31", "w"(a)); }
OM_HELIUM_INLINE OmVector om_negated_where(OmVector a, OmVector negatives) { return om_difference(om_xor(a, negatives), negatives); }

OM_HELIUM_INLINE OmVector om_greater_s32(OmVector a, OmVector b) { OM_LANES(s32, om_max(a.s32[i], b.s32[i]), "vmax.s32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_lesser_s32(OmVector a, OmVector b) { OM_LANES(s32, om_min(a.s32[i], b.s32[i]), "vmin.s32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_greater_s16x8(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)om_max(a.s16[i], b.s16[i]), "vmax.s16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_lesser_s16x8(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)om_min(a.s16[i], b.s16[i]), "vmin.s16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_greater_s8x16(OmVector a, OmVector b) { OM_LANES(s8, (int8_t)om_max(a.s8[i], b.s8[i]), "vmax.s8 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_lesser_s8x16(OmVector a, OmVector b) { OM_LANES(s8, (int8_t)om_min(a.s8[i], b.s8[i]), "vmin.s8 %q0, %q1, %q2", "w"(a), "w"(b)); }

/* Products of the even, and of the odd, 16-bit lanes. */
OM_HELIUM_INLINE OmVector om_even_products(OmVector a, OmVector b) { OM_LANES(s32, a.s16[2 * i] * b.s16[2 * i], "vmullb.s16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_odd_products(OmVector a, OmVector b) { OM_LANES(s32, a.s16[2 * i + 1] * b.s16[2 * i + 1], "vmullt.s16 %q0, %q1, %q2", "w"(a), "w"(b)); }
/* The low halves of `a` as even lanes and those of `b` as odd ones. */
OM_HELIUM_INLINE OmVector om_interleaved(OmVector a, OmVector b) { OM_LANES_OF_A(u16, (uint16_t)(i % 2 ? b : a).u32[i / 2], "vmovnt.i32 %q0, %q1", "w"(b)); }

/* The same from bytes to 16-bit lanes, and back. These saturate, but for the sum. */
OM_HELIUM_INLINE OmVector om_even_products_s8(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)(a.s8[2 * i] * b.s8[2 * i]), "vmullb.s8 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_odd_products_s8(OmVector a, OmVector b) { OM_LANES(s16, (int16_t)(a.s8[2 * i + 1] * b.s8[2 * i + 1]), "vmullt.s8 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_sum_s16x8(OmVector a, OmVector b) { OM_LANES(u16, (uint16_t)(a.u16[i] + b.u16[i]), "vadd.i16 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_plus_s16x8(OmVector a, int32_t s) { OM_LANES(s16, (int16_t)om_clamp(a.s16[i] + s, INT16_MIN, INT16_MAX), "vqadd.s16 %q0, %q1, %2", "w"(a), "r"(s)); }
OM_HELIUM_INLINE OmVector om_narrowed_s16x8(OmVector a, OmVector b) { OM_LANES_OF_A(s16, (int16_t)om_clamp((i % 2 ? b : a).s32[i / 2], INT16_MIN, INT16_MAX), "vqmovnb.s32 %q0, %q0\n\tvqmovnt.s32 %q0, %q1", "w"(b)); }
OM_HELIUM_INLINE OmVector om_narrowed_s8x16(OmVector a, OmVector b) { OM_LANES_OF_A(s8, (int8_t)om_clamp((i % 2 ? b : a).s16[i / 2], INT8_MIN, INT8_MAX), "vqmovnb.s16 %q0, %q0\n\tvqmovnt.s16 %q0, %q1", "w"(b)); }
OM_HELIUM_INLINE OmVector om_even_halves(OmVector a) { OM_LANES(s32, a.s16[2 * i], "vmovlb.s16 %q0, %q1", "w"(a)); }
/* `a` plus the odd 16-bit lanes of `b`: the high half of a doubled product with 2**15. */
OM_HELIUM_INLINE OmVector om_plus_odd_halves(OmVector a, OmVector b) { OM_LANES_OF_A(s32, a.s32[i] + b.s16[2 * i + 1], "vqdmlah.s32 %q0, %q1, %2", "w"(b), "r"(1 << 15)); }

/* `s`, plus every lane or every product. */
OM_HELIUM_INLINE uint32_t om_total(uint32_t s, OmVector a) { OM_ACROSS(u32, s + a.u32[i], "vaddva.u32 %0, %q1", "w"(a)); }
OM_HELIUM_INLINE uint32_t om_dot_s8x16(uint32_t s, OmVector a, OmVector b) { OM_ACROSS(s8, s + (uint32_t)(a.s8[i] * b.s8[i]), "vmladava.s8 %0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE uint32_t om_dot_u8x16(uint32_t s, OmVector a, OmVector b) { OM_ACROSS(u8, s + (uint32_t)(a.u8[i] * b.u8[i]), "vmladava.u8 %0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE uint32_t om_dot_s16x8(uint32_t s, OmVector a, OmVector b) { OM_ACROSS(s16, s + (uint32_t)(a.s16[i] * b.s16[i]), "vmladava.s16 %0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE int32_t om_greatest_s8x16(int32_t s, OmVector a) { OM_ACROSS(s8, om_max(s, a.s8[i]), "vmaxv.s8 %0, %q1", "w"(a)); }

/* Products of Q0.31 numbers, of which not both are -1: rounded, then rounded down. */
OM_HELIUM_INLINE OmVector om_rounded_share(OmVector a, OmVector b) { OM_LANES(s32, om_doubling_high_multiply(a.s32[i], b.s32[i]), "vqrdmulh.s32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_rounded_share_by(OmVector a, int32_t s) { OM_LANES(s32, om_doubling_high_multiply(a.s32[i], s), "vqrdmulh.s32 %q0, %q1, %2", "w"(a), "r"(s)); }
OM_HELIUM_INLINE OmVector om_share(OmVector a, OmVector b) { OM_LANES(s32, (int32_t)((int64_t)a.s32[i] * b.s32[i] >> 31), "vqdmulh.s32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_high_product(OmVector a, OmVector b) { OM_LANES(u32, (uint32_t)((uint64_t)a.u32[i] * b.u32[i] >> 32), "vmulh.u32 %q0, %q1, %q2", "w"(a), "w"(b)); }

/* x * 2**shift, for a shift of -32 to 31. Halves round up. */
static inline int32_t om_lane_shifted(int32_t x, int32_t shift) {
  return shift >= 0 ? (int32_t)((uint32_t)x << shift) : (int32_t)((((int64_t)x >> (-shift - 1)) + 1) >> 1);
}

OM_HELIUM_INLINE OmVector om_shifted(OmVector a, OmVector b) { OM_LANES(s32, om_lane_shifted(a.s32[i], b.s32[i]), "vrshl.s32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_shifted_by(OmVector a, int32_t s) { OM_LANES_OF_A(s32, om_lane_shifted(a.s32[i], s), "vrshl.s32 %q0, %1", "r"(s)); }
OM_HELIUM_INLINE OmVector om_floored_by(OmVector a, int32_t s) { OM_LANES_OF_A(s32, a.s32[i] >> -s, "vshl.s32 %q0, %1", "r"(s)); }
OM_HELIUM_INLINE OmVector om_saturated_left(OmVector a, int32_t s) { OM_LANES_OF_A(s32, om_saturating_shift_left(a.s32[i], s), "vqshl.s32 %q0, %1", "r"(s)); }
/* Takes `s`, which is 0 or 1, from each negative lane. A shift to the right then rounds halves away from zero. */
OM_HELIUM_INLINE OmVector om_nudged(OmVector a, int32_t s) { OM_LANES_OF_A(s32, a.s32[i] - (a.s32[i] < 0 && a.s32[i] > INT32_MIN ? s : 0), "vqdmlah.s32 %q0, %q0, %1", "r"(s)); }

/* `om_requantize`, for a shift of 0 or less and then for any. */
OM_HELIUM_INLINE OmVector om_scaled_down(OmVector a, int32_t multiplier, int32_t shift) {
  return om_shifted_by(om_nudged(om_rounded_share_by(a, multiplier), shift < 0), shift);
}

OM_HELIUM_INLINE OmVector om_requantized(OmVector a, int32_t multiplier, int32_t shift) {
  return om_scaled_down(om_shifted_by(a, om_max(shift, 0)), multiplier, om_min(shift, 0));
}

/* `om_output_value`. */
OM_HELIUM_INLINE OmVector om_output_values(OmVector a, int32_t offset, int32_t low, int32_t high) {
  return om_plus(om_lesser_s32(om_greater_s32(a, om_splat(low - offset)), om_splat(high - offset)), offset);
}

/* Defines a kernel of one tensor. `result` is an expression in the vector `x` and the params `q`. Vectors are taken in order. */
#define OM_HELIUM_MAP(kernel, Params, from_type, to_type, lanes, result) \
  OM_KERNEL int kernel(const Params *p, void *const *io) {               \
    const Params q = *p;                                                 \
    const void *from = io[0];                                            \
    void *to = io[1];                                                    \
    OM_FOR_VECTORS(q.count, lanes, {                                     \
      const OmVector x = om_load_##from_type(&from, n);                  \
      om_store_##to_type(&to, result, n);                                \
    });                                                                  \
    return 0;                                                            \
  }

#endif
