import pytest
import torch

from learning.core import devices


@pytest.mark.parametrize(
    ("device", "native", "allow_float16", "chosen"),
    [
        ("cuda", True, True, torch.bfloat16),
        ("cuda", False, True, torch.float16),
        ("cuda", False, False, torch.float32),
        ("cpu", True, False, torch.bfloat16),
        ("cpu", False, True, torch.float32),
        ("mps", True, True, torch.float32),
    ],
)
def test_bfloat16_is_used_only_where_it_is_native(monkeypatch, device, native, allow_float16, chosen):
    monkeypatch.setattr(devices, "has_bfloat16", lambda: native)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: native)
    assert devices.number_type(torch.device(device), allow_float16=allow_float16) == chosen
