/* int8 3x3 depthwise layers, one channel along a line at a time: sliding.py.
 *
 * The three inputs across the line finish one output, add to the next and start a third. A channel's ten words
 * are its bias, multiplier and offset; what the padding adds to the last output; for each step along the filter
 * the first two weights across it; the third weights of two steps; the shift with the last weight; and the bias
 * with what the padding adds to the first output. */
#include "cores/armv7em/params/sliding.h"
#include "dsp.h"

/* Every channel of one line of output. */
typedef void OmDspSlide(const char *in, const uint32_t *weights, char *out, const DspLine *line);

#if OM_HAS_DSP

/* r0: the input. r1: the pitch. lr: the step. r7: from the input to the output. r5, r6: two outputs begun.
 * r8 to r12: weights. */
#define OM_SLIDE_LOAD \
  "ldrsb r2, [r0]\n ldrsb r3, [r0, r1]\n ldrsb r4, [r0, r1, lsl #1]\n add r0, lr\n pkhbt r2, r2, r3, lsl #16\n"
#define OM_SLIDE_ON \
  "smlad r6, r2, r9, r5\n ldr r5, [sp]\n smlabt r6, r4, r11, r6\n smlad r5, r2, r8, r5\n smlabb r5, r4, r11, r5\n"
#define OM_SLIDE_OUTPUT(round) \
  "ldr r2, [sp, #4]\n ldr r4, [sp, #8]\n" round "asr r3, r3, r12\n ssat r3, #8, r3\n strb r3, [r0, r7]\n"

/* The stack holds the channel's first four words, the end of its line, the next channel's weights, a line's
 * bytes, the end of the line after the last, and the entry: the loop is unrolled, and is entered part of the way
 * through. */
#define OM_DSP_SLIDE(name, form, round)                                                                      \
  OM_NAKED void name(const char *in OM_IN_REGISTER, const uint32_t *weights OM_IN_REGISTER,                  \
                     char *out OM_IN_REGISTER, const DspLine *line OM_IN_REGISTER) {                         \
    __asm__("push {r4-r11, lr}\n mov r4, r1\n ldm r3, {r1, r5, r6, r8}\n mov lr, r5\n"                       \
            "subs r7, r2, r0\n sub r7, r7, lr, lsl #1\n muls r5, r6, r5\n adds r3, r0, r5\n add r8, r3\n"    \
            "subs r6, #1\n and r6, #3\n movw r2, #:lower16:((2f - 1f) / 4)\n adr.w r9, 2f + 1\n"             \
            "mls r9, r6, r2, r9\n push {r3-r5, r8, r9}\n sub sp, #16\n mov r2, r4\n"                         \
            "0: ldm r2!, {r3-r6, r8-r12}\n stm sp, {r3-r6}\n ldm r2!, {r5}\n str r2, [sp, #20]\n"            \
            OM_SLIDE_LOAD OM_SLIDE_ON "ldr pc, [sp, #32]\n .balign 4\n"                                      \
            "1:\n .rept 4\n" OM_SLIDE_LOAD "smlad r3, r2, r10, r6\n smlabt r3, r4, r12, r3\n"                \
            OM_SLIDE_ON OM_SLIDE_OUTPUT(round) ".endr\n"                                                     \
            "2: ldr r2, [sp, #16]\n cmp r0, r2\n bne 1b\n"                                                   \
            "ldr r3, [sp, #12]\n add r3, r6\n adds r5, r0, #1\n add r0, lr\n"          \
            OM_SLIDE_OUTPUT(round)                                                                           \
            "ldr r2, [sp, #20]\n ldr r3, [sp, #24]\n ldr r4, [sp, #28]\n str r5, [sp, #16]\n"                \
            "subs r0, r5, r3\n cmp r5, r4\n bne 0b\n add sp, #36\n pop {r4-r11, pc}");                       \
  }

#else

OM_OUTLINE void om_dsp_slide(const char *in, const uint32_t *w, char *out, const DspLine *line, int form) {
  for (int32_t c = 0; c < line->channels; c++, w += 10) {
    const uint32_t constants[3] = {w[1], w[2], w[8] & 0xFF};
    uint32_t begun = w[9], nearly_done = 0;
    for (int32_t pixel = 0, at = c; pixel <= line->pixels; pixel++, at += line->step) {
      uint32_t done = nearly_done + w[3];
      if (pixel < line->pixels) {
        const uint32_t two = (uint16_t)(int8_t)in[at] | (uint32_t)(int8_t)in[at + line->pitch] << 16;
        const uint32_t third = (uint16_t)(int8_t)in[at + 2 * line->pitch];
        done = om_dsp_add_products(om_dsp_add_products(nearly_done, two, w[6]), third << 16, w[8]);
        nearly_done = om_dsp_add_products(om_dsp_add_products(begun, two, w[5]), third << 16, w[7]);
        begun = om_dsp_add_products(om_dsp_add_products(w[0], two, w[4]), third, w[7]);
      }
      if (pixel) om_dsp_store(out, at - line->step, om_dsp_folded_value(done, constants, form), form);
    }
  }
}

#define OM_DSP_SLIDE(name, form, round)                                                           \
  OM_OUTLINE void name(const char *in, const uint32_t *weights, char *out, const DspLine *line) { \
    om_dsp_slide(in, weights, out, line, form);                                                   \
  }

#endif

OM_DSP_SLIDE(om_dsp_slide_relu, OM_DSP_RELU, "smmlar r3, r3, r2, r4\n")
OM_DSP_SLIDE(om_dsp_slide_signed, OM_DSP_SIGNED, "smmlar r2, r3, r2, r4\n add r3, r2, r3, asr #31\n")

OM_OUTLINE int om_dsp_run_sliding(const DspSliding *p, void *const *io, OmDspSlide *slide) {
  for (const int32_t *start = p->starts, *const end = start + 3 * p->lines; start != end; start += 3)
    slide((const char *)io[0] + start[0], (const uint32_t *)p->weights + start[2], (char *)io[1] + start[1], &p->line);
  if (p->finish.is_needed) om_dsp_finish(&p->finish, (char *)io[1], p->output_bytes);
  return 0;
}

OM_KERNEL int om_dsp_sliding_relu(const DspSliding *p, void *const *io) { return om_dsp_run_sliding(p, io, om_dsp_slide_relu); }
OM_KERNEL int om_dsp_sliding_signed(const DspSliding *p, void *const *io) { return om_dsp_run_sliding(p, io, om_dsp_slide_signed); }
