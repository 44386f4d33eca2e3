#ifndef OM_PLACED_CODE
#define OM_PLACED_CODE
#endif
#define OM_ONE_COPY

$common
/* Few models spend much time in the kernels below, so they are compiled for size. */
#ifdef __GNUC__
#undef OM_PLACED_CODE
#ifdef ONERT_KERNELS_SECTION
#define OM_PLACED_CODE __attribute__((cold, section(ONERT_KERNELS_SECTION)))
#else
#define OM_PLACED_CODE __attribute__((cold))
#endif
#endif

$rare
