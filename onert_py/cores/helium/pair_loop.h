/* The usual int8 layer's loop over pairs of pixels, as a whole function in assembly. It is `dense_pairs` of
 * dense.c, and can gather its own im2col rows, so a line of the image takes one call.
 *
 * A row's first and last blocks stay in vector registers. Those between go four at a time, and then a jump skips
 * those of the last three that are not needed. */
#ifndef OM_HELIUM_PAIR_LOOP_H
#define OM_HELIUM_PAIR_LOOP_H

#include "layers.h"

#if OM_HELIUM

/* The loop loads these in order, several at once. */
typedef struct {
  int32_t runs; /* those to gather for each pixel. With 0, the source is im2col rows already. */
  int32_t run_bytes, run_step, pixel_step, row_bytes;
  void *scratch;
  int32_t output_offset;
  const void *weights;
  int32_t is_plain_relu;    /* negative sums all give -128, and nothing else is clamped */
  int32_t last_tile;        /* its first channel */
  int32_t output_bytes;
  int32_t last_block, head; /* where a row's last block starts, or 0 if it has only one; the bytes of its first */
  int32_t entry;            /* the bytes of code that the first jump passes over: none, if the loop of four is needed */
  int32_t last_channels, lowest, highest;
  int32_t skip;             /* the same for the second jump, less the code that the loop will run */
} PairLoop;

enum { PAIR_BLOCK_CODE = 56, PAIR_KEPT_BLOCK_CODE = 48, PAIR_LOOP_CODE = 4 * PAIR_BLOCK_CODE + 16 };

OM_HELIUM_INLINE PairLoop pair_loop_of(const PackedLayer *p, void *scratch) {
  const WindowWalk *const w = &p->windows;
  const int32_t blocks = (p->depth - 1) >> 4, last_tile = (p->channels - 1) & ~3;
  const int32_t skip = blocks ? (4 - blocks) * PAIR_BLOCK_CODE : 3 * PAIR_BLOCK_CODE + PAIR_KEPT_BLOCK_CODE;
  const PairLoop loop = {
      0, w->run_bytes, w->rows.run_stride * w->line_bytes, p->im2col_row_bytes, p->im2col_row_bytes, scratch,
      p->output_offset, p->packed, p->output_offset == INT8_MIN && p->clamp.max - p->clamp.min == 255, last_tile,
      w->output_bytes, blocks ? p->depth - 16 : 0, p->depth - 16 * blocks,
      skip < 0 ? 0 : PAIR_LOOP_CODE + skip, p->channels - last_tile, p->clamp.min, p->clamp.max, skip};
  return loop;
}

#define PAIR_CHANNEL(dot, a, b, first, second) \
  "vldrb.u8 q2, [r1], #16\n" dot " " first ", " a ", q2\n" dot " " second ", " b ", q2\n"
#define PAIR_LATER_CHANNELS(dot, a, b) \
  PAIR_CHANNEL(dot, a, b, "r2", "r10") PAIR_CHANNEL(dot, a, b, "r4", "r12") PAIR_CHANNEL(dot, a, b, "r6", "lr")
#define PAIR_KEPT_BLOCK(dot, a, b) PAIR_CHANNEL(dot, a, b, "r0", "r8") PAIR_LATER_CHANNELS(dot, a, b)
#define PAIR_BLOCK                                                                  \
  "vldrb.u8 q0, [r7], #16\n vldrb.u8 q2, [r1], #16\n vmladava.s8 r0, q0, q2\n"      \
  "vldrb.u8 q1, [r9], #16\n vmladava.s8 r8, q1, q2\n" PAIR_LATER_CHANNELS("vmladava.s8", "q0", "q1")
/* Leaves the first pixel's values in the low halves of q0's lanes, and the second's in the high halves. */
#define PAIR_SHIFT                                                                  \
  "vldrb.s32 q2, [r1], #4\n vrshl.s32 q0, q0, q2\n vqmovnb.s32 q0, q0\n"            \
  "vrshl.s32 q1, q1, q2\n vqmovnt.s32 q0, q1\n vqadd.s16 q0, q0, r0\n"

/* In a tile, the even registers accumulate; r1 is the weights, r3 and r5 the outputs, r7 and r9 the rows, and r11
 * `entry`. The stack has six words that each tile loads again, then `loop`, the next source and output,
 * `stop`, a vector of `highest`, and `skip`. */
