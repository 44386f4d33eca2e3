/* What firmware.c needs of an Xtensa core, and what QEMU's de233_fpu and Debian's ESP8266 compiler lack of an ESP32. */

/* Xtensa's calls to the host have their own numbers, and take their arguments in registers. */
static uint32_t simcall(uint32_t call, uintptr_t first, uintptr_t second, uintptr_t third) {
  register uint32_t a2 __asm__("a2") = call, a3 __asm__("a3") = first, a4 __asm__("a4") = second, a5 __asm__("a5") = third;
  __asm__ volatile("simcall" : "+r"(a2), "+r"(a3) : "r"(a4), "r"(a5) : "memory");
  return a2;
}

static uint32_t ask_host(uint32_t operation, uintptr_t argument) {
  enum { SIM_EXIT = 1, SIM_READ = 3, SIM_WRITE = 4, SIM_OPEN = 5, READ_ONLY = 0, WRITE_ANEW = 01101 };
  const uintptr_t *const given = (const uintptr_t *)argument;
  if (operation == EXIT) return simcall(SIM_EXIT, argument != FINISHED, 0, 0);
  if (operation == OPEN) return simcall(SIM_OPEN, given[0], given[1] == FOR_READING ? READ_ONLY : WRITE_ANEW, 0644);
  return simcall(operation == READ ? SIM_READ : SIM_WRITE, given[0], given[1], given[2]);
}

static inline __attribute__((always_inline)) uint32_t *stack_pointer(void) {
  uint32_t *top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  return top;
}

static void start_clock(void) { __asm__ volatile("wsr %0, icountlevel\n isync" : : "r"(1)); }

/* ICOUNT skips an exception's handler and the instruction that trapped to it, so each of those adds one here. */
static volatile uint32_t traps;

static __attribute__((noinline)) uint64_t ticks(void) {
  static uint32_t low, high;
  uint32_t count = 0;
  __asm__ volatile("xsr %0, icount\n isync" : "+r"(count));
  count += traps, traps = 0;
  /* A carry with no branch, so that every reading costs the same. */
  high += ((low & count) | ((low | count) & ~(low + count))) >> 31;
  low += count;
  return (uint64_t)high << 32 | low;
}

/* The ESP8266 has these in ROM, so its libgcc leaves them out. Floats use the emulated core's FPU. */
__asm__(".pushsection .text.rom, \"ax\"\n"
        ".macro routine name\n .align 4\n .globl \\name\n \\name:\n .endm\n"
        "routine __divsi3; quos a2, a2, a3; ret\n"
        "routine __udivsi3; quou a2, a2, a3; ret\n"
        "routine __umodsi3; remu a2, a2, a3; ret\n"
        "routine __umulsidi3; muluh a4, a2, a3; mull a2, a2, a3; mov a3, a4; ret\n"
        "routine __muldi3; mull a3, a3, a4; mull a5, a5, a2; add a3, a3, a5\n"
        "  muluh a5, a2, a4; add a3, a3, a5; mull a2, a2, a4; ret\n"
        ".set SINGLE, 10; .set DOUBLE, 15\n"
        ".macro take_single f, a; rrr 15, SINGLE, \\f, \\a, 5; .endm\n"
        ".macro take_double f, a; rrr 8, 14, \\f, \\a+1, \\a; .endm\n"
        ".macro give_single; rrr 15, SINGLE, 2, 0, 4; ret; .endm\n"
        ".macro give_double; rrr 15, DOUBLE, 3, 0, 4; give_single; .endm\n"
        ".macro arithmetic name, code\n"
        "  routine __\\name\\()sf3; take_single 0, 2; take_single 1, 3; rrr \\code, SINGLE, 0, 0, 1; give_single\n"
        "  routine __\\name\\()df3; take_double 0, 2; take_double 1, 4; rrr \\code, DOUBLE, 0, 0, 1; give_double\n"
        ".endm\n"
        "arithmetic add, 0; arithmetic sub, 1; arithmetic mul, 2\n"
        "routine __floatsisf; rrr 12, SINGLE, 0, 2, 0; give_single\n"
        "routine __floatunsisf; rrr 13, SINGLE, 0, 2, 0; give_single\n"
        "routine __floatsidf; rrr 12, DOUBLE, 0, 2, 0; give_double\n"
        "routine __floatunsidf; rrr 13, DOUBLE, 0, 2, 0; give_double\n"
        "routine __fixunssfsi; take_single 0, 2; rrr 14, SINGLE, 2, 0, 0; ret\n"
        "routine __fixdfsi; take_double 0, 2; rrr 9, DOUBLE, 2, 0, 0; ret\n"
        "routine __fixunsdfsi; take_double 0, 2; rrr 14, DOUBLE, 2, 0, 0; ret\n"
        "routine __extendsfdf2; take_single 0, 2; rrr 15, SINGLE, 0, 0, 2; give_double\n"
        "routine __truncdfsf2; take_double 0, 2; rrr 15, DOUBLE, 0, 0, 2; give_single\n"
        ".popsection");

