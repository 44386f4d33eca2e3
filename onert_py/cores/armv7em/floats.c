/* Float layers for the scalar FPU of the Cortex-M4, M7 and M33: one or two pixels by four channels, and a
 * narrower tile for the channels left over.
 *
 * The packed weights of floats.py start with the channels, the kind of clamp and its bounds. Each tile then
 * has its biases, which start the accumulators, and its weights: in steps of four values (three taps if
 * depthwise), and then of one. A depthwise layer starts with tiles of eight channels, in steps of one.
 *
 * A dense layer's biases follow the weights and are added last, as they are when it takes its input by rows. */
#include "im2col.h"
#include "taps.h"

#if OM_HAS_DSP && defined(__ARM_FP) && (__ARM_FP & 4)

/* s0 to s3 are the first pixel's accumulators, and s4 to s7 the second's. r1: weights. r2: output. r11: the
 * channels left. r12: the kind of clamp. The stack starts with its bounds.
 *
 * A float comparison takes four instructions. If a sum of the accumulators' products is finite, none of them
 * is NaN or infinite, so a ReLU or a ReLU6 can work on their bits as integers. QADD saturates just at the
 * ceiling. */
#define OM_FPU_MACROS                                                                                        \
  ".macro om_lanes n, op, a, b, c, d\n \\op \\a\n"                                                           \
  " .if \\n > 1\n \\op \\b\n .endif\n .if \\n > 2\n \\op \\c\n .endif\n .if \\n > 3\n \\op \\d\n .endif\n.endm\n" \
  ".macro om_pick n, op, a, b, c, d\n"                                                                       \
  " .if \\n == 1\n \\op \\a\n .elseif \\n == 2\n \\op \\b\n .elseif \\n == 3\n \\op \\c\n .else\n \\op \\d\n .endif\n.endm\n" \
  ".macro om_mac s, x, w\n vmla.f32 s\\s, s\\x, s\\w\n.endm\n"                                               \
  ".macro om_mul s, x, w\n vmul.f32 s\\s, s\\x, s\\w\n.endm\n"                                               \
  ".macro om_add s, x, w\n vadd.f32 s\\s, s\\x, s\\w\n.endm\n"                                               \
  ".macro om_range op, at, first, last\n"                                                                    \
  " .if \\first == \\last\n \\op \\at, {s\\first}\n .else\n \\op \\at, {s\\first-s\\last}\n .endif\n.endm\n" \
  ".macro om_weights last\n om_range vldm, r1!, 16, \\last\n.endm\n"                                                \
  ".macro om_floats at, first, last\n om_range vstm, \\at, \\first, \\last\n.endm\n"                         \
  ".macro om_check a, b\n .if \\a\n om_mac 8, \\a, \\b\n .endif\n.endm\n"                                    \
  ".macro om_bits at, last\n .if \\last == 4\n str r4, [\\at]\n .else\n stm \\at, {r4-r\\last}\n .endif\n.endm\n" \
  ".macro om_floor r\n bic \\r, \\r, \\r, asr #31\n.endm\n"                                                  \
  ".macro om_ceiling r\n qadd \\r, \\r, lr\n sub \\r, lr\n.endm\n"                                           \
  ".macro om_relu n, six, at, a, b, c, d\n vmov r4, r5, \\a, \\b\n .if \\n > 2\n vmov r6, r7, \\c, \\d\n .endif\n" \
  " om_lanes \\n, om_floor, r4, r5, r6, r7\n .if \\six\n om_lanes \\n, om_ceiling, r4, r5, r6, r7\n .endif\n" \
  " om_pick \\n, om_bits, \"\\at, 4\", \"\\at, 5\", \"\\at, 6\", \"\\at, 7\"\n.endm\n"                                                               \
  ".macro om_relus n, two, six, stride\n om_relu \\n, \\six, r2, s0, s1, s2, s3\n"                           \
  " .if \\two\n add r3, r2, \\stride\n om_relu \\n, \\six, r3, s4, s5, s6, s7\n .endif\n.endm\n"             \
  ".macro om_finish n, two, stride\n .if \\two\n om_mul 8, 0, 4\n"                                           \
  " om_lanes \\n, om_check, 0, \"1, 5\", \"2, 6\", \"3, 7\"\n .else\n"                                       \
  " om_pick \\n, om_mul, \"8, 0, 0\", \"8, 0, 1\", \"8, 0, 1\", \"8, 0, 1\"\n"                               \
  " om_pick \\n, om_check, 0, 0, \"2, 2\", \"2, 3\"\n .endif\n"                                              \
  " vsub.f32 s8, s8, s8\n vmov r4, s8\n orr r4, r12\n cmp r4, #1\n beq 7f\n blo 6f\n cmp r4, #2\n bne 5f\n"  \
  " om_relus \\n, \\two, 1, \\stride\n b 8f\n"                                                               \
  "5: mov r3, lr\n bl 99f\n mov lr, r3\n6: om_pick \\n, om_floats, \"r2, 0, 0\", \"r2, 0, 1\", \"r2, 0, 2\", \"r2, 0, 3\"\n" \
  " .if \\two\n add r3, r2, \\stride\n om_pick \\n, om_floats, \"r3, 4, 4\", \"r3, 4, 5\", \"r3, 4, 6\", \"r3, 4, 7\"\n .endif\n b 8f\n" \
  "7: om_relus \\n, \\two, 0, \\stride\n8:\n.endm\n"

