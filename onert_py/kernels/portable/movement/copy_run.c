#include <string.h>

#include "kernels/params/copies.h"
#include "kernels/portable/kernel.h"

/* io: source, target. They may overlap. */
OM_KERNEL int om_copy_run(const CopyRunParams *p, void *const *io) {
  uint8_t *target = (uint8_t *)io[1] + p->target_offset;
  const uint8_t *source = (const uint8_t *)io[0] + p->source_offset;
  if (target != source) memmove(target, source, (size_t)p->size);
  return 0;
}
