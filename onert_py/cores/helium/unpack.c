/* Unpacks four-bit weights into scratch. It overrides its namesake in portable/, with the same params. */
#include "helium.h"
#include "kernels/params/narrow_weights.h"

/* Makes eight words of every four, as many times as `count` allows. VST2 needs two registers side by side. */
OM_HELIUM_INLINE uint32_t unpack_vectors(const UnpackParams *p, const char **from, char **to, uint32_t count) {
#if OM_HELIUM
  __asm__ volatile("vmov.i8 q2, #15\n vdup.32 q3, %[flip]\n wls lr, %[vectors], 2f\n"
                   "1: vldrw.u32 q1, [%[from]], #16\n vand q0, q1, q2\n vadd.i32 q0, q0, %[addend]\n veor q0, q0, q3\n"
                   "vshr.u8 q1, q1, #4\n vadd.i32 q1, q1, %[addend]\n veor q1, q1, q3\n"
                   "vst20.32 {q0, q1}, [%[to]]\n vst21.32 {q0, q1}, [%[to]]!\n le lr, 1b\n 2:"
                   : [from] "+&r"(*from), [to] "+&r"(*to)
                   : [vectors] "r"(count / 4), [addend] "r"(p->addend), [flip] "r"(p->flip)
                   : "q0", "q1", "q2", "q3", "lr", "memory");
  return count % 4;
#else
  (void)p, (void)from, (void)to;
  return count;
#endif
}

OM_KERNEL int om_helium_unpack_4bit(const UnpackParams *p, void *const *io) {
  const char *from = (const char *)io[0];
  for (char *to = (char *)io[1], *const end = to + 4 * p->words; to != end;) {
    const uint32_t counts = *(const uint32_t *)from, copied_bytes = 4 * (counts >> 16);
    from += 4;
    for (uint32_t left = unpack_vectors(p, &from, &to, counts & 0xFFFF); left > 0; left--, from += 4, to += 8) {
      const uint32_t word = *(const uint32_t *)from, addend = (uint32_t)p->addend, flip = (uint32_t)p->flip;
      const uint32_t both[2] = {((word & 0x0F0F0F0F) + addend) ^ flip, ((word >> 4 & 0x0F0F0F0F) + addend) ^ flip};
      memcpy(to, both, sizeof both);
    }
    if (copied_bytes) om_copy_vectors(to, from, copied_bytes);
    from += copied_bytes, to += copied_bytes;
  }
  return 0;
}
