/* The vector kernels for any 64-bit Arm CPU. */
#include "cpu.h"
#ifdef OM_HAS_NEON
#include <arm_neon.h>

#define ISA neon
#include "neon.h"

#include "kernels.h"
#endif