int64_t __divmoddi4(int64_t a, int64_t b, int64_t *remainder);
uint64_t __udivmoddi4(uint64_t a, uint64_t b, uint64_t *remainder);
int64_t __divdi3(int64_t a, int64_t b) { return __divmoddi4(a, b, &a); }
uint64_t __udivdi3(uint64_t a, uint64_t b) { return __udivmoddi4(a, b, &a); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return __udivmoddi4(a, b, &a), a; }

/* Long division, for the C library's functions. Subnormal numbers are taken as zero. */
double __divdf3(double a, double b) {
  const uint64_t one = UINT64_C(1) << 52, sign_bit = one << 11, infinity = 0x7FF * one;
  union {
    double value;
    uint64_t bits;
  } x = {a}, y = {b};
  const uint64_t sign = (x.bits ^ y.bits) & sign_bit, divisor = (y.bits & (one - 1)) | one;
  const int32_t x_exponent = x.bits >> 52 & 0x7FF, y_exponent = y.bits >> 52 & 0x7FF;
  if (!y_exponent) return y.bits = (y.bits & sign_bit) | infinity, a * y.value;
  if (y_exponent == 0x7FF) return y.bits ^= divisor == one ? infinity : 0, a * y.value;
  if (!x_exponent || x_exponent == 0x7FF) return x.bits = sign | (x_exponent ? x.bits & ~sign_bit : 0), x.value;
  uint64_t rest = (x.bits & (one - 1)) | one, quotient = 0;
  int32_t exponent = x_exponent - y_exponent + 1023;
  if (rest < divisor) rest <<= 1, exponent--;
  for (int bit = 0; bit < 54; bit++, rest <<= 1) {
    quotient <<= 1;
    if (rest >= divisor) rest -= divisor, quotient++;
  }
  /* A quotient is never halfway between two numbers. */
  x.bits = sign | (exponent < 1 ? 0 : exponent >= 0x7FF ? infinity : (uint64_t)(exponent - 1) * one + (quotient + 1) / 2);
  return x.value;
}

/* Each of the next two runs the instruction `word` on the registers `a`, and gives its length, or 0 if it is another. */

/* MULSH and MULUH. */
static uint32_t multiply_high(uint32_t *a, uint32_t word) {
  if ((word & 0xEF000F) != 0xA20000) return 0;
  const uint32_t x = a[word >> 8 & 15], y = a[word >> 4 & 15];
  const uint32_t low = (x >> 16) * (y & 0xFFFF) + ((x & 0xFFFF) * (y & 0xFFFF) >> 16);
  const uint32_t middle = (x & 0xFFFF) * (y >> 16) + (low & 0xFFFF);
  const uint32_t signs = word & 0x100000 ? (x >> 31) * y + (y >> 31) * x : 0;
  a[word >> 12 & 15] = (x >> 16) * (y >> 16) + (low >> 16) + (middle >> 16) - signs;
  return 3;
}

