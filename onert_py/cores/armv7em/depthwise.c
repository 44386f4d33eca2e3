/* Integer depthwise layers for the DSP cores: four channels at a time, and two taps in each SMLAD.
 *
 * depthwise.py packs the weights as 16 bits. Each four channels have the first tap's weights, as the
 * words (0, 2) and (1, 3); for 8-bit inputs their biases; a word each for every further two taps; and the
 * constants that make quantized values. For 8-bit inputs the weights are doubled, as the requantization wants
 * its accumulators, and the four shifts share a word, which comes before the multipliers and offsets.
 * The last four channels step back over those before, if they have to. */
#include "taps.h"

OM_OUTLINE void om_dsp_lanes(const char *const *taps, int32_t count, void *out, const DspLanes *lanes, int type, int form) {
  const int32_t size = type == OM_DSP_S16 ? 2 : 1, channels = lanes->pixel_bytes / size;
  for (int32_t pixel = 0; pixel < count; pixel++) {
    const uint32_t *w = (const uint32_t *)lanes->weights;
    for (int32_t next = 0; next < channels; next += 4) {
      const int32_t first = om_min(next, channels - 4), at = pixel * lanes->step / size + first;
      uint32_t acc[4];
      for (int c = 0; c < 4; c++) {
        acc[c] = (size == 1 ? w[2 + c] : 0) + (uint32_t)(om_dsp_value(taps[0], at + c,
            type) * (int16_t)(w[c % 2] >> c / 2 * 16));
      }
      w += size == 1 ? 6 : 2;
      for (int32_t tap = 1; tap < lanes->taps; tap += 2, w += 4) {
        for (int i = 0; i < 8; i++)
          acc[i / 2] += (uint32_t)(om_dsp_value(taps[tap + i % 2], at + i / 2, type) * (int16_t)(w[i / 2] >> i % 2 * 16));
      }
      for (int c = 0; c < 4; c++) {
        const uint32_t folded[3] = {w[1 + 2 * c], w[2 + 2 * c], w[0] >> 8 * c & 0xFF};
        om_dsp_store(out, pixel * channels + first + c, size == 1 ? om_dsp_folded_value(acc[c], folded,
            form) : om_dsp_wide_value(acc[c], w + 4 * c, form), form);
      }
      w += size == 1 ? 9 : 16;
    }
  }
}

#if OM_HAS_DSP

/* r0: the table. r1: weights. r12: the offset from each tap. r8 to r11: the accumulators. */
#define OM_DSP_FIRST_BYTES(extend)                                                                           \
  "ldm r1!, {r4, r5, r8-r11}\n ldm r0!, {r2}\n ldr r2, [r2, r12]\n" extend " r3, r2, ror #8\n" extend " r2, r2\n" \
  "smlabb r8, r2, r4, r8\n smlatt r10, r2, r4, r10\n smlabb r9, r3, r5, r9\n smlatt r11, r3, r5, r11\n"
#define OM_DSP_NEXT_BYTES(extend)                                                                            \
  "ldm.n r0!, {r2, r3}\n ldr r2, [r2, r12]\n ldr r3, [r3, r12]\n ldm.n r1!, {r4-r7}\n"                       \
  "pkhbt lr, r2, r3, lsl #16\n pkhtb r3, r3, r2, asr #16\n"                                                  \
  extend " r2, lr\n smlad r8, r2, r4, r8\n" extend " r2, lr, ror #8\n smlad r9, r2, r5, r9\n"                \
  extend " r2, r3\n smlad r10, r2, r6, r10\n" extend " r2, r3, ror #8\n smlad r11, r2, r7, r11\n"
#define OM_DSP_FIRST_OM_DSP_S8 OM_DSP_FIRST_BYTES("sxtb16")
#define OM_DSP_NEXT_OM_DSP_S8 OM_DSP_NEXT_BYTES("sxtb16")
#define OM_DSP_FIRST_OM_DSP_U8 OM_DSP_FIRST_BYTES("uxtb16")
#define OM_DSP_NEXT_OM_DSP_U8 OM_DSP_NEXT_BYTES("uxtb16")
#define OM_DSP_FIRST_OM_DSP_S16                                                                              \
  "ldm r1!, {r4, r5}\n ldm r0!, {r2}\n add r2, r12\n ldr r3, [r2, #4]\n ldr r2, [r2]\n"                      \
  "smulbb r8, r2, r4\n smultb r9, r2, r5\n smulbt r10, r3, r4\n smultt r11, r3, r5\n"
