/* The interpreter of onert-py: defaults for a program that was written for TFLM. Your own definitions win. */
#include <stdio.h>

#include "onert_tflm/port.h"

/* An ESP32 has a console under stdio, even with Arduino. */
#if defined(ARDUINO) && !defined(ESP_PLATFORM)
#define LOGS_TO_SERIAL
#include <Arduino.h>
#endif

#ifdef __GNUC__
#define DEFAULT_DEFINITION __attribute__((weak))
#else
#define DEFAULT_DEFINITION
#endif

static DebugLogCallback log_callback;

DEFAULT_DEFINITION void RegisterDebugLogCallback(DebugLogCallback callback) { log_callback = callback; }

DEFAULT_DEFINITION int DebugVsnprintf(char *text, size_t bytes, const char *format, va_list arguments) {
  return vsnprintf(text, bytes, format, arguments);
}

DEFAULT_DEFINITION void DebugLog(const char *format, va_list arguments) {
  char text[256];
  if (log_callback) {
    DebugVsnprintf(text, sizeof text, format, arguments);
    log_callback(text);
    return;
  }
#ifdef LOGS_TO_SERIAL
  DebugVsnprintf(text, sizeof text, format, arguments);
  Serial.print(text);
#else
  vfprintf(stderr, format, arguments);
#endif
}

namespace tflite {

DEFAULT_DEFINITION void InitializeTarget() {
#ifdef LOGS_TO_SERIAL
  Serial.begin(9600);
#endif
}

DEFAULT_DEFINITION uint32_t GetCurrentTimeTicks() { return 0; }
DEFAULT_DEFINITION uint32_t ticks_per_second() { return 0; }

}  // namespace tflite
