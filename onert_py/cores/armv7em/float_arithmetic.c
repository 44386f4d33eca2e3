/* Float arithmetic on two tensors. Each kernel overrides its namesake in portable/.
 *
 * A float comparison takes four instructions. So the results are stored unclamped, and summed. If the sum is
 * finite, none of them is NaN or infinite, and a ReLU or a ReLU6 can work on their bits as integers. */
#include <float.h>
#include <math.h>

#include "cores/common/aligned_copy.h"
#include "dsp.h"
#include "kernels/portable/elementwise/broadcast.h"

OM_INLINE OmAnyWord om_dsp_not_negative(OmAnyWord bits) { return bits & ~(uint32_t)((int32_t)bits >> 31); }

OM_INLINE void om_dsp_keep_below(OmAnyWord *word, uint32_t ceiling) {
  if (*word > ceiling) *word = ceiling & ~(uint32_t)((int32_t)*word >> 31);
}

OM_OUTLINE void om_dsp_activate_f32(const BinaryArithmeticBroadcastParams *m, float *y, size_t count, float sum) {
  const float low = m->float_activation_min, high = m->float_activation_max;
  const int is_finite = fabsf(sum) <= FLT_MAX;
  if (is_finite && low <= -FLT_MAX && high >= FLT_MAX) return;
  if (is_finite && low == 0.0f) {
    OmAnyWord *word = (OmAnyWord *)y, *const end = word + count / 4 * 4;
    const uint32_t ceiling = *(const OmAnyWord *)&m->float_activation_max;
    for (; high >= FLT_MAX && word != end; word += 4) {
      const uint32_t a = word[0], b = word[1], c = word[2], d = word[3];
      word[0] = om_dsp_not_negative(a), word[1] = om_dsp_not_negative(b);
      word[2] = om_dsp_not_negative(c), word[3] = om_dsp_not_negative(d);
    }
    /* A negative float's bits are above the ceiling too, so one test passes all that stay. */
    for (; word != end; word += 4) {
      om_dsp_keep_below(word, ceiling), om_dsp_keep_below(word + 1, ceiling);
      om_dsp_keep_below(word + 2, ceiling), om_dsp_keep_below(word + 3, ceiling);
    }
    y = (float *)end, count %= 4;
  }
  for (; count; --count, ++y) *y = om_clamp_f32(*y, low, high);
}

#if OM_HAS_DSP && defined(__ARM_FP) && (__ARM_FP & 4)
#define OM_FPU_LANE(instruction, a, b) instruction ".f32 s" #a ", s" #a ", s" #b "\n vadd.f32 %[sum], %[sum], s" #a "\n"
#define OM_FPU_EIGHTS(instruction)                                                                            \
  for (; count >= 8; count -= 8) {                                                                            \
    __asm__ volatile("vldmia %[a]!, {s0-s7}\n vldmia %[b]!, {s8-s15}\n"                                       \
                     OM_FPU_LANE(instruction, 0, 8) OM_FPU_LANE(instruction, 1, 9)                            \
                     OM_FPU_LANE(instruction, 2, 10) OM_FPU_LANE(instruction, 3, 11)                          \
                     OM_FPU_LANE(instruction, 4, 12) OM_FPU_LANE(instruction, 5, 13)                          \
                     OM_FPU_LANE(instruction, 6, 14) OM_FPU_LANE(instruction, 7, 15)                          \
                     "vstmia %[y]!, {s0-s7}"                                                                  \
                     : [a] "+r"(a), [b] "+r"(b), [y] "+r"(y), [sum] "+t"(sum)                                 \
                     :                                                                                        \
                     : "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "s12",       \
                       "s13", "s14", "s15", "memory");                                                        \
  }
#else
#define OM_FPU_EIGHTS(instruction)
#endif

#define OM_DSP_ARITHMETIC(kernel, instruction, operator)                                                      \
  static void kernel##_run(const void *math, const void *as, const void *bs, void *out, size_t size) {        \
    const float *a = as, *b = bs;                                                                             \
    float *y = out, sum = 0.0f;                                                                               \
    size_t count = size;                                                                                      \
    OM_FPU_EIGHTS(instruction)                                                                                \
    for (; count; --count) sum += *y++ = *a++ operator *b++;                                                  \
    om_dsp_activate_f32(math, out, size, sum);                                                                \
  }                                                                                                           \
  OM_KERNEL int kernel(const PlainBinary *p, void *const *io) {                                               \
    return om_broadcast(&p->loop, &p->math, io, kernel##_run, sizeof(float), sizeof(float), sizeof(float));   \
  }

OM_DSP_ARITHMETIC(om_dsp_add_f32, "vadd", +)
OM_DSP_ARITHMETIC(om_dsp_sub_f32, "vsub", -)
OM_DSP_ARITHMETIC(om_dsp_mul_f32, "vmul", *)
OM_DSP_ARITHMETIC(om_dsp_div_f32, "vdiv", /)
