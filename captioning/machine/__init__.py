"""`check_machine`: the same work on the accelerator and on the processor, compared and timed."""
