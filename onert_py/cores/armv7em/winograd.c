/* Winograd's F(2x2, 3x3) for the DSP cores, which transform and multiply two input channels at once. */
#include "cores/common/winograd.h"
#include "dsp.h"

#if OM_HAS_DSP

OM_INLINE uint32_t om_dsp_add_halves(uint32_t a, uint32_t b) {
  uint32_t sum;
  __asm__("sadd16 %0, %1, %2" : "=r"(sum) : "r"(a), "r"(b));
  return sum;
}

OM_INLINE uint32_t om_dsp_subtract_halves(uint32_t a, uint32_t b) {
  uint32_t difference;
  __asm__("ssub16 %0, %1, %2" : "=r"(difference) : "r"(a), "r"(b));
  return difference;
}

/* Four channels, as the words (0, 2) and (1, 3). */
typedef struct {
  uint32_t even, odd;
} OmDspFour;

OM_INLINE OmDspFour om_dsp_combine(OmDspFour a, OmDspFour b, int adds) {
  const OmDspFour four = {adds ? om_dsp_add_halves(a.even, b.even) : om_dsp_subtract_halves(a.even, b.even),
                          adds ? om_dsp_add_halves(a.odd, b.odd) : om_dsp_subtract_halves(a.odd, b.odd)};
  return four;
}

OM_INLINE OmDspFour om_dsp_combine_taps(const char *first, const char *second, int adds) {
  const uint32_t a = om_dsp_load(first), b = om_dsp_load(second);
  const OmDspFour x = {om_dsp_signed_bytes(a, 0), om_dsp_signed_bytes(a, 1)}, y = {om_dsp_signed_bytes(b, 0), om_dsp_signed_bytes(b, 1)};
  return om_dsp_combine(x, y, adds);
}

OM_INLINE void om_dsp_put_four(uint32_t *to, OmDspFour four) { to[0] = four.even, to[2] = four.odd; }

/* A row of planes, from the sum or the difference of two rows of taps. */
OM_INLINE_IF_OPTIMIZED void om_dsp_winograd_row(const char *const *first, const char *const *second, int32_t at,
                                   uint32_t *to, int32_t plane, int adds) {
  const OmDspFour b = om_dsp_combine_taps(first[1] + at, second[1] + at, adds);
  om_dsp_put_four(to + 3 * plane, om_dsp_combine(b, om_dsp_combine_taps(first[3] + at, second[3] + at, adds), 0));
  const OmDspFour c = om_dsp_combine_taps(first[2] + at, second[2] + at, adds);
  om_dsp_put_four(to + 2 * plane, om_dsp_combine(c, b, 0));
  om_dsp_put_four(to + plane, om_dsp_combine(b, c, 1));
  om_dsp_put_four(to, om_dsp_combine(om_dsp_combine_taps(first[0] + at, second[0] + at, adds), c, 0));
}

OM_OUTLINE void om_dsp_winograd_inputs(const WinogradLayer *p, const char *const *taps, uint32_t *planes) {
  const int32_t plane = 2 * p->words, last = p->windows.pixel_bytes - 4;
  for (int32_t next = 0; next < plane; next += 4, planes += 4) {
    const int32_t at = om_min(next, last);
    om_dsp_winograd_row(taps, taps + 8, at, planes, plane, 0);
    om_dsp_winograd_row(taps + 4, taps + 8, at, planes + 4 * plane, plane, 1);
    om_dsp_winograd_row(taps + 8, taps + 4, at, planes + 8 * plane, plane, 0);
    om_dsp_winograd_row(taps + 4, taps + 12, at, planes + 12 * plane, plane, 0);
  }
}

#define OM_DSP_PLANE_START(sum, x, w) "smuad " sum ", " x ", " w "\n"
#define OM_DSP_PLANE_ADD(sum, x, w) "smlad " sum ", " x ", " w ", " sum "\n"
#define OM_DSP_PLANE_HALF(mac, a, b, c, d) \
  "ldm.n r1!, {r4, r5}\n" mac(a, "r2", "r4") mac(b, "r2", "r5") mac(c, "r3", "r4") mac(d, "r3", "r5")
