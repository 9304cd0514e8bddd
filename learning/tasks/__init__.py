"""The handlers of jobs. They import torch, so only workers import them."""
