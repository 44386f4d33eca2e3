/* The interpreter of onert-py, serving `onert-py run --port` and its kin over a serial line.
 * All of it is static and inline, so it takes no flash unless it is called. It compiles as C99 and as C++.
 * Whoever reaches the line can read and write any memory, so leave it out of a product. */
#ifndef ONERT_SERVE_H
#define ONERT_SERVE_H

#include <string.h>

#include "onert.h"

typedef struct {
  int (*get)(void);         /* Waits for a byte. A negative number ends the serving. */
  void (*put)(uint8_t);
  uint32_t (*cycles)(void); /* Counts up through all 32 bits. It may be NULL, since only `profile` needs it. */
} onert_link;

/* `memory` takes the image that the host sends, and its arena. */
static inline void onert_serve(const onert_link *link, void *memory, size_t bytes);

/* The same, with an image that is linked into the firmware. That model needs `memory` only for its arena. */
static inline void onert_serve_linked(const onert_link *link, void *memory, size_t bytes, const void *image,
                                      size_t image_bytes);

/* The rest is private.
 *
 * A frame lies between two flags. It has a session and a sequence number, a command or an outcome in one byte,
 * a payload, and the CRC-32 of all those. Numbers are little-endian words. The board speaks only to answer a
 * sound frame. The host repeats a request until it has the answer, and a repeat is answered but not obeyed. */
enum {
$constants
};

typedef struct {
  const onert_link *link;
  uint8_t *memory, *arena;
  uint32_t bytes;
  const uint8_t *linked_image;
  int linked_status;
  onert_model linked, model;
  onert_cursor cursor;
  uint32_t session, sequence; /* The session is 0 after a restart, which is how the host learns of one. */
  uint8_t outcome;            /* These three are the last answer. */
  const void *answer;
  uint32_t answer_bytes;
  uint32_t words[1 + 2 * ONERT_SERVE_MOST_STEPS];
  uint8_t request[ONERT_SERVE_HEAD_BYTES + 4 + ONERT_SERVE_CHUNK_BYTES + 4];
} onert_server;

