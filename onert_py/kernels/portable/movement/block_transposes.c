/* Transposes of single elements. Each moves a small block at a time, whose loads and stores then have
 * constant offsets. */
#include "kernels/params/block_transposes.h"
#include "kernels/portable/kernel.h"

/* Any type of the size may be moved as these. */
#ifdef __GNUC__
typedef uint16_t __attribute__((may_alias)) OmBits16;
typedef uint32_t __attribute__((may_alias)) OmBits32;
#else
typedef struct { uint8_t bytes[2]; } OmBits16;
typedef struct { uint8_t bytes[4]; } OmBits32;
#endif

/* Element `c` of the source's row `r` becomes element `r` of the target's row `c`. */
#define OM_TURN(Type, r, c, rows, columns)                                                         \
  if (r < rows && c < columns)                                                                     \
    ((Type *)(to + c * target_row))[r] = ((const Type *)(from + r * source_row))[c];
#define OM_TURN_ROW(Type, r, rows, columns)                                                        \
  OM_TURN(Type, r, 0, rows, columns) OM_TURN(Type, r, 1, rows, columns)                            \
  OM_TURN(Type, r, 2, rows, columns) OM_TURN(Type, r, 3, rows, columns)

#if defined(__GNUC__) && defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN)
typedef uint32_t __attribute__((may_alias, aligned(1))) OmFourBytesAnywhere;

/* Swaps the masked bits of `b` with those that lie `shift` higher in `a`. */
static inline void swap_bits(uint32_t *a, uint32_t *b, int shift, uint32_t mask) {
  const uint32_t differences = ((*a >> shift) ^ *b) & mask;
  *b ^= differences, *a ^= differences << shift;
}

/* Two or four rows of four bytes turn over sooner as words, where shifts are free. */
static inline int turn_words(uint8_t *to, ptrdiff_t target_row, const uint8_t *from, ptrdiff_t source_row, int rows) {
  uint32_t a = *(const OmFourBytesAnywhere *)from, b = *(const OmFourBytesAnywhere *)(from + source_row);
  swap_bits(&a, &b, 8, 0x00ff00ff);
  if (rows == 2) {
    swap_bits(&a, &b, 16, 0xffff);
    *(OmFourBytesAnywhere *)to = a, *(OmFourBytesAnywhere *)(to + 4) = b;
    return 1;
  }
  uint32_t c = *(const OmFourBytesAnywhere *)(from + 2 * source_row);
  uint32_t d = *(const OmFourBytesAnywhere *)(from + 3 * source_row);
  swap_bits(&c, &d, 8, 0x00ff00ff);
  swap_bits(&a, &c, 16, 0xffff), swap_bits(&b, &d, 16, 0xffff);
  *(OmFourBytesAnywhere *)to = a, *(OmFourBytesAnywhere *)(to + target_row) = b;
  *(OmFourBytesAnywhere *)(to + 2 * target_row) = c, *(OmFourBytesAnywhere *)(to + 3 * target_row) = d;
  return 1;
}
#else
#define turn_words(to, target_row, from, source_row, rows) 0
#endif

/* io: source, target. A block's rows that are shorter than four lie end to end. */
#define OM_TRANSPOSE(kernel, Type, rows, columns)                                                  \
  OM_KERNEL int kernel(const TransposeBlocksParams *p, void *const *io) {                          \
    const ptrdiff_t source_row = columns < 4 ? columns * (ptrdiff_t)sizeof(Type) : p->source_row;  \
    const ptrdiff_t target_row = rows < 4 ? rows * (ptrdiff_t)sizeof(Type) : p->target_row;        \
    const CopyLoop inner = p->inner;                                                               \
    for (int32_t i = 0; i < p->outer.count; ++i) {                                                 \
      for (int32_t j = 0; j < p->middle.count; ++j) {                                              \
        const uint8_t *from = (const uint8_t *)io[0] + p->source_offset +                          \
                              i * p->outer.source_stride + j * p->middle.source_stride;            \
        uint8_t *to = (uint8_t *)io[1] + p->target_offset + i * p->outer.target_stride +           \
                      j * p->middle.target_stride;                                                 \
        uint8_t *const end = to + inner.count * inner.target_stride;                               \
        do {                                                                                       \
          if (sizeof(Type) > 1 || rows == 3 || columns < 4 ||                                      \
              !turn_words(to, target_row, from, source_row, rows)) {                               \
            OM_TURN_ROW(Type, 0, rows, columns) OM_TURN_ROW(Type, 1, rows, columns)                \
            OM_TURN_ROW(Type, 2, rows, columns) OM_TURN_ROW(Type, 3, rows, columns)                \
          }                                                                                        \
          from += inner.source_stride, to += inner.target_stride;                                  \
        } while (to != end);                                                                       \
      }                                                                                            \
    }                                                                                              \
    return 0;                                                                                      \
  }

OM_TRANSPOSE(om_transpose_2x4_of_8, uint8_t, 2, 4)
OM_TRANSPOSE(om_transpose_3x4_of_8, uint8_t, 3, 4)
OM_TRANSPOSE(om_transpose_4x2_of_8, uint8_t, 4, 2)
OM_TRANSPOSE(om_transpose_4x3_of_8, uint8_t, 4, 3)
OM_TRANSPOSE(om_transpose_4x4_of_8, uint8_t, 4, 4)
OM_TRANSPOSE(om_transpose_2x4_of_16, OmBits16, 2, 4)
OM_TRANSPOSE(om_transpose_3x4_of_16, OmBits16, 3, 4)
OM_TRANSPOSE(om_transpose_4x2_of_16, OmBits16, 4, 2)
OM_TRANSPOSE(om_transpose_4x3_of_16, OmBits16, 4, 3)
OM_TRANSPOSE(om_transpose_4x4_of_16, OmBits16, 4, 4)
OM_TRANSPOSE(om_transpose_2x4_of_32, OmBits32, 2, 4)
OM_TRANSPOSE(om_transpose_3x4_of_32, OmBits32, 3, 4)
OM_TRANSPOSE(om_transpose_4x2_of_32, OmBits32, 4, 2)
OM_TRANSPOSE(om_transpose_4x3_of_32, OmBits32, 4, 3)
OM_TRANSPOSE(om_transpose_4x4_of_32, OmBits32, 4, 4)
