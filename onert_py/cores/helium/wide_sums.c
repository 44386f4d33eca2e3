/* Layers of int16 values with 64-bit sums. VMLALDAV adds eight products to such a sum. */
#include "cores/common/wide_sums.h"
#include "helium.h"

#if OM_HELIUM
/* A sum's low word must be in an even register and its high word in an odd one, and widening loads need low
 * registers. Unoptimized, GCC finds no way to place the rest. */
#define OM_HELIUM_WIDE_DOTS(load, step)                                                                           \
  register uint32_t a0 __asm__("r0") = 0, a1 __asm__("r1") = 0, b0 __asm__("r2") = 0, b1 __asm__("r3") = 0;       \
  register const void *a __asm__("r4") = first, *b __asm__("r5") = second, *at __asm__("r6") = x;                 \
  register int32_t n __asm__("r12") = values;                                                                     \
  OmVector v, w;                                                                                                  \
  __asm__ volatile("dlstp.16 lr, %[n]\n1:\tvldrh.u16 %q[v], [%[x]], #16\n\t"                                      \
                   load " %q[w], [%[a]], #" step "\n\tvmlaldava.s16 r0, r1, %q[v], %q[w]\n\t"                     \
                   load " %q[w], [%[b]], #" step "\n\tvmlaldava.s16 r2, r3, %q[v], %q[w]\n\tletp lr, 1b"          \
                   : "+r"(a0), "+r"(a1), "+r"(b0), "+r"(b1), [v] "=&w"(v), [w] "=&w"(w), [x] "+r"(at),            \
                     [a] "+r"(a), [b] "+r"(b)                                                                     \
                   : [n] "r"(n)                                                                                   \
                   : "lr", "memory");                                                                             \
  sums[0] = (int64_t)((uint64_t)a1 << 32 | a0), sums[1] = (int64_t)((uint64_t)b1 << 32 | b0)
#endif

OM_HELIUM_INLINE void helium_wide_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
#if OM_HELIUM
  OM_HELIUM_WIDE_DOTS("vldrh.u16", "16");
#else
  om_plain_wide_dots(x, first, second, values, sums);
#endif
}

OM_HELIUM_INLINE void helium_byte_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
#if OM_HELIUM
  OM_HELIUM_WIDE_DOTS("vldrb.s16", "8");
#else
  om_plain_byte_dots(x, first, second, values, sums, 0);
#endif
}

OM_WIDE_TILES(om_helium_wide_tiles_s16, 2, helium_wide_dots, om_copy_vectors)
OM_WIDE_TILES(om_helium_wide_tiles_s8, 1, helium_byte_dots, om_copy_vectors)
