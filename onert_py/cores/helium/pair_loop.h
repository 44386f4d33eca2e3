/* What the int8 layers' loops over pairs of pixels share. Each is `dense_pairs` of dense.c as a whole function in
 * assembly, and can gather its own im2col rows, so that a line of the image takes one call. */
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
  int32_t is_plain_relu;
  int32_t last_tile; /* its first channel */
  int32_t output_bytes;
  int32_t shape;     /* of the row's blocks. This, `entry` and `rounds` are as each loop needs them. */
  int32_t head;      /* the bytes of the row's first block */
  int32_t entry;
  int32_t last_channels, lowest, highest;
  int32_t rounds;
} PairLoop;

/* Pairs of pixels, until the output's `stop`. */
typedef void OmPairs(const PairLoop *loop, const void *source, void *out, const void *stop);
/* `count` im2col rows, each for itself. */
typedef void OmRows(const PackedLayer *p, const char *x, const void *weights, char *out, int32_t count);

/* For im2col rows that need no gathering. The row's blocks are left to the caller. */
OM_HELIUM_INLINE void pair_loop_start(PairLoop *loop, const PackedLayer *p) {
  loop->runs = 0, loop->pixel_step = loop->row_bytes = p->im2col_row_bytes;
  loop->weights = p->packed, loop->output_bytes = p->windows.output_bytes;
  loop->is_plain_relu = om_is_plain_relu(p), loop->output_offset = p->output_offset;
  loop->lowest = p->clamp.min, loop->highest = p->clamp.max;
  loop->last_tile = (p->channels - 1) & ~3, loop->last_channels = p->channels - loop->last_tile;
}

/* Leaves the first pixel's values in the low halves of q0's lanes, and the second's in the high halves. */
#define PAIR_SHIFT                                                       \
  "vldrb.s32 q2, [r1], #4\n vrshl.s32 q0, q0, q2\n vqmovnb.s32 q0, q0\n" \
  "vrshl.s32 q1, q1, q2\n vqmovnt.s32 q0, q1\n vqadd.s16 q0, q0, r0\n"

/* `rows` runs for each pair, with r6 `shape` and r8 `head`, and leaves r7 and r9 at the rows' second blocks.
 * `tile` sums into the even registers, with r1 the weights and r11 `entry`; it may use q0 to q6. `sums` then adjusts
 * them in q0 and q1. r3 and r5 are the outputs.
 *
 * The stack has the registers `kept`, which each tile loads again: r0, r2, r4, r7, r9, r11 and up to three more. Then it
 * has `loop` at 36, the next source and output at 40, `stop` at 48, a vector of `highest` at 52, and `rounds` at 68. */
#define PAIR_LOOP(name, kept, rows, tile, sums)                                                                         \
  OM_NAKED void name(OM_IN_REGISTER const PairLoop *loop, OM_IN_REGISTER const void *source,                            \
                     OM_IN_REGISTER void *out, OM_IN_REGISTER const void *stop) {                                       \
    __asm__("push {r4-r11, lr}\n vpush {d8-d15}\n sub sp, #76\n"                                                        \
            "ldrd r4, r5, [r0, #60]\n vdup.16 q7, r4\n vdup.16 q0, r5\n vstrw.32 q0, [sp, #52]\n"                       \
            "ldr r4, [r0, #68]\n str r4, [sp, #68]\n str r0, [sp, #36]\n str r3, [sp, #48]\n"                           \
            "mov lr, r0\n mov r5, r1\n mov r3, r2\n"                                                                    \
            /* Each pair. Its runs are gathered: those of one vector, or longer ones. */                                \
            "1: ldm lr!, {r0, r1, r2, r4, r6, r7}\n add r11, r5, r4, lsl #1\n str r11, [sp, #40]\n"                     \
            "cbnz r0, 10f\n mov r7, r5\n b 2f\n"                                                                        \
            "10: mov r8, r7\n cmp r1, #16\n bhi 12f\n vctp.8 r1\n"                                                      \
            "11: add r9, r5, r4\n add r10, r8, r6\n"                                                                    \
            "vpstttt\n vldrbt.u8 q0, [r5]\n vstrbt.8 q0, [r8]\n vldrbt.u8 q1, [r9]\n vstrbt.8 q1, [r10]\n"              \
            "add r5, r2\n add r8, r1\n subs r0, #1\n bne 11b\n b 2f\n"                                                  \
            "12: mov r9, r5\n add r10, r5, r4\n mov r11, r8\n add r12, r8, r6\n dlstp.8 lr, r1\n"                       \
            "13: vldrb.u8 q0, [r9], #16\n vstrb.8 q0, [r11], #16\n vldrb.u8 q1, [r10], #16\n vstrb.8 q1, [r12], #16\n"  \
            "letp lr, 13b\n add r5, r2\n add r8, r1\n subs r0, #1\n bne 12b\n ldr lr, [sp, #36]\n add lr, #24\n"        \
            "2: add r9, r7, r6\n ldm lr, {r0, r1, r2, r4, r5, r6, r8, r11}\n"                                           \
            "add r10, r3, r5, lsl #1\n str r10, [sp, #44]\n add r4, r3\n add r5, r3\n"                                  \
            rows "stm sp, {" kept "}\n b 4f\n"                                                                          \
            /* Each tile, after the last one's stores. */                                                               \
            "3: vstrb.32 q0, [r3], #4\n vshr.u32 q1, q0, #16\n vstrb.32 q1, [r5], #4\n"                                 \
            "4:" tile                                                                                                   \
            "vmov q0[2], q0[0], r0, r4\n vmov q0[3], q0[1], r2, r6\n vldrw.u32 q2, [r1], #16\n"                         \
            "vmov q1[2], q1[0], r8, r12\n vmov q1[3], q1[1], r10, lr\n" sums                                            \
            "vadd.i32 q0, q0, q2\n vadd.i32 q1, q1, q2\n vldrw.u32 q2, [r1], #16\n vqrdmulh.s32 q0, q0, q2\n"           \
            "ldm sp, {" kept "}\n vqrdmulh.s32 q1, q1, q2\n cbz r2, 6f\n"                                               \
            PAIR_SHIFT "vqmovnb.s16 q0, q0\n cmp r3, r4\n bne 3b\n"                                                     \
            "5: ldr lr, [sp, #36]\n ldr r0, [lr, #56]\n vshr.u32 q1, q0, #16\n"                                         \
            "vctp.32 r0\n vpstt\n vstrbt.32 q0, [r3]\n vstrbt.32 q1, [r5]\n"                                            \
            "ldrd r5, r3, [sp, #40]\n ldr r0, [sp, #48]\n cmp r3, r0\n bne 1b\n"                                        \
            "add sp, #76\n vpop {d8-d15}\n pop {r4-r11, pc}\n"                                                          \
            /* Not a plain ReLU: negative halves round away from zero, and there is a clamp. */                         \
            "6: movs r2, #1\n vqdmlah.s32 q0, q0, r2\n vqdmlah.s32 q1, q1, r2\n" PAIR_SHIFT                             \
            "vmax.s16 q0, q0, q7\n vldrw.u32 q2, [sp, #52]\n vmin.s16 q0, q0, q2\n cmp r3, r4\n bne 3b\n b 5b\n");      \
  }

