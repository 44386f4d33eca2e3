#include "kernels/portable/bytes.h"
#include "kernels/params/padding.h"

/* Returns the end of the gap. `value` is one element. */
static uint8_t *fill_gap(uint8_t *to, int32_t gap, const uint8_t *value, int32_t value_size) {
  if (value_size == 1) {
    memset(to, *value, (size_t)gap);
  } else {
    for (int32_t i = 0; i < gap; i += value_size) om_copy_bytes(to + i, value, value_size);
  }
  return to + gap;
}

/* io: input, the border's value, output.
 *
 * The output is written once, in order, so it may overlap an input that ends no earlier than its last row. */
OM_KERNEL int om_pad(const PadRowsParams *p, void *const *io) {
  const uint8_t *from = io[0];
  uint8_t value[8];
  om_copy_bytes(value, io[1], p->element_size);
  /* An element whose bytes are all alike, as zero's are, fills faster as one byte. */
  int32_t value_size = 1;
  for (int32_t i = 1; i < p->element_size; ++i) {
    if (value[i] != value[0]) value_size = p->element_size;
  }

  uint8_t *to = fill_gap(io[2], p->first_gap, value, value_size);
  for (int32_t left = p->rows - 1; left >= 0; --left, from += p->row_size) {
    memmove(to, from, (size_t)p->row_size);
    int32_t gap = left ? p->row_gap : p->last_gap;
    for (int32_t level = 0; left && level < p->levels && left % p->wider_gaps[2 * level] == 0; ++level) {
      gap += p->wider_gaps[2 * level + 1];
    }
    to = fill_gap(to + p->row_size, gap, value, value_size);
  }
  return 0;
}