OM_NAKED void pair_loop(OM_IN_REGISTER const PairLoop *loop, OM_IN_REGISTER const void *source,
                        OM_IN_REGISTER void *out, OM_IN_REGISTER const void *stop) {
  __asm__(
      "push {r4-r11, lr}\n vpush {d8-d15}\n sub sp, #60\n"
      "ldrd r4, r5, [r0, #60]\n vdup.16 q7, r4\n vdup.16 q0, r5\n vstrw.32 q0, [sp, #40]\n ldr r4, [r0, #68]\n str r4, [sp, #56]\n"
      "str r0, [sp, #24]\n str r3, [sp, #36]\n mov lr, r0\n mov r5, r1\n mov r3, r2\n"

      /* Each pair. */
      "1: ldm lr!, {r0, r1, r2, r4, r6, r7}\n add r11, r5, r4, lsl #1\n str r11, [sp, #28]\n"
      "cbnz r0, 10f\n mov r7, r5\n b 2f\n"
      "10: mov r8, r7\n cmp r1, #16\n bhi 12f\n"
      "vctp.8 r1\n"
      "11: add r9, r5, r4\n add r10, r8, r6\n"
      "vpstttt\n vldrbt.u8 q0, [r5]\n vstrbt.8 q0, [r8]\n vldrbt.u8 q1, [r9]\n vstrbt.8 q1, [r10]\n"
      "add r5, r2\n add r8, r1\n subs r0, #1\n bne 11b\n b 2f\n"
      "12: mov r9, r5\n add r10, r5, r4\n mov r11, r8\n add r12, r8, r6\n dlstp.8 lr, r1\n"
      "13: vldrb.u8 q0, [r9], #16\n vstrb.8 q0, [r11], #16\n vldrb.u8 q1, [r10], #16\n vstrb.8 q1, [r12], #16\n"
      "letp lr, 13b\n add r5, r2\n add r8, r1\n subs r0, #1\n bne 12b\n"
      "ldr lr, [sp, #24]\n add lr, #24\n"

      "2: add r9, r7, r6\n ldm lr, {r0, r1, r2, r4, r5, r6, r8, r11}\n"
      "add r10, r3, r5, lsl #1\n str r10, [sp, #32]\n add r4, r3\n add r5, r3\n"
      "vctp.8 r8\n vpstt\n vldrbt.u8 q3, [r7]\n vldrbt.u8 q4, [r9]\n cbz r6, 20f\n"
      "add r10, r7, r6\n vldrb.u8 q5, [r10]\n add r6, r9\n vldrb.u8 q6, [r6]\n add r7, r8\n add r9, r8\n"
      "20: stm sp, {r0, r2, r4, r7, r9, r11}\n b 4f\n"

      /* Each tile. */
      "3: vstrb.32 q0, [r3], #4\n vshr.u32 q1, q0, #16\n vstrb.32 q1, [r5], #4\n"
      "4:" PAIR_KEPT_BLOCK("vmladav.s8", "q3", "q4")
      "add pc, r11\n nop.n\n ldr.w r11, [sp, #56]\n"
      "40: .rept 4\n" PAIR_BLOCK ".endr\n adds.w r11, #4 * 56\n bmi.w 40b\n"
      "add pc, r11\n nop.n\n .rept 3\n" PAIR_BLOCK ".endr\n" PAIR_KEPT_BLOCK("vmladava.s8", "q5", "q6")
      "vmov q0[2], q0[0], r0, r4\n vmov q0[3], q0[1], r2, r6\n vldrw.u32 q2, [r1], #16\n vadd.i32 q0, q0, q2\n"
      "vmov q1[2], q1[0], r8, r12\n vmov q1[3], q1[1], r10, lr\n vadd.i32 q1, q1, q2\n"
      "vldrw.u32 q2, [r1], #16\n vqrdmulh.s32 q0, q0, q2\n ldm sp, {r0, r2, r4, r7, r9, r11}\n"
      "vqrdmulh.s32 q1, q1, q2\n cbz r2, 6f\n" PAIR_SHIFT "vqmovnb.s16 q0, q0\n cmp r3, r4\n bne 3b\n"

      "5: ldr lr, [sp, #24]\n ldr r0, [lr, #56]\n vshr.u32 q1, q0, #16\n"
      "vctp.32 r0\n vpstt\n vstrbt.32 q0, [r3]\n vstrbt.32 q1, [r5]\n"
      "ldrd r5, r3, [sp, #28]\n ldr r0, [sp, #36]\n cmp r3, r0\n bne 1b\n"
      "add sp, #60\n vpop {d8-d15}\n pop {r4-r11, pc}\n"

      /* Any other output: negative halves round away from zero, and there is a clamp. */
      "6: movs r2, #1\n vqdmlah.s32 q0, q0, r2\n vqdmlah.s32 q1, q1, r2\n" PAIR_SHIFT
      "vmax.s16 q0, q0, q7\n vldrw.u32 q2, [sp, #40]\n vmin.s16 q0, q0, q2\n cmp r3, r4\n bne 3b\n b 5b\n");
}

#endif

#endif
