/* int8 convolutions and dense layers with the ESP32-S3's vector instructions (PIE): sixteen products in one.
 *
 * Only five instructions are used, and each call first checks all five against a known answer. A vector's address
 * loses its low four bits with no exception, so alignment is checked too. Rows and weights are whole vectors. */
#include "xtensa.h"
#include "cores/xtensa/params/layers.h"

#define OM_VECTOR_BYTES 16
#if OM_XTENSA
#define OM_VECTOR_ALIGNED __attribute__((aligned(OM_VECTOR_BYTES)))
#else
#define OM_VECTOR_ALIGNED
#endif

OM_INLINE void pie_copy_vectors(void *to, const void *from, size_t vectors) {
#if OM_XTENSA
  __asm__ volatile("loopnez %2, 1f\n ee.vld.128.ip q0, %1, 16\n ee.vst.128.ip q0, %0, 16\n 1:"
                   : "+&r"(to), "+&r"(from) : "r"(vectors) : "memory");
#else
  memcpy(to, from, vectors * OM_VECTOR_BYTES);
#endif
}

OM_INLINE void pie_copy(void *to, const void *from, size_t bytes) {
  if (((uintptr_t)to | (uintptr_t)from | bytes) % OM_VECTOR_BYTES) {
    xtensa_copy(to, from, bytes);
  } else {
    pie_copy_vectors(to, from, bytes / OM_VECTOR_BYTES);
  }
}

/* Returns the cursor for pie_next_dot. */
OM_INLINE const char *pie_first_row(const char *rows) {
#if OM_XTENSA
  __asm__ volatile("ee.vld.128.ip q0, %0, 16" : "+r"(rows) : : "memory");
#endif
  return rows;
}

/* It loads one vector past the row, which starts the next, and one past the weights. Like Espressif's own code,
 * it leaves two instructions between the last product and the reading of the sum. */
OM_INLINE uint32_t pie_next_dot(const char **row, const void *w, int32_t vectors) {
  uint32_t sum = 0;
#if OM_XTENSA
  __asm__ volatile("ee.vld.128.ip q1, %[w], 16\n ee.zero.accx\n"
                   "loopnez %[vectors], 1f\n ee.vmulas.s8.accx.ld.ip q0, %[row], 16, q0, q1\n ee.vld.128.ip q1, %[w], 16\n"
                   "1: nop\n rur.accx_0 %[sum]"
                   : [sum] "=r"(sum), [row] "+&r"(*row), [w] "+&r"(w)
                   : [vectors] "r"(vectors)
                   : "memory");
#else
  for (int32_t i = 0; i < vectors * OM_VECTOR_BYTES; i++) sum += (uint32_t)((int8_t)*(*row)++ * ((const int8_t *)w)[i]);
#endif
  return sum;
}

/* The first three vectors are copied to scratch, and multiplied by the second to the fourth. The sum is negative, needs
 * more than 16 bits, and changes if a lane is unsigned, missed or out of place, or if a pointer does not advance. */
static const int8_t pie_known_values[5 * OM_VECTOR_BYTES] OM_VECTOR_ALIGNED = {
    -128, 127, -113, 101, -89, 79, -67, 59, -47, 37, -29, 19, -13, 7, -3, 2,
    113, -126, 109, -97, 83, -71, 61, -53, 43, -41, 31, -23, 17, -11, 5, -4,
    -128, 119, -111, 104, -94, 85, -77, 66, -58, 49, -38, 27, -18, 9, -8, 12,
    127, 122, -116, 107, -99, 91, -82, 74, -63, 55, -46, 35, -26, 14, -6, 1};
#define OM_KNOWN_SUM (-98256)

OM_OUTLINE int pie_gives_known_answer(char *scratch) {
  pie_copy_vectors(scratch, pie_known_values, 3);
  const char *row = pie_first_row(scratch);
  const uint32_t sum = pie_next_dot(&row, pie_known_values + OM_VECTOR_BYTES, 3);
  /* Again, to show that the accumulator is cleared. */
  row = pie_first_row(scratch);
  return sum == (uint32_t)OM_KNOWN_SUM && pie_next_dot(&row, pie_known_values + OM_VECTOR_BYTES, 3) == sum;
}

