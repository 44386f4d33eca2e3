/* What firmware.c needs of a 32-bit RISC-V core. */
#define WITH_CSRS(quantized) ".option push\n .option arch, +zicsr\n" quantized "\n .option pop"

/* The host knows the call by its three instructions, which must be uncompressed and in one page. */
static __attribute__((noinline, aligned(16))) uint32_t ask_host(uint32_t operation, uintptr_t argument) {
  register uint32_t a0 __asm__("a0") = operation;
  register uintptr_t a1 __asm__("a1") = argument;
  __asm__ volatile(".option push\n .option norvc\n slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n .option pop"
                   : "+r"(a0)
                   : "r"(a1)
                   : "memory");
  return a0;
}

static inline __attribute__((always_inline)) uint32_t *stack_pointer(void) {
  uint32_t *top;
  __asm__ volatile("mv %0, sp" : "=r"(top));
  return top;
}

static void start_clock(void) {}

/* In QEMU this counter runs in nanoseconds, from reset. */
static __attribute__((noinline)) uint64_t ticks(void) {
  uint32_t high, low, again;
  do {
    __asm__ volatile(WITH_CSRS("csrr %0, mcycleh\n csrr %1, mcycle\n csrr %2, mcycleh") : "=r"(high), "=r"(low), "=r"(again));
  } while (high != again);
  return (uint64_t)high << 32 | low;
}

static __attribute__((aligned(4))) void fault(void) { ask_host(EXIT, FAULTED); }

static __attribute__((used)) void begin(void) {
  __asm__ volatile(WITH_CSRS("csrw mtvec, %0") : : "r"(fault));
  run_all();
}

__asm__(".pushsection .vectors, \"ax\"\n .globl start\n start: la sp, stack_top\n j begin\n .popsection");
