/* int8 3x3 depthwise layers, one channel along a line at a time: sliding.py.
 *
 * The three inputs across the line finish one output, add to the next and start a third. A channel's ten words
 * are its bias, multiplier and offset; what the padding adds to the last output; for each step along the filter
 * the first two weights across it; the third weights of two steps; the shift with the last weight; and the bias
 * with what the padding adds to the first output. */
#include "cores/armv7em/params/sliding.h"
#include "cores/common/bands.h"
#include "dsp.h"

#define OM_SLIDE_WORDS 10
/* The channels whose words are made ready on the stack at a time. */
#define OM_SLIDE_BLOCK 4

/* The assembly reads these in order. */
typedef struct {
  DspLine line;
  int32_t lines, channels;
} OmDspLines;

typedef void OmDspSlide(const int8_t *in, const uint32_t *words, int8_t *out, const OmDspLines *lines);

#if OM_HAS_DSP

/* r0: the input. r1: the pitch. lr: the step. r7: from the input to the output. r5, r6: two outputs begun.
 * r8 to r12: weights. */
#define OM_SLIDE_LOAD \
  "ldrsb r2, [r0]\n ldrsb r3, [r0, r1]\n ldrsb r4, [r0, r1, lsl #1]\n add r0, lr\n pkhbt r2, r2, r3, lsl #16\n"
#define OM_SLIDE_ON \
  "smlad r6, r2, r9, r5\n ldr r5, [sp]\n smlabt r6, r4, r11, r6\n smlad r5, r2, r8, r5\n smlabb r5, r4, r11, r5\n"
#define OM_SLIDE_OUTPUT(round) \
  "ldr r2, [sp, #4]\n ldr r4, [sp, #8]\n" round "asr r3, r3, r12\n ssat r3, #8, r3\n strb r3, [r0, r7]\n"

/* The stack holds the channel's first four words and its last, the next channel's words, the end of the line, and the
 * start of the line after the band. Then: a line's bytes, the way from its flush to the next line, a band's bytes, the
 * start of the line after the last channel's band, and the entry. The loop is unrolled, and is entered part of the way
 * through. */
#define OM_DSP_SLIDE(name, form, round)                                                                      \
  OM_NAKED void name(const int8_t *in OM_IN_REGISTER, const uint32_t *words OM_IN_REGISTER,                  \
                     int8_t *out OM_IN_REGISTER, const OmDspLines *lines OM_IN_REGISTER) {                   \
    __asm__("push {r4-r11, lr}\n mov r10, r1\n ldm r3, {r1, r3, r6, r8, r9}\n mov lr, r3\n"                  \
            "subs r7, r2, r0\n sub r7, r7, lr, lsl #1\n mul r4, r6, lr\n subs r5, r1, r4\n subs r5, r5, r3\n" \
            "mul r8, r8, r1\n add r3, r0, r8\n add r9, r3\n"                                                 \
            "subs r6, #1\n and r6, #3\n movw r2, #:lower16:((2f - 1f) / 4)\n adr.w r11, 2f + 1\n"            \
            "mls r11, r6, r2, r11\n push {r3-r5, r8, r9, r11}\n sub sp, #28\n mov r2, r10\n"                 \
            "0: ldm r2!, {r3-r6, r8-r12}\n stm sp, {r3-r6}\n ldm r2!, {r5}\n strd r5, r2, [sp, #16]\n"       \
            "3: ldr r2, [sp, #32]\n add r2, r0\n str r2, [sp, #24]\n"                                        \
            OM_SLIDE_LOAD OM_SLIDE_ON "ldr pc, [sp, #48]\n .balign 4\n"                                      \
            "1:\n .rept 4\n" OM_SLIDE_LOAD "smlad r3, r2, r10, r6\n smlabt r3, r4, r12, r3\n"                \
            OM_SLIDE_ON OM_SLIDE_OUTPUT(round) ".endr\n"                                                     \
            "2: ldr r2, [sp, #24]\n cmp r0, r2\n bne 1b\n"                                                   \
            "ldr r3, [sp, #12]\n add r3, r6\n add r0, lr\n" OM_SLIDE_OUTPUT(round)                           \
            "ldr r2, [sp, #36]\n ldr r3, [sp, #28]\n ldr r5, [sp, #16]\n add r0, r2\n cmp r0, r3\n bne 3b\n" \
            "ldr r2, [sp, #20]\n ldr r4, [sp, #40]\n ldr r5, [sp, #44]\n adds r3, #1\n str r3, [sp, #28]\n"  \
            "subs r0, r3, r4\n cmp r3, r5\n bne 0b\n add sp, #52\n pop {r4-r11, pc}");                       \
  }

#else

OM_OUTLINE void om_dsp_slide(const int8_t *in, const uint32_t *w, int8_t *out, const DspLine *line, int form) {
  const uint32_t constants[3] = {w[1], w[2], w[8] & 0xFF};
  uint32_t begun = w[9], nearly_done = 0;
  for (int32_t pixel = 0, at = 0; pixel <= line->pixels; pixel++, at += line->step) {
    uint32_t done = nearly_done + w[3];
    if (pixel < line->pixels) {
      const uint32_t two = (uint16_t)in[at] | (uint32_t)in[at + line->pitch] << 16;
      const uint32_t third = (uint16_t)in[at + 2 * line->pitch];
      done = om_dsp_add_products(om_dsp_add_products(nearly_done, two, w[6]), third << 16, w[8]);
      nearly_done = om_dsp_add_products(om_dsp_add_products(begun, two, w[5]), third << 16, w[7]);
      begun = om_dsp_add_products(om_dsp_add_products(w[0], two, w[4]), third, w[7]);
    }
    if (pixel) om_dsp_store(out, at - line->step, om_dsp_folded_value(done, constants, form), form);
  }
}

