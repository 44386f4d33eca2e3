/* Which instruction sets this build has and this CPU runs. */
#ifndef OM_CPU_H
#define OM_CPU_H

/* The vector kernels are written with the vector extensions of GCC and Clang. */
#if defined(__GNUC__) && defined(__x86_64__)
#define OM_HAS_X86 1
#if __GNUC__ >= 11 || __clang_major__ >= 14
#define OM_HAS_AVXVNNI 1
#include <cpuid.h>
#ifdef __linux__
#define OM_HAS_AMX 1
#include <sys/syscall.h>
#include <unistd.h>
#endif
#endif
#elif defined(__GNUC__) && defined(__aarch64__) && !defined(__AARCH64EB__)
#define OM_HAS_NEON 1
#if defined(__linux__)
#include <sys/auxv.h>
#endif
#endif

#define OM_MOST_INSTRUCTION_SETS 5

#ifdef OM_HAS_AMX
enum { OM_GET_XCOMP_SUPP = 0x1021, OM_REQ_XCOMP_PERM = 0x1023, OM_XTILEDATA = 18 };

/* Whether the processor and Linux support it. This changes nothing in the process. */
static inline int om_has_amx(void) {
  enum { TILES_AND_INT8 = 3 << 24 };
  unsigned features, unused;
  unsigned long long supported;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) &&
         (features & TILES_AND_INT8) == TILES_AND_INT8 &&
         syscall(SYS_arch_prctl, OM_GET_XCOMP_SUPP, &supported) == 0 && supported >> OM_XTILEDATA & 1;
}
#endif

/* Linux lends the matrix registers only to a process that asks, since they enlarge its signal frames for good. */
static inline int om_is_refused_amx(void) {
#ifdef OM_HAS_AMX
  return om_has_amx() && syscall(SYS_arch_prctl, OM_REQ_XCOMP_PERM, OM_XTILEDATA) != 0;
#else
  return 0;
#endif
}

/* Fills `names`, slowest first, and returns their number. */
static inline int om_instruction_sets(const char **names) {
  int count = 0;
  names[count++] = "portable";
#if defined(OM_HAS_X86)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) names[count++] = "avx2";
#ifdef OM_HAS_AVXVNNI
  /* Clang's builtin does not know this one. */
  unsigned features, unused;
  if (count == 2 && __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features & 1 << 4)
    names[count++] = "avxvnni";
#endif
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
    names[count++] = "avx512vnni";
#ifdef OM_HAS_AMX
    if (om_has_amx()) names[count++] = "amx";
#endif
  }
#elif defined(OM_HAS_NEON)
  names[count++] = "neon";
#if defined(__ARM_FEATURE_DOTPROD)
  names[count++] = "neondot";
#elif defined(HWCAP_ASIMDDP)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) names[count++] = "neondot";
#endif
#endif
  return count;
}

#endif
