"""Text from the operating system that the locale could not decode."""


def decode_surrogates(text: str) -> str:
    """Return `text`, such as an argument or a file name, with its escaped bytes decoded as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")
