// The stub library that LD_PRELOAD names. It is empty, and has the real library as its auxiliary
// filter (DT_AUXILIARY), which glibc's loader loads just ahead of it. musl's loader ignores that
// entry, so musl programs run uninstrumented. Preloading the real library, which needs glibc, would
// keep them from starting.
