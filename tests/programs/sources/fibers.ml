(* Each effect handler runs its fiber on a small stack from malloc, with no guard page. *)
open Effect.Shallow

type _ Effect.t += Produce : int -> unit Effect.t

let rec fibonacci n = if n < 2 then n else fibonacci (n - 1) + fibonacci (n - 2)

let producer () =
  for _ = 1 to 20 do
    Effect.perform (Produce (fibonacci 21))
  done

let total = ref 0

(* Runs a fiber until it yields a value. Gives the rest of it, or None if it has ended. *)
let step suspended =
  let effc (type a) (request : a Effect.t) =
    match request with
    | Produce value ->
        total := !total + value;
        Some (fun (rest : (a, unit) continuation) -> Some (rest : (unit, unit) continuation))
    | _ -> None
  in
  continue_with suspended () { retc = (fun () -> None); exnc = raise; effc }

let rec round_robin = function
  | [] -> ()
  | fibers -> round_robin (List.filter_map step fibers)

let () =
  round_robin (List.init 500 (fun _ -> fiber producer));
  Printf.printf "%d\n" !total
