/* Between complex numbers and real ones. io: input, output. */
#include <math.h>
#include <string.h>

#include "kernels/params/fourier.h"
#include "kernels/portable/kernel.h"

OM_KERNEL int om_complex_part(const ComplexPartParams *p, void *const *io) {
  for (size_t i = 0; i < (size_t)p->count; i++) ((float *)io[1])[i] = ((const float *)io[0])[2 * i + p->is_imaginary];
  return 0;
}

OM_KERNEL int om_complex_angle(const ComplexPartParams *p, void *const *io) {
  const float *x = (const float *)io[0];
  for (size_t i = 0; i < (size_t)p->count; i++) ((float *)io[1])[i] = atan2f(x[2 * i + 1], x[2 * i]);
  return 0;
}

OM_KERNEL int om_complex_abs(const ComplexPartParams *p, void *const *io) {
  const float *x = (const float *)io[0];
  for (float *out = (float *)io[1], *end = out + p->count; out != end; out++, x += 2) {
    const float square = x[0] * x[0] + x[1] * x[1];
    uint32_t bits;
    memcpy(&bits, &square, sizeof bits);
    /* hypotf is slow, and needed only where the square is under 2**-103 or not finite. */
    *out = bits - (UINT32_C(24) << 23) < ((UINT32_C(255) - 24) << 23) ? sqrtf(square) : hypotf(x[0], x[1]);
  }
  return 0;
}
