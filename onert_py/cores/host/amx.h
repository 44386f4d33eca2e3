/* Intel's matrix unit: eight registers, named by number, of 16 rows of a vector each.
 * In assembly, because GCC's intrinsics do not say which memory they touch. */

INLINE void start_matrices(void) {
  static const struct {
    uint8_t palette, reserved[15];
    uint16_t row_bytes[16];
    uint8_t rows[16];
  } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
  __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
}

/* Or else every switch of threads would save them. */
INLINE void stop_matrices(void) { __asm__ volatile("tilerelease"); }

#define CLEAR_MATRIX(m) __asm__ volatile("tilezero %%tmm" #m : :)
#define LOAD_MATRIX(m, from, row_step) \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #m : : "r"(from), "r"((ptrdiff_t)(row_step)) : "memory")
#define STORE_MATRIX(m, to, row_step) \
  __asm__ volatile("tilestored %%tmm" #m ", (%0,%1,1)" : : "r"(to), "r"((ptrdiff_t)(row_step)) : "memory")
/* Row r of `acc` takes dot8 of each word k in row r of x, with row k of w. */
#define MULTIPLY_MATRICES(acc, x, w) __asm__ volatile("tdpbusd %%tmm" #w ", %%tmm" #x ", %%tmm" #acc : :)
