// What LD_PRELOAD names. It is empty, and has the real library as its auxiliary filter
// (DT_AUXILIARY), which glibc's loader puts just ahead of it. musl's loader ignores that entry, and
// so runs its programs as they are. It would refuse to start one with a library that needs glibc.