static inline uint32_t onert_serve_word(const uint8_t *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* As zlib's, it goes on from the CRC of what came before. */
static inline uint32_t onert_serve_crc(uint32_t crc, const void *data, uint32_t bytes) {
  crc = ~crc;
  for (uint32_t i = 0; i < bytes; i++) {
    crc ^= ((const uint8_t *)data)[i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
  }
  return ~crc;
}

/* Waits for a sound request, and gives its payload's length. It gives -1 when the line ends. */
static inline int onert_serve_receive(onert_server *server) {
  uint8_t *const request = server->request;
  uint32_t length = 0;
  for (int byte, flip = 0; (byte = server->link->get()) >= 0;) {
    if (byte == ONERT_SERVE_FLAG) {
      if (length >= ONERT_SERVE_HEAD_BYTES + 4 && length <= sizeof server->request &&
          onert_serve_crc(0, request, length - 4) == onert_serve_word(request + length - 4) &&
          request[8] < ONERT_SERVE_DONE) { /* A line may echo our own answers. */
        return (int)length - ONERT_SERVE_HEAD_BYTES - 4;
      }
      length = 0;
    } else if (byte != ONERT_SERVE_ESCAPE) {
      if (length < sizeof server->request) request[length] = (uint8_t)(byte ^ flip);
      if (length <= sizeof server->request) length++;
    }
    flip = byte == ONERT_SERVE_ESCAPE ? ONERT_SERVE_FLIP : 0;
  }
  return -1;
}

static inline void onert_serve_put(const onert_link *link, const void *data, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes; i++) {
    const uint8_t byte = ((const uint8_t *)data)[i];
    const int is_special = $is_special;
    if (is_special) link->put(ONERT_SERVE_ESCAPE);
    link->put((uint8_t)(is_special ? byte ^ ONERT_SERVE_FLIP : byte));
  }
}

/* The answer has the request's head, with the outcome in place of the command. */
static inline void onert_serve_send(onert_server *server, uint8_t outcome, const void *payload, uint32_t bytes) {
  server->request[8] = outcome;
  const uint32_t crc = onert_serve_crc(onert_serve_crc(0, server->request, ONERT_SERVE_HEAD_BYTES), payload, bytes);
  server->link->put(ONERT_SERVE_FLAG);
  onert_serve_put(server->link, server->request, ONERT_SERVE_HEAD_BYTES);
  onert_serve_put(server->link, payload, bytes);
  onert_serve_put(server->link, &crc, sizeof crc);
  server->link->put(ONERT_SERVE_FLAG);
}

static inline uint32_t onert_serve_cycles(const onert_server *server) {
  return server->link->cycles ? server->link->cycles() : 0;
}

static inline int onert_serve_holds(const onert_server *server, uint32_t offset, size_t bytes) {
  return offset <= server->bytes && bytes <= server->bytes - offset;
}

/* Gives the count of words in the answer. */
static inline uint32_t onert_serve_steps(onert_server *server, uint32_t count) {
  uint32_t *record = server->words + 1;
  int status = ONERT_RUNNING;
  for (; count && status == ONERT_RUNNING; count--) {
    const uint32_t started = onert_serve_cycles(server);
    status = onert_step(&server->model, server->arena, &server->cursor);
    record[1] = onert_serve_cycles(server) - started;
    record[0] = server->cursor.next;
    if (status == ONERT_RUNNING) record += 2;
  }
  server->words[0] = (uint32_t)status;
  return (uint32_t)(record - server->words);
}

/* Carries out the request and sets the answer's payload. It gives 0 for a request that makes no sense. */
static inline int onert_serve_obey(onert_server *server, uint32_t length) {
  const uint8_t *const payload = server->request + ONERT_SERVE_HEAD_BYTES;
  const uint32_t first = onert_serve_word(payload), second = onert_serve_word(payload + 4);
  uint32_t *const words = server->words;
  server->answer = words;
  server->answer_bytes = 0;
  switch (server->request[8]) {
    case ONERT_SERVE_OPEN:
      server->answer = "$identity";
      server->answer_bytes = $identity_bytes;
      return 1;
    case ONERT_SERVE_DESCRIBE:
      words[0] = server->bytes;
      words[1] = (uint32_t)server->linked_status;
      words[2] = server->linked_status ? 0 : onert_serve_word(server->linked_image + 4);
      words[3] = (uint32_t)onert_arena_bytes(&server->linked);
      server->answer_bytes = 16;
      return 1;
    case ONERT_SERVE_WRITE:
      if (length < 4 || !onert_serve_holds(server, first, length - 4)) return 0;
      memcpy(server->memory + first, payload + 4, length - 4);
      return 1;
    case ONERT_SERVE_READ:
      if (length != 8 || !onert_serve_holds(server, first, second)) return 0;
      server->answer = server->memory + first;
      server->answer_bytes = second;
      return 1;
    case ONERT_SERVE_LOAD:
      if (length != 4 || first % ONERT_ALIGNMENT || !onert_serve_holds(server, 0, first)) return 0;
      server->model = server->linked;
      words[0] = (uint32_t)(first ? onert_load(&server->model, server->memory, first) : server->linked_status);
      if (!onert_serve_holds(server, first, onert_arena_bytes(&server->model))) {
        onert_load(&server->model, NULL, 0);
        return 0;
      }
      server->arena = server->memory + first;
      memset(&server->cursor, 0, sizeof server->cursor);
      server->answer_bytes = 4;
      return 1;
    case ONERT_SERVE_RESET:
      onert_reset(&server->model, server->arena);
      memset(&server->cursor, 0, sizeof server->cursor);
      return 1;
    case ONERT_SERVE_RUN:
      words[1] = onert_serve_cycles(server);
      words[0] = (uint32_t)onert_invoke(&server->model, server->arena);
      words[1] = onert_serve_cycles(server) - words[1];
      server->answer_bytes = 8;
      return 1;
    case ONERT_SERVE_STEP:
      if (length != 4 || first > ONERT_SERVE_MOST_STEPS) return 0;
      server->answer_bytes = 4 * onert_serve_steps(server, first);
      return 1;
    default:
      return 0;
  }
}

static inline void onert_serve_linked(const onert_link *link, void *memory, size_t bytes, const void *image,
                                      size_t image_bytes) {
  const size_t gap = (0 - (uintptr_t)memory) % ONERT_ALIGNMENT;
  onert_server server;
  memset(&server, 0, sizeof server);
  server.link = link;
  server.memory = server.arena = (uint8_t *)memory + (gap < bytes ? gap : 0);
  server.bytes = (uint32_t)(gap < bytes ? (bytes - gap) & 0x7FFFFFFF : 0);
  server.linked_image = (const uint8_t *)image;
  server.linked_status = image ? onert_load(&server.linked, image, image_bytes) : ONERT_NOT_LOADED;
  for (int length; (length = onert_serve_receive(&server)) >= 0;) {
    const uint32_t session = onert_serve_word(server.request), sequence = onert_serve_word(server.request + 4);
    if (session != server.session && server.request[8] != ONERT_SERVE_OPEN) {
      onert_serve_send(&server, ONERT_SERVE_RESTARTED, NULL, 0);
      continue;
    }
    if (session != server.session || sequence != server.sequence) {
      server.session = session;
      server.sequence = sequence;
      server.outcome = onert_serve_obey(&server, (uint32_t)length) ? ONERT_SERVE_DONE : ONERT_SERVE_REFUSED;
    }
    onert_serve_send(&server, server.outcome, server.answer, server.answer_bytes);
  }
}

static inline void onert_serve(const onert_link *link, void *memory, size_t bytes) {
  onert_serve_linked(link, memory, bytes, NULL, 0);
}

#endif
