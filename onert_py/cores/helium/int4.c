/* int8 layers with four-bit weights that are read as they are stored.
 *
 * Each four channels have weights [block][channel][lane], then constants as in dense.c. A block is 32 values of
 * the im2col row: the low nibbles are the weights of its first 16. Either nibble is taken as 16 times its weight. */
#include "pair_loop.h"

OM_HELIUM_INLINE OmVector int4_raised(OmVector a) { OM_LANES(u8, (uint8_t)(a.u8[i] << 4), "vshl.i8 %q0, %q1, #4", "w"(a)); }
OM_HELIUM_INLINE OmVector int4_lowered(OmVector a) { OM_LANES(s32, a.s32[i] >> 4, "vshr.s32 %q0, %q1, #4", "w"(a)); }

/* The sums of four channels, over a first block of `head` values and `blocks` whole ones. The first block's weights
 * are 0 where it runs into the next. */
#if OM_HELIUM

#define INT4_ROW_LOW(dot) "vldrb.u8 %q[t], [%[w]], #16\n vshl.i8 %q[sums], %q[t], #4\n" dot " \\sum, %q[low], %q[sums]\n"
#define INT4_ROW_HIGH "vand %q[t], %q[t], %q[mask]\n vmladava.s8 \\sum, %q[high], %q[t]\n"
#define INT4_ROW_CHANNELS(text) ".irp sum, r0, r2, r4, r12\n" text ".endr\n"

OM_HELIUM_INLINE OmVector int4_acc(const void *x, uint32_t head, uint32_t blocks, OmVector mask, const void **w) {
  OmVector sums, t, low, high;
  __asm__ volatile("vldrb.u8 %q[low], [%[x]]\n cmp %[head], #16\n bhi 1f\n" INT4_ROW_CHANNELS(INT4_ROW_LOW("vmladav.s8")) "b 2f\n"
                   "1: vldrb.u8 %q[high], [%[x], #16]\n" INT4_ROW_CHANNELS(INT4_ROW_LOW("vmladav.s8") INT4_ROW_HIGH)
                   "2: add %[x], %[head]\n wls lr, %[blocks], 4f\n"
                   "3: vldrb.u8 %q[low], [%[x]], #16\n vldrb.u8 %q[high], [%[x]], #16\n"
                   INT4_ROW_CHANNELS(INT4_ROW_LOW("vmladava.s8") INT4_ROW_HIGH) "le lr, 3b\n"
                   "4: vmov %q[sums][2], %q[sums][0], r0, r4\n vmov %q[sums][3], %q[sums][1], r2, r12"
                   : [sums] "=&w"(sums), [t] "=&w"(t), [low] "=&w"(low), [high] "=&w"(high), [w] "+&r"(*w), [x] "+&r"(x)
                   : [head] "r"(head), [blocks] "r"(blocks), [mask] "w"(mask)
                   : "r0", "r2", "r4", "r12", "lr", "cc", "memory");
  return sums;
}

#else

OM_HELIUM_INLINE OmVector int4_acc(const void *x, uint32_t head, uint32_t blocks, OmVector mask, const void **w) {
  uint32_t s[4] = {0, 0, 0, 0};
  const void *rest = (const char *)x + head;
  for (uint32_t block = 0; block <= blocks; block++) {
    const void **const at = block ? &rest : &x;
    const OmVector low = om_load_s8x16(at, OM_WHOLE), high = om_load_s8x16(at, OM_WHOLE);
    OM_FOR_EACH(s) {
      const OmVector pairs = om_load_s8x16(w, OM_WHOLE);
      s[i] = om_dot_s8x16(om_dot_s8x16(s[i], low, int4_raised(pairs)), high, om_and(pairs, mask));
    }
  }
  return om_vector_of(s[0], s[1], s[2], s[3]);
}

#endif

OM_OUTLINE void int4_pixel(const PackedLayer *p, const char *x, const void *w, void *out) {
  const OmFormat format = {OM_S8, OM_S8, OM_ANY_SHIFTS};
  const OmRange range = om_range_of(p);
  const OmVector mask = om_splat_s8x16(-16);
  const uint32_t blocks = (uint32_t)(p->depth - 1) / 32, head = (uint32_t)p->depth - 32 * blocks;
  for (int32_t channels = p->channels;; channels -= 4) {
    OmVector acc = int4_lowered(int4_acc(x, head, blocks, mask, &w));
    acc = om_sum(acc, om_load_s32(&w, OM_WHOLE));
    const OmVector multipliers = om_load_s32(&w, OM_WHOLE), shifts = om_load_s8(&w, OM_WHOLE);
    const OmVector quantized = om_requantize_channels(format, range, acc, multipliers, shifts);
    if (channels <= 4) {
      om_store_s8(&out, quantized, channels);
      return;
    }
    om_store_s8(&out, quantized, OM_WHOLE);
  }
}