/* The input is the im2col rows, and there are at least two. */
OM_HELIUM_INLINE int om_pairs_in_place(const PackedLayer *p, void *const *io, const PairLoop *loop, OmPairs *pairs, OmRows *rows) {
  const int32_t paired = p->windows.pixels & ~1;
  char *const stop = (char *)io[1] + paired * p->windows.output_bytes;
  pairs(loop, io[0], io[1], stop);
  if (p->windows.pixels & 1) rows(p, (const char *)io[0] + paired * p->im2col_row_bytes, p->packed, stop, 1);
  return 0;
}

/* Windows that lie side by side on the image take one call, if their runs are evenly spaced. Others go two at a time. */
OM_HELIUM_INLINE int om_pairs_of_windows(const PackedLayer *p, void *const *io, PairLoop *loop, OmPairs *pairs, OmRows *rows) {
  const WindowWalk *const w = &p->windows;
  const int is_even = om_min(w->rows.runs, w->columns.runs) == 1 && w->groups == 1 && p->tile_pixels == 2;
  const int32_t stride = w->columns.stride, end = is_even ? om_min(w->columns.inside, w->columns.end) : 0;
  OmSpot at = om_first_spot(w, io[0]), spots[2];
  char *out = (char *)io[1];
  loop->scratch = io[2], loop->run_bytes = w->run_bytes, loop->pixel_step = stride * w->pixel_bytes;
  loop->run_step = w->columns.runs == 1 ? w->rows.run_stride * w->line_bytes : w->columns.run_stride * w->pixel_bytes;
  for (int32_t remaining = w->pixels, count; remaining > 0; remaining -= count, out += count * w->output_bytes) {
    if (at.left + stride < end && om_is_inside(w, &at)) {
      count = ((end - 1 - at.left) / stride + 1) & ~1;
      loop->runs = w->rows.runs * w->columns.runs;
      pairs(loop, om_pixel(w, at.image, at.top, at.left), out, out + count * w->output_bytes);
      at.left += (count - 1) * stride;
    } else {
      spots[0] = at, count = om_min(remaining, p->tile_pixels);
      if (count == 2) om_move_spot(w, &at);
      spots[1] = at, loop->runs = 0;
      int32_t group = 0;
      do {
        char *const first = out + group * p->channels;
        om_helium_gather(p, spots, count, group * w->run_bytes, loop->scratch);
        loop->weights = om_group_weights(p, group);
        if (count == 2) {
          pairs(loop, loop->scratch, first, first + 2 * w->output_bytes);
        } else {
          rows(p, (const char *)loop->scratch, loop->weights, first, 1);
        }
      } while (++group < w->groups);
    }
    om_move_spot(w, &at);
  }
  return 0;
}

#endif

#endif
