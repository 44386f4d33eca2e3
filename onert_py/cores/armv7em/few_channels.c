/* Layers of few channels: two pixels by two channels, and by one for an odd channel, which goes first.
 *
 * No lane is idle, and no store passes a pixel's end. Each weight has a halfword, so uint8 ones need no sum of the
 * im2col row. few_channels.py packs them: for each tile, a word of each channel for each word of an im2col row, then
 * the channels' constants. Of `DspTiles`, `second` is the offset of the first pair of channels, `last` that of the
 * pixel's end, and `words` is even. */
#include "im2col.h"

#if OM_HAS_DSP

/* Two words of each im2col row. r10 and r11 are a channel's accumulators, and r12 and lr the next one's. */
#define OM_DSP_FEW_PRODUCTS(mac, first, second, v, w)                                                        \
  mac(first, "r2", v) mac(second, "r3", v) OM_DSP_ADD(first, "r4", w) OM_DSP_ADD(second, "r5", w)
#define OM_DSP_FEW_ONE(mac) "ldm.n r0!, {r2-r5}\n ldm.w r1!, {r8, r9}\n" OM_DSP_FEW_PRODUCTS(mac, "r10", "r11", "r8", "r9")
#define OM_DSP_FEW_TWO(mac)                                                                                  \
  "ldm.n r0!, {r2-r5}\n ldm.w r1!, {r6-r9}\n" OM_DSP_FEW_PRODUCTS(mac, "r10", "r11", "r6", "r8")             \
  OM_DSP_FEW_PRODUCTS(mac, "r12", "lr", "r7", "r9")
#define OM_DSP_FEW_OUTPUTS(form, first, second)                                                              \
  OM_DSP_CONSTANTS OM_DSP_OUTPUT_##form(first, "lsl #1") OM_DSP_OUTPUT_##form(second, "lsl #1")
/* Puts in r7 where to enter a loop of four steps, so that it takes r8 of them at first. */
#define OM_DSP_FEW_ENTRY(start, end)                                                                         \
  "movw r9, #:lower16:((" end " - " start ") / 4)\n adr.w r7, " end " + 1\n mls r7, r8, r9, r7\n"

/* The stack holds the im2col rows, this tile's output, the pixel stride, the end of the first pixel's output, the
 * end of the im2col rows, and the entry for two channels. */
#define OM_DSP_FEW_LOOP(name, form, store, size)                                                             \
  OM_NAKED const uint32_t *name(const uint32_t *im2col OM_IN_REGISTER, const uint32_t *weights OM_IN_REGISTER, \
                                void *out OM_IN_REGISTER, const DspTiles *tiles OM_IN_REGISTER) {            \
    __asm__("push {r4-r11, lr}\n ldm r3, {r3-r6}\n add r5, r2\n sub r8, r6, #1\n ubfx r8, r8, #1, #2\n"      \
            "add r6, r0, r6, lsl #3\n" OM_DSP_FEW_ENTRY("4f", "5f") "push {r0, r2, r4-r7}\n cmp r3, #0\n beq 3f\n" \
            OM_DSP_FEW_ENTRY("1f", "2f") OM_DSP_FEW_ONE(OM_DSP_START) "bx r7\n .balign 4\n"                  \
            "1:\n .rept 4\n" OM_DSP_FEW_ONE(OM_DSP_ADD) ".endr\n"                                            \
            "2: cmp r0, r6\n bne 1b\n" OM_DSP_FEW_OUTPUTS(form, "r10", "r11") "ldm sp, {r0, r2-r4}\n"        \
            store " r11, [r2, r3]\n" store " r10, [r2], #" size "\n cmp r2, r4\n beq 6f\n"                   \
            "0: str r2, [sp, #4]\n"                                                                          \
            "3:" OM_DSP_FEW_TWO(OM_DSP_START) "ldr pc, [sp, #20]\n .balign 4\n"                              \
            "4:\n .rept 4\n" OM_DSP_FEW_TWO(OM_DSP_ADD) ".endr\n"                                            \
            "5: ldr r2, [sp, #16]\n cmp r0, r2\n bne 4b\n"                                                   \
            OM_DSP_FEW_OUTPUTS(form, "r10", "r11") OM_DSP_FEW_OUTPUTS(form, "r12", "lr")                     \
            "ldm sp, {r0, r2-r4}\n add r3, r2\n" store " r11, [r3]\n" store " lr, [r3, #" size "]\n"         \
            store " r12, [r2, #" size "]\n" store " r10, [r2], #2 * " size "\n cmp r2, r4\n bne 0b\n"        \
            "6: mov r0, r1\n add sp, #24\n pop {r4-r11, pc}");                                               \
  }

