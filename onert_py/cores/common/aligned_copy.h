/* Short copies for cores with no unaligned access, where memcpy costs more to start than to run. */
#ifndef OM_ALIGNED_COPY_H
#define OM_ALIGNED_COPY_H

#include "windows.h"

#ifdef __GNUC__
typedef uint32_t OmAnyWord __attribute__((may_alias));
typedef int16_t OmAnyHalf __attribute__((may_alias));
#else
typedef uint32_t OmAnyWord;
typedef int16_t OmAnyHalf;
#endif

/* Whole words, from the first to the last. */
OM_INLINE void om_copy_words(void *to, const void *from, size_t bytes) {
  OmAnyWord *word = to, *const end = word + bytes / 4;
  const OmAnyWord *source = from;
  if (bytes & 4) *word++ = *source++;
  for (; word != end; word += 2, source += 2) {
    const uint32_t first = source[0], second = source[1];
    word[0] = first, word[1] = second;
  }
}

/* From the first to the last. */
OM_OUTLINE void om_copy_unaligned(char *to, const char *from, size_t bytes) {
  char *const end = to + bytes;
  if (bytes & 1) *to++ = *from++;
  if (bytes & 2) to[0] = from[0], to[1] = from[1], to += 2, from += 2;
  for (; to != end; to += 4, from += 4) to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3];
}

/* `to` may lie before `from` and overlap it. */
OM_INLINE void om_copy_aligned(void *to, const void *from, size_t bytes) {
  if (((uintptr_t)to | (uintptr_t)from | bytes) & 3) {
    om_copy_unaligned(to, from, bytes);
  } else {
    om_copy_words(to, from, bytes);
  }
}

#endif
