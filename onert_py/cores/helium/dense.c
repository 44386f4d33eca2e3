/* Integer convolutions and dense layers. The core sums a vector of products into a register, so a tile is
 * two pixels by four channels: all eight registers that can take such a sum.
 *
 * Each four channels have weights [block][channel][lane], and constants: the zero points of uint8 weights, then
 * their biases, multipliers and shifts. Those follow the weights, since a second pointer costs the loops a register,
 * unless other layers share the weights. An im2col row's short block comes first, and stays in a register.
 * Where a padded last tile would waste flash, it has only its own channels' weights, and pixels go singly.
 *
 * The usual int8 layer has faster loops over the same weights, in dense_s8.c. */
#include "layers.h"

typedef struct {
  OmVector head;
  const void *rest;
  int32_t total; /* of its uint8 values, negated */
} DenseRow;

OM_HELIUM_INLINE int32_t dense_lanes(OmFormat format) { return 16 / om_output_bytes(format.input); }

OM_HELIUM_INLINE OmVector dense_block(OmFormat format, const void **x, int32_t n) {
  return format.input == OM_S16 ? om_load_s16x8(x, n) : om_load_s8x16(x, n);
}

OM_HELIUM_INLINE uint32_t dense_dot(OmFormat format, uint32_t sum, OmVector x, const void **w) {
  if (format.input == OM_S16) return om_dot_s16x8(sum, x, om_load_s8x8(w, OM_WHOLE));
  const OmVector weights = om_load_s8x16(w, OM_WHOLE);
  return format.input == OM_U8 ? om_dot_u8x16(sum, x, weights) : om_dot_s8x16(sum, x, weights);
}

/* `head` is the values in the short block. */
OM_HELIUM_INLINE DenseRow dense_row(OmFormat format, const char *x, int32_t head, int32_t blocks) {
  const void *at = x;
  DenseRow im2col_row = {dense_block(format, &at, head), x + head * om_output_bytes(format.input), 0};
  if (format.input == OM_U8) {
    const OmVector ones = om_splat_s8x16(1);
    uint32_t total = om_dot_u8x16(0, im2col_row.head, ones);
    for (at = im2col_row.rest; blocks > 0; blocks--)
      total = om_dot_u8x16(total, om_load_s8x16(&at, OM_WHOLE), ones);
    im2col_row.total = (int32_t)-total;
  }
  return im2col_row;
}

/* One pixel by four channels. After each block the pointer goes `back` by the channels that it lacks. */
OM_HELIUM_INLINE OmVector dense_acc(OmFormat format, DenseRow im2col_row, uint32_t blocks, const void **w,
                                    int32_t back) {
  uint32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
  s0 = dense_dot(format, s0, im2col_row.head, w), s1 = dense_dot(format, s1, im2col_row.head, w);
  s2 = dense_dot(format, s2, im2col_row.head, w), s3 = dense_dot(format, s3, im2col_row.head, w);
  for (*w = (const char *)*w - back; blocks > 0; blocks--, *w = (const char *)*w - back) {
    const OmVector x = dense_block(format, &im2col_row.rest, OM_WHOLE);
    s0 = dense_dot(format, s0, x, w), s1 = dense_dot(format, s1, x, w);
    s2 = dense_dot(format, s2, x, w), s3 = dense_dot(format, s3, x, w);
  }
  return om_vector_of(s0, s1, s2, s3);
}

#if OM_HELIUM

#define OM_CHANNEL(load, dot, a, b, first, second) \
  load "\n\t" dot " " first ", %q[" a "], %q[t]\n\t" dot " " second ", %q[" b "], %q[t]\n\t"

#define OM_PAIR_BLOCK(load, type)                                                                 \
  "vldrb.u8 %q[a], [%[x0]], #16\n\t" load "\n\tvmladava" type " r0, %q[a], %q[t]\n\t"             \
  "vldrb.u8 %q[b], [%[x1]], #16\n\tvmladava" type " r8, %q[b], %q[t]\n\t"                         \
  OM_CHANNEL(load, "vmladava" type, "a", "b", "r2", "r10") OM_CHANNEL(load, "vmladava" type, "a", "b", "r4", "r12") \
  OM_CHANNEL(load, "vmladava" type, "a", "b", "r6", "lr")