#define OM_DSP_TWO_HALVES(offset, a, b)                                                                      \
  "ldr.w r4, [r2, #" offset "]\n ldr.w r5, [r3, #" offset "]\n ldm.n r1!, {r6, r7}\n"                        \
  "pkhbt lr, r4, r5, lsl #16\n smlad " a ", lr, r6, " a "\n pkhtb lr, r5, r4, asr #16\n smlad " b ", lr, r7, " b "\n"
#define OM_DSP_NEXT_OM_DSP_S16                                                                               \
  "ldm.n r0!, {r2, r3}\n add r2, r12\n add r3, r12\n" OM_DSP_TWO_HALVES("0", "r8", "r9") OM_DSP_TWO_HALVES("4", "r10", "r11")

/* Accumulators to quantized values, which end in r8 to r11. */
#define OM_DSP_LANE_UP(sum, multiplier, offset) "smmlar " sum ", " sum ", " multiplier ", " offset "\n"
#define OM_DSP_LANE_AWAY(sum, multiplier, offset) "smmlar lr, " sum ", " multiplier ", " offset "\n add " sum ", lr, " sum ", asr #31\n"
#define OM_DSP_LANE(round, sum, multiplier, offset) round(sum, multiplier, offset) "asr " sum ", " sum ", r2\n ssat " sum ", #8, " sum "\n"
#define OM_DSP_BYTE_LANES(round)                                                                             \
  "ldm r1!, {r2-r6}\n" OM_DSP_LANE(round, "r8", "r3", "r4") "lsrs r2, #8\n" OM_DSP_LANE(round, "r9", "r5", "r6") "lsrs r2, #8\n" \
  "ldm r1!, {r3-r6}\n" OM_DSP_LANE(round, "r10", "r3", "r4") "lsrs r2, #8\n" OM_DSP_LANE(round, "r11", "r5", "r6")
#define OM_DSP_WIDE_LANE(sum, lift, saturate, bits)                                                          \
  "ldm r1!, {r2-r5}\n smlal r2, r3, " sum ", r4\n" lift "asrs r3, r5\n" saturate " " sum ", #" bits ", r3\n"
#define OM_DSP_WIDE_LANES(lift, saturate, bits)                                                              \
  OM_DSP_WIDE_LANE("r8", lift, saturate, bits) OM_DSP_WIDE_LANE("r9", lift, saturate, bits)                  \
  OM_DSP_WIDE_LANE("r10", lift, saturate, bits) OM_DSP_WIDE_LANE("r11", lift, saturate, bits)
#define OM_DSP_LANES_OM_DSP_RELU OM_DSP_BYTE_LANES(OM_DSP_LANE_UP)
#define OM_DSP_LANES_OM_DSP_SIGNED OM_DSP_BYTE_LANES(OM_DSP_LANE_AWAY)
#define OM_DSP_LANES_OM_DSP_WIDE_RELU OM_DSP_WIDE_LANES("", "usat", "15")
#define OM_DSP_LANES_OM_DSP_WIDE OM_DSP_WIDE_LANES("", "ssat", "16")
#define OM_DSP_LANES_OM_DSP_WIDE_TWICE OM_DSP_WIDE_LANES(OM_DSP_LIFT("r2", "r3"), "ssat", "16")

/* The stack holds the table, the output less the offset, the pixel's last offset, the weights, the step,
 * what a new pixel adds to the offset and to that output, the last offset of all, the table's end, the entry. */
