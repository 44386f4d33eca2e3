/* $mark, serving `onert-py run --port` on standard input and output.
 * On a chip, put your UART and your cycle counter in the three functions. */
#include <stdio.h>

$memory

static int get(void) {
  fflush(stdout);
  return getchar();
}

static void put(uint8_t byte) { putchar(byte); }

/* On a Cortex-M3 or later, enable DWT->CYCCNT and return it. */
static uint32_t cycles(void) { return 0; }

int main(void) {
  const onert_link link = {get, put, cycles};
  onert_serve_linked(&link, memory, sizeof memory, LINKED_IMAGE);
  return 0;
}
