"""Lines of text from a file or standard input, compressed or not, however it is encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import queue
import sys
import threading
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain
from typing import Any

import charset_normalizer

__all__ = ["MAX_LINE_LENGTH", "Lines", "Source"]

Source = str | os.PathLike[str]

MAX_LINE_LENGTH = 1_000_000
"""The most characters on one line."""

BLOCK_BYTES = 1 << 20
PATIENCE_SECONDS = 0.5  # How long rows from a pipe wait for company before they are handed on.
DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, RuntimeError)
NOT_TEXT = (
    "this is not UTF-8, UTF-16 or Windows-1252 text throughout; "
    "save it as CSV (UTF-8), and decompress anything that you pipe in"
)


class Lines:
    """The lines of a source, read once.

    ``number`` is that of the line last handed out. ``paused`` says that the next line has
    not arrived yet, so whoever is collecting rows should pass on what it has.
    """

    def __init__(self, source: Source) -> None:
        self.number = 0
        self.paused = False
        self.is_file = source != "-" and os.path.isfile(source)
        self._files = ExitStack()
        self._batches = _split(_decode(self._open(source)))
        self._head: list[str] = []
        self._head_paused = False

    def _open(self, source: Source) -> Iterator[tuple[bytes, bool]]:
        if source == "-":
            # Unbuffered, since a thread that holds the buffer's lock would break Python's exit.
            return _pipe_blocks(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))
        file = self._files.enter_context(open(source, "rb", buffering=0))  # noqa: SIM115
        return _file_blocks(file) if self.is_file else _pipe_blocks(file)

    def peek(self, count: int, enough: Callable[[list[str]], bool]) -> list[str]:
        """The first `count` lines, left unread; fewer if a pipe pauses and they are `enough`."""
        for lines, paused in self._batches:
            self._head += lines
            self._head_paused = paused
            if len(self._head) >= count or (paused and enough(self._head)):
                break
        return self._head[:count]

    def __iter__(self) -> Iterator[str]:
        for lines, paused in chain([(self._head, self._head_paused)], self._batches):
            last = self.number + len(lines) if paused else 0
            for line in lines:
                self.number += 1
                self.paused = self.number == last
                yield line

    def close(self) -> None:
        """Close the file. Standard input stays open."""
        self._files.close()


def _file_blocks(file: Any) -> Iterator[tuple[bytes, bool]]:
    try:
        with _decompressed(file) as content:
            for block in iter(partial(content.read, BLOCK_BYTES), b""):
                yield block, False
    except DAMAGED as error:
        raise ValueError(
            f"the file is damaged, locked or cut short ({error}); copy it anew"
        ) from None


def _decompressed(file: Any) -> Any:
    magic = file.read(4)
    file.seek(0)
    for start, library in ((b"\x1f\x8b", gzip), (b"BZh", bz2), (b"\xfd7zX", lzma)):
        if magic.startswith(start):
            return library.open(file)
    if magic != b"PK\x03\x04":
        return file
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise ValueError("this is a workbook or an archive of several files; save one as CSV")
    return archive.open(names[0])


def _pipe_blocks(pipe: Any) -> Iterator[tuple[bytes, bool]]:
    """Blocks of what has arrived, each with whether time ran out before it was full."""
    arrivals: queue.Queue[bytes | Exception] = queue.Queue(maxsize=16)
    threading.Thread(target=_listen, args=(pipe, arrivals), daemon=True).start()
    piece = None
    while piece != b"":
        block = bytearray()
        deadline: float | None = None
        with suppress(queue.Empty):
            while piece != b"" and len(block) < BLOCK_BYTES:
                wait = None if deadline is None else max(0.0, deadline - time.monotonic())
                piece = arrivals.get(timeout=wait)
                if isinstance(piece, Exception):
                    raise piece
                block += piece
                deadline = deadline or time.monotonic() + PATIENCE_SECONDS
        yield bytes(block), piece != b"" and len(block) < BLOCK_BYTES


def _listen(pipe: Any, arrivals: queue.Queue[bytes | Exception]) -> None:
    try:
        while piece := pipe.read(1 << 16):
            arrivals.put(piece)
        arrivals.put(b"")
    except (OSError, ValueError) as error:
        arrivals.put(error)


def _decode(blocks: Iterable[tuple[bytes, bool]]) -> Iterator[tuple[str, bool]]:
    """Text, in the encoding of the first block that is not plain ASCII."""
    decoder = None
    try:
        for block, paused in blocks:
            if decoder is None and (not block.isascii() or b"\0" in block):
                decoder = codecs.getincrementaldecoder(_encoding(block))()
            text = decoder.decode(block) if decoder else block.decode("ascii")
            yield text.replace("\ufeff", ""), paused  # Joined files have a BOM at each seam.
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise ValueError(NOT_TEXT) from None


def _encoding(block: bytes) -> str:
    wide = block.count(0) > len(block) / 20  # In UTF-16 each digit and separator has a zero byte.
    options = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if wide else ["utf_8", "cp1252"]
    if not wide:  # A block may end in the middle of a character.
        whole_lines = block[: block.rfind(b"\n") + 1]
        block = block if whole_lines.isascii() else whole_lines
    # Tables look like noise beside prose, so no reading is refused for that (the threshold).
    match = charset_normalizer.from_bytes(block, cp_isolation=options, threshold=100).best()
    if match is None:
        raise ValueError(NOT_TEXT)
    return match.encoding


def _split(texts: Iterable[tuple[str, bool]]) -> Iterator[tuple[list[str], bool]]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished, count = "", 0
    for text, paused in texts:
        lines = io.StringIO(unfinished + newlines.decode(text)).readlines()
        if "\0" in text:
            line = count + next(n for n, each in enumerate(lines, start=1) if "\0" in each)
            raise ValueError(f"line {line} holds a NUL character, so {NOT_TEXT}")
        if lines and len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
            raise ValueError(
                f"line {count + lines.index(longest) + 1} is longer than the limit of "
                f"{MAX_LINE_LENGTH:,} characters; a table has one row on each line"
            )
        unfinished = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        count += len(lines)
        yield lines, paused
    if unfinished:
        yield [unfinished], False
