"""Makes a few CPU ops fail as a GPU's do: in silence, until the next read, and then for good."""

import os

import torch
from torch.utils._python_dispatch import TorchDispatchMode

CLASS_LOSS = "Loss.cu:245: nll_loss_forward_reduce_cuda_kernel_2d", "t >= 0 && t < n_classes"
INDEX = '-sizes[i] <= index && index < sizes[i] && "index out of bounds"'
KERNELS = {  # Synthetic. The argument that can be bad, the assertion's place, and its condition.
    "nll_loss_forward": (1, *CLASS_LOSS),
    "nll_loss2d_forward": (1, "NLLLoss2d.cu:106: nll_loss2d_forward_kernel", CLASS_LOSS[1]),
    "embedding": (1, "Indexing.cu:1308: indexSelectLargeIndex", "srcIndex < srcSelectDimSize"),
    "index": (1, "IndexKernel.cu:93: operator()", INDEX),
    "binary_cross_entropy": (0, "Loss.cu:90: operator()", "input_val >= zero && input_val <= one"),
}


class PretendGpu(TorchDispatchMode):
    assertion = ""
    dead = False

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name, args = function.overloadpacket.__name__, list(args)
        if self.assertion and name == "_local_scalar_dense" and not self.dead:
            self.dead = True
            os.write(2, self.assertion.encode())
        if self.dead:
            raise torch.AcceleratorError("CUDA error: device-side assert triggered")
        try:
            return function(*args, **(kwargs or {}))
        except (IndexError, RuntimeError):
            slot, place, condition = KERNELS[name]
        line = f"{place}: block: [0,0,0], thread: [0,0,0] Assertion `{condition}` failed.\n"
        self.assertion = self.assertion or line
        bad = args[slot]
        args[slot] = [*map(torch.zeros_like, bad)] if name == "index" else torch.zeros_like(bad)
        return function(*args, **(kwargs or {}))
