"""Makes torch.compile run eagerly under the probe, since a generated kernel cannot be checked."""

from __future__ import annotations

import functools
from typing import Any

import torch

from . import output


def start() -> None:
    plain_compile: Any = getattr(torch, "compile", None)
    if plain_compile is None:
        return

    @functools.wraps(plain_compile)
    def compile_eagerly(*args: Any, **kwargs: Any) -> Any:
        # It is still called, so that the job gets the wrapper that it expects in checkpoints.
        compiled = plain_compile(*args, **kwargs)
        with output.optional("turn torch.compile off"):
            from torch import _dynamo

            if hasattr(_dynamo, "set_stance"):
                _dynamo.eval_frame._stance = _dynamo.eval_frame.DynamoStance("force_eager")
            else:
                _dynamo.config.disable = True
            output.notify("torch.compile runs eagerly, so that its ops can be checked")
        return compiled

    torch.compile = compile_eagerly
