/* The sums of a hybrid layer on the DSP cores. Its products are those of a 16x8 layer. */
#include "kernels/portable/layers/hybrid_layers.h"
#include "tiles.h"

OM_DSP_RAW_TILES(om_dsp_hybrid_tiles, APART)

OM_OUTLINE void om_dsp_hybrid_products(const OmHybridProducts *job, int32_t *sums) {
  const int32_t tile_bytes = 16 * job->count;
  const DspTiles tiles = {tile_bytes, 0, (job->tiles - 1) * tile_bytes, job->depth >> 1, NULL};
  OmTiles *const loop = job->count == 1 ? om_dsp_hybrid_tiles_one : om_dsp_hybrid_tiles_two;
  loop((const uint32_t *)(const void *)job->rows, (const uint32_t *)job->weights, sums, &tiles);
}

#if OM_HAS_DSP
#define OM_DSP_NIBBLES(to, shift) "and r8, r12, r4" shift "\n and r9, r12, r5" shift "\n and r10, r12, r6" shift "\n and r11, r12, r7" shift "\n stm " to "!, {r8-r11}\n"

OM_NAKED void om_dsp_hybrid_unpack(const OmHybridWord *from OM_IN_REGISTER, int32_t words OM_IN_REGISTER, OmHybridWord *to OM_IN_REGISTER) {
  __asm__("push {r4-r11, lr}\n add r3, r2, r1, lsl #2\n mov r12, #0xF0F0F0F0\n subs r1, #8\n bmi 2f\n"
          "1:\n .rept 2\n ldm r0!, {r4-r7}\n" OM_DSP_NIBBLES("r2", "") OM_DSP_NIBBLES("r3", ", lsl #4") ".endr\n subs r1, #8\n bpl 1b\n"
          "2: adds r1, #8\n beq 4f\n"
          "3: ldm r0!, {r4}\n and r5, r12, r4\n and r6, r12, r4, lsl #4\n stm r2!, {r5}\n stm r3!, {r6}\n subs r1, #1\n bne 3b\n"
          "4: pop {r4-r11, pc}");
}
#else
#define om_dsp_hybrid_unpack om_hybrid_unpack
#endif

#if OM_HAS_DSP && defined(__ARM_FEATURE_UNALIGNED)
OM_OUTLINE void om_dsp_hybrid_taps(const int16_t *x, const int32_t *starts, int32_t taps, const int8_t *w, int32_t tiles, int32_t *sums) {
  for (const int32_t *const end = starts + taps; tiles > 0; tiles--, x += 4) {
    OmFourSums s = {0, 0, 0, 0};
    const int32_t *start = starts;
    do {
      const char *const tap = (const char *)(x + *start);
      const uint32_t word = om_dsp_load((const char *)w), even = om_dsp_signed_bytes(word, 0), odd = om_dsp_signed_bytes(word, 1);
      __asm__("smlabb %0, %2, %3, %0\n smlatb %1, %2, %4, %1" : "+&r"(s.a), "+r"(s.b) : "r"(om_dsp_load(tap)), "r"(even), "r"(odd));
      __asm__("smlabt %0, %2, %3, %0\n smlatt %1, %2, %4, %1" : "+&r"(s.c), "+r"(s.d) : "r"(om_dsp_load(tap + 4)), "r"(even), "r"(odd));
      w += 4;
    } while (++start != end);
    sums = om_put_four(sums, s);
  }
}
#else
#define om_dsp_hybrid_taps om_hybrid_taps
#endif

OM_HYBRID_KERNELS(om_dsp_hybrid, om_hybrid, om_dsp_hybrid_unpack, om_dsp_hybrid_products, om_dsp_hybrid_taps, 1)
