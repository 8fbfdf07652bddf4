"""Reading rows from the raw bytes of a damaged night. The layout is that of https://sqlite.org/fileformat2.html.

SQLite is not used: it needs an intact header, schema and b-tree, and it modifies a file that has a journal or a WAL.
Pages are searched for record headers instead, and a record is accepted only if the row's own checksum matches.
"""

import re
import struct
from collections.abc import Iterator, Mapping

from assistant.night.store import PAGE_SIZE, Row

type Pages = Mapping[int, bytes]

_VARINT = rb"[\x80-\xff]{0,3}[\x00-\x7f]"
_KIND_TYPE = rb"(?:[\x0f-\x7f]|[\x81-\x86][\x00-\x7f])"  # two bytes if it holds a long device name
# The header's size, then the serial types of id (NULL: it is the rowid), time, kind, events, hands, state and crc.
_ENTRY_HEADER = re.compile(rb"[\x08-\x11](?=\x00[\x01-\x07]%b(?:%b){3}[\x01-\x05])" % (_KIND_TYPE, _VARINT))
_NUMBER_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)  # in bytes, by serial type
_FLOAT_TYPE = 7
_RESERVED_SIZES = (0, 12)  # bytes at the end of each page; Apple's build of SQLite reserves 12
_WAL_HEADER_SIZE, _WAL_FRAME_HEADER_SIZE = 32, 24
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")


def split_pages(database: bytes) -> dict[int, bytes]:
    """Return the pages by number, from 1. The last one is short if the file is truncated."""
    offsets = range(0, len(database), PAGE_SIZE)
    return {number: database[offset : offset + PAGE_SIZE] for number, offset in enumerate(offsets, 1)}


def carve_database(pages: Pages) -> Iterator[Row]:
    failed_records = []
    for number, page in pages.items():
        for header in _ENTRY_HEADER.finditer(page):
            if row := _decode_row(page, header.start(), pages):
                yield row
            else:
                failed_records.append((number, header.start()))
    # A page ends with a checksum or an overflow pointer. If only the last byte is missing, try all of its values.
    if pages and len(last_page := pages[len(pages)]) == PAGE_SIZE - 1:
        completed = dict(pages)
        for value in range(256):
            completed[len(pages)] = last_page + bytes([value])
            yield from filter(None, (_decode_row(completed[n], offset, completed) for n, offset in failed_records))


def carve_wal(wal: bytes, database_pages: Pages) -> Iterator[Row]:
    """Read every frame, including stale ones: rows never change, so any version of a page is valid."""
    offsets = range(_WAL_HEADER_SIZE + _WAL_FRAME_HEADER_SIZE, len(wal), _WAL_FRAME_HEADER_SIZE + PAGE_SIZE)
    frames = [
        (_read_integer(wal, offset - _WAL_FRAME_HEADER_SIZE), wal[offset : offset + PAGE_SIZE]) for offset in offsets
    ]
    return _carve_frames(frames, database_pages)


def carve_journal(journal: bytes, database_pages: Pages) -> Iterator[Row]:
    """A rollback journal has sector-aligned headers, each followed by records of page number, page and checksum."""
    frames = []
    offset = sector_size = max(512, _read_integer(journal, 20))
    while offset < len(journal):
        aligned_offset = offset + -offset % sector_size
        if journal.startswith(_JOURNAL_MAGIC, aligned_offset):
            offset = aligned_offset + sector_size
        frames.append((_read_integer(journal, offset), journal[offset + 4 : offset + 4 + PAGE_SIZE]))
        offset += 4 + PAGE_SIZE + 4
    return _carve_frames(frames, database_pages)


def _carve_frames(frames: list[tuple[int, bytes]], database_pages: Pages) -> Iterator[Row]:
    pages = {**database_pages, **dict(frames)}
    for _, page in frames:
        yield from filter(None, (_decode_row(page, header.start(), pages) for header in _ENTRY_HEADER.finditer(page)))


def _decode_row(page: bytes, offset: int, pages: Pages) -> Row | None:
    """`offset` is that of the record header. The rowid precedes it, as a varint of unknown width."""
    for reserved_size in _RESERVED_SIZES:
        match _decode_record(page, offset, pages, PAGE_SIZE - reserved_size):
            case [_, float() | int() as time, str(kind), str(events), str(hands), str(state), int(crc)]:
                for width in range(1, 5):
                    row = Row(_decode_varint(page[offset - width : offset]), float(time), kind, events, hands, state)
                    if row.crc == crc:
                        return row
    return None


def _decode_record(page: bytes, offset: int, pages: Pages, usable_size: int) -> list[str | float]:
    """Return the column values of a record of any table, or an empty list if it is incomplete."""
    header_size = page[offset]
    serial_types = [_decode_varint(varint) for varint in re.findall(_VARINT, page[offset + 1 : offset + header_size])]
    sizes = [_NUMBER_SIZES[type_] if type_ < 12 else (type_ - 12) // 2 for type_ in serial_types]
    payload_size = header_size + sum(sizes)
    payload = _read_payload(page[offset:], payload_size, pages, usable_size)
    if len(payload) < payload_size:
        return []
    values: list[str | float] = []
    start = header_size
    for serial_type, size in zip(serial_types, sizes, strict=True):
        data, start = payload[start : start + size], start + size
        if serial_type >= 12:
            values.append(data.decode(errors="replace"))
        else:
            values.append(struct.unpack(">d", data)[0] if serial_type == _FLOAT_TYPE else int.from_bytes(data))
    return values


def _read_payload(cell: bytes, payload_size: int, pages: Pages, usable_size: int) -> bytes:
    """Join the part of a payload that is in `cell` with its chain of overflow pages."""
    max_local_size, min_local_size = usable_size - 35, (usable_size - 12) * 32 // 255 - 23
    if payload_size <= max_local_size:
        return cell[:payload_size]
    local_size = min_local_size + (payload_size - min_local_size) % (usable_size - 4)
    if local_size > max_local_size:
        local_size = min_local_size
    payload, page_number = bytearray(cell[:local_size]), _read_integer(cell, local_size)
    visited = set()
    while len(payload) < payload_size and page_number in pages and page_number not in visited:
        visited.add(page_number)
        payload += pages[page_number][4:usable_size]
        page_number = _read_integer(pages[page_number], 0)
    return bytes(payload[:payload_size])


def _decode_varint(data: bytes) -> int:
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(reversed(data)))


def _read_integer(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4])
