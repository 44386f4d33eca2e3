/* From lists of indices to dense tensors. */
#include "kernels/portable/bytes.h"
#include "kernels/params/scatter.h"

/* io: indices, the value for on, the value for off, output. */
OM_KERNEL int om_one_hot(const HotRowsParams *p, void *const *io) {
  uint8_t *out = (uint8_t *)io[3];
  for (int32_t outer = 0; outer < p->outer; outer++) {
    for (int32_t place = 0; place < p->depth; place++) {
      for (int32_t inner = 0; inner < p->inner; inner++, out += p->value_size) {
        const int is_hot = om_read_index(io[0], outer * p->inner + inner, p->index_size) == place;
        om_copy_bytes(out, (const uint8_t *)io[is_hot ? 1 : 2], p->value_size);
      }
    }
  }
  return 0;
}

/* As scatter.py numbers them. */
enum { SCATTER_REPLACES, SCATTER_ADDS_INTEGERS, SCATTER_ADDS_FLOATS, SCATTER_ADDS_TRUTHS };

/* io: indices, updates, the value of the other elements or NULL for 0, output. */
OM_KERNEL int om_scatter(const UpdatesParams *p, void *const *io) {
  const int32_t size = p->value_size;
  uint8_t *out = (uint8_t *)io[3];
  memset(out, 0, (size_t)p->output_values * size);
  for (size_t i = 0; io[2] && i < (size_t)p->output_values; i++) om_copy_bytes(out + i * size, (const uint8_t *)io[2], size);
  for (int32_t update = 0; update < p->count; update++) {
    size_t row = 0;
    for (int32_t axis = 0; axis < p->depth; axis++) {
      const int64_t index = om_read_index(io[0], update * p->depth + axis, p->index_size);
      if (index < 0 || index >= p->indexed[axis]) return 1;
      row = row * p->indexed[axis] + (size_t)index;
    }
    for (size_t i = 0; i < (size_t)p->row_values; i++) {
      const size_t from = (size_t)update * p->update_stride + i, to = row * p->row_values + i;
      switch (p->kind) {
        case SCATTER_REPLACES: om_copy_bytes(out + to * size, (const uint8_t *)io[1] + from * size, size); break;
        case SCATTER_ADDS_FLOATS: ((float *)io[3])[to] += ((const float *)io[1])[from]; break;
        case SCATTER_ADDS_TRUTHS: out[to] |= ((const uint8_t *)io[1])[from]; break;
        default: {
          const uint64_t sum = (uint64_t)om_read_integer(out, to, size, 0) + (uint64_t)om_read_integer(io[1], from, size, 0);
          om_write_integer(out, to, size, (int64_t)sum);
        }
      }
    }
  }
  return 0;
}
