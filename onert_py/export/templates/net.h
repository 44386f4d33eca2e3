/* A model exported by onert-py. Compile ${net}.c as C99 or later, and link the math library. */
#ifndef ${NET}_EXPORTED_H
#define ${NET}_EXPORTED_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if INT_MAX < 2147483647
#error "This model needs a 32-bit processor. Here an int has 16 bits, as on an 8-bit AVR, and its sums would overflow."
#endif

#if defined(__ARM_BIG_ENDIAN) || (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
#error "This model needs a little-endian processor, since its constants are packed for one."
#endif

/* All the RAM but the stack: activations, scratch and state. The arena must be 16-byte aligned. */
#define ${NET}_ARENA_BYTES $arena_bytes

/* Where a tensor has a scale, real value = SCALE * (q - ZERO_POINT). SIZE counts its values.
 * _quantize rounds and saturates as the interpreter does. SHAPE, MEAN, STD and LABELS are initializers. */
$inputs

$outputs

#ifdef __cplusplus
extern "C" {
#endif

/* Call this first, and again to forget all state. */
void ${net}_reset(void *arena);

/* Where to write an input, or NULL for a bad index. A run overwrites its inputs: write them before each. */
void *${net}_input(void *arena, int index);

/* Where to read an output, or NULL for a bad index. It is valid until an input is written. */
const void *${net}_output(void *arena, int index);

size_t ${net}_input_bytes(int index);
size_t ${net}_output_bytes(int index);

/* Returns 0, or 1 + the number of the operator that met an index or a divisor out of range in its data. */
int ${net}_invoke(void *arena);
$declarations
#ifdef __cplusplus
}
#endif

#endif