/* Reads the packed weights' head. lr gets what takes the ceiling to the greatest integer. */
#define OM_FPU_HEAD "ldm r1!, {r11, r12}\n ldm r1!, {r6, r7}\n push {r6, r7}\n eor lr, r7, #0x80000000\n mvn lr, lr\n"

/* Runs `om_tile` over the channels that r11 counts. */
#define OM_FPU_CHANNELS                                                                                      \
  "subs r11, #4\n blo 11f\n10: om_tile 4\n subs r11, #4\n bhs 10b\n"                                         \
  "11: adds r11, #3\n bmi 14f\n beq 13f\n cmp r11, #1\n beq 12f\n om_tile 3\n b 14f\n12: om_tile 2\n b 14f\n13: om_tile 1\n14:\n"

/* Returns. The clamp for any bounds and any values follows. */
#define OM_FPU_LEAVE(frame_bytes)                                                                            \
  "add sp, #" frame_bytes "\n vpop {s16-s31}\n pop {r4-r11, pc}\n"                                           \
  "99: vldm sp, {s8, s9}\n .irp s, s0, s1, s2, s3, s4, s5, s6, s7\n"                                         \
  "vcmp.f32 \\s, s8\n vmrs APSR_nzcv, fpscr\n it mi\n vmovmi.f32 \\s, s8\n"                                  \
  "vcmp.f32 \\s, s9\n vmrs APSR_nzcv, fpscr\n it gt\n vmovgt.f32 \\s, s9\n .endr\n bx lr\n"                  \
  ".irp name, lanes, pick, mac, mul, add, check, range, weights, floats, bits, floor, ceiling, relu, relus, finish, value, tile\n" \
  ".purgem om_\\name\n.endr"

/* r0: im2col rows. r8, r9: their start and depth. r10: pixel stride. s8 to s15: values. With `split`, the
 * second pixel's products take a VMUL and a VADD: one more instruction than VMLA, one cycle less, and the
 * same result. */
