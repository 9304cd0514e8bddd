from contextlib import AbstractContextManager, nullcontext

import torch


def pick_device(name: str = "auto") -> torch.device:
    """Open a device, or raise ValueError if it cannot be used. `auto` is CUDA, then MPS, then the CPU."""
    if name == "auto":
        fallback = "mps" if torch.backends.mps.is_available() else "cpu"
        name = "cuda" if torch.cuda.is_available() else fallback
    try:
        device = torch.device(name)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"the device {name!r} cannot be used: {str(error).splitlines()[0][:200]}") from None
    return device


def describe_device(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)


def has_bfloat16() -> bool:
    """Say whether the processor multiplies bfloat16 itself."""
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def number_type(device: torch.device, *, allow_float16: bool) -> torch.dtype:
    """Choose bfloat16 where the hardware has it, since emulating it is slow, and otherwise float32.

    An older card takes float16 if that is allowed, which it must not be for training with an unscaled loss.
    """
    if device.type != "cuda":
        return torch.bfloat16 if device.type == "cpu" and has_bfloat16() else torch.float32
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16 if allow_float16 else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Autocast on CUDA, and do nothing elsewhere."""
    if device.type != "cuda":
        return nullcontext()
    return torch.autocast("cuda", dtype=number_type(device, allow_float16=True))


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    # MPS, cuBLAS, cuDNN and the CPU's allocator raise a plain RuntimeError.
    phrases = ("out of memory", "alloc_failed", "can't allocate memory", "not enough memory")
    return isinstance(error, RuntimeError) and any(each in str(error).lower() for each in phrases)
