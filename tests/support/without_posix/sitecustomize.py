"""With this folder on PYTHONPATH, the product's own modules see only what Windows has.

Libraries see the real system, since they choose their calls by the platform's name.
"""

import builtins
import os
import signal
import types

MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "termios", "tty"}
MODULES |= {"select", "selectors"}  # Windows has these, but not for pipes.
OS = """chown fchmod fchown fdatasync fork get_blocking getegid geteuid getgid getloadavg getpgid
getsid getuid killpg lockf mkfifo nice pread pwrite register_at_fork sched_getaffinity set_blocking
setpgid setsid statvfs sync sysconf uname wait4 O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK WNOHANG
"""
SIGNALS = ("SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM")
SIGNAL = ("SIG_DFL", "SIG_IGN", "default_int_handler", "getsignal", "raise_signal", "signal")

STAND_INS = {
    "os": types.SimpleNamespace(**{k: v for k, v in vars(os).items() if k not in OS.split()}),
    "signal": types.SimpleNamespace(
        Signals=[signal.Signals[name] for name in SIGNALS],
        **{name: getattr(signal, name) for name in SIGNALS + SIGNAL},
    ),
}
real_import = builtins.__import__


def windows_import(name, globals=None, *args, **kwargs):
    folders = str((globals or {}).get("__file__")).split(os.sep)  # noqa: PTH206
    if "cribbage_env" in folders or "cribbage_agents" in folders:
        if name in MODULES:
            raise ModuleNotFoundError(f"No module named {name!r}")
        if name in STAND_INS:
            return STAND_INS[name]
    return real_import(name, globals, *args, **kwargs)


builtins.__import__ = windows_import
