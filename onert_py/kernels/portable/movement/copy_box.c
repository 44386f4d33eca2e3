#include "kernels/portable/bytes.h"
#include "kernels/params/slicing.h"

OM_KERNEL int om_copy_strided(const CopyStridedParams *p, void *const *io);

/* io: source, target, the box's start along each axis. */
OM_KERNEL int om_copy_box(const CopyBoxParams *p, void *const *io) {
  CopyStridedParams copy = p->copy;
  int32_t *offset = p->is_update ? &copy.run.target_offset : &copy.run.source_offset;
  for (int32_t axis = 0; axis < p->axes; ++axis) {
    const int64_t start = om_read_index(io[2], axis, p->index_size);
    const int32_t last = p->last_starts[axis];
    const int32_t inside = start < 0 ? 0 : start > last ? last : (int32_t)start;
    if (inside != start && !p->clamps) return 1;
    *offset += inside * p->strides[axis];
  }
  return om_copy_strided(&copy, io);
}
