"""The one exception that callers of desk need to catch."""


class DeskError(Exception):
    """A failure or refusal: a stable snake_case `code`, and a message that says what to do next."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
