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

OM_INLINE void pie_multiply(const PackedLayer *p, XtensaFormat format, const uint32_t *w, const uint32_t *k, char *scratch,
                            int32_t count, int8_t *first) {
  const int32_t vectors = p->depth >> 4, size = xtensa_value_bytes(p, format), pitch = p->windows.output_bytes, tile_bytes = count * pitch;
  for (int8_t *const last = first + p->channels * size; first != last; first += size, w += 4 * vectors, k += OM_CHANNEL_WORDS) {
    const XtensaChannel channel = xtensa_channel(k);
    const char *row = pie_first_row(scratch);
    uintptr_t out = (uintptr_t)first;
    const uintptr_t end = out + (uintptr_t)tile_bytes;
    do xtensa_store(p, format, (int8_t *)out, pie_next_dot(&row, w, vectors), channel);
    while ((out += (uintptr_t)pitch) != end);
  }
}

OM_INLINE int pie_can_run(const VectorLayer *p, char *scratch) {
  return !(OM_XTENSA && ((uintptr_t)p->packed | (uintptr_t)scratch) % OM_VECTOR_BYTES) && pie_gives_known_answer(scratch);
}

#define OM_PIE_TILES(kernel, format)                                                                            \
  OM_OUTLINE void kernel##_multiply(const PackedLayer *p, const uint32_t *w, const uint32_t *k, char *scratch,  \
                                    int32_t count, int8_t *out) {                                               \
    pie_multiply(p, format, w, k, scratch, count, out);                                                         \
  }                                                                                                             \
  OM_KERNEL int kernel(const VectorLayer *p, void *const *io) {                                                 \
    if (!pie_can_run(p, (char *)io[2])) return 1;                                                               \
    return xtensa_run_tiles(&p->layer, format, (const uint32_t *)p->packed, io, pie_gather, kernel##_multiply); \
  }

OM_PIE_TILES(om_pie_tiles_s8, XTENSA_S8)
OM_PIE_TILES(om_pie_tiles_s8_unfolded, XTENSA_S8_UNFOLDED)