OM_OUTLINE void pie_im2col(const PackedLayer *p, const OmSpot *at, int32_t skip, char *to) {
  om_copy_im2col_row(&p->windows, at, skip, to, p->windows.run_bytes, pie_copy);
}

OM_INLINE void pie_gather(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  if (values) {
    pie_copy(scratch + index * p->depth, values, (size_t)p->depth);
  } else {
    pie_im2col(p, at, skip, scratch + index * p->depth);
  }
}

OM_INLINE void pie_gather_u8(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  OmAnyWord *const row = (OmAnyWord *)(void *)(scratch + index * p->depth);
  pie_gather(p, values, at, skip, index, scratch);
  xtensa_make_signed(p, row, row, scratch, index);
}

#if OM_XTENSA
/* One channel of `count` rows so short that its weights stay in registers. */
#define OM_PIE_WEIGHTS(q) "ee.vld.128.ip " q ", %[w], 16\n"
#define OM_PIE_PRODUCTS(q) "ee.vmulas.s8.accx.ld.ip q0, %[row], 16, q0, " q "\n"
#define OM_PIE_SHORT_ROWS(each)                                                                                   \
  __asm__ volatile(each(OM_PIE_WEIGHTS) "ee.vld.128.ip q0, %[row], 16\n ssr %[shift]\n loopnez %[count], 1f\n"    \
                   "ee.zero.accx\n" each(OM_PIE_PRODUCTS) "add %[out], %[out], %[pitch]\n nop\n rur.accx_0 %[sum]\n" \
                   OM_XTENSA_OUTPUT "1:"                                                                          \
                   : [sum] "=&r"(sum), [sign] "=&r"(sign), [row] "+&r"(row), [out] "+&r"(out), [w] "+&r"(w)       \
                   : [count] "r"(count), [pitch] "r"(pitch), OM_XTENSA_CHANNEL(channel)                           \
                   : "memory")
#define OM_PIE_ONE(step) step("q1")
#define OM_PIE_TWO(step) OM_PIE_ONE(step) step("q2")
#define OM_PIE_THREE(step) OM_PIE_TWO(step) step("q3")
#define OM_PIE_FOUR(step) OM_PIE_THREE(step) step("q4")
#define OM_PIE_MOST_HELD 4

OM_OUTLINE void pie_multiply_short(const PackedLayer *p, const uint32_t *w, const uint32_t *k, const char *rows, int32_t count, int8_t *first) {
  const int32_t pitch = p->windows.output_bytes;
  uintptr_t before = (uintptr_t)first - (uintptr_t)pitch;
  for (const uintptr_t end = before + (uintptr_t)p->channels; before != end; before++, k += OM_CHANNEL_WORDS) {
    const XtensaChannel channel = xtensa_channel(k);
    const int32_t vectors = p->depth >> 4;
    const char *row = rows;
    uintptr_t out = before;
    uint32_t sum, sign;
    if (vectors == 1) OM_PIE_SHORT_ROWS(OM_PIE_ONE);
    else if (vectors == 2) OM_PIE_SHORT_ROWS(OM_PIE_TWO);
    else if (vectors == 3) OM_PIE_SHORT_ROWS(OM_PIE_THREE);
    else OM_PIE_SHORT_ROWS(OM_PIE_FOUR);
  }
}
#endif

OM_INLINE void pie_multiply(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch,
                            int32_t count, int8_t *first) {
  const int32_t vectors = p->depth >> 4, size = xtensa_value_bytes(p, format), pitch = p->windows.output_bytes, tile_bytes = count * pitch;
#if OM_XTENSA
  if (format == XTENSA_S8 && vectors <= OM_PIE_MOST_HELD) {
    pie_multiply_short(p, w, k, scratch, count, first);
    return;
  }
#endif
  for (int8_t *const last = first + p->channels * size; first != last; first += size, w += 4 * vectors, k += OM_CHANNEL_WORDS) {
    const XtensaChannel channel = xtensa_channel(k);
    const char *row = pie_first_row(scratch);
    uintptr_t out = (uintptr_t)first;
    const uintptr_t end = out + (uintptr_t)tile_bytes;
    int32_t index = 0;
    do {
      const uint32_t sum = pie_next_dot(&row, w, vectors);
      xtensa_store(p, format, (int8_t *)out, sum + xtensa_offset_share(format, channel, scratch, index++), channel);
    } while ((out += (uintptr_t)pitch) != end);
  }
}