#define OM_FPU_TILES(name, two, split, bias_last, four_values, one_value, a, b, c, d)                        \
  OM_NAKED const uint32_t *name(const uint32_t *im2col OM_IN_REGISTER,                                       \
                                const uint32_t *weights OM_IN_REGISTER,                                      \
                                void *out OM_IN_REGISTER, const DspTiles *tiles OM_IN_REGISTER) {         \
    __asm__(OM_FPU_MACROS);                                                                                  \
    __asm__(".macro om_value n, x, y, a, b, c, d\n"                                                          \
            " om_lanes \\n, om_mac, \"0, \\x, \\a\", \"1, \\x, \\b\", \"2, \\x, \\c\", \"3, \\x, \\d\"\n .if " split " && \\n == 4\n" \
            " om_lanes \\n, om_mul, \"\\a, \\y, \\a\", \"\\b, \\y, \\b\", \"\\c, \\y, \\c\", \"\\d, \\y, \\d\"\n" \
            " om_lanes \\n, om_add, \"4, 4, \\a\", \"5, 5, \\b\", \"6, 6, \\c\", \"7, 7, \\d\"\n .elseif " two "\n" \
            " om_lanes \\n, om_mac, \"4, \\y, \\a\", \"5, \\y, \\b\", \"6, \\y, \\c\", \"7, \\y, \\d\"\n .endif\n.endm\n" \
            ".macro om_tile n\n .if " bias_last "\n movs r4, #0\n vmov s0, s1, r4, r4\n vmov s2, s3, r4, r4\n" \
            " .if " two "\n vmov s4, s5, r4, r4\n vmov s6, s7, r4, r4\n .endif\n .else\n"                    \
            " .if " two "\n om_pick \\n, \"om_range vldm, r1, 4,\", 4, 5, 6, 7\n .endif\n"                   \
            " om_pick \\n, \"om_range vldm, r1!, 0,\", 0, 1, 2, 3\n .endif\n mov r0, r8\n subs r3, r9, #4\n blo 2f\n" \
            "1: vldm r0!, {" four_values "}\n om_pick \\n, om_weights, 19, 23, 27, 31\n"                     \
            " om_value \\n, " a ", 16, 20, 24, 28\n om_value \\n, " b ", 17, 21, 25, 29\n"                   \
            " om_value \\n, " c ", 18, 22, 26, 30\n om_value \\n, " d ", 19, 23, 27, 31\n subs r3, #4\n bhs 1b\n" \
            "2: adds r3, #4\n beq 4f\n"                                                                      \
            "3: vldm r0!, {" one_value "}\n om_pick \\n, om_weights, 16, 17, 18, 19\n"                       \
            " om_value \\n, 8, 9, 16, 17, 18, 19\n subs r3, #1\n bne 3b\n"                                   \
            "4:\n .if " bias_last "\n om_pick \\n, om_weights, 16, 17, 18, 19\n"                             \
            " om_lanes \\n, om_add, \"0, 0, 16\", \"1, 1, 17\", \"2, 2, 18\", \"3, 3, 19\"\n .if " two "\n"  \
            " om_lanes \\n, om_add, \"4, 4, 16\", \"5, 5, 17\", \"6, 6, 18\", \"7, 7, 19\"\n .endif\n .endif\n" \
            " om_finish \\n, " two ", r10\n adds r2, #16\n.endm\n"                                           \
            "push {r4-r11, lr}\n vpush {s16-s31}\n mov r8, r0\n ldr r10, [r3, #4]\n ldr r9, [r3, #12]\n"     \
            OM_FPU_HEAD OM_FPU_CHANNELS "mov r0, r1\n" OM_FPU_LEAVE("8"));                                                \
  }
#define OM_FPU_ONE(name, bias_last) OM_FPU_TILES(name, "0", "0", #bias_last, "s8-s11", "s8", "8, 8", "9, 9", "10, 10", "11, 11")
#define OM_FPU_TWO(name, split, bias_last) OM_FPU_TILES(name, "1", #split, #bias_last, "s8-s15", "s8-s9", "8, 9", "10, 11", "12, 13", "14, 15")

/* r0: the table, and r8 its start. r9: the taps. r10: the offset from each. The stack has, after the bounds:
 * the pixels left, the weights, the channels, and what a new pixel adds to the offset. Taps go by nines,
 * by threes and singly. */
