/* Slices, joins, transposes, tiles and fills. A stride may be negative, and a source's may be zero. */
#include <string.h>

#include "kernels/params/copies.h"
#include "kernels/portable/kernel.h"

#if !defined(OM_HOST) && defined(__GNUC__)
/* A chip's memcpy is slow to start, and some move a byte at a time. So each piece of the run, of the widest
 * type that its addresses allow, is taken along all the columns. */
#ifdef __ARM_FEATURE_UNALIGNED
#define OM_MISALIGNED(addresses, Type) ((void)(addresses), 0)
typedef uint32_t __attribute__((may_alias, aligned(1))) PieceWord;
typedef uint16_t __attribute__((may_alias, aligned(1))) PieceHalf;
#else
#define OM_MISALIGNED(addresses, Type) ((addresses) & (sizeof(Type) - 1))
typedef uint32_t __attribute__((may_alias)) PieceWord;
typedef uint16_t __attribute__((may_alias)) PieceHalf;
#endif

#define OM_COPY_PIECES(Type, width)                                                                    \
  for (; size >= width * (int32_t)sizeof(Type) && !OM_MISALIGNED(addresses, Type);                     \
       size -= width * (int32_t)sizeof(Type), to += width * sizeof(Type), from += width * sizeof(Type)) { \
    uint8_t *target = to;                                                                              \
    const uint8_t *source = from;                                                                      \
    int32_t left = columns.count;                                                                      \
    do {                                                                                               \
      Type *const y = (Type *)target;                                                                  \
      const Type *const x = (const Type *)source;                                                      \
      y[0] = x[0];                                                                                     \
      if (width == 4) y[1] = x[1], y[2] = x[2], y[3] = x[3];                                           \
      target += columns.target_stride, source += columns.source_stride;                                \
    } while (--left);                                                                                  \
  }

static void copy_row(CopyLoop columns, uint8_t *to, const uint8_t *from, int32_t size) {
  const uintptr_t addresses =
      (uintptr_t)to | (uintptr_t)from | (uintptr_t)(columns.target_stride | columns.source_stride);
  if (columns.source_stride == 0 && columns.target_stride == 1) {
    memset(to, *from, (size_t)columns.count);
    return;
  }
#if !defined(__riscv) && !defined(__ARM_ARCH_6M__)
  /* The other C libraries are worth starting for a long run. */
  if (size >= 128) {
    for (ptrdiff_t i = 0; i < columns.count; ++i) {
      memcpy(to + i * columns.target_stride, from + i * columns.source_stride, (size_t)size);
    }
    return;
  }
#endif
  OM_COPY_PIECES(PieceWord, 4)
  OM_COPY_PIECES(PieceWord, 1)
  /* The chip's interpreter has no room for this one. */
#if !defined(__ARM_FEATURE_UNALIGNED) && !defined(OM_ONE_COPY)
  OM_COPY_PIECES(PieceHalf, 4)
#endif
  OM_COPY_PIECES(PieceHalf, 1)
#ifndef __ARM_FEATURE_UNALIGNED
  OM_COPY_PIECES(uint8_t, 4)
#endif
  OM_COPY_PIECES(uint8_t, 1)
}
#else
/* Inlined with a constant size, the memcpy is one load and one store. */
static inline void copy_columns(CopyLoop columns, uint8_t *to, const uint8_t *from, size_t size) {
  for (ptrdiff_t i = 0; i < columns.count; ++i) {
    memcpy(to + i * columns.target_stride, from + i * columns.source_stride, size);
  }
}

static void copy_row(CopyLoop columns, uint8_t *to, const uint8_t *from, int32_t size) {
  if (columns.source_stride == 0 && columns.target_stride == 1) {
    memset(to, *from, (size_t)columns.count);
    return;
  }
  switch (size) {
    case 1: copy_columns(columns, to, from, 1); break;
    case 2: copy_columns(columns, to, from, 2); break;
    case 4: copy_columns(columns, to, from, 4); break;
    case 8: copy_columns(columns, to, from, 8); break;
    case 16: copy_columns(columns, to, from, 16); break;
    default: copy_columns(columns, to, from, (size_t)size);
  }
}
#endif

#if defined(OM_HOST) && defined(__GNUC__)
typedef uint32_t FourWords __attribute__((vector_size(16), aligned(1), may_alias));

/* Turns words over in squares of four, if the copy is such a transpose. Gives the number of rows that it did. */
static ptrdiff_t transpose_words(CopyLoop rows, CopyLoop columns, uint8_t *to, const uint8_t *from, int32_t size) {
  if (size != 4 || columns.target_stride != 4 || rows.source_stride != 4 || columns.count < 4) return 0;
  const ptrdiff_t done = rows.count & ~3, in = columns.source_stride, out = rows.target_stride;
  for (ptrdiff_t row = 0; row < done; row += 4) {
    for (ptrdiff_t next = 0; next < columns.count; next += 4) {
      /* The last square steps back. */
      const ptrdiff_t column = next + 4 <= columns.count ? next : columns.count - 4;
      const uint8_t *source = from + column * in + 4 * row;
      uint8_t *target = to + row * out + 4 * column;
      const FourWords a = *(const FourWords *)source, b = *(const FourWords *)(source + in);
      const FourWords c = *(const FourWords *)(source + 2 * in), d = *(const FourWords *)(source + 3 * in);
      *(FourWords *)target = (FourWords){a[0], b[0], c[0], d[0]};
      *(FourWords *)(target + out) = (FourWords){a[1], b[1], c[1], d[1]};
      *(FourWords *)(target + 2 * out) = (FourWords){a[2], b[2], c[2], d[2]};
      *(FourWords *)(target + 3 * out) = (FourWords){a[3], b[3], c[3], d[3]};
    }
  }
  return done;
}
#else
#define transpose_words(rows, columns, to, from, size) 0
#endif

/* io: source, target. They may be one tensor, if no byte is both read and written. */
OM_KERNEL int om_copy_strided(const CopyStridedParams *p, void *const *io) {
  const CopyLoop rows = p->rows;
  for (int32_t plane = 0; plane < p->planes; ++plane) {
    const uint8_t *from = (const uint8_t *)io[0] + p->run.source_offset;
    uint8_t *to = (uint8_t *)io[1] + p->run.target_offset;
    /* The digits of `plane` are the counters of the further loops. */
    const int32_t *loop = p->further_loops;
    for (int32_t digits = plane; digits > 0; digits /= loop[0], loop += 3) {
      to += digits % loop[0] * loop[1];
      from += digits % loop[0] * loop[2];
    }
    for (ptrdiff_t row = transpose_words(rows, p->columns, to, from, p->run.size); row < rows.count; ++row) {
      copy_row(p->columns, to + row * rows.target_stride, from + row * rows.source_stride, p->run.size);
    }
  }
  return 0;
}
