/* Layers of int16 values and int16 weights. SMLALD adds two products to a 64-bit sum. */
#include "cores/common/wide_sums.h"
#include "dsp.h"

#if OM_HAS_DSP
#define OM_DSP_WIDE_BLOCK                                                                                    \
  "ldm r0!, {r4, r5}\n ldm r1!, {r6, r7}\n smlald r8, r9, r4, r6\n smlald r8, r9, r5, r7\n"                  \
  "ldm r2!, {r6, r7}\n smlald r10, r11, r4, r6\n smlald r10, r11, r5, r7\n"

/* Two blocks go at a time, so an odd number of them enters half way. */
OM_NAKED void om_dsp_wide_dots(const OmAnyHalf *x OM_IN_REGISTER, const void *first OM_IN_REGISTER,
                               const void *second OM_IN_REGISTER, int32_t values OM_IN_REGISTER,
                               int64_t *sums OM_IN_REGISTER) {
  __asm__("push {r4-r11}\n mov r8, #0\n mov r9, #0\n mov r10, #0\n mov r11, #0\n tst r3, #4\n bne 2f\n"
          "1:" OM_DSP_WIDE_BLOCK "2:" OM_DSP_WIDE_BLOCK "subs r3, #8\n bgt 1b\n"
          "ldr r0, [sp, #32]\n stm r0, {r8-r11}\n pop {r4-r11}\n bx lr");
}
#else
#define om_dsp_wide_dots om_plain_wide_dots
#endif

OM_WIDE_TILES(om_dsp_wide_tiles, 2, om_dsp_wide_dots, om_copy_aligned)
