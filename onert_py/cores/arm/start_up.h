/* What firmware.c needs of a Cortex-M. */
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define SYSTICK_PERIOD (1u << 24)

static uint32_t ask_host(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static inline __attribute__((always_inline)) uint32_t *stack_pointer(void) {
  uint32_t *top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  return top;
}

static volatile uint32_t periods;

static void count_period(void) { periods++; }

static void start_clock(void) {
  SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = 7; /* on, interrupting, at the processor's clock */
}

static __attribute__((noinline)) uint64_t ticks(void) {
  uint32_t whole, part;
  do {
    whole = periods;
    part = -SYSTICK_VALUE % SYSTICK_PERIOD;
  } while (whole != periods);
  return (uint64_t)whole * SYSTICK_PERIOD + part;
}

static void fault(void) { ask_host(EXIT, FAULTED); }

void start(void) {
#ifdef __ARM_FP
  COPROCESSOR_ACCESS = 0xFu << 20;
  __asm__ volatile("dsb\n isb");
#endif
  run_all();
}

static const struct {
  const void *stack;
  void (*handlers[15])(void);
} vectors __attribute__((used, section(".vectors"))) = {
    stack_top,
    {start, fault, fault, fault, fault, fault, [14] = count_period},
};
