"""The documented Windows functions that the standard library does not wrap."""

import ctypes
import sys
from ctypes.wintypes import BOOL, DWORD, HANDLE, LARGE_INTEGER, LONG, LPCWSTR, LPVOID, UINT
from typing import Any

assert sys.platform == "win32"

_library = ctypes.WinDLL("kernel32", use_last_error=True)


def _function(name: str, result: type, *parameters: type) -> Any:
    """Declare a function. A call raises `OSError` if it returns 0 or -1, which mean failure."""

    def checked(value: int | None, *_: object) -> int:
        if not value or value in (-1, HANDLE(-1).value):
            raise ctypes.WinError(ctypes.get_last_error())
        return value

    function: Any = _library[name]
    function.restype, function.argtypes, function.errcheck = result, parameters, checked
    return function


close_handle = _function("CloseHandle", BOOL, HANDLE)
create_mutex = _function("CreateMutexW", HANDLE, LPVOID, BOOL, LPCWSTR)
peek_pipe = _function("PeekNamedPipe", BOOL, HANDLE, LPVOID, DWORD, LPVOID, LPVOID, LPVOID)

console_code_page = _function("GetConsoleCP", UINT)
get_console_mode = _function("GetConsoleMode", BOOL, HANDLE, LPVOID)
set_console_mode = _function("SetConsoleMode", BOOL, HANDLE, DWORD)
system_directory = _function("GetSystemDirectoryW", UINT, LPVOID, UINT)

create_job = _function("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
set_job_information = _function("SetInformationJobObject", BOOL, HANDLE, DWORD, LPVOID, DWORD)
assign_to_job = _function("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
terminate_job = _function("TerminateJobObject", BOOL, HANDLE, UINT)
open_process = _function("OpenProcess", HANDLE, DWORD, BOOL, DWORD)

create_snapshot = _function("CreateToolhelp32Snapshot", HANDLE, DWORD, DWORD)
first_thread = _function("Thread32First", BOOL, HANDLE, LPVOID)
next_thread = _function("Thread32Next", BOOL, HANDLE, LPVOID)
open_thread = _function("OpenThread", HANDLE, DWORD, BOOL, DWORD)
resume_thread = _function("ResumeThread", LONG, HANDLE)


class JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("time_limits", LARGE_INTEGER * 2),
        ("flags", DWORD),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_processes", DWORD),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling", DWORD * 2),
        ("io_counters", ctypes.c_ulonglong * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class ThreadEntry(ctypes.Structure):
    """THREADENTRY32."""

    _fields_ = (
        ("size", DWORD),
        ("usage", DWORD),
        ("thread_id", DWORD),
        ("process_id", DWORD),
        ("priorities", LONG * 2),
        ("flags", DWORD),
    )
