/* The vector kernels for Arm's dot product extension. */
#include "cpu.h"
#ifdef OM_HAS_NEON
#include <arm_neon.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("dotprod"))), apply_to = function)
#define ALLOW_DOT ""
#else
#define ALLOW_DOT ".arch armv8.2-a+dotprod\n\t"
#endif

#define ISA neondot
#define HAS_DOT8
#include "neon.h"

/* In assembly, so that no compiler needs a flag for it. x is signed. */
INLINE Words dot8(Words acc, Words x, Words w) {
  __asm__(ALLOW_DOT "sdot %0.4s, %1.16b, %2.16b" : "+w"(acc) : "w"(x), "w"(w));
  return acc;
}

#include "kernels.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
