"""Prints the row of src/inject/core/python_layouts.def for the Python that runs this script.

It compiles a C program against that Python's own headers, which prints the offsets.
"""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

MINOR = sys.version_info.minor
IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
FRAME = "PyFrameObject" if MINOR == 10 else "_PyInterpreterFrame"
CFRAME = "CFrame" if MINOR == 10 else "_PyCFrame"
HEADER = {10: "frameobject.h", 11: "pycore_frame.h", 12: "pycore_frame.h", 13: "pycore_frame.h"}

PROGRAM = """
#define Py_BUILD_CORE
#include <Python.h>
#include <stddef.h>
#include <{header}>
#define FIRST_BIT(field) \\
  ({{ PyASCIIObject s = {{0}}; s.state.field = 1; __builtin_ctz(*(unsigned*)&s.state); }})
int main(void) {{ {statements} }}
"""


def offset(structure: str, field: str) -> str:
    return f"offsetof({structure}, {field})"


def fields() -> dict[str, str | None]:
    """The C expression for each field of `PythonLayout`, or None if this release lacks it."""
    current_frame = offset(CFRAME if MINOR < 13 else "PyThreadState", "current_frame")
    instruction = {10: "f_lasti", 11: "prev_instr", 12: "prev_instr"}.get(MINOR, "instr_ptr")
    return {
        "minor_version": "PY_MINOR_VERSION",
        "state_frame": offset("PyThreadState", "frame") if MINOR == 10 else current_frame,
        "state_cframe": offset("PyThreadState", "cframe") if MINOR < 13 else None,
        "cframe_previous": offset(CFRAME, "previous") if MINOR < 12 else None,
        "frame_previous": offset(FRAME, "f_back" if MINOR == 10 else "previous"),
        "frame_code": offset(FRAME, "f_code" if MINOR < 13 else "f_executable"),
        "frame_instruction": offset(FRAME, instruction),
        "frame_owner": offset(FRAME, "owner") if MINOR > 10 else None,
        "frame_is_entry": offset(FRAME, "is_entry") if MINOR == 11 else None,
        "frame_bytecode_copy": offset(FRAME, "tlbc_index") if IS_FREE_THREADED else None,
        "code_bytecode": offset("PyCodeObject", "co_code_adaptive") if MINOR > 10 else None,
        "code_bytecode_copies": offset("PyCodeObject", "co_tlbc") if IS_FREE_THREADED else None,
        "code_file": offset("PyCodeObject", "co_filename"),
        "code_name": offset("PyCodeObject", "co_name" if MINOR == 10 else "co_qualname"),
        "code_first_line": offset("PyCodeObject", "co_firstlineno"),
        "code_line_table": offset("PyCodeObject", "co_linetable"),
        "object_type": offset("PyObject", "ob_type"),
        "object_size": offset("PyVarObject", "ob_size"),
        "bytes_data": offset("PyBytesObject", "ob_sval"),
        "string_state": offset("PyASCIIObject", "state"),
        "string_kind_bit": "FIRST_BIT(kind)",
        "string_ascii_text": "sizeof(PyASCIIObject)",
        "string_other_text": "sizeof(PyCompactUnicodeObject)",
    }


def main() -> None:
    statements = "".join(
        f'printf(".{name} = %d\\n", (int)({value}));' for name, value in fields().items() if value
    )
    header = HEADER.get(MINOR, "pycore_interpframe_structs.h")
    include = Path(sysconfig.get_path("include"))
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layout.c"), Path(folder, "layout")
        source.write_text(PROGRAM.format(header=header, statements=statements))
        flags = [f"-I{include}", f"-I{include / 'internal'}", "-w"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        values = subprocess.check_output([program], text=True).splitlines()
    rows = [", ".join(values[at : at + 3]) for at in range(0, len(values), 3)]
    print("{" + ",\n ".join(rows) + "},")


if __name__ == "__main__":
    main()
