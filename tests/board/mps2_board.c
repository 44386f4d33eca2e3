/* Serves on the first UART of Arm's MPS2 board. The emulator's own start-up code calls `run_all`. */
#include "onert_serve.h"

enum { EXIT = 0x18, FAULTED = 0x20023 };
extern uint32_t stack_top[];
static void run_all(void);

#include "firmware_core.h"

#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)

static int get(void) {
  while (!(UART_STATE & 2)) continue;
  return (int)(UART_DATA & 0xFF);
}

static void put(uint8_t byte) {
  while (UART_STATE & 1) continue;
  UART_DATA = byte;
}

static uint32_t cycles(void) { return (uint32_t)ticks(); }

static void run_all(void) {
  static uint8_t memory[64 * 1024];
  const onert_link link = {get, put, cycles};
  UART_DIVIDER = 16;
  UART_CONTROL = 3;
  start_clock();
  onert_serve(&link, memory, sizeof memory);
}
