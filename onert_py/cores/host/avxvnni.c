/* The vector kernels for AVX2 with 256-bit VNNI. */
#include "cpu.h"
#ifdef OM_HAS_AVXVNNI
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define ISA avxvnni
#define HAS_DOT8
#include "avx2.h"

/* Without the prefix these would get AVX-512's encoding. x is unsigned. */
INLINE Words dot8(Words acc, Words x, Words w) {
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(acc) : "x"(x), "x"(w));
  return acc;
}

INLINE Words dot16(Words acc, Words x, Words w) {
  __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(acc) : "x"(x), "x"(w));
  return acc;
}

#include "kernels.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
