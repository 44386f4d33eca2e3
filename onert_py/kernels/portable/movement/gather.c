#include "kernels/portable/bytes.h"
#include "kernels/params/gather.h"

/* The row that one set of indices names, or -1 if any is out of range. */
static int32_t find_row(const GatherRowsParams *p, const void *indices, int32_t set) {
  int32_t row = 0;
  for (int32_t axis = 0; axis < p->depth; ++axis) {
    int64_t index = om_read_index(indices, set * p->depth + axis, p->index_size);
    if (index < 0 && p->wraps) index += p->indexed[axis];
    if (index < 0 || index >= p->indexed[axis]) return -1;
    row = row * p->indexed[axis] + (int32_t)index;
  }
  return row;
}

static inline void copy_table_row(uint8_t *to, const uint8_t *from, int32_t size) {
#ifdef OM_HOST
  /* Two overlapping pairs of vectors move a short embedding faster than a call. */
  if (size >= 32 && size <= 64) {
    memcpy(to, from, 32);
    memcpy(to + size - 32, from + size - 32, 32);
    return;
  }
#endif
  om_copy_bytes(to, from, size);
}

/* io: indices, table, output. */
OM_KERNEL int om_gather(const GatherRowsParams *params, void *const *io) {
  /* A copy, which the bytes that are written cannot be. */
  const GatherRowsParams copy = *params, *p = &copy;
  const void *indices = io[0];
  const ptrdiff_t size = p->row_size, table_stride = p->table_rows * size, output_stride = p->count * size;
  for (int32_t batch = 0; batch < p->batches; ++batch) {
    const uint8_t *table = (const uint8_t *)io[1] + batch * p->outer * table_stride;
    uint8_t *output = (uint8_t *)io[2] + batch * p->outer * output_stride;
    for (int32_t i = 0; i < p->count; ++i) {
      const int32_t row = find_row(p, indices, batch * p->count + i);
      if (row < 0) return 1;
      for (int32_t outer = 0; outer < p->outer; ++outer) {
        copy_table_row(output + outer * output_stride + i * size, table + outer * table_stride + row * size, p->row_size);
      }
    }
  }
  return 0;
}
