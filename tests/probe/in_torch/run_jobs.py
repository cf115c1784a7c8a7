"""run_jobs.py MODULE runs each function in MODULE.JOBS under the watcher, and writes NAME.log.

Each is a fork, so that torch is imported once.
"""

import importlib
import os
import sys

import cudawhy_probe  # noqa: F401
import torch
import torch._dynamo  # (Optimisers import it, slowly.)
from pretend_gpu import PretendGpu


def run(job):
    log = os.open(f"{job.__name__}.log", os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    torch.manual_seed(0)
    if os.environ["CUDAWHY_WATCH"] == "record":
        PretendGpu().__enter__()
    job()


for job in importlib.import_module(sys.argv[1]).JOBS:
    if os.fork() == 0:
        try:
            run(job)
        except Exception:
            sys.excepthook(*sys.exc_info())
        sys.stdout.flush()
        os._exit(0)
    os.wait()
