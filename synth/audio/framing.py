"""Whether a file holds the bytes that its own structure states. Both decoders read a cut file in silence."""

import re
import struct
from collections.abc import Callable
from typing import BinaryIO

_SLACK_BYTES = 64

# By a file's first four bytes: where its chunks begin, a chunk's header, and what its size is padded to.
_CHUNKED = {
    b"RIFF": (12, "<4sI", 2),
    b"RIFX": (12, ">4sI", 2),
    b"FORM": (12, ">4sI", 2),
    b"caff": (8, ">4sq", 1),
}
# Headers whose numbers add up to the file's size: RF64, W64 and AU.
_SIZED = {b"RF64": "<20xQ", b"riff": "<16xQ", b".snd": ">4xII"}
_MP3_SIZE = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
# Matroska's segment and cluster, whose size a live recorder leaves open.
_PARENTS = (b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75")


def _bytes_at(handle: BinaryIO, place: int, count: int) -> bytes:
    handle.seek(place)
    return handle.read(count).ljust(count, b"\0")


def _end_of_samples(handle: BinaryIO, size: int, place: int, header: str, padding: int) -> int:
    while place < size:
        name, length = struct.unpack(header, _bytes_at(handle, place, struct.calcsize(header)))
        place += struct.calcsize(header) + max(length, 0)
        if name in (b"data", b"SSND"):
            break
        place += -place % padding
    return place


def _after_id3(handle: BinaryIO) -> int:
    """Where the sound begins, after a tag that may come first."""
    head = _bytes_at(handle, 0, 10)
    return 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head[:3] == b"ID3" else 0


def _ogg_page(head: bytes) -> int:
    return 27 + head[26] + sum(head[27 : 27 + head[26]]) if head.startswith(b"OggS") else 0


def _matroska_element(head: bytes) -> int:
    """The first set bit of its name gives the name's width in bytes, and likewise for its size."""
    name = 9 - head[0].bit_length()
    width = 9 - head[name].bit_length()
    length = 0 if head.startswith(_PARENTS) else int.from_bytes(head[name : name + width]) % 2 ** (7 * width)
    return name + width + length if name <= 4 and width <= 8 else 0


def _mp4_box(head: bytes) -> int:
    length = int.from_bytes(head[:4])
    return int.from_bytes(head[8:16]) if length == 1 else length


def _is_filled_by(part_length: Callable[[bytes], int], handle: BinaryIO, size: int) -> bool:
    place = 0
    while place < size and (length := part_length(_bytes_at(handle, place, 27 + 255))):
        place += length
    return place == size


def is_beyond_libsndfile(handle: BinaryIO, size: int) -> bool:
    """It guesses an MP3's length and prints about its faults, and reads only the first stream of an Ogg."""
    head, tail = _bytes_at(handle, _after_id3(handle), 18), _bytes_at(handle, max(size - 2**16, 0), 2**16)
    last_page = tail[tail.rfind(b"OggS\0") :]
    return head[0] in (0, 0xFF) or (head.startswith(b"OggS") and last_page[14:18] != head[14:18])


def is_whole(handle: BinaryIO, size: int) -> bool:
    """False for a file of ``size`` bytes that is seen to be cut short, or to have a hole."""
    head, stated = _bytes_at(handle, 0, 28), 0
    if head[:4] in (b"OggS", b"\x1a\x45\xdf\xa3"):
        return _is_filled_by(_ogg_page if head[:4] == b"OggS" else _matroska_element, handle, size)
    if head[4:8] == b"ftyp" and b"mvex" in _bytes_at(handle, 0, 4096):  # In fragments, with no index.
        return _is_filled_by(_mp4_box, handle, size)
    if head[:4] in _CHUNKED:
        stated = _end_of_samples(handle, size, *_CHUNKED[head[:4]])
    elif head[:4] in _SIZED:
        stated = sum(struct.unpack_from(_SIZED[head[:4]], head))
    elif tag := _MP3_SIZE.search(_bytes_at(handle, _after_id3(handle), 64)):
        stated = _after_id3(handle) + int.from_bytes(tag[1])
    # A program that writes to a pipe cannot know the size, and states one near the largest possible.
    return stated <= size + _SLACK_BYTES or any(abs(top - stated) <= 2**25 for top in (2**31, 2**32))
