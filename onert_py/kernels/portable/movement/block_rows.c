/* The rows that a gather took from a narrow table, as floats. */
#include "block_rows.h"

/* io: encoded rows, floats. */
OM_KERNEL int om_decode_rows_f32(const DecodeRowsParams *p, void *const *io) {
  OmBlockReader reader = {(const uint8_t *)io[0], 0, 0, 0};
  float *y = (float *)io[1];
  for (int32_t row = 0; row < p->rows; row++, y += p->format.row_values) {
    for (int32_t done = 0; done < p->format.row_values;) done += om_decode_next(&p->format, &reader, done, y + done);
  }
  return 0;
}
