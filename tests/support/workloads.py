"""What each tree of tests/workloads/memory_workload.cpp holds at its peak, in MiB."""

TRUE_PEAKS = {
    "steady": 300,
    "spike": 300,
    "spike-in-child": 300,
    "spike-in-child-of-holder": 400,
    "concurrent": 800,
    "sequential": 200,
    "sequential-of-holder": 300,
    "idle-forks": 400,
    "rewriting-forks": 500,
    "shared-mapping": 300,
    "shared-mapping-in-parts": 300,
    "reservation": 50,
    "forks-from-thread": 300,
    "main-thread-gone": 300,
    "vfork": 300,
    "daemon": 320,
}
