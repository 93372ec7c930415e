"""Logs hold bytes that are no text in any encoding, and those must come out as they went in."""

import codecs

SAMPLE_BYTES = 4096
_LATIN = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_IN_TEXT = "\0\a\b\t\n\v\f\r\x1b"  # a captured console rings and rubs out


def encoding_of(start: bytes) -> tuple[str, str]:
    """The codec and error handler that read a file losslessly, from its first bytes."""
    # With no BOM, UTF-16 shows as a NUL on one side of most pairs of bytes.
    nuls_first, nuls_second = start[::2].count(0), start[1::2].count(0)
    half_the_pairs = len(start) // 4
    if start.startswith(codecs.BOM_UTF16_LE) or nuls_second > half_the_pairs > nuls_first:
        return "utf-16-le", "surrogatepass"
    if start.startswith(codecs.BOM_UTF16_BE) or nuls_first > half_the_pairs > nuls_second:
        return "utf-16-be", "surrogatepass"
    return "utf-8", "surrogateescape"


def from_latin(text: str) -> str:
    """With the bytes that weren't UTF-8 read as Windows would."""
    return text if text.isascii() else text.translate(_LATIN)


def is_binary(start: bytes) -> bool:
    """A run of NULs counts once, because a power cut leaves one in an ordinary log."""
    text = start.decode(encoding_of(start)[0], "ignore")
    controls = sum(character < " " and character not in _IN_TEXT for character in text)
    runs = sum(map(bool, text.split("\0"))) - 1
    return controls + runs > max(2, len(text) // 50)
