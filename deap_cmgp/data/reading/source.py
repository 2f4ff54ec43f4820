"""Lines of text from a file or standard input, compressed or not, however it is encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import queue
import sys
import tempfile
import threading
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain
from typing import Any

import chardet

MAX_LINE_LENGTH = 1_000_000
"""The most characters on one line."""

BLOCK_BYTES = 1 << 20
PATIENCE_SECONDS = 0.5  # How long rows from a pipe wait for more rows before they are handed on.
DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, RuntimeError)
NOT_TEXT = (
    "this is not UTF-8 or other text throughout; save it as CSV (UTF-8), or give its 'encoding'"
)
COMPRESSIONS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zX": lzma}
ZIP, PARQUET = b"PK\x03\x04", b"PAR1"
_NOT_ASCII = bytes(range(128, 256))

Blocks = Iterator[tuple[bytes, bool]]

# Bytes that cannot be decoded become NUL, so that they spoil only their own row.
codecs.register_error("deap-cmgp", lambda error: ("\0", error.end))  # type: ignore[attr-defined]


class Lines:
    """The lines of a path or of `"-"`, read once. Whatever is opened is added to `files`.

    Attributes:
        number: That of the line last handed out.
        paused: Whether the next line has yet to arrive, so that rows should be passed on.
        is_file: Whether the source can be read again.
        is_damaged: Whether any line so far has held a NUL.
        container: `"parquet"` or `"workbook"` if `file` is one, and so has no lines; else None.
        notes: What the user should know of the decoding.
    """

    def __init__(self, source: Any, encoding: str | None, files: ExitStack) -> None:
        self.number, self.paused, self.is_damaged = 0, False, False
        self.is_file = source != "-" and os.path.isfile(source)
        self.container: str | None = None
        self.notes: list[str] = []
        self._head: list[str] = []
        blocks = _whole_characters(self._open(source, files))
        self._batches = _split(self._decoded(blocks, encoding))

    def _open(self, source: Any, files: ExitStack) -> Blocks:
        # Unbuffered, since a thread that holds the buffer's lock would break Python's exit.
        stdin = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer) if source == "-" else None
        self.file: Any = stdin or files.enter_context(open(source, "rb", buffering=0))  # noqa: SIM115
        if not self.is_file:
            first = next(blocks := _pipe_blocks(self.file))
            if not first[0].startswith((*COMPRESSIONS, ZIP, PARQUET)):
                return chain([first], blocks)
            self.file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self.file.writelines(block for block, _ in chain([first], blocks))
        self.file.seek(0)
        magic = self.file.read(4)
        if magic == PARQUET:
            self.container = "parquet"
        elif magic == ZIP and _is_workbook(self.file):
            self.container = "workbook"
        self.file.seek(0)
        return _file_blocks(self.file, magic)

    def _decoded(self, blocks: Blocks, encoding: str | None) -> Iterator[tuple[str, bool]]:
        """Yield text. Until a block is more than plain ASCII, there is no encoding to tell."""
        decoder = encoding and codecs.getincrementaldecoder(encoding)("deap-cmgp")
        for block, paused in blocks:
            if not decoder and (not block.isascii() or b"\0" in block):
                era = chardet.EncodingEra.MODERN_WEB
                found = chardet.detect(block, encoding_era=era, max_bytes=len(block))["encoding"]
                decoder = codecs.getincrementaldecoder(found or "utf-8")("deap-cmgp")
                if found and not found.lower().startswith("utf"):
                    self.notes.append(
                        f"Read the text as {found}; if it is not, give the 'encoding'."
                    )
            text = decoder.decode(block, not block) if decoder else block.decode()
            self.is_damaged |= "\0" in text
            yield text.replace("\ufeff", ""), paused  # Joined files have a BOM at each seam.

    def peek(self, count: int, enough: Callable[[list[str]], bool]) -> list[str]:
        """The first `count` lines, left unread; fewer if a pipe pauses and they are `enough`."""
        while len(self._head) < count and not (self.paused and self._head and enough(self._head)):
            if (batch := next(self._batches, None)) is None:
                break
            lines, self.paused = batch
            self._head += lines
        return self._head[:count]

    def __iter__(self) -> Iterator[str]:
        for lines, paused in chain([(self._head, self.paused)], self._batches):
            last = self.number + len(lines) if paused else 0
            for line in lines:
                self.number += 1
                self.paused = self.number == last
                yield line


def _is_workbook(file: Any) -> bool:
    return zipfile.is_zipfile(file) and "xl/workbook.xml" in zipfile.ZipFile(file).namelist()


def _file_blocks(file: Any, magic: bytes) -> Blocks:
    try:
        with _decompressed(file, magic) as content:
            for block in iter(partial(content.read, BLOCK_BYTES), b""):
                yield block, False
    except DAMAGED as error:
        raise ValueError(
            f"the file is damaged, locked or cut short ({error}); copy it anew"
        ) from None


def _decompressed(file: Any, magic: bytes) -> Any:
    for start, library in COMPRESSIONS.items():
        if magic.startswith(start):
            return library.open(file)
    if magic != ZIP:
        return file
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise ValueError("this is an archive of several files; save one as CSV or .xlsx")
    return archive.open(names[0])


def _pipe_blocks(pipe: Any) -> Blocks:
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


def _whole_characters(blocks: Blocks) -> Blocks:
    """Yield blocks that do not end in the middle of a character, and then an empty one."""
    rest = b""
    for block, paused in blocks:
        whole = (block := rest + block).rstrip(_NOT_ASCII) or block
        if whole:
            yield whole, paused
        rest = block[len(whole) :]
    if rest:
        yield rest, False
    yield b"", False


def _split(texts: Iterable[tuple[str, bool]]) -> Iterator[tuple[list[str], bool]]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished, count = "", 0
    for text, paused in texts:
        lines = io.StringIO(unfinished + newlines.decode(text)).readlines()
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