/* Our own model of the five vector instructions in instructions.inc. */
static uint32_t vector_instruction(uint32_t *a, uint32_t word) {
  static union {
    int8_t bytes[16];
    uint32_t words[4];
  } q[8];
  static uint32_t accx; /* The low 32 of its 40 bits. */
  uint32_t *const base = a + (word >> 4 & 15), *vector = q[(word >> 19 & 6) | (word >> 15 & 1)].words;
  volatile uint32_t *const at = (uint32_t *)(*base & ~15u);
  const int multiplies = (word & 0xFC770E0E) == 0xF002000E;
  if ((word & 0xFFFFFF) == 0x250804) return accx = 0, 3;
  if ((word & 0xFF0FFF) == 0xE30000) return a[word >> 12 & 15] = accx, 3;
  if (multiplies) {
    const int8_t *const x = q[(word & 1) << 2 | (word >> 14 & 3)].bytes, *const y = q[(word >> 11 & 6) | (word >> 23 & 1)].bytes;
    for (int i = 0; i < 16; i++) accx += (uint32_t)(x[i] * y[i]);
    vector = q[(word >> 23 & 6) | (word >> 19 & 1)].words;
  }
  if (multiplies || (word & 0xCF7E0F) == 0x830004) {
    for (int i = 0; i < 4; i++) vector[i] = at[i];
  } else if ((word & 0xCF7E0F) == 0x8A0004) {
    for (int i = 0; i < 4; i++) at[i] = vector[i];
  } else {
    return 0;
  }
  *base += word >> 4 & 16;
  return multiplies ? 4 : 3;
}

/* Returns where to go on. Any other exception, such as an unaligned access, is a fault. */
static __attribute__((used)) const uint8_t *emulate(uint32_t *a, const uint8_t *pc) {
  const uint32_t word = pc[0] | pc[1] << 8 | pc[2] << 16 | (uint32_t)pc[3] << 24;
  uint32_t length = multiply_high(a, word), iterations;
  const uint8_t *loop_end;
  if (!length && !(length = vector_instruction(a, word))) ask_host(EXIT, FAULTED);
  traps++, pc += length;
  __asm__ volatile("rsr.lend %0\n rsr.lcount %1" : "=r"(loop_end), "=r"(iterations));
  if (pc == loop_end && iterations) __asm__ volatile("wsr.lcount %1\n rsr.lbeg %0" : "=r"(pc) : "r"(iterations - 1));
  return pc;
}

static __attribute__((used, aligned(16))) uint32_t trap_stack[128];

static __attribute__((used)) void begin(void) { run_all(); }

#define EACH_REGISTER(move) ".irp n, 0,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" move " a\\n, a1, 4 * \\n\n .endr\n"

/* Exceptions go to 0x300 bytes past VECBASE. The code before that is reached from the reset vector. */
__asm__(".pushsection .vectors, \"ax\"\n .globl start\n start: j 1f\n .literal_position\n"
        "1: movi a2, set_up\n jx a2\n .popsection\n"
        ".pushsection .text.exceptions, \"ax\"\n .align 1024\n exceptions: .word 0\n .literal_position\n .align 4\n"
        "set_up: movi a1, stack_top\n movi a2, 0\n wsr a2, ps\n wsr.lcount a2\n wsr a2, icount\n"
        "movi a2, exceptions\n wsr a2, vecbase\n movi a2, 1\n wsr.cpenable a2\n isync\n call0 begin\n"
        "on_trap: wsr a1, excsave1\n movi a1, trap_stack + 448\n" EACH_REGISTER("s32i")
        "rsr a12, sar\n mov a2, a1\n rsr a3, epc1\n call0 emulate\n wsr a2, epc1\n wsr a12, sar\n" EACH_REGISTER("l32i")
        "rsr a1, excsave1\n rfe\n"
        ".org 0x300\n j on_trap\n .popsection");