#define OM_PAIR_ACC(load, type)                                                                                    \
  __asm__ volatile(OM_CHANNEL(load, "vmladav" type, "h0", "h1", "r0", "r8")                                        \
                   OM_CHANNEL(load, "vmladav" type, "h0", "h1", "r2", "r10")                                       \
                   OM_CHANNEL(load, "vmladav" type, "h0", "h1", "r4", "r12")                                       \
                   OM_CHANNEL(load, "vmladav" type, "h0", "h1", "r6", "lr")                                        \
                   "cmp %[skip], #0\n\tbge 2f\n"                                                                   \
                   "1:\t.rept 4\n\t" OM_PAIR_BLOCK(load, type) ".endr\n\tadds %[skip], #4 * 56\n\tbmi 1b\n"        \
                   "2:\tadd pc, %[skip]\n\tnop.n\n\t.rept 3\n\t" OM_PAIR_BLOCK(load, type) ".endr\n\t"             \
                   "vmov %q[a][2], %q[a][0], r0, r4\n\tvmov %q[a][3], %q[a][1], r2, r6\n\t"                        \
                   "vmov %q[b][2], %q[b][0], r8, r12\n\tvmov %q[b][3], %q[b][1], r10, lr"                          \
                   : [a] "=&w"(a), [b] "=&w"(b), [t] "=&w"(t), [w] "+r"(packed), [x0] "+r"(x0), [x1] "+r"(x1),     \
                     [skip] "+r"(skip)                                                                             \
                   : [h0] "w"(first.head), [h1] "w"(second.head)                                                   \
                   : "r0", "r2", "r4", "r6", "r8", "r10", "r12", "lr", "cc", "memory")

/* The operands are pinned to the odd registers, less r7 and r9, which a platform may keep for itself. Blocks go
 * four at a time, and then a jump skips those of the last three that are not needed. Each has 56 bytes of code. */
OM_HELIUM_INLINE void dense_pair_acc(OmFormat format, DenseRow first, DenseRow second, uint32_t blocks,
                                     const void **w, OmVector *acc) {
  register const void *packed __asm__("r1") = *w, *x0 __asm__("r3") = first.rest, *x1 __asm__("r5") =
      second.rest;
  register uint32_t skip __asm__("r11") = (3 - blocks) * 56;
  OmVector a, b, t;
  if (format.input == OM_S16) {
    OM_PAIR_ACC("vldrb.s16 %q[t], [%[w]], #8", ".s16");
  } else if (format.input == OM_U8) {
    OM_PAIR_ACC("vldrb.u8 %q[t], [%[w]], #16", ".u8");
  } else {
    OM_PAIR_ACC("vldrb.u8 %q[t], [%[w]], #16", ".s8");
  }
  *w = packed, acc[0] = a, acc[1] = b;
}

#else

OM_HELIUM_INLINE void dense_pair_acc(OmFormat format, DenseRow first, DenseRow second, uint32_t blocks,
                                     const void **w, OmVector *acc) {
  const void *again = *w;
  acc[0] = dense_acc(format, first, blocks, &again, 0);
  acc[1] = dense_acc(format, second, blocks, w, 0);
}

#endif

/* Each channel's zero point multiplies the sum of the im2col row. */
OM_HELIUM_INLINE OmVector dense_centred(DenseRow im2col_row, OmVector acc, OmVector zero_points) {
  return om_sum(acc, om_times(zero_points, im2col_row.total));
}

OM_HELIUM_INLINE void dense_store(OmFormat format, void **out, OmVector quantized, int32_t n) {
  if (format.output == OM_S16) {
    om_store_s16(out, quantized, n);
  } else {
    om_store_s8(out, quantized, n);
  }
}

OM_HELIUM_INLINE void dense_single(const PackedLayer *p, OmFormat format, const char *x, const void *w,
                                   const void *apart, int is_shared, void *out) {
  const void **const k = is_shared ? &apart : &w;
  const uint32_t blocks = (uint32_t)(p->depth - 1) / (uint32_t)dense_lanes(format);
  const DenseRow im2col_row = dense_row(format, x, p->depth - (int32_t)blocks * dense_lanes(format), (int32_t)blocks);
  const OmRange range = om_range_of(p);
  OM_FOR_VECTORS(p->channels, 4, {
    OmVector acc = dense_acc(format, im2col_row, blocks, &w, n < 4 && p->tile_pixels == 1
                             ? (4 - n) * dense_lanes(format) : 0);
    if (format.input == OM_U8) acc = dense_centred(im2col_row, acc, om_load_u8(k, OM_WHOLE));
    acc = om_sum(acc, om_load_s32(k, OM_WHOLE));
    const OmVector multipliers = om_load_s32(k, OM_WHOLE), shifts = om_load_s8(k, OM_WHOLE);
    dense_store(format, &out, om_requantize_channels(format, range, acc, multipliers, shifts), n);
  });
}

