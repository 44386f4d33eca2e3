/* MUL of complex numbers. */
#include "kernels/portable/elementwise/broadcast.h"

static void complex_product_run(const void *math, const void *as, const void *bs, void *products, size_t count) {
  const float *a = (const float *)as, *b = (const float *)bs;
  (void)math;
  for (float *out = (float *)products; count; count--, a += 2, b += 2, out += 2) {
    const float real = a[0] * b[0] - a[1] * b[1], imaginary = a[0] * b[1] + a[1] * b[0];
    out[0] = real, out[1] = imaginary;
  }
}

OM_KERNEL int om_mul_c64(const PlainBinary *p, void *const *io) {
  const size_t size = 2 * sizeof(float);
  return om_broadcast(&p->loop, &p->math, io, complex_product_run, size, size, size);
}
