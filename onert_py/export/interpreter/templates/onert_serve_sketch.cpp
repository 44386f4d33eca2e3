// $mark, serving `onert-py run --port`.
#include <Arduino.h>

$memory

static int get_byte() {
  while (!Serial.available()) yield();
  return Serial.read();
}

static void put_byte(uint8_t byte) { Serial.write(byte); }

// This is right to a microsecond. Return your chip's own counter to see short operators exactly.
static uint32_t count_cycles() {
#ifdef F_CPU
  return (uint32_t)micros() * (uint32_t)(F_CPU / 1000000);
#else
  return (uint32_t)micros() * (uint32_t)(SystemCoreClock / 1000000);
#endif
}

void setup() { Serial.begin($baud); }

void loop() {
  const onert_link serial = {get_byte, put_byte, count_cycles};
  onert_serve_linked(&serial, memory, sizeof memory, LINKED_IMAGE);
}