#define OM_DSP_PLANE_WORD(mac) \
  "ldm.n r0!, {r2, r3}\n" OM_DSP_PLANE_HALF(mac, "r6", "r7", "r10", "r11") OM_DSP_PLANE_HALF(mac, "r8", "r9", "r12", "lr")

/* r0: planes. r1: weights. The stack holds this plane's end, its accumulators' place, a plane's bytes, the end
 * of the accumulators, and the entry: the loop is unrolled, and is entered part of the way through. */
OM_NAKED const uint32_t *om_dsp_winograd_products(const uint32_t *planes OM_IN_REGISTER, const uint32_t *weights OM_IN_REGISTER,
                                                  OmPlaneSums *sums OM_IN_REGISTER, int32_t words OM_IN_REGISTER) {
  __asm__("push {r4-r11, lr}\n sub r8, r3, #1\n and r8, #7\n movw r9, #:lower16:((2f - 1f) / 8)\n adr.w r6, 2f + 1\n"
          "mls r6, r8, r9, r6\n lsls r4, r3, #3\n mov r3, r2\n adds r2, r0, r4\n add r5, r3, #512\n push {r2-r6}\n"
          "0:" OM_DSP_PLANE_WORD(OM_DSP_PLANE_START) "ldr pc, [sp, #16]\n .balign 4\n"
          "1:\n .rept 8\n" OM_DSP_PLANE_WORD(OM_DSP_PLANE_ADD) ".endr\n"
          "2: ldm sp, {r2-r5}\n cmp r0, r2\n bne 1b\n"
          "stm r3!, {r6-r12, lr}\n add r2, r4\n str r2, [sp]\n str r3, [sp, #4]\n cmp r3, r5\n bne 0b\n"
          "mov r0, r1\n add sp, #20\n pop {r4-r11, pc}");
}

/* `om_dsp_folded_value` for OM_DSP_SIGNED. */
OM_INLINE int32_t om_dsp_winograd_value(uint32_t doubled, const uint32_t *constants) {
  int32_t value;
  __asm__("smmlar %0, %1, %2, %3\n add %0, %0, %1, asr #31\n asr %0, %0, %4\n ssat %0, #8, %0"
          : "=&r"(value) : "r"(doubled), "r"(constants[0]), "r"(constants[1]), "r"(constants[2]));
  return value;
}

#else

#define om_dsp_winograd_inputs om_winograd_inputs
#define om_dsp_winograd_products om_winograd_products
#define om_dsp_winograd_value(doubled, constants) om_dsp_folded_value(doubled, constants, OM_DSP_SIGNED)

#endif

OM_OUTLINE void om_dsp_winograd_outputs(const WinogradLayer *p, const uint32_t *acc, const uint32_t *table,
                                        char *const *pixels, int32_t first, int32_t count) {
  const uint32_t *const end = acc + count;
  for (int32_t c = first; acc != end; acc++, table += 4, c++) {
    const OmTileSums sums = om_winograd_results(acc);
    const uint32_t bias = table[0], constants[3] = {table[1], table[2], table[3]};
    pixels[0][c] = (char)om_dsp_winograd_value(bias + (uint32_t)(sums.pixel[0] >> 1), constants);
    pixels[1][c] = (char)om_dsp_winograd_value(bias + (uint32_t)(sums.pixel[1] >> 1), constants);
    pixels[2][c] = (char)om_dsp_winograd_value(bias + (uint32_t)(sums.pixel[2] >> 1), constants);
    pixels[3][c] = (char)om_dsp_winograd_value(bias + (uint32_t)(sums.pixel[3] >> 1), constants);
  }
  if (p->clamp.max - p->clamp.min == 255) return;
  const DspFinish finish = {.value_bytes = 1, .clamp = {(int32_t)((uint8_t)p->clamp.min * 0x01010101u), (int32_t)((uint8_t)p->clamp.max * 0x01010101u)}};
  for (int pixel = 0; pixel < 4; pixel++) om_dsp_finish(&finish, pixels[pixel] + first, count);
}

OM_KERNEL int om_dsp_winograd(const WinogradLayer *p, void *const *io) {
  return om_run_winograd(p, io, om_dsp_winograd_inputs, om_dsp_winograd_products, om_dsp_winograd_outputs);
}
