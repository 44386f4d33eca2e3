/* The vector kernels for AVX2 with FMA. Its byte multiply-add saturates, so bytes are mostly widened first. */
#include "cpu.h"
#ifdef OM_HAS_X86
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define ISA avx2
#define HAS_ROW_DOT8
#include "avx2.h"

/* x is signed and gives its signs to w, which is not -128, so no pair of products saturates. It is no faster
 * than two of `dot16`, but it reads half as much. */
INLINE Words dot8(Words acc, Words x, Words w) {
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(RAW(x)), _mm256_sign_epi8(RAW(w), RAW(x)));
  return settled(plus(acc, (Words)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))));
}

/* Offered a place in memory, Clang would spill a register to it. */
#ifdef __clang__
#define ANYWHERE "x"
#else
#define ANYWHERE "xm"
#endif

/* In assembly, which keeps GCC from computing all products first and spilling them. */
INLINE Words dot16(Words acc, Words x, Words w) {
  Words pairs;
  __asm__("vpmaddwd %2, %3, %1; vpaddd %1, %0, %0" : "+x"(acc), "=&x"(pairs) : ANYWHERE(x), "x"(w));
  return acc;
}

#include "kernels.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
