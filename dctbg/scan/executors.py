"""The two places where recordings are scanned in parallel, each as a `concurrent.futures.Executor`."""

import ctypes
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

_CONNECT_SECONDS = 10
_GRACE_SECONDS = 10

_stop = ctypes.c_bool()  # in a pool's worker, memory shared with the parent


def stop_if_asked() -> None:
    """For a long job to call now and then. It raises KeyboardInterrupt once its pool is shutting down."""
    if _stop.value:
        raise KeyboardInterrupt


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    """On leaving, jobs that have not begun are dropped, and the others asked to stop."""
    context = multiprocessing.get_context("spawn")  # forking is unsafe beside the threads of outputs
    stop = context.RawValue(ctypes.c_bool)
    pool = ProcessPoolExecutor(count, context, _prepare_worker, (stop,))
    try:
        # Ctrl-C reaches the whole process group, but the parent decides: workers are born ignoring it.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(count):
            pool.submit(int)
        signal.signal(signal.SIGINT, handler)
        yield pool
    finally:
        stop.value = True
        pool.shutdown(cancel_futures=True)


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The cluster runs a lost worker's jobs again by itself. On leaving, unfinished jobs are dropped."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise OSError("a cluster needs Dask: pip install 'dctbg[dask]'") from None
    try:
        get_address_host_port(address)  # a Client that fails on a malformed address hangs as it is collected
    except ValueError:
        raise ValueError(f"{address}: a scheduler's address is written as tcp://HOST:PORT") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        raise OSError(f"{address}: no Dask scheduler answers there") from None
    with client:
        executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        try:
            yield executor
        finally:
            executor.shutdown(wait=False)


def _prepare_worker(stop: ctypes.c_bool) -> None:
    global _stop
    _stop = stop
    # SIGTERM may reach the whole group. The parent then asks for what was found, so death is put off.
    signal.signal(signal.SIGTERM, lambda *_: signal.alarm(_GRACE_SECONDS))
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
