#include "kernels/portable/bytes.h"
#include "kernels/params/resize.h"

/* io: input, output. */
OM_KERNEL int om_resize_nearest(const NearestParams *p, void *const *io) {
  const ResizeShape shape = p->shape;
  const int32_t pixel_size = shape.depth * p->element_size, row_size = shape.output_w * pixel_size;
  uint8_t *to = io[1];
  for (int32_t batch = 0; batch < shape.batches; ++batch) {
    for (int32_t y = 0; y < shape.output_h; ++y, to += row_size) {
      if (y > 0 && p->rows[y] == p->rows[y - 1]) {
        memcpy(to, to - row_size, (size_t)row_size);
        continue;
      }
      const uint8_t *row =
          (const uint8_t *)io[0] + (batch * shape.input_h + p->rows[y]) * shape.input_w * pixel_size;
      for (int32_t x = 0; x < shape.output_w; ++x) {
        om_copy_bytes(to + x * pixel_size, row + p->columns[x] * pixel_size, pixel_size);
      }
    }
  }
  return 0;
}