OM_OUTLINE void int4_rows(const PackedLayer *p, const char *x, const void *weights, char *out, int32_t count) {
  for (; count > 0; count--, x += p->im2col_row_bytes, out += p->windows.output_bytes) int4_pixel(p, x, weights, out);
}

OM_OUTLINE void int4_pixels(const void *p, int32_t group, const void *rows, int32_t count, void *output) {
  int4_rows(p, rows, om_group_weights(p, group), (char *)output + group * ((const PackedLayer *)p)->channels, count);
}

/* Pixels go singly. */
OM_KERNEL int om_helium_tiles_s4(const PackedLayer *p, void *const *io) { return om_run_packed(p, io, om_helium_gather, int4_pixels); }

#if OM_HELIUM

#define INT4_LOW(dot, first, second) \
  "vldrb.u8 q0, [r1], #16\n vshl.i8 q1, q0, #4\n" dot " " first ", q3, q1\n" dot " " second ", q4, q1\n"
#define INT4_BOTH(dot, first, second) \
  INT4_LOW(dot, first, second) "vand q0, q0, q2\n vmladava.s8 " first ", q5, q0\n vmladava.s8 " second ", q6, q0\n"
#define INT4_CHANNELS(nibbles, dot) \
  nibbles(dot, "r0", "r8") nibbles(dot, "r2", "r10") nibbles(dot, "r4", "r12") nibbles(dot, "r6", "lr")

/* A first block of at most 16 values has only low nibbles. The others go four at a time, and a jump into that loop
 * skips those that the row lacks. A row with more than four goes through a table of jumps, which load the count. */
PAIR_LOOP(pairs_s4, "r0, r2, r4, r6-r11",
          "mov r12, r8\n mov r8, r7\n mov r10, r9\n add r7, r12\n add r9, r12\n",
          "vldrb.u8 q3, [r8]\n vmov.i8 q2, #0xF0\n vldrb.u8 q4, [r10]\n cbnz r6, 40f\n"
          INT4_CHANNELS(INT4_LOW, "vmladav.s8") "add pc, r11\n nop.n\n"
          "40: vldrb.u8 q5, [r8, #16]\n vldrb.u8 q6, [r10, #16]\n" INT4_CHANNELS(INT4_BOTH, "vmladav.s8") "add pc, r11\n nop.n\n"
          ".irp skipped, 0, 1, 2, 3\n ldr.w r11, [sp, #68]\n b.w 42f + 128 * \\skipped\n .endr\n"
          "42: .rept 4\n vldrb.u8 q3, [r7], #16\n vldrb.u8 q4, [r9], #16\n vldrb.u8 q5, [r7], #16\n vldrb.u8 q6, [r9], #16\n"
          INT4_CHANNELS(INT4_BOTH, "vmladava.s8") ".endr\n subs r11, r11, #1024\n bgt.w 42b\n",
          "vshr.s32 q0, q0, #4\n vshr.s32 q1, q1, #4\n")

/* There are at least two pixels, and every shift is to the right. `shape` says whether the first block has high nibbles. */
OM_KERNEL int om_helium_pairs_s4(const PackedLayer *p, void *const *io) {
  /* Any `entry` is less than a round, so it ends the loop too. */
  enum { FIRST_BLOCK_CODE = 124, JUMP_CODE = 8, BLOCK_CODE = 128, LOOP_END_CODE = 8, ROUND = 1024 };
  const int32_t blocks = (p->depth - 1) >> 5;
  PairLoop loop;
  pair_loop_start(&loop, p);
  loop.head = p->depth - 32 * blocks, loop.shape = loop.head > 16, loop.rounds = ((blocks + 3) >> 2) * ROUND;
  loop.entry = blocks > 4 ? (-blocks & 3) * JUMP_CODE : 4 * JUMP_CODE + (4 - blocks) * BLOCK_CODE + (blocks ? 0 : LOOP_END_CODE);
  if (!loop.shape) loop.entry += FIRST_BLOCK_CODE;
  return p->reads_in_place ? om_pairs_in_place(p, io, &loop, pairs_s4, int4_rows) : om_pairs_of_windows(p, io, &loop, pairs_s4, int4_rows);
}

#else
OM_KERNEL int om_helium_pairs_s4(const PackedLayer *p, void *const *io) { return om_helium_tiles_s4(p, io); }
#endif
