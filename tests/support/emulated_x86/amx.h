/* Stands in for vector/amx.h: the matrix unit in plain C, from Intel's definitions. */
#include <stdlib.h>

static Words matrices[8][16];
static int has_started;

static void start_matrices(void) { has_started = 1; }
static void stop_matrices(void) { has_started = 0; }

#define EACH_MATRIX_ROW(statement)     \
  ({                                   \
    if (!has_started) abort();         \
    for (ptrdiff_t r = 0; r < 16; ++r) statement; \
  })
#define CLEAR_MATRIX(m) EACH_MATRIX_ROW(matrices[m][r] = splat(0))
#define LOAD_MATRIX(m, from, row_step) EACH_MATRIX_ROW(memcpy(&matrices[m][r], (const char *)(from) + r * (row_step), 64))
#define STORE_MATRIX(m, to, row_step) EACH_MATRIX_ROW(memcpy((char *)(to) + r * (row_step), &matrices[m][r], 64))
#define MULTIPLY_MATRICES(acc, x, w)  \
  EACH_MATRIX_ROW(for (int k = 0; k < 16; ++k) matrices[acc][r] =                                            \
                  dot8(matrices[acc][r], splat(matrices[x][r][k]), matrices[w][k]))
