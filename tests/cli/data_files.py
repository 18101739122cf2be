"""Writes arrays and pictures as NumPy and Pillow would."""

import io
import struct
import zipfile
import zlib


def array(kind, shape, values):
    """A .npy file. `kind` is NumPy's name for the type."""
    code = {"|u1": "B", "<i8": "q", "<f4": "f"}[kind]
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode() + b"\n"
    data = struct.pack(f"<{len(values)}{code}", *values)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def npz(compression=zipfile.ZIP_STORED, **arrays):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in arrays.items():
            with archive.open(name + ".npy", "w", force_zip64=True) as member:
                member.write(content)
    return file.getvalue()


def png(rows, channels=1):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBB3x", len(rows[0]) // channels, len(rows), 8, 0 if channels == 1 else 2)
    data = zlib.compress(b"".join(bytes([0, *row]) for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")


def jpeg(width, height, grey):
    """One block of at most 8 by 8 pixels, all of one `grey` from 192 to 255, which takes seven bits above 128."""

    def segment(marker, body):
        return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + bytes(body)

    one_code = [1] + [0] * 15
    parts = [
        segment(0xDB, [0] + [8] * 64),
        segment(0xC0, [8, 0, height, 0, width, 1, 1, 0x11, 0]),
        segment(0xC4, [0x00, *one_code, 7, 0x10, *one_code, 0]),
        segment(0xDA, [1, 1, 0, 0, 63, 0]),
    ]
    return b"\xff\xd8" + b"".join(parts) + bytes([grey - 128, 0x7F]) + b"\xff\xd9"