OM_NAKED void om_fpu_lanes(const char *const *taps OM_IN_REGISTER, int32_t count OM_IN_REGISTER, void *out OM_IN_REGISTER, const DspLanes *lanes OM_IN_REGISTER) {
  __asm__(OM_FPU_MACROS);
  __asm__(".macro om_taps from, last\n add \\from, r10\n om_range vldm, \\from, 8, \\last\n.endm\n"
          ".macro om_value n, from, a, b, c, d\n"
          " om_pick \\n, om_taps, \"\\from, 8\", \"\\from, 9\", \"\\from, 10\", \"\\from, 11\"\n"
          " om_lanes \\n, om_mac, \"0, 8, \\a\", \"1, 9, \\b\", \"2, 10, \\c\", \"3, 11, \\d\"\n.endm\n"
          ".macro om_three n\n ldm r0!, {r4-r6}\n .if \\n == 8\n om_eight r4\n om_eight r5\n om_eight r6\n .else\n"
          " om_pick \\n, om_weights, 18, 21, 24, 27\n om_value \\n, r4, 16, 19, 22, 25\n"
          " om_value \\n, r5, 17, 20, 23, 26\n om_value \\n, r6, 18, 21, 24, 27\n .endif\n.endm\n"
          ".macro om_nines n\n mov r0, r8\n subs r3, r9, #9\n blo 16f\n"
          "15: om_three \\n\n om_three \\n\n om_three \\n\n beq 4f\n subs r3, #9\n bhs 15b\n"
          "16: adds r3, #6\n bmi 2f\n1: om_three \\n\n subs r3, #3\n bpl 1b\n.endm\n"
          ".macro om_tile n\n om_pick \\n, \"om_range vldm, r1!, 0,\", 0, 1, 2, 3\n om_nines \\n\n"
          "2: adds r3, #3\n beq 4f\n"
          "3: ldm r0!, {r4}\n om_pick \\n, om_weights, 16, 17, 18, 19\n om_value \\n, r4, 16, 17, 18, 19\n subs r3, #1\n bne 3b\n"
          "4: om_finish \\n, 0, 0\n adds r2, #4 * \\n\n add r10, #4 * \\n\n.endm\n"
          ".macro om_eight from\n add \\from, r10\n vldm \\from, {s8-s15}\n vldm r1!, {s16-s23}\n"
          " om_lanes 4, om_mac, \"0, 8, 16\", \"1, 9, 17\", \"2, 10, 18\", \"3, 11, 19\"\n"
          " om_lanes 4, om_mac, \"4, 12, 20\", \"5, 13, 21\", \"6, 14, 22\", \"7, 15, 23\"\n.endm\n"
          "push {r4-r11, lr}\n vpush {s16-s31}\n mov r8, r0\n mov r0, r1\n ldm r3, {r1, r3, r4, r9}\n sub r10, r3, r4\n"
          "ldr r4, [r1]\n add r3, r1, #16\n push {r0, r3, r4, r10}\n" OM_FPU_HEAD "mov r10, #0\n"
          "20: subs r11, #8\n blo 25f\n"
          "21: vldm r1!, {s0-s7}\n om_nines 8\n"
          "2: adds r3, #3\n beq 4f\n3: ldm r0!, {r4}\n om_eight r4\n subs r3, #1\n bne 3b\n"
          "4: om_finish 4, 1, \"#16\"\n adds r2, #32\n add r10, #32\n subs r11, #8\n bhs 21b\n"
          "25: adds r11, #8\n beq 14f\n" OM_FPU_CHANNELS
          "add r3, sp, #8\n ldm r3, {r0, r1, r4, r5}\n mov r11, r4\n add r10, r5\n subs r0, #1\n str r0, [r3]\n bne 20b\n"
          ".purgem om_taps\n.purgem om_eight\n.purgem om_three\n.purgem om_nines\n" OM_FPU_LEAVE("24"));
}

