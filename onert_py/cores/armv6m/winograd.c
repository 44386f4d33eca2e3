/* Winograd's F(2x2, 3x3) for Armv6-M. */
#include "cores/common/winograd.h"
#include "thumb1.h"

#ifdef OM_ENTER

#define OM_WORD_PRODUCTS(w, sum) \
  "sxth r7, " w "\n\tasrs " w ", " w ", #16\n\tmuls r7, r2, r7\n\tmuls " w ", r3, " w "\n\tadd " sum ", r7\n\tadd " sum ", " w "\n\t"
#define OM_PLANE_WORD                                                                                   \
  "ldm r0!, {r2, r3}\n\tasrs r3, r2, #16\n\tsxth r2, r2\n\tldm r1!, {r4-r6}\n\t" OM_WORD_PRODUCTS("r4", "r8") \
  OM_WORD_PRODUCTS("r5", "r9") OM_WORD_PRODUCTS("r6", "r10") "ldm r1!, {r4}\n\t" OM_WORD_PRODUCTS("r4", "r11")

/* One tile's accumulators in all 16 planes. It loads the other tile's words only to step over them. */
OM_NAKED void om_thumb1_plane_sums(OM_IN_REGISTER const uint32_t *planes, OM_IN_REGISTER const uint32_t *weights,
                                   OM_IN_REGISTER uint32_t *acc, OM_IN_REGISTER int32_t words) {
  __asm__(OM_ENTER
          "mov lr, r2\n\tlsls r3, r3, #3\n\tlsls r4, r3, #4\n\tadds r4, r4, r0\n\tpush {r3, r4}\n"
          "1:\tldr r3, [sp]\n\tadds r3, r3, r0\n\tmov ip, r3\n\tmovs r3, #0\n\tmov r8, r3\n\tmov r9, r3\n\tmov r10, r3\n\tmov r11, r3\n"
          "2:\t" OM_PLANE_WORD OM_PLANE_WORD "cmp r0, ip\n\tbne 2b\n\t"
          "mov r2, lr\n\tmov r3, r8\n\tmov r4, r9\n\tmov r5, r10\n\tmov r6, r11\n\tstm r2!, {r3-r6}\n\tadds r2, #16\n\tmov lr, r2\n\t"
          "ldr r3, [sp, #4]\n\tcmp r0, r3\n\tbne 1b\n\tadd sp, #8\n\t" OM_LEAVE);
}

OM_INLINE const uint32_t *thumb1_winograd_products(const uint32_t *planes, const uint32_t *weights, OmPlaneSums *sums, int32_t words) {
  om_thumb1_plane_sums(planes, weights, sums->acc[0], words);
  om_thumb1_plane_sums(planes + 1, weights, sums->acc[1], words);
  return weights + 64 * words;
}

#else
#define thumb1_winograd_products om_winograd_products
#endif

OM_OUTLINE void thumb1_winograd_outputs(const WinogradLayer *p, const uint32_t *acc, const uint32_t *table,
                                        char *const *pixels, int32_t first, int32_t count) {
  uint32_t results[4][4];
  for (int32_t c = 0; c < count; c++) {
    const OmTileSums sums = om_winograd_results(acc + c);
    results[0][c] = (uint32_t)(sums.pixel[0] >> 2), results[1][c] = (uint32_t)(sums.pixel[1] >> 2);
    results[2][c] = (uint32_t)(sums.pixel[2] >> 2), results[3][c] = (uint32_t)(sums.pixel[3] >> 2);
  }
  for (int pixel = 0; pixel < 4; pixel++) om_thumb1_requantize(results[pixel], table, (uint8_t *)pixels[pixel] + first, count, &p->clamp);
}

OM_KERNEL int om_thumb1_winograd(const WinogradLayer *p, void *const *io) {
  return om_run_winograd(p, io, om_winograd_inputs, thumb1_winograd_products, thumb1_winograd_outputs);
}
