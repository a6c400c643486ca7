set print address off
break report
run
backtrace
continue