/* Pairs of pixels, until the output's `stop`. */
OM_HELIUM_INLINE void dense_pairs(const PackedLayer *p, OmFormat format, const char *x, const void *packed,
                                  const void *constants, int is_shared, char *pixel, const char *stop) {
  const OmRange range = om_range_of(p);
  const uint32_t blocks = (uint32_t)(p->depth - 1) / (uint32_t)dense_lanes(format);
  const int32_t head = p->depth - (int32_t)blocks * dense_lanes(format), x_pitch = p->im2col_row_bytes, pitch = p->windows.output_bytes;
  const int32_t last_channels = ((p->channels - 1) & 3) + 1, whole_bytes = (p->channels - last_channels) * om_output_bytes(format.output);
  do {
    const DenseRow first = dense_row(format, x, head, (int32_t)blocks), second = dense_row(format, x + x_pitch, head, (int32_t)blocks);
    const void *const last = pixel + whole_bytes, *w = packed, *apart = constants, **const k = is_shared ? &apart : &w;
    for (void *out = pixel, *next;;) {
      OmVector acc[2];
      dense_pair_acc(format, first, second, blocks, &w, acc);
      if (format.input == OM_U8) {
        const OmVector zero_points = om_load_u8(k, OM_WHOLE);
        acc[0] = dense_centred(first, acc[0], zero_points), acc[1] = dense_centred(second, acc[1], zero_points);
      }
      const OmVector biases = om_load_s32(k, OM_WHOLE);
      OmVector a = om_sum(acc[0], biases);
      const OmVector multipliers = om_load_s32(k, OM_WHOLE);
      OmVector b = om_sum(acc[1], biases);
      const OmVector shifts = om_load_s8(k, OM_WHOLE);
      a = om_requantize_channels(format, range, a, multipliers, shifts);
      b = om_requantize_channels(format, range, b, multipliers, shifts);
      next = (char *)out + pitch;
      if (out == last) {
        dense_store(format, &out, a, last_channels), dense_store(format, &next, b, last_channels);
        break;
      }
      dense_store(format, &out, a, OM_WHOLE), dense_store(format, &next, b, OM_WHOLE);
    }
    x += 2 * x_pitch;
  } while ((pixel += 2 * pitch) != stop);
}

typedef void DenseSingle(const PackedLayer *p, const char *x, const void *w, const void *k, void *out);

OM_HELIUM_INLINE void dense_pixels(const PackedLayer *p, OmFormat format, int32_t group, const char *x,
                                   int32_t count, char *out, int is_shared, DenseSingle *single) {
  const void *const packed = om_group_weights(p, group), *const k = is_shared ? om_group_constants(p, group, 9 + (format.input == OM_U8)) : NULL;
  out += group * p->channels * om_output_bytes(format.output);
  if (count >= 2 && p->tile_pixels >= 2) {
    const int32_t paired = count & ~1;
    dense_pairs(p, format, x, packed, k, is_shared, out, out + paired * p->windows.output_bytes);
    if (paired == count) return;
    count = 1, x += paired * p->im2col_row_bytes, out += paired * p->windows.output_bytes;
  }
  for (; count > 0; count--, x += p->im2col_row_bytes, out += p->windows.output_bytes)
    single(p, x, packed, k, out);
}

#define OM_HELIUM_DENSE_KERNEL(kernel, is_shared, ...)                                                     \
  OM_OUTLINE void kernel##_single(const PackedLayer *p, const char *x, const void *w, const void *k,       \
                                  void *out) {                                                             \
    dense_single(p, (OmFormat){__VA_ARGS__}, x, w, k, is_shared, out);                                     \
  }                                                                                                        \
  OM_OUTLINE void kernel##_pixels(const void *p, int32_t group, const void *x, int32_t count, void *out) { \
    dense_pixels(p, (OmFormat){__VA_ARGS__}, group, x, count, out, is_shared, kernel##_single);            \
  }                                                                                                        \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) { return om_helium_run(p, io, kernel##_pixels); }
#define OM_HELIUM_DENSE(kernel, ...) \
  OM_HELIUM_DENSE_KERNEL(kernel, 0, __VA_ARGS__) OM_HELIUM_DENSE_KERNEL(kernel##_shared, 1, __VA_ARGS__)

OM_HELIUM_DENSE_KERNEL(om_helium_tiles_s8_shared, 1, OM_S8, OM_S8, OM_RIGHT_SHIFTS)
OM_HELIUM_DENSE(om_helium_tiles_s8_any, OM_S8, OM_S8, OM_ANY_SHIFTS)
OM_HELIUM_DENSE(om_helium_tiles_s8_to_s16_any, OM_S8, OM_S16, OM_ANY_SHIFTS)
OM_HELIUM_DENSE(om_helium_tiles_u8_any, OM_U8, OM_U8, OM_ANY_SHIFTS)
OM_HELIUM_DENSE(om_helium_tiles_s16_any, OM_S16, OM_S16, OM_ANY_SHIFTS)
OM_HELIUM_DENSE(om_helium_tiles_s16_once, OM_S16, OM_S16, OM_ROUNDED_ONCE)