OM_INLINE int pie_can_run(const VectorLayer *p, char *scratch) {
  return !(OM_XTENSA && ((uintptr_t)p->packed | (uintptr_t)scratch) % OM_VECTOR_BYTES) && pie_gives_known_answer(scratch);
}

#define OM_PIE_TILES(kernel, format, gather)                                                                    \
  OM_OUTLINE void kernel##_multiply(const PackedLayer *p, const uint32_t *w, const uint32_t *k, char *scratch,  \
                                    int32_t count, int8_t *out) {                                               \
    pie_multiply(p, format, w, k, scratch, count, out);                                                         \
  }                                                                                                             \
  OM_KERNEL int kernel(const VectorLayer *p, void *const *io) {                                                 \
    if (!pie_can_run(p, (char *)io[2])) return 1;                                                               \
    return xtensa_run_tiles(&p->layer, format, (const uint32_t *)p->packed, io, gather, kernel##_multiply);     \
  }

OM_PIE_TILES(om_pie_tiles_s8, XTENSA_S8, pie_gather)
OM_PIE_TILES(om_pie_tiles_u8, XTENSA_U8, pie_gather_u8)
OM_PIE_TILES(om_pie_tiles_s8_unfolded, XTENSA_S8_UNFOLDED, pie_gather)

/* Four-bit weights. A byte is 16 times an odd channel's weight, plus the even one's, plus 8. Only the low nibbles
 * are put in scratch: the odd channel's sum follows from theirs and that of the whole bytes, which are read in place.
 * Scratch holds each row's sums, the rows, and the low nibbles. */
typedef struct {
  OmAnyWord excess; /* What the 8 adds to a sum. */
  OmAnyWord low;
} PieRowSums;

static const int8_t pie_eights[OM_VECTOR_BYTES] OM_VECTOR_ALIGNED = {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8};

OM_INLINE char *pie_row_s4(const PackedLayer *p, char *scratch, int32_t index) {
  return scratch + ((p->tile_pixels + 1) >> 1) * OM_VECTOR_BYTES + index * p->depth;
}

OM_INLINE void pie_gather_s4(const PackedLayer *p, const char *values, const OmSpot *at, int32_t skip, int32_t index, char *scratch) {
  char *const start = pie_row_s4(p, scratch, index);
  pie_gather(p, values, at, skip, 0, start);
  const char *row = pie_first_row(start);
  uint32_t sum = 0;
#if OM_XTENSA
  const int8_t *eights = pie_eights;
  __asm__ volatile("ee.vld.128.ip q1, %[eights], 16\n ee.zero.accx\n"
                   "loopnez %[vectors], 1f\n ee.vmulas.s8.accx.ld.ip q0, %[row], 16, q0, q1\n"
                   "1: nop\n nop\n rur.accx_0 %[sum]"
                   : [sum] "=r"(sum), [row] "+&r"(row), [eights] "+&r"(eights)
                   : [vectors] "r"(p->depth >> 4)
                   : "memory");
#else
  for (int32_t i = 0; i < p->depth; i++) sum += (uint32_t)((int8_t)row[i] * pie_eights[i % OM_VECTOR_BYTES]);
#endif
  ((PieRowSums *)(void *)scratch)[index].excess = sum;
}

#define OM_MASK_TWO_WORDS(first, second)                                                           \
  "l32i %[a], %[from], " #first "\n l32i %[b], %[from], " #second "\n and %[a], %[a], %[mask]\n"   \
  "and %[b], %[b], %[mask]\n s32i %[a], %[to], " #first "\n s32i %[b], %[to], " #second "\n"

OM_INLINE void pie_low_nibbles(char *to, const uint32_t *from, int32_t vectors) {
#if OM_XTENSA
  uint32_t a, b;
  __asm__ volatile("loopnez %[vectors], 1f\n" OM_MASK_TWO_WORDS(0, 4) OM_MASK_TWO_WORDS(8, 12)
                   "addi %[from], %[from], 16\n addi %[to], %[to], 16\n 1:"
                   : [a] "=&r"(a), [b] "=&r"(b), [to] "+&r"(to), [from] "+&r"(from)
                   : [vectors] "r"(vectors), [mask] "r"(0x0F0F0F0Fu)
                   : "memory");
#else
  for (int32_t i = 0; i < vectors * OM_VECTOR_BYTES; i++) to[i] = (char)(((const uint8_t *)from)[i] & 15);
#endif
}

/* One channel of the tile's rows, whose sums end at `end`. */
OM_INLINE void pie_channel_s4(const PackedLayer *p, XtensaFormat format, int is_odd, const void *w, const uint32_t *k,
                              const char *rows, PieRowSums *sums, const PieRowSums *end, int8_t *first) {
  const int32_t vectors = p->depth >> 4, pitch = p->windows.output_bytes;
  const XtensaChannel channel = xtensa_channel(k);
  const char *row = pie_first_row(rows);
  uintptr_t out = (uintptr_t)first;
  do {
    const uint32_t dot = pie_next_dot(&row, w, vectors);
    const uint32_t sum = is_odd ? (uint32_t)((int32_t)(dot - sums->low) >> 4) : (sums->low = dot) - sums->excess;
    xtensa_store(p, format, (int8_t *)out, sum, channel);
    out += (uintptr_t)pitch;
  } while (++sums != end);
}

/* A single tile reads each weight once, so it needs room for only one pair's nibbles. */
OM_INLINE int pie_is_one_tile(const PackedLayer *p) { return p->windows.pixels <= p->tile_pixels; }

OM_INLINE void pie_multiply_s4(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch,
                               int32_t count, int8_t *out) {
  const int32_t size = xtensa_value_bytes(p, format), step = pie_is_one_tile(p) ? 0 : p->depth;
  PieRowSums *const sums = (PieRowSums *)(void *)scratch;
  char *const rows = pie_row_s4(p, scratch, 0), *nibbles = pie_row_s4(p, scratch, p->tile_pixels);
  for (int32_t left = p->channels; left > 0; left -= 2, w += p->depth >> 2, k += 2 * OM_CHANNEL_WORDS, out += 2 * size, nibbles += step) {
    if (!step) pie_low_nibbles(nibbles, w, p->depth >> 4);
    pie_channel_s4(p, format, 0, nibbles, k, rows, sums, sums + count, out);
    if (left > 1) pie_channel_s4(p, format, 1, w, k + OM_CHANNEL_WORDS, rows, sums, sums + count, out + size);
  }
}

OM_INLINE int pie_run_slices(const PairedLayer *p, XtensaFormat format, void *const *io, XtensaMultiply *multiply) {
  PackedLayer slice = p->whole.layer;
  char *const scratch = (char *)io[2];
  if (!pie_can_run(&p->whole, scratch)) return 1;
  for (int32_t first = 0; first < p->whole.layer.channels; first += p->slice_channels) {
    const uint32_t *const w = (const uint32_t *)p->whole.packed + first / 2 * (slice.depth >> 2);
    void *const own[3] = {io[0], (char *)io[1] + first * slice.value_bytes, scratch};
    slice.channels = om_min(p->whole.layer.channels - first, p->slice_channels);
    slice.constants = p->whole.layer.constants + first * OM_CHANNEL_WORDS;
    if (!pie_is_one_tile(&slice))
      pie_low_nibbles(pie_row_s4(&slice, scratch, slice.tile_pixels), w, (slice.channels + 1) / 2 * (slice.depth >> 4));
    xtensa_run_tiles(&slice, format, w, own, pie_gather_s4, multiply);
  }
  return 0;
}

#define OM_PIE_TILES_S4(kernel, format)                                                                         \
  OM_OUTLINE void kernel##_multiply(const PackedLayer *p, const uint32_t *w, const uint32_t *k, char *scratch,  \
                                    int32_t count, int8_t *out) {                                               \
    pie_multiply_s4(p, format, w, k, scratch, count, out);                                                      \
  }                                                                                                             \
  OM_KERNEL int kernel(const PairedLayer *p, void *const *io) { return pie_run_slices(p, format, io, kernel##_multiply); }

OM_PIE_TILES_S4(om_pie_tiles_s4, XTENSA_S8)
OM_PIE_TILES_S4(om_pie_tiles_unfolded_s4, XTENSA_S8_UNFOLDED)
