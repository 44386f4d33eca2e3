/* The loops of convolutions and dense layers: one or two pixels by four channels.
 *
 * An im2col row is widened to 16 bits, and two pixels' im2col rows take turns by the word. The weights are
 * one packed array, which dense.py packs: for each tile, two words for each word of an im2col row,
 * then the constants that make quantized values. A halfword of weights serves two channels. For 8-bit inputs
 * it is 256 times the odd channel's weight plus the even one's, so SMLAD takes it as it stands and only the
 * even weight needs unpacking.
 *
 * Where other layers share the weights, the constants are an array of their own. No register is free for it, so
 * the `_shared` loops swap the two pointers round each tile's outputs. */
#ifndef OM_DSP_TILES_H
#define OM_DSP_TILES_H

#include "cores/armv7em/params/dense.h"
#include "dsp.h"

/* Widens runs of values from each pixel, and gives the end of what it wrote. One pixel ignores `second`. */
typedef uint32_t *OmWiden(const char *first, const char *second, uint32_t *to, const DspRuns *runs);

/* Computes the tiles of one or two pixels, and gives the end of the weights that it read. */
typedef const uint32_t *OmTiles(const uint32_t *im2col, const uint32_t *weights, void *out,
                                const DspTiles *tiles);

/* Each four bytes become the words (0, 2) and (1, 3), as SXTB16 gives them. All else stays in order. */
OM_OUTLINE uint32_t *om_dsp_widen(const char *first, const char *second, uint32_t *to, const DspRuns *runs, int pixels, int type) {
  const int32_t values = runs->values, pitch = values * (type == OM_DSP_S16 ? 2 : 1) + runs->gap;
  for (int32_t index = 0; index < runs->count; index++) {
    for (int32_t k = 0; k < values; k += 2) {
      const int is_crossed = type != OM_DSP_S16 && k < values / 4 * 4;
      const int32_t low = is_crossed ? k - k % 4 / 2 : k, high = low + 1 + is_crossed;
      for (int pixel = 0; pixel < pixels; pixel++) {
        const char *run = (pixel ? second : first) + index * pitch;
        *to++ = (uint16_t)om_dsp_value(run, low, type) | (high < values ? (uint32_t)om_dsp_value(run, high, type) << 16 : 0);
      }
    }
  }
  return to;
}

#if OM_HAS_DSP

/* r0, r1: the pixels' runs. r2: the im2col rows. r3: the values left of a run. */
#define OM_DSP_WIDEN_LOOP(name, four, two, one)                                                              \
  OM_NAKED uint32_t *name(const char *first OM_IN_REGISTER, const char *second OM_IN_REGISTER,               \
                          uint32_t *to OM_IN_REGISTER, const DspRuns *runs OM_IN_REGISTER) {              \
    __asm__("push {r4-r8, lr}\n ldm r3, {r8, r12, lr}\n"                                                     \
            "0: subs r3, r8, #16\n blo 2f\n"                                                                 \
            "1:\n .rept 4\n" four ".endr\n subs r3, #16\n bhs 1b\n cmn r3, #16\n beq 6f\n"                   \
            "2: adds r3, #12\n bmi 4f\n"                                                                     \
            "3:" four "subs r3, #4\n bpl 3b\n"                                                               \
            "4: lsls r3, #31\n bcc 5f\n" two "5: beq 6f\n" one                                               \
            "6: add r0, lr\n add r1, lr\n subs r12, #1\n bne 0b\n mov r0, r2\n pop {r4-r8, pc}");            \
  }
#define OM_DSP_TWO_BYTES(load, to, from) load " " to ", [" from "], #1\n" load " r6, [" from "], #1\n pkhbt " to ", " to ", r6, lsl #16\n"
#define OM_DSP_WIDEN_BYTES(name, extend, load)                                                               \
  OM_DSP_WIDEN_LOOP(name##_one, "ldr r5, [r0], #4\n" extend " r4, r5\n" extend " r5, r5, ror #8\n stm r2!, {r4, r5}\n", \
                    OM_DSP_TWO_BYTES(load, "r4", "r0") "stm r2!, {r4}\n", load " r4, [r0], #1\n stm r2!, {r4}\n") \
  OM_DSP_WIDEN_LOOP(name##_two,                                                                              \
                    "ldr r6, [r0], #4\n ldr r7, [r1], #4\n" extend " r4, r6\n" extend " r5, r7\n"            \
                    extend " r6, r6, ror #8\n" extend " r7, r7, ror #8\n stm r2!, {r4-r7}\n",                \
                    OM_DSP_TWO_BYTES(load, "r4", "r0") OM_DSP_TWO_BYTES(load, "r5", "r1") "stm r2!, {r4, r5}\n", \
                    load " r4, [r0], #1\n" load " r5, [r1], #1\n stm r2!, {r4, r5}\n")
