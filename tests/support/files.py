"""Small DICOM, HEIC and workbook files, written from the arrays and rows that a test gives."""

import re
import struct
import zipfile
from html import escape

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate


def write_dicom(path, samples, colours="MONOCHROME2", bits=12, syntax=None, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(samples, colours, bits)
    dataset.update(tags)
    if syntax:
        stored = samples.view(np.uint16) & (2**bits - 1)
        frame = (
            imagecodecs.jpegls_encode(stored)
            if syntax == uid.JPEGLSLossless
            else imagecodecs.jpeg8_encode(stored, lossless=True, bitspersample=bits)
        )
        dataset.PixelData, dataset.file_meta.TransferSyntaxUID = encapsulate([bytes(frame)]), syntax
    dataset.save_as(path, enforce_file_format=True)


def hevc_units(grey):
    """Encode 32 by 32 grey pixels as one uncompressed (PCM) block of H.265, since no encoder is installed.

    It gives the video, sequence and picture parameter sets, and then the slice. Spaces separate the syntax elements.
    """

    def pack(bits):
        bits = bits.replace(" ", "") + "1"
        return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))

    profile = "00 0 00100 00001" + "0" * 27 + " 1001" + "0" * 44 + " 00011110"
    video = pack(f"0000 11 000000 000 1 {'1' * 16} {profile} 1 1 1 1 000000 1 0 0")
    side, blocks, pcm = "00000100001", "011 1 1 00100 1 1", "1 0111 0111 011 1 1"
    sequence = pack(f"0000 000 1 {profile} 1 1 {side} {side} 0 1 1 1 1 1 1 1 {blocks} 0 0 0 {pcm} 1 0 0 0 0 0")
    picture = pack("1 1 0 0 000 0 0 1 1 1 0 0 0 1 1 0 0 0 0 0 0 0 0 0 0 1 0 0")
    # Around the samples are the arithmetic codes for "a PCM block follows" and for "the slice ends".
    block = pack("1 0 1 011 1") + b"\x86\x80" + grey.tobytes() + b"\xfe\x80"
    return [
        bytes([2 * kind, 1]) + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", content)
        for kind, content in ((32, video), (33, sequence), (34, picture), (19, block))
    ]


def write_heic(path, grey, quarter_turns=0):
    *sets, block = hevc_units(grey)
    data = struct.pack(">I", len(block)) + block
    settings = b"\1\4\x08" + bytes(9) + b"\x1e\xf0\0\xfc\xfc\xf8\xf8\0\0\x0f\3"
    settings += b"".join(struct.pack(">BHH", unit[0] // 2, 1, len(unit)) + unit for unit in sets)

    def box(kind, *parts):
        return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)

    def header(offset):
        plain = bytes(4)  # Version 0, and no flags.
        properties = (
            box(b"ispe", plain, struct.pack(">II", *grey.shape[::-1])),
            box(b"hvcC", settings),
            box(b"irot", bytes([quarter_turns])),
        )
        return box(b"ftyp", b"heic", plain, b"mif1heic") + box(
            b"meta",
            plain,
            box(b"hdlr", plain, plain, b"pict", bytes(13)),
            box(b"pitm", plain, b"\0\1"),
            box(b"iloc", plain, b"\x44\0", struct.pack(">HHHHII", 1, 1, 0, 1, offset, len(data))),
            box(b"iinf", plain, b"\0\1", box(b"infe", b"\2\0\0\0", b"\0\1\0\0", b"hvc1\0")),
            box(b"iprp", box(b"ipco", *properties), box(b"ipma", plain, struct.pack(">IHB", 1, 1, 3), b"\x01\x82\x83")),
        )

    path.write_bytes(header(len(header(0)) + 8) + box(b"mdat", data))


def write_workbook(path, sheets, merged=()):
    """`sheets` maps each name to its rows. A cell is text or a number, and `merged` has ranges such as B2:B4."""

    def cell(value):
        text = isinstance(value, str)
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>' if text else f"<c><v>{value}</v></c>"

    def relationships(kind, targets):
        links = (f'<Relationship Id="r{n}" Type="{office}/{kind}" Target="{to}"/>' for n, to in enumerate(targets))
        return f"<Relationships>{''.join(links)}</Relationships>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    files = [f"worksheets/{number}.xml" for number in range(len(sheets))]
    names = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    merges = "<mergeCells>{}</mergeCells>".format("".join(f'<mergeCell ref="{cells}"/>' for cells in merged))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", relationships("officeDocument", ["xl/workbook.xml"]))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{names}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", relationships("worksheet", files))
        for file, rows in zip(files, sheets.values(), strict=True):
            content = "".join(f'<row r="{n}">{"".join(map(cell, row))}</row>' for n, row in enumerate(rows, 1))
            book.writestr(f"xl/{file}", f"<worksheet><sheetData>{content}</sheetData>{merges}</worksheet>")