#define OM_FPU_INTERLEAVE(name, four, two, one)                                                              \
  OM_NAKED uint32_t *name(const char *first OM_IN_REGISTER, const char *second OM_IN_REGISTER,               \
                          uint32_t *to OM_IN_REGISTER, const DspRuns *runs OM_IN_REGISTER) {              \
    __asm__("push {r4-r8, lr}\n ldm r3, {r8, r12, lr}\n0: subs r3, r8, #8\n blo 2f\n"                        \
            "1:" four four "subs r3, #8\n bhs 1b\n2: lsls r3, #30\n bcc 3f\n" four "3: bpl 4f\n" two         \
            "4: lsls r3, #1\n bpl 5f\n" one "5: add r0, lr\n add r1, lr\n subs r12, #1\n bne 0b\n mov r0, r2\n pop {r4-r8, pc}"); \
  }
#define OM_FPU_TWO_BY_TWO "ldrd r4, r6, [r0], #8\n ldrd r5, r7, [r1], #8\n stm r2!, {r4-r7}\n"
OM_FPU_INTERLEAVE(om_fpu_gather_one, "ldm r0!, {r4-r7}\n stm r2!, {r4-r7}\n", "ldm r0!, {r4, r5}\n stm r2!, {r4, r5}\n", "ldm r0!, {r4}\n stm r2!, {r4}\n")
OM_FPU_INTERLEAVE(om_fpu_gather_two, OM_FPU_TWO_BY_TWO OM_FPU_TWO_BY_TWO, OM_FPU_TWO_BY_TWO, "ldm r0!, {r4}\n ldm r1!, {r5}\n stm r2!, {r4, r5}\n")

#else

#if OM_HAS_DSP
#pragma message("These flags offer no FPU, so this model's float layers will be slow. If the core has one, build with -mfloat-abi=hard or softfp.")
#endif

OM_INLINE float om_fpu_float(const void *words, int32_t index) {
  float value;
  memcpy(&value, (const char *)words + 4 * index, 4);
  return value;
}

/* Channel `c`'s weight for value `k`, or its bias for -1 or `depth`. Tiles of four have steps of `step`. */
OM_INLINE float om_fpu_weight(const uint32_t *packed, int32_t depth, int32_t step, int32_t c, int32_t k,
                              int bias_last) {
  const int32_t channels = (int32_t)packed[0], width = step == 3 && c < channels / 8 * 8 ? 8 : 4, lane =
      c % width;
  const int32_t lanes = om_min(channels - (c - lane), width), weights = 4 + (c - lane) * (depth + 1) + (bias_last ? 0 : lanes);
  const int is_stepped = width == 4 && k >= 0 && k < depth / step * step;
  return om_fpu_float(packed, weights + (is_stepped ? (k - k % step) * lanes + lane * step + k % step
                                         : k * lanes + lane));
}

OM_INLINE float om_fpu_clamp(const uint32_t *packed, float sum) {
  return om_clamp_f32(sum, om_fpu_float(packed, 2), om_fpu_float(packed, 3));
}

#define OM_FPU_GATHER_IN_C(name, pixels)                                                                     \
  OM_OUTLINE uint32_t *name(const char *first, const char *second, uint32_t *to, const DspRuns *runs) {      \
    for (int32_t run = 0, at = 0; run < runs->count; run++, at += 4 * runs->values + runs->gap) {            \
      for (int32_t i = 0; i < runs->values * pixels; i++) memcpy(to++, (i % pixels ? second : first) + at + i / pixels * 4, 4); \
    }                                                                                                        \
    return to;                                                                                               \
  }
OM_FPU_GATHER_IN_C(om_fpu_gather_one, 1)
OM_FPU_GATHER_IN_C(om_fpu_gather_two, 2)

#define OM_FPU_TILES(name, pixels, bias_last)                                                                \
  OM_OUTLINE const uint32_t *name(const uint32_t *x, const uint32_t *w, void *out, const DspTiles *tiles) {  \
    for (int32_t i = 0, depth = tiles->words; i < (int32_t)w[0] * pixels; i++) {                             \
      const int32_t c = i / pixels, pixel = i % pixels;                                                      \
      float sum = bias_last ? 0 : om_fpu_weight(w, depth, 4, c, -1, 0);                                      \
      for (int32_t k = 0; k < depth; k++) sum += om_fpu_float(x, k * pixels + pixel) * om_fpu_weight(w, depth, 4, c, k, bias_last); \
      if (bias_last) sum += om_fpu_weight(w, depth, 4, c, depth, 1);                                         \
      ((float *)out)[pixel * tiles->pixel_stride / 4 + c] = om_fpu_clamp(w, sum);                            \
    }                                                                                                        \
    return w + 4 + w[0] * (uint32_t)(tiles->words + 1);                                                      \
  }
