/* $mark: the few functions of the C library that a native .mpy needs, since it links none. */
#include <string.h>

#include "py/dynruntime.h"

void *memcpy(void *to, const void *from, size_t bytes) { return mp_fun_table.memmove_(to, from, bytes); }
void *memmove(void *to, const void *from, size_t bytes) { return mp_fun_table.memmove_(to, from, bytes); }
void *memset(void *to, int value, size_t bytes) { return mp_fun_table.memset_(to, value, bytes); }

int memcmp(const void *left, const void *right, size_t bytes) {
  for (const unsigned char *a = left, *b = right; bytes--; a++, b++) {
    if (*a != *b) return *a - *b;
  }
  return 0;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

/* newlib's math library reports through this. Nothing reads it. */
int onert_errno;
int *__errno(void) { return &onert_errno; }

/* newlib's own is a variable with an initial value, which a .mpy cannot hold. -1 asks for plain IEEE results. */
const int __fdlib_version = -1;