#define OM_DSP_WIDEN_OM_DSP_S8(name) OM_DSP_WIDEN_BYTES(name, "sxtb16", "ldrsb")
#define OM_DSP_WIDEN_OM_DSP_U8(name) OM_DSP_WIDEN_BYTES(name, "uxtb16", "ldrb")
#define OM_DSP_WIDEN_OM_DSP_S16(name)                                                                        \
  OM_DSP_WIDEN_LOOP(name##_one, "ldr r4, [r0], #4\n ldr r5, [r0], #4\n stm r2!, {r4, r5}\n",                 \
                    "ldr r4, [r0], #4\n stm r2!, {r4}\n", "ldrh r4, [r0], #2\n stm r2!, {r4}\n")                 \
  OM_DSP_WIDEN_LOOP(name##_two, "ldr r4, [r0], #4\n ldr r5, [r1], #4\n ldr r6, [r0], #4\n ldr r7, [r1], #4\n stm r2!, {r4-r7}\n", \
                    "ldr r4, [r0], #4\n ldr r5, [r1], #4\n stm r2!, {r4, r5}\n", "ldrh r4, [r0], #2\n ldrh r5, [r1], #2\n stm r2!, {r4, r5}\n")

#ifdef __ARM_FEATURE_UNALIGNED
#define OM_DSP_WIDEN(name, type) OM_DSP_WIDEN_##type(name)
#else
#define OM_DSP_WIDEN_IF_ALIGNED(name, aligned, pixels, type)                                                 \
  OM_OUTLINE uint32_t *name(const char *first, const char *second, uint32_t *to, const DspRuns *runs) {      \
    const int32_t pitch = runs->count > 1 ? runs->values * (type == OM_DSP_S16 ? 2 : 1) + runs->gap : 0;     \
    const uintptr_t starts = (uintptr_t)first | (pixels > 1 ? (uintptr_t)second : 0) | (uintptr_t)pitch;     \
    return starts % 4 ? om_dsp_widen(first, second, to, runs, pixels, type) : aligned(first, second, to, runs);\
  }
