/* int8 layers with four-bit weights that are read as they are stored.
 *
 * Each four channels have weights [block][channel][lane], then constants as in dense.c. A block is 32 values of
 * the im2col row: the low nibbles are the weights of its first 16. Either nibble is taken as 16 times its weight. */
#include "pair_loop.h"

OM_HELIUM_INLINE OmVector int4_raised(OmVector a) { OM_LANES(u8, (uint8_t)(a.u8[i] << 4), "vshl.i8 %q0, %q1, #4", "w"(a)); }

OM_HELIUM_INLINE uint32_t int4_dot(uint32_t sum, OmVector first, OmVector second, OmVector mask, const void **w) {
  const OmVector pairs = om_load_s8x16(w, OM_WHOLE);
  return om_dot_s8x16(om_dot_s8x16(sum, first, int4_raised(pairs)), second, om_and(pairs, mask));
}

OM_HELIUM_INLINE void int4_block(OmVector first, OmVector second, OmVector mask, const void **w, uint32_t *s) {
  s[0] = int4_dot(s[0], first, second, mask, w), s[1] = int4_dot(s[1], first, second, mask, w);
  s[2] = int4_dot(s[2], first, second, mask, w), s[3] = int4_dot(s[3], first, second, mask, w);
}

/* A row that ends within a block has that block first. */
OM_HELIUM_INLINE OmVector int4_acc(const void *x, int32_t head, uint32_t blocks, OmVector mask, const void **w) {
  uint32_t s[4] = {0, 0, 0, 0};
  if (head) {
    const void *rest = (const char *)x + om_min(head, 16), *at = x;
    int4_block(om_load_s8x16(&at, head), om_load_s8x16(&rest, om_max(head - 16, 0)), mask, w, s);
    x = (const char *)x + head;
  }
  do {
    const OmVector first = om_load_s8x16(&x, OM_WHOLE);
    int4_block(first, om_load_s8x16(&x, OM_WHOLE), mask, w, s);
  } while (--blocks);
  return om_shifted(om_vector_of(s[0], s[1], s[2], s[3]), om_splat(-4));
}

OM_OUTLINE void int4_pixel(const PackedLayer *p, const char *x, const void *w, void *out) {
  const OmFormat format = {OM_S8, OM_S8, OM_ANY_SHIFTS};
  const OmRange range = om_range_of(p);
  const OmVector mask = om_splat_s8x16(-16);
  const uint32_t depth = (uint32_t)p->depth;
  OM_FOR_VECTORS(p->channels, 4, {
    OmVector acc = int4_acc(x, (int32_t)(depth % 32), depth / 32, mask, &w);
    acc = om_sum(acc, om_load_s32(&w, OM_WHOLE));
    const OmVector multipliers = om_load_s32(&w, OM_WHOLE), shifts = om_load_s8(&w, OM_WHOLE);
    om_store_s8(&out, om_requantize_channels(format, range, acc, multipliers, shifts), n);
  });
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

/* A first block of at most 16 values has only low nibbles. The others go four at a time, and a table of jumps into
 * that loop skips those that the row lacks. */
PAIR_LOOP(pairs_s4,
          "add r10, sp, #60\n stm r10, {r6, r7, r9}\n add r7, r8\n add r9, r8\n",
          "add r6, sp, #60\n ldm r6, {r6, r8, r10}\n vldrb.u8 q3, [r8]\n vmov.i8 q2, #0xF0\n vldrb.u8 q4, [r10]\n cbnz r6, 40f\n"
          INT4_CHANNELS(INT4_LOW, "vmladav.s8") "b 41f\n"
          "40: vldrb.u8 q5, [r8, #16]\n vldrb.u8 q6, [r10, #16]\n" INT4_CHANNELS(INT4_BOTH, "vmladav.s8")
          "41: add pc, r11\n nop.n\n"
          ".irp skipped, 0, 1, 2, 3\n ldr.w r11, [sp, #56]\n b.w 42f + 128 * \\skipped\n .endr\n b.w 43f\n"
          "42: .rept 4\n vldrb.u8 q3, [r7], #16\n vldrb.u8 q4, [r9], #16\n vldrb.u8 q5, [r7], #16\n vldrb.u8 q6, [r9], #16\n"
          INT4_CHANNELS(INT4_BOTH, "vmladava.s8") ".endr\n subs r11, #1\n bne 42b\n 43:",
          "vshr.s32 q0, q0, #4\n vshr.s32 q1, q1, #4\n")

/* There are at least two pixels, and every shift is to the right. */
OM_KERNEL int om_helium_pairs_s4(const PackedLayer *p, void *const *io) {
  enum { JUMP_CODE = 8 };
  const int32_t blocks = (p->depth - 1) >> 5;
  PairLoop loop;
  pair_loop_start(&loop, p);
  loop.head = p->depth - 32 * blocks, loop.shape = loop.head > 16;
  loop.entry = (blocks ? -blocks & 3 : 4) * JUMP_CODE, loop.rounds = (blocks + 3) >> 2;
  return p->reads_in_place ? om_pairs_in_place(p, io, &loop, pairs_s4, int4_rows) : om_pairs_of_windows(p, io, &loop, pairs_s4, int4_rows);
}

#else
OM_KERNEL int om_helium_pairs_s4(const PackedLayer *p, void *const *io) { return om_helium_tiles_s4(p, io); }
#endif
