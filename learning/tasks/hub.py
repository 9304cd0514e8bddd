"""Say why a pretrained model could not be loaded."""

from jobs.errors import UserError


class EncoderUnavailable(UserError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} People can still answer, and items are ranked from their answers alone.")
        self.cause = cause


def cause_of(error: Exception) -> str:
    text = str(error).strip() or type(error).__name__
    if isinstance(error, ImportError):
        # transformers names a missing package in its first sentence, and breaks its lines anywhere.
        text = " ".join(text.split()).partition(". ")[0]
    return text.splitlines()[0].rstrip(".")
