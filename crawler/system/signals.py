"""Make termination signals unwind the stack, so that temporary files are removed."""

import signal
from types import FrameType

_SIGNAL_EXIT_BASE = 128  # a shell reports death by signal N as this plus N


class TerminationHandler:
    """Handles SIGTERM and SIGHUP like Ctrl-C, and remembers the exit status for the signal."""

    def __init__(self) -> None:
        self.exit_status = _SIGNAL_EXIT_BASE + signal.SIGINT

    def install(self) -> None:
        for signal_number in list_termination_signals():
            if signal.getsignal(signal_number) == signal.SIG_DFL:  # `nohup` ignores SIGHUP
                signal.signal(signal_number, self)

    def __call__(self, signal_number: int, frame: FrameType | None) -> None:
        is_repeated = self.exit_status != _SIGNAL_EXIT_BASE + signal.SIGINT
        self.exit_status = _SIGNAL_EXIT_BASE + signal_number
        if is_repeated:  # `timeout` signals the process and then its group; let cleanup finish
            return
        # An event loop installs its own SIGINT handler, which cancels its main task.
        interrupt_handler = signal.getsignal(signal.SIGINT)
        if not callable(interrupt_handler):
            raise KeyboardInterrupt
        interrupt_handler(signal.SIGINT, frame)


def list_termination_signals() -> list[signal.Signals]:
    return [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
