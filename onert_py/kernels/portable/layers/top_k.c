#include "kernels/portable/bytes.h"
#include "kernels/params/ranking.h"
#include "ranks.h"

/* io: input, values, indices, and scratch for k ranks. The heap holds their complements, so the worst is first. */
OM_KERNEL int om_top_k(const TopKParams *p, void *const *io) {
  const int32_t k = p->k, size = p->value_size, type = p->type;
  int64_t *heap = (int64_t *)io[3];
  for (size_t row = 0; row < (size_t)p->rows; row++) {
    const uint8_t *x = (const uint8_t *)io[0] + row * p->count * size;
    for (int32_t i = 0; i < k; i++) heap[i] = ~om_rank(om_key_at(x, i, type), i);
    om_heap_make(heap, k);
    for (int32_t i = k; i < p->count; i++) {
      const int64_t entry = ~om_rank(om_key_at(x, i, type), i);
      if (entry < heap[0]) om_heap_sink(heap, k, 0, entry);
    }
    for (int32_t left = k; left; left--) {
      const int32_t place = om_rank_place(~om_heap_take(heap, left));
      const size_t at = row * k + left - 1;
      om_copy_bytes((uint8_t *)io[1] + at * size, x + (size_t)place * size, size);
      om_write_integer(io[2], at, p->index_size, place);
    }
  }
  return 0;
}
