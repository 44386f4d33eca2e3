/* What the integer kernels of BATCH_MATMUL share. */
#ifndef OM_MATMUL_H
#define OM_MATMUL_H

#include "kernels/params/batch_matmul.h"
#include "kernels/portable/kernel.h"

/* One line of an operand whose values have `size` bytes, less its zero point. */
static inline void matmul_widen(const BatchMatMulParams *p, const MatMulOperand *operand, const void *values, size_t start, size_t size, int16_t *to) {
  const size_t depth = (size_t)p->depth, stride = (size_t)operand->depth_stride;
  const int32_t sign = p->is_unsigned ? 0 : 0x80, offset = operand->offset - sign;
  for (size_t k = 0; k < depth; k++) {
    const size_t index = start + k * stride;
    to[k] = size == 2 ? ((const int16_t *)values)[index] : (int16_t)((((const uint8_t *)values)[index] ^ sign) + offset);
  }
}

#endif
