/* A board on standard input and output: host_board MEMORY_BYTES CYCLES_PER_CALL FAULTY_CALL [IMAGE] */
#include <stdio.h>
#include <stdlib.h>

#include "onert.h"

static uint32_t now, cycles_per_call;
static long calls, faulty_call;

/* Time passes only in kernels, and one call of a run may spoil the arena. */
static int stepped(const onert_model *model, void *arena, onert_cursor *cursor) {
  if (!cursor->next) calls = 0;
  const int status = onert_step(model, arena, cursor);
  if (status != ONERT_RUNNING) return status;
  now += cycles_per_call;
  if (++calls == faulty_call) {
    for (size_t i = 0; i < onert_arena_bytes(model); i++) ((uint8_t *)arena)[i] ^= 4;
  }
  return status;
}

static int invoked(const onert_model *model, void *arena) {
  onert_cursor cursor = {0, {0}};
  int status;
  while ((status = stepped(model, arena, &cursor)) == ONERT_RUNNING) continue;
  return status;
}

#define onert_step stepped
#define onert_invoke invoked
#include "onert_serve.h"

static int get(void) {
  fflush(stdout);
  return getchar();
}

static void put(uint8_t byte) { putchar(byte); }
static uint32_t cycles(void) { return now; }

int main(int count, char **arguments) {
  static uint8_t image[1 << 20] __attribute__((aligned(16)));
  const size_t bytes = strtoul(arguments[1], NULL, 10);
  uint8_t *const block = malloc(bytes + 16);
  cycles_per_call = (uint32_t)strtoul(arguments[2], NULL, 10);
  faulty_call = atol(arguments[3]);
  const onert_link link = {get, put, cycles_per_call ? cycles : NULL};
  memset(block, 0xA7, bytes + 16);
  fputs("boot: ~ rst:0x1 } (POWERON_RESET) ~~\r\n", stdout);
  if (count > 4) {
    FILE *file = fopen(arguments[4], "rb");
    onert_serve_linked(&link, block + 1, bytes + 15, image, fread(image, 1, sizeof image, file));
    fclose(file);
  } else {
    onert_serve(&link, block + 1, bytes + 15);
  }
  free(block);
  return 0;
}