#else

OM_OUTLINE const uint32_t *om_dsp_few(const uint32_t *im2col, const uint32_t *w, char *out, const DspTiles *tiles, int form) {
  const int32_t size = form == OM_DSP_SIGNED ? 1 : 2;
  for (int32_t first = 0, count = tiles->second ? 1 : 2; first * size != tiles->last; first += count, count = 2) {
    const uint32_t *constants = w + count * tiles->words;
    for (int32_t c = 0; c < count; c++, constants += 4) {
      for (int pixel = 1; pixel >= 0; pixel--) {
        uint32_t sum = 0;
        for (int32_t k = 0; k < tiles->words; k++) sum = om_dsp_add_products(sum, im2col[2 * k + pixel], w[count * k + c]);
        const int32_t value = form == OM_DSP_SIGNED ? om_dsp_folded_value(2 * sum + constants[0], constants + 1, form)
                                                    : om_dsp_wide_value(sum, constants, form);
        om_dsp_store(out + pixel * tiles->pixel_stride, first + c, value, form);
      }
    }
    w = constants;
  }
  return w;
}

#define OM_DSP_FEW_LOOP(name, form, store, size)                                                             \
  OM_OUTLINE const uint32_t *name(const uint32_t *x, const uint32_t *w, void *out, const DspTiles *tiles) {  \
    return om_dsp_few(x, w, (char *)out, tiles, form);                                                       \
  }

#endif

/* A last single pixel takes the loop for two. The second is stored first, in the same place. */
#define OM_DSP_FEW_TILES(name, form, store, size)                                                            \
  OM_DSP_FEW_LOOP(name##_two, form, store, size)                                                             \
  OM_OUTLINE const uint32_t *name##_one(const uint32_t *x, const uint32_t *w, void *out, const DspTiles *tiles) { \
    const DspTiles alone = {tiles->second, 0, tiles->last, tiles->words, NULL};                              \
    return name##_two(x, w, out, &alone);                                                                    \
  }

/* The output has no gaps, so one pass finishes all of it. */
OM_OUTLINE int om_dsp_finish_all(const DspDense *p, void *const *io) {
  if (p->finish.is_needed) om_dsp_finish(&p->finish, (char *)io[1], p->windows.pixels * p->windows.output_bytes);
  return 0;
}

#define OM_DSP_FEW_KERNEL(kernel, run, widen, tiles)                                                         \
  OM_KERNEL int kernel(const DspDense *p, void *const *io) {                                                 \
    static const OmDspLoops loops = {{widen##_two, widen##_two}, {tiles##_one, tiles##_two}, NULL};          \
    run(p, io, &loops);                                                                                      \
    return om_dsp_finish_all(p, io);                                                                         \
  }
#define OM_DSP_FEW(stem, widen, tiles)                                                                       \
  OM_DSP_FEW_KERNEL(stem##_windows, om_dsp_run_windows, widen, tiles)                                        \
  OM_DSP_FEW_KERNEL(stem##_rows, om_dsp_run_rows, widen, tiles)

OM_DSP_FEW_TILES(om_dsp_few_bytes, OM_DSP_SIGNED, "strb", "1")
OM_DSP_FEW_TILES(om_dsp_few_wide_relu, OM_DSP_WIDE_RELU, "strh", "2")
OM_DSP_FEW_TILES(om_dsp_few_wide, OM_DSP_WIDE, "strh", "2")
OM_DSP_FEW_TILES(om_dsp_few_wide_twice, OM_DSP_WIDE_TWICE, "strh", "2")

OM_DSP_FEW(om_dsp_few_s8_signed, om_dsp_widen_s8, om_dsp_few_bytes)
OM_DSP_FEW(om_dsp_few_u8_signed, om_dsp_widen_u8, om_dsp_few_bytes)
OM_DSP_FEW(om_dsp_few_s16_relu, om_dsp_widen_s16, om_dsp_few_wide_relu)
OM_DSP_FEW(om_dsp_few_s16_signed, om_dsp_widen_s16, om_dsp_few_wide)
OM_DSP_FEW(om_dsp_few_s16_twice, om_dsp_widen_s16, om_dsp_few_wide_twice)
