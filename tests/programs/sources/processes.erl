%% The JIT runs each Erlang process on a small native stack that shares a block with its heap.
-module(processes).
-export([main/0]).

fibonacci(N) when N < 2 -> N;
fibonacci(N) -> fibonacci(N - 1) + fibonacci(N - 2).

main() ->
    Parent = self(),
    Work = fun() -> Parent ! {self(), fibonacci(23)} end,
    Workers = [spawn_link(Work) || _ <- lists:seq(1, 2000)],
    Total = lists:sum([receive {Worker, Value} -> Value end || Worker <- Workers]),
    io:format("~s ~b~n", [erlang:system_info(emu_flavor), Total]),
    halt().
