class UserError(Exception):
    """A mistake that the user can mend. Its text is shown as it is, never with a traceback."""
