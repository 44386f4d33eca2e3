/* A model exported by onert-py. Only the functions of ${net}.h are visible to the linker. */
${strict_floats}
#include "${net}.h"

#include <math.h>
#include <string.h>

#include "${net}_kernels.h"

#include "${net}_constants.h"

$reset
void *${net}_input(void *arena, int index) {
  uint8_t *const base = (uint8_t *)arena;
  (void)base;
  switch (index) {
$input_addresses    default: return NULL;
  }
}

const void *${net}_output(void *arena, int index) {
  uint8_t *const base = (uint8_t *)arena;
  (void)base;
  switch (index) {
$output_addresses    default: return NULL;
  }
}

size_t ${net}_input_bytes(int index) {
  switch (index) {
$input_sizes    default: return 0;
  }
}

size_t ${net}_output_bytes(int index) {
  switch (index) {
$output_sizes    default: return 0;
  }
}

$running$definitions