#define OM_DSP_LANES_LOOP(name, type, form, store, size)                                                     \
  OM_NAKED void name(const char *const *taps OM_IN_REGISTER, int32_t count OM_IN_REGISTER,                   \
                        void *out OM_IN_REGISTER, const DspLanes *lanes OM_IN_REGISTER) {                    \
    __asm__("push {r4-r11, lr}\n ldm r3, {r4, r5, r7, r9, r10}\n"                                            \
            "sub r3, r7, #4 * " size "\n subs r6, r5, r3\n subs r7, r5\n subs r1, #1\n mla r8, r1, r5, r3\n" \
            "add r9, r0, r9, lsl #2\n movw r1, #:lower16:((2f - 1f) / 4)\n adr.w lr, 2f + 1\n mls r10, r10, r1, lr\n" \
            "push {r0, r2-r10}\n mov r1, r4\n mov r12, #0\n"                                                 \
            "0:" OM_DSP_FIRST_##type "ldr pc, [sp, #36]\n .balign 4\n"                                       \
            "1:\n .rept 4\n" OM_DSP_NEXT_##type ".endr\n"                                                    \
            "2: ldr r2, [sp, #32]\n cmp r0, r2\n bne 1b\n" OM_DSP_LANES_##form                               \
            "ldm sp, {r0, r2, r3}\n add r2, r12\n" store " r8, [r2]\n" store " r9, [r2, #" size "]\n"        \
            store " r10, [r2, #2 * " size "]\n" store " r11, [r2, #3 * " size "]\n"                          \
            "subs r2, r3, r12\n add r12, #4 * " size "\n cmp r12, r3\n ble 0b\n"                             \
            "mov r12, r3\n cmp r2, #0\n bne 0b\n"                                                            \
            "ldm sp, {r0, r2-r8}\n cmp r3, r8\n mov r1, r4\n add r12, r6\n add r3, r5\n add r2, r7\n"        \
            "strd r2, r3, [sp, #4]\n bne 0b\n add sp, #40\n pop {r4-r11, pc}");                              \
  }

#ifdef __ARM_FEATURE_UNALIGNED
#define OM_DSP_LANES OM_DSP_LANES_LOOP
#else
#define OM_DSP_LANES(name, type, form, store, size)                                                          \
  OM_DSP_LANES_LOOP(name##_aligned, type, form, store, size)                                                 \
  OM_OUTLINE void name(const char *const *taps, int32_t count, void *out, const DspLanes *lanes) {           \
    uintptr_t starts = (uintptr_t)(lanes->pixel_bytes | lanes->step);                                        \
    for (int32_t tap = 0; tap < lanes->taps; tap++) starts |= (uintptr_t)taps[tap];                          \
    if (starts % 4) om_dsp_lanes(taps, count, out, lanes, type, form);                                       \
    else name##_aligned(taps, count, out, lanes);                                                            \
  }
#endif

#else

#define OM_DSP_LANES(name, type, form, store, size)                                                \
  OM_OUTLINE void name(const char *const *taps, int32_t count, void *out, const DspLanes *lanes) { \
    om_dsp_lanes(taps, count, out, lanes, type, form);                                             \
  }

#endif

OM_DSP_LANES(om_dsp_lanes_s8_relu, OM_DSP_S8, OM_DSP_RELU, "strb", "1")
OM_DSP_LANES(om_dsp_lanes_s8_signed, OM_DSP_S8, OM_DSP_SIGNED, "strb", "1")
OM_DSP_LANES(om_dsp_lanes_u8_relu, OM_DSP_U8, OM_DSP_RELU, "strb", "1")
OM_DSP_LANES(om_dsp_lanes_u8_signed, OM_DSP_U8, OM_DSP_SIGNED, "strb", "1")
OM_DSP_LANES(om_dsp_lanes_s16_relu, OM_DSP_S16, OM_DSP_WIDE_RELU, "strh", "2")
OM_DSP_LANES(om_dsp_lanes_s16_signed, OM_DSP_S16, OM_DSP_WIDE, "strh", "2")
OM_DSP_LANES(om_dsp_lanes_s16_twice, OM_DSP_S16, OM_DSP_WIDE_TWICE, "strh", "2")

OM_DSP_DEPTHWISE(om_dsp_depthwise_s8_relu, om_dsp_lanes_s8_relu)
OM_DSP_DEPTHWISE(om_dsp_depthwise_s8_signed, om_dsp_lanes_s8_signed)
OM_DSP_DEPTHWISE(om_dsp_depthwise_s16_relu, om_dsp_lanes_s16_relu)
OM_DSP_DEPTHWISE(om_dsp_depthwise_s16_signed, om_dsp_lanes_s16_signed)
OM_DSP_DEPTHWISE(om_dsp_depthwise_s16_twice, om_dsp_lanes_s16_twice)
OM_DSP_DEPTHWISE_KERNEL(om_dsp_depthwise_u8_relu_finished, om_dsp_lanes_u8_relu, om_dsp_lanes_and_finish)
OM_DSP_DEPTHWISE_KERNEL(om_dsp_depthwise_u8_signed_finished, om_dsp_lanes_u8_signed, om_dsp_lanes_and_finish)
