/* The interpreter of onert-py: TFLM's MicroPrintf, and the error reporters that came before it. */
#ifndef ONERT_TFLM_LOG_H
#define ONERT_TFLM_LOG_H

#include "port.h"
#include "types.h"

#ifdef TF_LITE_STRIP_ERROR_STRINGS

template <typename... Arguments> inline void MicroPrintf(const char *, Arguments...) {}
template <typename... Arguments> inline int MicroSnprintf(char *, size_t, const char *, Arguments...) { return 0; }
inline void VMicroPrintf(const char *, va_list) {}

#else

namespace onert_tflm {

inline void Log(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  DebugLog(format, arguments);
  va_end(arguments);
}

}  // namespace onert_tflm

inline void VMicroPrintf(const char *format, va_list arguments) {
  DebugLog(format, arguments);
  onert_tflm::Log("\r\n");
}

inline void MicroPrintf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  VMicroPrintf(format, arguments);
  va_end(arguments);
}

inline int MicroSnprintf(char *text, size_t bytes, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = DebugVsnprintf(text, bytes, format, arguments);
  va_end(arguments);
  return length;
}

#endif

#define TF_LITE_REPORT_ERROR(reporter, ...) static_cast<tflite::ErrorReporter *>(reporter)->Report(__VA_ARGS__)

namespace tflite {

class ErrorReporter {
 public:
  virtual ~ErrorReporter() = default;
  virtual int Report(const char *format, va_list arguments) = 0;

  int Report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = Report(format, arguments);
    va_end(arguments);
    return result;
  }

  TF_LITE_REMOVE_VIRTUAL_DELETE
};

class MicroErrorReporter : public ErrorReporter {
 public:
  using ErrorReporter::Report;

  int Report(const char *format, va_list arguments) override {
    VMicroPrintf(format, arguments);
    return 0;
  }
};

inline ErrorReporter *GetMicroErrorReporter() {
  static MicroErrorReporter reporter;
  return &reporter;
}

}  // namespace tflite

#endif