#define OM_FPU_ONE(name, bias_last) OM_FPU_TILES(name, 1, bias_last)
#define OM_FPU_TWO(name, split, bias_last) OM_FPU_TILES(name, 2, bias_last)

OM_OUTLINE void om_fpu_lanes(const char *const *taps, int32_t count, void *out, const DspLanes *lanes) {
  const uint32_t *const w = (const uint32_t *)lanes->weights;
  for (int32_t pixel = 0, channels = (int32_t)w[0]; pixel < count; pixel++) {
    for (int32_t c = 0; c < channels; c++) {
      float sum = om_fpu_weight(w, lanes->taps, 3, c, -1, 0);
      for (int32_t k = 0; k < lanes->taps; k++) sum += om_fpu_float(taps[k] + pixel * lanes->step, c) * om_fpu_weight(w, lanes->taps, 3, c, k, 0);
      ((float *)out)[pixel * channels + c] = om_fpu_clamp(w, sum);
    }
  }
}

#endif

OM_FPU_ONE(om_fpu_tiles_one, 0)
OM_FPU_TWO(om_fpu_tiles_two, 0, 0)
#define om_fpu_deep_one om_fpu_tiles_one
OM_FPU_TWO(om_fpu_deep_two, 1, 0)
OM_FPU_ONE(om_fpu_dense_one, 1)
OM_FPU_TWO(om_fpu_dense_two, 0, 1)
#define om_fpu_dense_deep_one om_fpu_dense_one
OM_FPU_TWO(om_fpu_dense_deep_two, 1, 1)

OM_OUTLINE void om_fpu_multiply_group(const DspDense *p, const OmDspLoops *loops, int32_t group,
                                      uint32_t *im2col, int32_t count, char *out) {
  loops->tiles[count - 1](im2col, (const uint32_t *)p->weights + group * p->group_words,
                          out + group * p->group_bytes, &p->tiles);
}

#define OM_FPU_KERNELS(stem, tiles)                                                          \
  OM_DSP_DENSE_KERNEL(stem##_windows, DspDense, om_dsp_run_windows, om_fpu_gather, tiles, NULL) \
  OM_DSP_DENSE_KERNEL(stem##_rows, DspDense, om_dsp_run_rows, om_fpu_gather, tiles, NULL)
OM_FPU_KERNELS(om_dsp_f32, om_fpu_tiles)
OM_FPU_KERNELS(om_dsp_f32_deep, om_fpu_deep)
OM_FPU_KERNELS(om_dsp_f32_dense, om_fpu_dense)
OM_FPU_KERNELS(om_dsp_f32_dense_deep, om_fpu_dense_deep)
OM_DSP_DENSE_KERNEL(om_dsp_f32_grouped_windows, DspDense, om_dsp_run_windows, om_fpu_gather, om_fpu_tiles, om_fpu_multiply_group)

/* One row is its own im2col row. */
#define OM_FPU_ROW(kernel, tiles_one)                                                    \
  OM_KERNEL int kernel(const DspDense *p, void *const *io) {                             \
    tiles_one((const uint32_t *)io[0], (const uint32_t *)p->weights, io[1], &p->tiles);  \
    return 0;                                                                            \
  }
OM_FPU_ROW(om_dsp_f32_row, om_fpu_tiles_one)
OM_FPU_ROW(om_dsp_f32_dense_row, om_fpu_dense_one)

OM_DSP_DEPTHWISE(om_dsp_depthwise_f32, om_fpu_lanes)
