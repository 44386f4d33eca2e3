/* Kernels that turn each element of one tensor into the same element of another. */
#ifndef OM_MAP_H
#define OM_MAP_H

#include "kernels/portable/kernel.h"

/* io: input, output. `result` is an expression of the element `x` and the operator's params `q`, which are
 * copied so that the compiler need not fear that a store changes them. Elements are taken in order. */
#define OM_MAP(name, Params, In, Out, result)            \
  OM_KERNEL int name(const Params *p, void *const *io) { \
    const Params q = *p;                                 \
    const In *from = io[0];                              \
    Out *to = io[1];                                     \
    for (int32_t i = 0; i < q.count; ++i) {              \
      const In x = from[i];                              \
      to[i] = (Out)(result);                             \
    }                                                    \
    return 0;                                            \
  }

#endif
