/* The usual int8 layer's loop over one im2col row, as a whole function in assembly. It is `dense_single` of dense.c.
 *
 * The row's first block and its last five stay in vector registers. Those between go four at a time, and a jump
 * into that loop, or past it, skips the blocks that the row lacks. */
#ifndef OM_HELIUM_ROW_LOOP_H
#define OM_HELIUM_ROW_LOOP_H

#include "layers.h"

#if OM_HELIUM

/* The loop loads the first eight at once. */
typedef struct {
  int32_t is_plain_relu;
  int32_t last_tile;     /* its first channel */
  int32_t head;          /* the bytes of the first block */
  int32_t blocks;        /* those after it */
  int32_t output_offset;
  int32_t unkept;        /* how many of the five registers have no block */
  int32_t rounds;        /* of the loop that runs */
  int32_t skip;          /* the bytes of code that the jump passes over */
  int32_t last_channels, lowest, highest;
} RowLoop;

enum { ROW_KEPT = 5, ROW_KEPT_BLOCK_CODE = 32, ROW_BLOCK_CODE = 36, ROW_UNPADDED_CODE = 70, ROW_LOOP_CODE = 4 * ROW_BLOCK_CODE + 4 };

#define ROW_KEPT_BLOCK(dot, x)                                                                       \
  "vldrb.u8 q1, [r1], #16\n" dot " r6, " x ", q1\n vldrb.u8 q1, [r1], #16\n" dot " r8, " x ", q1\n"  \
  "vldrb.u8 q1, [r1], #16\n" dot " r10, " x ", q1\n vldrb.u8 q1, [r1], #16\n" dot " r12, " x ", q1\n"
#define ROW_BLOCK "vldrb.u8 q0, [r0], #16\n" ROW_KEPT_BLOCK("vmladava.s8", "q0")
#define ROW_SHIFT "vldrb.s32 q1, [r1], #4\n vrshl.s32 q0, q0, q1\n vqmovnb.s32 q0, q0\n vqadd.s16 q0, q0, r7\n"

/* r0 walks along the row from r5. r1 is the weights and r2 the output, and the even registers from r6 accumulate. */
OM_NAKED void row_loop(OM_IN_REGISTER const void *x, OM_IN_REGISTER const void *weights, OM_IN_REGISTER void *out,
                       OM_IN_REGISTER const RowLoop *loop) {
  __asm__(
      "push {r3-r11, lr}\n vpush {d8-d15}\n ldm r3, {r3-r9, r11}\n add r4, r2\n"
      "vctp.8 r5\n vpst\n vldrbt.u8 q2, [r0]\n add r5, r0\n add r0, r5, r6, lsl #4\n"
      "lsl r8, r8, #2\n add pc, r8\n nop.n\n"
      "vldrb.u8 q3, [r0, #-80]\n vldrb.u8 q4, [r0, #-64]\n vldrb.u8 q5, [r0, #-48]\n"
      "vldrb.u8 q6, [r0, #-32]\n vldrb.u8 q7, [r0, #-16]\n b 2f\n"

      /* Each tile. */
      "1: vstrb.32 q0, [r2], #4\n"
      "2:" ROW_KEPT_BLOCK("vmladav.s8", "q2") "mov r0, r5\n mov lr, r9\n add pc, r11\n nop.n\n"

      /* A layer whose last tile is not padded: there the weights go back by the channels that it lacks. */
      "cmp r2, r4\n bne.n 20f\n ldr.w r11, [sp, #64]\n ldr.w r11, [r11, #32]\n rsb r11, r11, #4\n"
      "20: sub r1, r1, r11, lsl #4\n wls lr, lr, 4f\n"
      "21:" ROW_BLOCK "sub r1, r1, r11, lsl #4\n le lr, 21b\n b.n 4f\n"

      "3: .rept 4\n" ROW_BLOCK ".endr\n le lr, 3b\n"
      ".irp kept, q3, q4, q5, q6, q7\n" ROW_KEPT_BLOCK("vmladava.s8", "\\kept") ".endr\n"
      "4: vmov q0[2], q0[0], r6, r10\n vmov q0[3], q0[1], r8, r12\n vldrw.u32 q1, [r1], #16\n vadd.i32 q0, q0, q1\n"
      "vldrw.u32 q1, [r1], #16\n vqrdmulh.s32 q0, q0, q1\n cbz r3, 6f\n"
      ROW_SHIFT "vqmovnb.s16 q0, q0\n cmp r2, r4\n bne 1b\n"
      "5: ldr r0, [sp, #64]\n ldr r0, [r0, #32]\n vctp.32 r0\n vpst\n vstrbt.32 q0, [r2]\n"
      "vpop {d8-d15}\n pop {r3-r11, pc}\n"

      /* Any other output: negative halves round away from zero, and there is a clamp. */
      "6: movs r0, #1\n vqdmlah.s32 q0, q0, r0\n" ROW_SHIFT "ldr r0, [sp, #64]\n ldrd r0, r6, [r0, #36]\n"
      "vdup.16 q1, r0\n vmax.s16 q0, q0, q1\n vdup.16 q1, r6\n vmin.s16 q0, q0, q1\n cmp r2, r4\n bne 1b\n b 5b\n");
}

/* `count` rows, each for itself. */
OM_OUTLINE void rows_s8(const PackedLayer *p, const char *x, const void *weights, char *out, int32_t count) {
  RowLoop loop;
  const int32_t blocks = (p->depth - 1) >> 4, loaded = blocks - ROW_KEPT;
  loop.is_plain_relu = om_is_plain_relu(p), loop.output_offset = p->output_offset;
  loop.lowest = p->clamp.min, loop.highest = p->clamp.max;
  loop.last_tile = (p->channels - 1) & ~3, loop.last_channels = p->channels - loop.last_tile;
  loop.head = p->depth - 16 * blocks, loop.blocks = blocks, loop.unkept = om_max(-loaded, 0);
  if (p->tile_pixels == 1) {
    loop.rounds = blocks, loop.skip = 0;
  } else {
    loop.rounds = (loaded + 3) >> 2;
    loop.skip = ROW_UNPADDED_CODE + (loaded > 0 ? (-loaded & 3) * ROW_BLOCK_CODE : ROW_LOOP_CODE - loaded * ROW_KEPT_BLOCK_CODE);
  }
  for (; count > 0; count--, x += p->im2col_row_bytes, out += p->windows.output_bytes) row_loop(x, weights, out, &loop);
}

#endif

#endif
