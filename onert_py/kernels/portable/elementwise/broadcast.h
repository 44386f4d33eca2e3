/* The loop that the kernels on two broadcast tensors share. The operands are a, b and the output. */
#ifndef OM_BROADCAST_H
#define OM_BROADCAST_H

#include <string.h>

#include "kernels/params/binary.h"
#include "kernels/portable/kernel.h"

#define OM_REPEAT_BYTES 256

/* Beside a vector loop, writing out one byte by doubling would take as long as the arithmetic. */
#if defined(OM_HOST) || defined(__ARM_FEATURE_MVE)
#define OM_HAS_VECTORS 1
#else
#define OM_HAS_VECTORS 0
#endif

/* Computes `count` outputs from as many consecutive elements of each input. The output may be an input. */
typedef void (*OmBinaryRun)(const void *math, const void *a, const void *b, void *out, size_t count);

/* One row of the output. A repeating input is first written out, so that `run` needs only one loop. */
static inline void om_broadcast_row(const BroadcastLoop *loop, const void *math, OmBinaryRun run,
                                    const char *const inputs[2], const size_t sizes[3], char *out) {
  union {
    char bytes[OM_REPEAT_BYTES];
    int16_t s16[OM_REPEAT_BYTES / 2];
    int32_t s32[OM_REPEAT_BYTES / 4];
    int64_t s64[OM_REPEAT_BYTES / 8];
    float f32[OM_REPEAT_BYTES / 4];
  } repeated;
  const size_t row_size = (size_t)loop->row_size, side = (size_t)loop->repeating_input, size = sizes[side];
  size_t filled = (size_t)loop->period;
  if (!filled) {
    run(math, inputs[0], inputs[1], out, row_size);
    return;
  }
  if (OM_HAS_VECTORS && filled * size == 1) {
    filled = row_size < OM_REPEAT_BYTES ? row_size : OM_REPEAT_BYTES;
    memset(repeated.bytes, *inputs[side], filled);
  } else {
    memcpy(repeated.bytes, inputs[side], filled * size);
  }
  for (; filled < row_size && 2 * filled * size <= OM_REPEAT_BYTES; filled *= 2) {
    memcpy(repeated.bytes + filled * size, repeated.bytes, filled * size);
  }
  for (size_t done = 0; done < row_size; done += filled) {
    const char *other = inputs[!side] + done * sizes[!side];
    const size_t count = row_size - done < filled ? row_size - done : filled;
    run(math, side ? other : repeated.bytes, side ? repeated.bytes : other, out + done * sizes[2], count);
  }
}

OM_SHARED_LOOP int om_broadcast(const BroadcastLoop *loop, const void *math, void *const *io, OmBinaryRun run,
                                size_t a_size, size_t b_size, size_t out_size) {
  const int32_t *a = loop->a_strides, *b = loop->b_strides;
  const size_t sizes[3] = {a_size, b_size, out_size};
  char *out = (char *)io[2];
  for (int32_t i = 0; i < loop->counts[0]; i++) {
    for (int32_t j = 0; j < loop->counts[1]; j++) {
      for (int32_t k = 0; k < loop->counts[2]; k++, out += (size_t)loop->row_size * out_size) {
        const char *const inputs[2] = {(const char *)io[0] + (size_t)(i * a[0] + j * a[1] + k * a[2]) * a_size,
                                       (const char *)io[1] + (size_t)(i * b[0] + j * b[1] + k * b[2]) * b_size};
        om_broadcast_row(loop, math, run, inputs, sizes, out);
      }
    }
  }
  return 0;
}

/* Defines a kernel. `result` is an expression in the elements `a` and `b` and the params `m`, which are
 * copied so that the compiler knows that no store changes them. */
#define OM_BINARY_TO(Out, kernel, Params, Math, A, B, result)                                               \
  static void kernel##_run(const void *math, const void *as, const void *bs, void *out, size_t count) {     \
    const Math m = *(const Math *)math;                                                                     \
    (void)m;                                                                                                \
    for (size_t i = 0; i < count; i++) {                                                                    \
      const A a = ((const A *)as)[i];                                                                       \
      const B b = ((const B *)bs)[i];                                                                       \
      ((Out *)out)[i] = (Out)(result);                                                                      \
    }                                                                                                       \
  }                                                                                                         \
  OM_KERNEL int kernel(const Params *p, void *const *io) {                                                  \
    return om_broadcast(&p->loop, &p->math, io, kernel##_run, sizeof(A), sizeof(B), sizeof(Out));           \
  }

/* One whose output has the type of a. */
#define OM_BINARY(kernel, Params, Math, A, B, result) OM_BINARY_TO(A, kernel, Params, Math, A, B, result)

#endif
