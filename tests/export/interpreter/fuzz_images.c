/* fuzz_images IMAGE ROUNDS: damages an image in seeded ways, and uses whatever onert_load accepts.
 *
 * A kernel trusts the sizes in its struct, so each is replaced by `probe`, which checks where its operands point.
 * It prints how many images with a right checksum were refused, and how many were accepted. */
#define _XOPEN_SOURCE 600
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static int probe(const void *params, void *const *io);

#include "onert.c"

#define MOST_ARENA_BYTES (1 << 22)
#define MOST_CALLS 3000
#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition, stderr), abort()))

static onert_model model;
static uint8_t *image, *arena;
static size_t bytes;
static int calls;
static sigjmp_buf endless;
static volatile uint32_t sink;

static int lies_in(const void *pointer, const uint8_t *start, size_t size) {
  return (uintptr_t)pointer - (uintptr_t)start <= size;
}

static int probe(const void *params, void *const *io) {
  sink += *(const uint8_t *)params;
  for (int i = 0; i < MOST_OPERANDS; i++) {
    REQUIRE(!io[i] || lies_in(io[i], arena, onert_arena_bytes(&model)) || lies_in(io[i], image, bytes));
  }
  return ++calls > MOST_CALLS;
}

static uint32_t drawn(void) {
  static uint32_t x = 2463534242u;
  x ^= x << 13, x ^= x >> 17, x ^= x << 5;
  return x;
}

static uint8_t *block(size_t size) {
  void *start;
  REQUIRE(!posix_memalign(&start, ONERT_ALIGNMENT, size));
  return start;
}

static void read_all(const void *start, size_t size) {
  for (size_t i = 0; start && i < size; i++) sink += ((const uint8_t *)start)[i];
}

static void read_tensor(onert_tensor tensor) {
  if (tensor.name) sink += strlen(tensor.name);
  read_all(tensor.shape, 4 * (size_t)tensor.rank);
  read_all(tensor.mean, 4 * (size_t)tensor.channels);
  read_all(tensor.std, 4 * (size_t)tensor.channels);
}

static void leave_loop(int signal) { siglongjmp(endless, signal); }

static void use(void) {
  uint8_t *const row = block(onert_row_bytes(&model) < MOST_ARENA_BYTES ? onert_row_bytes(&model) : 0);
  arena = memset(block(onert_arena_bytes(&model)), 1, onert_arena_bytes(&model));
  onert_reset(&model, arena);
  for (int i = 0; i < onert_input_count(&model); i++) {
    if (onert_input(&model, arena, i)) memset(onert_input(&model, arena, i), 1, onert_input_bytes(&model, i));
    read_tensor(onert_input_tensor(&model, i));
  }
  for (int i = 0; i < onert_output_count(&model); i++) {
    read_all(onert_output(&model, arena, i), onert_output_bytes(&model, i));
    read_tensor(onert_output_tensor(&model, i));
    for (int k = 0; onert_output_label(&model, i, k); k++) sink += strlen(onert_output_label(&model, i, k));
  }
  /* A loop that calls nothing may never end, as a model's own WHILE may not. */
  struct itimerval limit = {{0, 0}, {0, 20000}}, none = {{0, 0}, {0, 0}};
  if (!sigsetjmp(endless, 1)) {
    setitimer(ITIMER_VIRTUAL, &limit, NULL);
    calls = 0;
    for (int y = 0; y < MOST_CALLS && onert_push_row(&model, arena, row) == ONERT_OK; y++) {}
    onert_invoke(&model, arena);
  }
  setitimer(ITIMER_VIRTUAL, &none, NULL);
  free(arena), free(row);
}

static void refuse_accidents(const uint8_t *sound) {
  for (size_t i = 0; i < bytes; i += 1 + bytes / 2000) {
    uint8_t *const part = memcpy(block(i), sound, i);
    REQUIRE(onert_load(&model, part, i) == ONERT_CUT_SHORT);
    free(part);
    image[i] ^= (uint8_t)(1 + drawn() % 255);
    REQUIRE(onert_load(&model, image, bytes) != ONERT_OK);
    image[i] = sound[i];
  }
  uint8_t *const roomy = block(bytes + ONERT_ALIGNMENT);
  for (int shift = ONERT_ALIGNMENT; shift >= 0; shift--) {
    const int status = onert_load(&model, memcpy(roomy + shift, sound, bytes), bytes + ONERT_ALIGNMENT - shift);
    REQUIRE(status == (shift % ONERT_ALIGNMENT ? ONERT_MISALIGNED : ONERT_OK));
  }
  free(roomy);
  REQUIRE(onert_load(&model, NULL, bytes) == ONERT_NOT_AN_IMAGE);
  REQUIRE(onert_invoke(&model, NULL) == ONERT_NOT_LOADED && !onert_arena_bytes(&model));
  REQUIRE(!onert_input_count(&model) && !onert_input(&model, NULL, 0) && !onert_output(&model, NULL, -1));
}

/* Most of an image is weights, so the header, and the code and the tables after it, get more than their share. */
static void change_a_word(uint32_t code) {
  const uint32_t words = (uint32_t)bytes / 4, kind = drawn() % 8;
  const uint32_t first = kind < 5 ? code / 4 : 2, end = kind == 5 ? sizeof(image_header) / 4 : words;
  uint32_t *const all = (uint32_t *)(void *)image, *const word = all + first + drawn() % (end - first);
  const uint32_t values[] = {drawn(), drawn() % 8, *word + drawn() % 9 - 4, *word ^ 1u << drawn() % 32,
                             (uint32_t)bytes - drawn() % 64, -(drawn() % 64), all[first + drawn() % (end - first)]};
  *word = values[drawn() % (sizeof values / sizeof *values)];
}

int main(int count, char **arguments) {
  FILE *const file = fopen(arguments[1], "rb");
  REQUIRE(count == 3 && file && !fseek(file, 0, SEEK_END));
  bytes = (size_t)ftell(file);
  uint8_t *const sound = block(bytes);
  rewind(file);
  REQUIRE(fread(sound, bytes, 1, file));
  image = memcpy(block(bytes), sound, bytes);
  const struct sigaction on_timer = {.sa_handler = leave_loop};
  sigaction(SIGVTALRM, &on_timer, NULL);
  refuse_accidents(sound);
  int outcomes[2] = {0, 0};
  for (int round = atoi(arguments[2]); round--;) {
    image_header *const header = memcpy(image, sound, bytes);
    for (uint32_t changes = 1 + drawn() % 2; changes--;) change_a_word(((image_header *)(void *)sound)->code.offset);
    if (header->bytes >= 8 && header->bytes <= bytes) header->checksum = image_checksum(image + 8, image + header->bytes);
    const int is_accepted = onert_load(&model, image, bytes) == ONERT_OK;
    outcomes[is_accepted]++;
    if (is_accepted && onert_arena_bytes(&model) < MOST_ARENA_BYTES) use();
  }
  printf("%d %d", outcomes[0], outcomes[1]);
  free(sound), free(image), fclose(file);
  return 0;
}
