#include "kernels/portable/bytes.h"
#include "kernels/portable/indexed_values.h"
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

/* From a table of one batch, whose first axes are the indexed ones. io: indices, the table's own indices, output. */
OM_KERNEL int om_gather_indexed(const GatherIndexedParams *p, void *const *io) {
  const ValueTables *const t = &p->tables;
  for (int32_t i = 0; i < p->rows.count; ++i) {
    const int32_t row = find_row(&p->rows, io[0], i);
    if (row < 0) return 1;
    OmIndices at = om_indices_at(t, io[1], (uint32_t)(row * p->row_values));
    uint8_t *const to = (uint8_t *)io[2] + i * p->rows.row_size;
    om_look_up_values(t, om_row_table(t, t->entries, row), &at, p->row_values, to, t->value_bytes);
  }
  return 0;
}
