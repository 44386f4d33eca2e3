/* Layers of int16 values and int16 weights. VMLALDAV adds eight products to a 64-bit sum. */
#include "cores/common/wide_sums.h"
#include "helium.h"

OM_HELIUM_INLINE void helium_wide_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
#if OM_HELIUM
  /* A sum's low word must be in an even register, and its high word in an odd one. */
  register uint32_t a0 __asm__("r0") = 0, a1 __asm__("r1") = 0, b0 __asm__("r2") = 0, b1 __asm__("r3") = 0;
  OmVector v, w;
  __asm__ volatile("dlstp.16 lr, %[n]\n"
                   "1:\tvldrh.u16 %q[v], [%[x]], #16\n\tvldrh.u16 %q[w], [%[a]], #16\n\tvmlaldava.s16 r0, r1, %q[v], %q[w]\n\t"
                   "vldrh.u16 %q[w], [%[b]], #16\n\tvmlaldava.s16 r2, r3, %q[v], %q[w]\n\tletp lr, 1b"
                   : "+r"(a0), "+r"(a1), "+r"(b0), "+r"(b1), [v] "=&w"(v), [w] "=&w"(w), [x] "+&r"(x), [a] "+&r"(first),
                     [b] "+&r"(second)
                   : [n] "r"(values)
                   : "lr", "memory");
  sums[0] = (int64_t)((uint64_t)a1 << 32 | a0), sums[1] = (int64_t)((uint64_t)b1 << 32 | b0);
#else
  om_plain_wide_dots(x, first, second, values, sums);
#endif
}

OM_WIDE_TILES(om_helium_wide_tiles, 2, helium_wide_dots, om_copy_vectors)
