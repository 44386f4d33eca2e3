/* run_interpreted IMAGE whole|steps|describe
 *
 * Each byte read from the standard input starts a run, and is followed by its inputs. The outputs are written.
 * Every block is exactly as large as the interpreter says, for AddressSanitizer, and starts dirty.
 * With `steps`, the state lies apart, and the arena is overwritten between runs, as by another model. */
#define _POSIX_C_SOURCE 200112L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "onert.h"

static onert_model model;
static onert_cursor cursor;

static void *block(size_t bytes) {
  void *start;
  if (posix_memalign(&start, ONERT_ALIGNMENT, bytes)) abort();
  return memset(start, 0xA7, bytes);
}

static void expect(int status, int wanted) {
  if (status == wanted) return;
  fprintf(stderr, "status %d: %s", status, onert_status_text(status));
  _Exit(1);
}

static void read_into(void *place, size_t bytes, FILE *file) {
  if (bytes && !fread(place, bytes, 1, file)) abort();
}

static int push(void *arena, const void *row, int in_steps) {
  int status;
  if (!in_steps) return onert_push_row(&model, arena, row);
  while ((status = onert_push_row_step(&model, arena, &cursor, row)) == ONERT_RUNNING) {}
  return status;
}

static int invoke(void *arena, int in_steps, int *steps) {
  int status;
  if (!in_steps) return onert_invoke(&model, arena);
  while ((status = onert_step(&model, arena, &cursor)) == ONERT_RUNNING) ++*steps;
  return status;
}

static void run(int in_steps) {
  void *const state = block(onert_state_bytes(&model)), *const row = block(onert_row_bytes(&model));
  if (in_steps) onert_place_state(&model, state);
  void *const arena = block(onert_arena_bytes(&model));
  int steps = 0;
  onert_reset(&model, arena);
  while (getchar() != EOF) {
    if (in_steps) memset(arena, 0xA7, onert_arena_bytes(&model));
    for (int y = 0; y < onert_input_rows(&model); y++) {
      expect(invoke(arena, in_steps, &steps), ONERT_WRONG_ROWS);
      read_into(row, onert_row_bytes(&model), stdin);
      expect(push(arena, row, in_steps), ONERT_OK);
    }
    expect(push(arena, row, in_steps), ONERT_WRONG_ROWS);
    for (int i = onert_input_rows(&model) > 0; i < onert_input_count(&model); i++) {
      read_into(onert_input(&model, arena, i), onert_input_bytes(&model, i), stdin);
    }
    steps = 0;
    expect(invoke(arena, in_steps, &steps), ONERT_OK);
    for (int i = 0; i < onert_output_count(&model); i++) {
      const size_t bytes = onert_output_bytes(&model, i);
      if (bytes) fwrite(onert_output(&model, arena, i), bytes, 1, stdout);
    }
  }
  printf("%zu %d", onert_arena_bytes(&model), steps);
  free(state), free(row), free(arena);
}

static void describe_tensor(onert_tensor tensor) {
  printf("%s type %d scale %g zero %d shape", tensor.name ? tensor.name : "none", tensor.type, tensor.scale,
         (int)tensor.zero_point);
  for (int i = 0; i < tensor.rank; i++) printf(" %d", (int)tensor.shape[i]);
  for (int i = 0; i < tensor.channels; i++) printf(" (x - %g) / %g", tensor.mean[i], tensor.std[i]);
  puts("");
}

/* Each side goes one past its last tensor. */
static void describe(void) {
  for (int i = 0; i <= onert_input_count(&model); i++) describe_tensor(onert_input_tensor(&model, i));
  for (int i = 0; i <= onert_output_count(&model); i++) {
    describe_tensor(onert_output_tensor(&model, i));
    for (int k = 0; onert_output_label(&model, i, k); k++) printf("label %s\n", onert_output_label(&model, i, k));
  }
  const onert_stream stream = onert_stream_of(&model);
  printf("stream %u %u %g %u\n", (unsigned)stream.step_samples, (unsigned)stream.sample_rate,
         stream.probability_cutoff, (unsigned)stream.sliding_window_size);
}

int main(int count, char **arguments) {
  FILE *const file = count == 3 ? fopen(arguments[1], "rb") : NULL;
  if (!file || fseek(file, 0, SEEK_END)) abort();
  const size_t bytes = (size_t)ftell(file);
  void *const image = block(bytes);
  rewind(file);
  read_into(image, bytes, file);
  expect(onert_load(&model, image, bytes), ONERT_OK);
  if (strcmp(arguments[2], "describe")) {
    run(!strcmp(arguments[2], "steps"));
  } else {
    describe();
  }
  free(image), fclose(file);
  return 0;
}