#define OM_DSP_WIDEN(name, type)                                                                             \
  OM_DSP_WIDEN_##type(name##_aligned)                                                                        \
  OM_DSP_WIDEN_IF_ALIGNED(name##_one, name##_aligned_one, 1, type)                                           \
  OM_DSP_WIDEN_IF_ALIGNED(name##_two, name##_aligned_two, 2, type)
#endif

/* r0: im2col rows. r1: weights. r6 to r9: the first pixel's accumulators. r10, r11, r12, lr: the second's. */
#define OM_DSP_START(sum, x, w) "smuad " sum ", " x ", " w "\n"
#define OM_DSP_ADD(sum, x, w) "smlad " sum ", " x ", " w ", " sum "\n"
#define OM_DSP_JOINED_ONE(mac, x, v, w)                                                                      \
  mac("r7", x, v) mac("r9", x, w) "sxtb16 " v ", " v "\n sxtb16 " w ", " w "\n" mac("r6", x, v) mac("r8", x, w)
#define OM_DSP_JOINED_TWO(mac)                                                                               \
  "ldm.n r0!, {r2, r3}\n ldm.n r1!, {r4, r5}\n" mac("r11", "r3", "r4") mac("lr", "r3", "r5")                 \
  OM_DSP_JOINED_ONE(mac, "r2", "r4", "r5") mac("r10", "r3", "r4") mac("r12", "r3", "r5")
#define OM_DSP_UNPACKED(mac, x, w, even, odd)                                                                \
  "sxtb16 lr, " w "\n" mac(even, x, "lr") "sxtb16 lr, " w ", ror #8\n" mac(odd, x, "lr")
#define OM_DSP_APART_ONE(mac, x, v, w) OM_DSP_UNPACKED(mac, x, v, "r6", "r7") OM_DSP_UNPACKED(mac, x, w, "r8", "r9")
#define OM_DSP_HALF_APART(mac, a, b, c, d)                                                                   \
  "ldr r5, [r1], #4\n sxtb16 r4, r5\n sxtb16 r5, r5, ror #8\n" mac(a, "r2", "r4") mac(b, "r2", "r5") mac(c, "r3", "r4") mac(d, "r3", "r5")
#define OM_DSP_APART_TWO(mac)                                                                                \
  "ldm.n r0!, {r2, r3}\n" OM_DSP_HALF_APART(mac, "r6", "r7", "r10", "r11") OM_DSP_HALF_APART(mac, "r8", "r9", "r12", "lr")

/* A sum to a quantized value, with its channel's constants in r2 to r5. */
#define OM_DSP_FOLD(sum, scale, bits, rounded)                                                               \
  "add " sum ", r2, " sum ", " scale "\n" rounded "asr " sum ", " sum ", r5\n ssat " sum ", #" bits ", " sum "\n"
#define OM_DSP_ROUND_UP(sum) "smmlar " sum ", " sum ", r3, r4\n"
#define OM_DSP_ROUND_AWAY(sum) "smmlar r0, " sum ", r3, r4\n add " sum ", r0, " sum ", asr #31\n"
#define OM_DSP_ROUND_ANY(sum) "lsrs r0, r5, #8\n lsl " sum ", r0\n and r0, r5, " sum "\n" OM_DSP_ROUND_UP(sum) "add " sum ", " sum ", r0, asr #31\n"
#define OM_DSP_WIDE_VALUE(sum, lift, saturate)                                                               \
  "smull r0, " sum ", " sum ", r4\n adds r0, r2\n adc " sum ", " sum ", r3\n" lift "asr " sum ", " sum ", r5\n" saturate
#define OM_DSP_OUTPUT_OM_DSP_RELU(sum, scale) OM_DSP_FOLD(sum, scale, "8", OM_DSP_ROUND_UP(sum))
#define OM_DSP_OUTPUT_OM_DSP_SIGNED(sum, scale) OM_DSP_FOLD(sum, scale, "8", OM_DSP_ROUND_AWAY(sum))
#define OM_DSP_OUTPUT_OM_DSP_TO_S16(sum, scale) OM_DSP_FOLD(sum, scale, "16", OM_DSP_ROUND_ANY(sum))
#define OM_DSP_OUTPUT_OM_DSP_WIDE_RELU(sum, scale) OM_DSP_WIDE_VALUE(sum, "", "usat " sum ", #15, " sum "\n")
#define OM_DSP_OUTPUT_OM_DSP_WIDE(sum, scale) OM_DSP_WIDE_VALUE(sum, "", "ssat " sum ", #16, " sum "\n")
#define OM_DSP_OUTPUT_OM_DSP_WIDE_TWICE(sum, scale) OM_DSP_WIDE_VALUE(sum, OM_DSP_LIFT("r0", sum), "ssat " sum ", #16, " sum "\n")
#define OM_DSP_SEPARATE_JOINED(even, odd) "sub " odd ", " even "\n"
#define OM_DSP_SEPARATE_APART(even, odd) ""
#define OM_DSP_CONSTANTS "ldm r1!, {r2-r5}\n"
#define OM_DSP_OUTPUT_ONE(separate, requantize)                                                              \
  separate("r6", "r7") separate("r8", "r9")                                                                  \
  OM_DSP_CONSTANTS requantize("r6", "lsl #1") OM_DSP_CONSTANTS requantize("r7", "asr #7")                    \
  OM_DSP_CONSTANTS requantize("r8", "lsl #1") OM_DSP_CONSTANTS requantize("r9", "asr #7")
#define OM_DSP_OUTPUT_TWO(separate, requantize)                                                              \
  separate("r6", "r7") separate("r8", "r9") separate("r10", "r11") separate("r12", "lr")                     \
  OM_DSP_CONSTANTS requantize("r6", "lsl #1") requantize("r10", "lsl #1") OM_DSP_CONSTANTS requantize("r7",  \
      "asr #7") requantize("r11", "asr #7")                                                                  \
  OM_DSP_CONSTANTS requantize("r8", "lsl #1") requantize("r12", "lsl #1")                                    \
      OM_DSP_CONSTANTS requantize("r9", "asr #7") requantize("lr", "asr #7")
#define OM_DSP_STORE(store, size, a, b, c, d)                                                                \
  store " " a ", [r2]\n" store " " b ", [r2, #" size "]\n" store " " c ", [r2, #2 * " size "]\n" store " " d ", [r2, #3 * " size "]\n"

/* The stack holds the im2col rows, this tile's output and the next's, the pixel stride, the last tile's
 * output, the end of the im2col rows, and the entry: the loop is unrolled, and is entered part of the way
 * through. */
#define OM_DSP_TILE_LOOP(name, own, shift, first_pass, first, steps, step, end, outputs, stores, tile_bytes) \
  OM_NAKED const uint32_t *name(const uint32_t *im2col OM_IN_REGISTER,                                       \
                                const uint32_t *weights OM_IN_REGISTER,                                      \
                                void *out OM_IN_REGISTER, const DspTiles *tiles OM_IN_REGISTER) {         \
    __asm__("push {r4-r11, lr}\n" own("", "ldr r4, [r3, #16]\n push {r4, r5}\n")                             \
            "ldm r3, {r3-r6}\n add r3, r2\n add r5, r2\n sub r8, r6, #1\n"                                   \
            "add r6, r0, r6, lsl #" shift "\n" first_pass "movw r9, #:lower16:((2f - 1f) / " steps ")\n"     \
            "adr.w r7, 2f + 1\n mls r7, r8, r9, r7\n push {r0, r2-r7}\n"                                     \
            "0:" first "ldr pc, [sp, #24]\n .balign 4\n"                                                     \
            "1:\n .rept " steps "\n" step ".endr\n"                                                          \
            "2:" end "bne 1b\n");                                                                            \
    __asm__(own(outputs, "str r1, [sp, #32]\n ldr r1, [sp, #28]\n" outputs "str r1, [sp, #28]\n ldr r1, [sp, #32]\n") \
            "ldm sp, {r0, r2-r5}\n cmp r2, r5\n" stores "add r4, r3, #" tile_bytes "\n strd r3, r4, [sp, #4]\n" \
            "bne 0b\n mov r0, r1\n add sp, #" own("28", "36") "\n pop {r4-r11, pc}");                      \
  }
#define OM_DSP_OWN(if_own, if_shared) if_own
#define OM_DSP_SHARED(if_own, if_shared) if_shared
#define OM_DSP_ONE_WORD(products, mac) "ldm r0!, {r2}\n ldm r1!, {r4, r5}\n" products(mac, "r2", "r4", "r5")
#define OM_DSP_LOOPS(name, own, weights, outputs_one, stores_one, bytes_one, outputs_two, stores_two, bytes_two)  \
  OM_DSP_TILE_LOOP(name##_one, own, "2", "mov r12, r6\n ubfx r8, r8, #1, #2\n",                                   \
                   OM_DSP_ONE_WORD(OM_DSP_##weights##_ONE, OM_DSP_START) "eor r2, r0, r12\n lsls r2, #29\n bpl 3f\n" \
                   OM_DSP_ONE_WORD(OM_DSP_##weights##_ONE, OM_DSP_ADD) "3:", "4",                            \
                   "ldm.w r0!, {r2, r3}\n ldm.w r1!, {r4, r5, r10, r11}\n"                                   \
                   OM_DSP_##weights##_ONE(OM_DSP_ADD, "r2", "r4", "r5") OM_DSP_##weights##_ONE(OM_DSP_ADD, "r3", "r10", "r11"), \
                   "cmp r0, r12\n", outputs_one, stores_one, bytes_one)                                      \
  OM_DSP_TILE_LOOP(name##_two, own, "3", "and r8, #7\n", OM_DSP_##weights##_TWO(OM_DSP_START), "8", OM_DSP_##weights##_TWO(OM_DSP_ADD), \
                   "ldr r2, [sp, #20]\n cmp r0, r2\n", outputs_two, stores_two, bytes_two)
#define OM_DSP_OUTPUT_LOOPS(name, own, weights, requantize, store, size)                                     \
  OM_DSP_LOOPS(name, own, weights, OM_DSP_OUTPUT_ONE(OM_DSP_SEPARATE_##weights, requantize),                      \
               OM_DSP_STORE(store, size, "r6", "r7", "r8", "r9"), "4 * " size,                               \
               OM_DSP_OUTPUT_TWO(OM_DSP_SEPARATE_##weights, requantize),                                     \
               OM_DSP_STORE(store, size, "r6", "r7", "r8", "r9") "add r2, r4\n" OM_DSP_STORE(store, size, "r10", "r11", "r12", "lr"), "4 * " size)
#define OM_DSP_BYTE_TILES(name, own, weights, form) OM_DSP_OUTPUT_LOOPS(name, own, weights, OM_DSP_OUTPUT_##form, "strb", "1")
#define OM_DSP_HALF_TILES(name, own, weights, form) OM_DSP_OUTPUT_LOOPS(name, own, weights, OM_DSP_OUTPUT_##form, "strh", "2")
#define OM_DSP_RAW_TILES(name, weights)                                                                      \
  OM_DSP_LOOPS(name, OM_DSP_OWN, weights, "", "stm r2, {r6-r9}\n", "16", "", "stm r2, {r6-r12, lr}\n", "32")

#else

OM_INLINE uint32_t om_dsp_products(uint32_t x, int32_t low, int32_t high) {
  return (uint32_t)((int16_t)x * low) + (uint32_t)((int16_t)(x >> 16) * high);
}

enum { OM_DSP_JOINED, OM_DSP_APART };
enum { OM_DSP_OWN, OM_DSP_SHARED };

OM_OUTLINE const uint32_t *om_dsp_tiles(const uint32_t *x, const uint32_t *w, void *out, const DspTiles *tiles, int pixels, int own, int weights, int form) {
  const uint32_t *apart = (const uint32_t *)tiles->constants, **const constants = own == OM_DSP_OWN ? &w : &apart;
  const int32_t tile_bytes = form == OM_DSP_RAW ? 16 * pixels : form >= OM_DSP_TO_S16 ? 8 : 4;
  for (int32_t at = 0, next = tiles->second;; at = next, next += tile_bytes) {
    uint32_t acc[2][4] = {{0}};
    for (int32_t k = 0; k < tiles->words; k++, w += 2) {
      for (int i = 0; i < 2 * pixels; i++) {
        const uint32_t values = x[k * pixels + i / 2], word = w[i % 2];
        const int odd_shift = weights == OM_DSP_JOINED ? 0 : 8;
        acc[i / 2][i % 2 * 2] += om_dsp_products(values, (int8_t)word, (int8_t)(word >> 16));
        acc[i / 2][i % 2 * 2 + 1] += om_dsp_products(values, (int16_t)word >> odd_shift,
                                                     (int16_t)(word >> 16) >> odd_shift);
      }
    }
    for (int pixel = 0; pixel < pixels; pixel++) {
      for (int c = 0; c < 4; c++) {
        const uint32_t sum = acc[pixel][c], doubled = c % 2
            ? (uint32_t)((int32_t)(sum - acc[pixel][c - 1]) >> 7) : 2 * sum;
        const int32_t requantize = form == OM_DSP_RAW        ? (int32_t)sum
                             : weights == OM_DSP_APART ? om_dsp_wide_value(sum, *constants + 4 * c, form)
                                                       : om_dsp_folded_value(doubled + (*constants)[4 * c],
                                                                             *constants + 4 * c + 1, form);
        om_dsp_store((char *)out + at + pixel * (form == OM_DSP_RAW ? 16 : tiles->pixel_stride), c,
                     requantize, form);
      }
    }
    if (form != OM_DSP_RAW) *constants += 16;
    if (at == tiles->last) return w;
  }
}

#define OM_DSP_WIDEN_IN_C(name, pixels, type)                                                                \
  OM_OUTLINE uint32_t *name(const char *first, const char *second, uint32_t *to, const DspRuns *runs) {      \
    return om_dsp_widen(first, second, to, runs, pixels, type);                                              \
  }
#define OM_DSP_WIDEN(name, type) OM_DSP_WIDEN_IN_C(name##_one, 1, type) OM_DSP_WIDEN_IN_C(name##_two, 2, type)
#define OM_DSP_TILES_IN_C(name, pixels, own, weights, form)                                                  \
  OM_OUTLINE const uint32_t *name(const uint32_t *x, const uint32_t *w, void *out, const DspTiles *tiles) {  \
    return om_dsp_tiles(x, w, out, tiles, pixels, own, OM_DSP_##weights, form);                              \
  }
#define OM_DSP_BYTE_TILES(name, own, weights, form) OM_DSP_TILES_IN_C(name##_one, 1, own, weights, form) OM_DSP_TILES_IN_C(name##_two, 2, own, weights, form)
#define OM_DSP_HALF_TILES OM_DSP_BYTE_TILES
#define OM_DSP_RAW_TILES(name, weights) OM_DSP_BYTE_TILES(name, OM_DSP_OWN, weights, OM_DSP_RAW)

#endif

#endif
