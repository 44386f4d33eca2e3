/* It overrides `om_copy_run`. The small C libraries of these cores move a byte at a time. */
#include "aligned_copy.h"
#include "kernels/params/copies.h"

OM_KERNEL int om_aligned_copy_run(const CopyRunParams *p, void *const *io) {
  char *const target = (char *)io[1] + p->target_offset;
  const char *const source = (const char *)io[0] + p->source_offset;
  const uintptr_t size = (uintptr_t)p->size, ahead = (uintptr_t)target - (uintptr_t)source;
  if (!ahead) return 0;
  if (ahead < size) {
    memmove(target, source, size);
  } else {
    om_copy_aligned(target, source, size);
  }
  return 0;
}
