/* io: condition, a, b, output, which may be an input of its shape. */
#include <string.h>

#include "kernels/portable/kernel.h"
#include "kernels/params/compare_and_select.h"

/* Where a row starts in an input, in elements. */
static inline size_t select_row_start(const int32_t *strides, int32_t i, int32_t j, int32_t k) {
  return (size_t)(i * strides[0] + j * strides[1] + k * strides[2]);
}

/* `size` is a constant in each call, so that an element moves in one instruction. */
static inline void select_elements(const SelectParams *p, void *const *io, size_t size) {
  const size_t condition_step = (size_t)p->condition_strides[3], row_size = (size_t)p->counts[3];
  const size_t a_step = (size_t)p->a_strides[3] * size, b_step = (size_t)p->b_strides[3] * size;
  char *out = (char *)io[3];
  for (int32_t i = 0; i < p->counts[0]; i++) {
    for (int32_t j = 0; j < p->counts[1]; j++) {
      for (int32_t k = 0; k < p->counts[2]; k++) {
        const uint8_t *condition = (const uint8_t *)io[0] + select_row_start(p->condition_strides, i, j, k);
        const char *a = (const char *)io[1] + select_row_start(p->a_strides, i, j, k) * size;
        const char *b = (const char *)io[2] + select_row_start(p->b_strides, i, j, k) * size;
        for (size_t n = 0; n < row_size; n++, out += size) {
          memmove(out, condition[n * condition_step] ? a + n * a_step : b + n * b_step, size);
        }
      }
    }
  }
}

OM_KERNEL int om_select(const SelectParams *p, void *const *io) {
  switch (p->element_size) {
    case 1: select_elements(p, io, 1); break;
    case 2: select_elements(p, io, 2); break;
    case 4: select_elements(p, io, 4); break;
    default: select_elements(p, io, (size_t)p->element_size);
  }
  return 0;
}
