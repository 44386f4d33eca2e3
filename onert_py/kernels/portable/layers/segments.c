/* Reductions over groups of rows. io: the rows, an id for each, the output. A negative id drops its row. */
#include "kernels/portable/kernel.h"
#include "kernels/params/segments.h"

enum { OM_SEGMENT_SUM, OM_SEGMENT_PROD, OM_SEGMENT_MAX, OM_SEGMENT_MIN };

/* Integers are added and multiplied unsigned, as `Wrapping`, so that an overflow wraps. */
#define OM_SEGMENTS(kernel, Type, Wrapping)                                            \
  OM_KERNEL int kernel(const SegmentParams *p, void *const *io) {                      \
    const size_t size = (size_t)p->row_size;                                           \
    const int32_t *ids = (const int32_t *)io[1];                                       \
    Type *out = (Type *)io[2];                                                         \
    for (size_t i = 0; i < p->segments * size; i++) out[i] = *(const Type *)p->of_nothing; \
    for (int32_t row = 0; row < p->rows; row++) {                                      \
      if (ids[row] >= p->segments) return 1;                                           \
      for (size_t i = 0; i < size && ids[row] >= 0; i++) {                             \
        const Type x = ((const Type *)io[0])[row * size + i];                          \
        Type *total = out + ids[row] * size + i;                                       \
        switch (p->reduction) {                                                        \
          case OM_SEGMENT_SUM: *total = (Type)((Wrapping)*total + (Wrapping)x); break; \
          case OM_SEGMENT_PROD: *total = (Type)((Wrapping)*total * (Wrapping)x); break; \
          case OM_SEGMENT_MAX: *total = x > *total ? x : *total; break;                \
          default: *total = x < *total ? x : *total;                                   \
        }                                                                              \
      }                                                                                \
    }                                                                                  \
    return 0;                                                                          \
  }

OM_SEGMENTS(om_segments_f32, float, float)
OM_SEGMENTS(om_segments_s32, int32_t, uint32_t)