#define OM_DSP_SLIDE(name, form, round)                                                                      \
  OM_OUTLINE void name(const int8_t *in, const uint32_t *words, int8_t *out, const OmDspLines *lines) {      \
    for (int32_t c = 0; c < lines->channels; c++) {                                                          \
      for (int32_t line = 0, at = c; line < lines->lines; line++, at += lines->line.pitch)                   \
        om_dsp_slide(in + at, words + c * OM_SLIDE_WORDS, out + at, &lines->line, form);                     \
    }                                                                                                        \
  }

#endif

OM_DSP_SLIDE(om_dsp_slide_relu, OM_DSP_RELU, "smmlar r3, r3, r2, r4\n")
OM_DSP_SLIDE(om_dsp_slide_signed, OM_DSP_SIGNED, "smmlar r2, r3, r2, r4\n add r3, r2, r3, asr #31\n")

/* Two weights, doubled as the requantization wants its accumulators. */
OM_INLINE uint32_t om_dsp_doubled_pair(int32_t low, int32_t high) { return (uint16_t)(2 * low) | (uint32_t)high << 17; }

/* As sliding.py's `_packed`. At an edge, the filter's rows move by one, and one of them meets only zero points. */
OM_OUTLINE void om_dsp_make_words(uint32_t *to, const DspSliding *p, int32_t first, int32_t count, int32_t edge) {
  static const int8_t zeros[3] = {0, 0, 0};
  const int8_t *w = p->weights + 10 * first;
  const uint32_t *k = p->words + 3 * first, doubled_zero = 2 * (uint32_t)p->zero_point;
  for (; count > 0; count--, w += 10, k += 3, to += OM_SLIDE_WORDS) {
    const int8_t *a = w, *b = w + 3, *c = w + 6;
    uint32_t bias = k[0];
    if (edge) {
      const int8_t *const hidden = edge < 0 ? a : c;
      bias += doubled_zero * (uint32_t)(hidden[0] + hidden[1] + hidden[2]);
      if (edge < 0) a = b, b = c, c = zeros;
      else c = b, b = a, a = zeros;
    }
    const int32_t a0 = a[0], b0 = b[0], c0 = c[0];
    to[0] = bias, to[9] = bias + doubled_zero * (uint32_t)(a0 + b0 + c0);
    to[4] = om_dsp_doubled_pair(a0, b0), to[7] = om_dsp_doubled_pair(c0, c[1]), to[5] = om_dsp_doubled_pair(a[1], b[1]);
    const int32_t a2 = a[2], b2 = b[2], c2 = c[2];
    to[3] = doubled_zero * (uint32_t)(a2 + b2 + c2);
    to[6] = om_dsp_doubled_pair(a2, b2), to[8] = (uint8_t)w[9] | (uint32_t)c2 << 17, to[1] = k[1], to[2] = k[2];
  }
}

typedef struct {
  const DspSliding *p;
  OmDspSlide *slide;
} OmDspSlidingJob;

OM_OUTLINE void om_dsp_slide_band(const void *params, const OmBand *band, const int8_t *in, int8_t *out) {
  const OmDspSlidingJob *const job = (const OmDspSlidingJob *)params;
  const DspSliding *const p = job->p;
  const int32_t edge = (band->visible & 1) - (band->visible >> 2), channels = p->walk.channels;
  OmDspLines lines = {p->line, band->lines, channels};
  uint32_t made[OM_SLIDE_BLOCK * OM_SLIDE_WORDS];
  for (int32_t c = 0; c < channels; c += lines.channels) {
    if (p->weights) om_dsp_make_words(made, p, c, lines.channels = om_min(channels - c, OM_SLIDE_BLOCK), edge);
    job->slide(in + band->inputs[0] + c, p->weights ? made : p->words + (edge + 1) * channels * OM_SLIDE_WORDS, out + c, &lines);
  }
}

OM_INLINE void om_dsp_move_outputs(void *to, const void *from, size_t bytes) { om_dsp_move_down((char *)to, (const char *)from, bytes); }

OM_OUTLINE int om_dsp_run_sliding(const DspSliding *p, void *const *io, OmDspSlide *slide) {
  const OmDspSlidingJob job = {p, slide};
  om_run_bands(&job, &p->walk, io, om_dsp_slide_band, om_dsp_move_outputs);
  if (p->finish.is_needed) om_dsp_finish(&p->finish, (char *)io[1], p->walk.output_bytes);
  return 0;
}

OM_KERNEL int om_dsp_sliding_relu(const DspSliding *p, void *const *io) { return om_dsp_run_sliding(p, io, om_dsp_slide_relu); }
OM_KERNEL int om_dsp_sliding_signed(const DspSliding *p, void *const *io) { return om_dsp_run_sliding(p, io, om_dsp_slide_signed); }
