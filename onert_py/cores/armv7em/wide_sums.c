/* Layers of int16 values with 64-bit sums. SMLALD adds two products to such a sum. */
#include "cores/common/wide_sums.h"
#include "dsp.h"

#if OM_HAS_DSP
/* A block of weights goes to r6 and r7. Bytes are crossed, so that SXTB16 gives them in order. */
#define OM_DSP_HALVES_AT(at) "ldm " at "!, {r6, r7}\n"
#define OM_DSP_BYTES_AT(at) "ldm " at "!, {r7}\n sxtb16 r6, r7\n sxtb16 r7, r7, ror #8\n"
#define OM_DSP_WIDE_BLOCK(load)                                                                              \
  "ldm r0!, {r4, r5}\n" load("r1") "smlald r8, r9, r4, r6\n smlald r8, r9, r5, r7\n"                         \
  load("r2") "smlald r10, r11, r4, r6\n smlald r10, r11, r5, r7\n"

/* Two blocks go at a time, so an odd number of them enters half way. */
#define OM_DSP_WIDE_DOTS(name, load)                                                                         \
  OM_NAKED void name(const OmAnyHalf *x OM_IN_REGISTER, const void *first OM_IN_REGISTER,                    \
                     const void *second OM_IN_REGISTER, int32_t values OM_IN_REGISTER,                       \
                     int64_t *sums OM_IN_REGISTER) {                                                         \
    __asm__("push {r4-r11}\n mov r8, #0\n mov r9, #0\n mov r10, #0\n mov r11, #0\n tst r3, #4\n bne 2f\n"    \
            "1:" OM_DSP_WIDE_BLOCK(load) "2:" OM_DSP_WIDE_BLOCK(load) "subs r3, #8\n bgt 1b\n"               \
            "ldr r0, [sp, #32]\n stm r0, {r8-r11}\n pop {r4-r11}\n bx lr");                                  \
  }
OM_DSP_WIDE_DOTS(om_dsp_wide_dots, OM_DSP_HALVES_AT)
OM_DSP_WIDE_DOTS(om_dsp_byte_dots, OM_DSP_BYTES_AT)
#else
#define om_dsp_wide_dots om_plain_wide_dots

OM_INLINE void om_dsp_byte_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  om_plain_byte_dots(x, first, second, values, sums, 1);
}
#endif

OM_WIDE_TILES(om_dsp_wide_tiles_s16, 2, om_dsp_wide_dots, om_copy_aligned)
OM_WIDE_TILES(om_dsp_wide_tiles_s8, 1, om_dsp_byte_dots, om_copy_aligned)
