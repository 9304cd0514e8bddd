"""Caption Jury: human evaluation of image captions."""

__version__ = "0.1.0"
