/* The usual convolutions and dense layers: int8, with weights of their own, and every shift to the right. Their
 * weights are packed as in dense.c. There are three kernels, so that a model carries only the loops that it runs. */
#include "pair_loop.h"
#include "row_loop.h"

#if OM_HELIUM

#define PAIR_CHANNEL(dot, a, b, first, second) \
  "vldrb.u8 q2, [r1], #16\n" dot " " first ", " a ", q2\n" dot " " second ", " b ", q2\n"
#define PAIR_LATER_CHANNELS(dot, a, b) \
  PAIR_CHANNEL(dot, a, b, "r2", "r10") PAIR_CHANNEL(dot, a, b, "r4", "r12") PAIR_CHANNEL(dot, a, b, "r6", "lr")
#define PAIR_KEPT_BLOCK(dot, a, b) PAIR_CHANNEL(dot, a, b, "r0", "r8") PAIR_LATER_CHANNELS(dot, a, b)
#define PAIR_BLOCK                                                                  \
  "vldrb.u8 q0, [r7], #16\n vldrb.u8 q2, [r1], #16\n vmladava.s8 r0, q0, q2\n"      \
  "vldrb.u8 q1, [r9], #16\n vmladava.s8 r8, q1, q2\n" PAIR_LATER_CHANNELS("vmladava.s8", "q0", "q1")

/* A row's first and last blocks stay in vector registers. Those between go four at a time, and then a jump skips
 * those of the last three that are not needed. */
PAIR_LOOP(pairs_s8, "r0, r2, r4, r7, r9, r11",
          "vctp.8 r8\n vpstt\n vldrbt.u8 q3, [r7]\n vldrbt.u8 q4, [r9]\n cbz r6, 20f\n"
          "add r10, r7, r6\n vldrb.u8 q5, [r10]\n add r6, r9\n vldrb.u8 q6, [r6]\n add r7, r8\n add r9, r8\n 20:",
          PAIR_KEPT_BLOCK("vmladav.s8", "q3", "q4") "add pc, r11\n nop.n\n ldr.w r11, [sp, #68]\n"
          "40: .rept 4\n" PAIR_BLOCK ".endr\n adds r11, r11, #4 * 56\n bmi.w 40b\n"
          "add pc, r11\n nop.n\n .rept 3\n" PAIR_BLOCK ".endr\n" PAIR_KEPT_BLOCK("vmladava.s8", "q5", "q6"),
          "")

/* `shape` is where the last block starts. `entry` and `rounds` are the bytes of code that the two jumps skip, the
 * second less those that the loop of four is to run. */
OM_OUTLINE void pairs_s8_start(PairLoop *loop, const PackedLayer *p) {
  enum { BLOCK_CODE = 56, KEPT_BLOCK_CODE = 48, LOOP_CODE = 4 * BLOCK_CODE + 16 };
  const int32_t blocks = (p->depth - 1) >> 4;
  pair_loop_start(loop, p);
  loop->shape = om_max(p->depth - 16, 0), loop->head = p->depth - 16 * blocks;
  loop->rounds = om_min((4 - blocks) * BLOCK_CODE, 3 * BLOCK_CODE + KEPT_BLOCK_CODE);
  loop->entry = loop->rounds < 0 ? 0 : LOOP_CODE + loop->rounds;
}

/* The input is the im2col rows, and they go singly. */
OM_KERNEL int om_helium_rows_s8(const PackedLayer *p, void *const *io) {
  return rows_s8(p, (const char *)io[0], p->packed, (char *)io[1], p->windows.pixels), 0;
}

OM_KERNEL int om_helium_pairs_s8(const PackedLayer *p, void *const *io) {
  PairLoop loop;
  return pairs_s8_start(&loop, p), om_pairs_in_place(p, io, &loop, pairs_s8, rows_s8);
}

OM_KERNEL int om_helium_tiles_s8(const PackedLayer *p, void *const *io) {
  PairLoop loop;
  return pairs_s8_start(&loop, p), om_pairs_of_windows(p, io, &loop, pairs_s8, rows_s8);
}

#else

OM_KERNEL int om_helium_tiles_s8_any(const PackedLayer *p, void *const *io);
OM_KERNEL int om_helium_rows_s8(const PackedLayer *p, void *const *io) { return om_helium_tiles_s8_any(p, io); }
OM_KERNEL int om_helium_pairs_s8(const PackedLayer *p, void *const *io) { return om_helium_tiles_s8_any(p, io); }
OM_KERNEL int om_helium_tiles_s8(const PackedLayer *p, void *const *io) { return om_helium_tiles_s8_any(p, io); }

#endif
