/* The interpreter of onert-py: what a port of TFLM defines. onert_tflm.cpp has a weak default for each. */
#ifndef ONERT_TFLM_PORT_H
#define ONERT_TFLM_PORT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void DebugLog(const char *format, va_list arguments);
int DebugVsnprintf(char *text, size_t bytes, const char *format, va_list arguments);

/* The default DebugLog hands its text to this, once there is one. */
typedef void (*DebugLogCallback)(const char *text);
void RegisterDebugLogCallback(DebugLogCallback callback);

#ifdef __cplusplus
}

namespace tflite {

void InitializeTarget();
uint32_t GetCurrentTimeTicks();
uint32_t ticks_per_second(); /* 0 if there is no clock. */

inline uint32_t TicksToMs(int32_t ticks) {
  const uint32_t rate = ticks_per_second();
  return rate ? static_cast<uint32_t>(uint64_t{1000} * static_cast<uint32_t>(ticks) / rate) : 0;
}

}  // namespace tflite
#endif
#endif
