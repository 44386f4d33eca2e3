/* $mark: this lets MicroPython's math library compile against glibc, which declares these names too. */
#include <math.h>

#define __sin mp_kernel_sin
#define __cos mp_kernel_cos
#define __tan mp_kernel_tan
