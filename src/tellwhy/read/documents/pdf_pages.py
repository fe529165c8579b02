"""Opens a PDF with PDFium, for its actions, files, text and QR codes. It runs in the worker."""

import io
import math
from collections.abc import Iterator

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tellwhy.core.errors import Unreadable
from tellwhy.read.documents.pdf_actions import actions
from tellwhy.read.documents.pdf_found import Found

MAX_PAGES = 2_000
_PAGES_READ_PAST_LIMIT = 10
_PIXELS_PER_PAGE = 2_000_000
_SEGMENTS_IN_A_CODE = 200
_PIXELS_IN_A_CODE = 21
_MARGIN = 24
_BLOCK_CHARACTERS = "█▀▄"

Box = tuple[float, ...]
"""Left, bottom, right and top, in points."""


def survey(data: bytes) -> Iterator[Found]:
    """The most telling findings come first, so that they count even if a limit ends the rest."""
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            yield Found("encrypted")
            return
        yield from actions(data)  # Another viewer may be more forgiving.
        raise Unreadable("the PDF is damaged") from error
    with pdf:
        pages = len(pdf)
        if pages > MAX_PAGES:
            yield Found("problem", f"it has {pages:,} pages, over the limit of {MAX_PAGES:,}")
            pages = _PAGES_READ_PAST_LIMIT
        if pdf.get_formtype() != raw.FORMTYPE_NONE:
            yield Found("form")
        saved = io.BytesIO()
        pdf.save(saved, flags=raw.FPDF_REMOVE_SECURITY)
        yield from actions(saved.getvalue())
        saved.close()
        for index in range(pdf.count_attachments()):
            yield from _file(pdf.get_attachment(index))
        for index in range(pages):
            yield from _page(pdf, index)


def _page(pdf: pdfium.PdfDocument, index: int) -> Iterator[Found]:
    try:
        page = pdf[index]
    except pdfium.PdfiumError:
        yield Found("problem", "a page of it is damaged")
        return
    text = page.get_textpage().get_text_range(errors="replace")
    yield Found("text", text)
    boxes = _artwork(page)
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        if attached := raw.FPDFAnnot_GetFileAttachment(annotation):
            yield from _file(pdfium.PdfAttachment(attached, pdf))
        elif raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STAMP:
            boxes.append(page.get_bbox())
        raw.FPDFPage_CloseAnnot(annotation)
    # A code may be set in a font, which is looked for where a reader would meet it first.
    if index == 0 or any(block in text for block in _BLOCK_CHARACTERS):
        boxes.append(page.get_bbox())
    if boxes:
        yield from _codes(page, boxes)
    page.close()


def _file(attachment: pdfium.PdfAttachment) -> Iterator[Found]:
    try:
        yield Found("file", attachment.get_name() or "embedded file", bytes(attachment.get_data()))
    except pdfium.PdfiumError:
        yield Found("problem", "a file that is embedded in it is damaged")


def _artwork(page: pdfium.PdfPage) -> list[Box]:
    """Where a page has pictures, or enough drawing to show a code."""
    pictures, paths = [], []
    for number in range(raw.FPDFPage_CountObjects(page)):
        drawn = raw.FPDFPage_GetObject(page, number)
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            pictures.append(drawn)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            paths.append(drawn)
    if sum(map(raw.FPDFPath_CountSegments, paths)) >= _SEGMENTS_IN_A_CODE:
        return [page.get_bbox()]
    return [pdfium.PdfObject(picture, page).get_bounds() for picture in pictures]


def _codes(page: pdfium.PdfPage, boxes: list[Box]) -> Iterator[Found]:
    """The page is drawn, since a code may be made of shapes, or of several pictures."""
    from tellwhy.read.documents.qr import codes_in

    width, height = page.get_size()
    scale = math.sqrt(_PIXELS_PER_PAGE / max(width * height, 1))
    left, bottom, right, top = cut = _blank_edges(page, boxes)
    if min(width - left - right, height - bottom - top) * scale >= _PIXELS_IN_A_CODE:
        for code in codes_in(page.render(scale, crop=cut, grayscale=True).to_pil()):
            yield Found("code", code)


def _blank_edges(page: pdfium.PdfPage, boxes: list[Box]) -> Box:
    """How much of each edge, as the page is shown, need not be drawn. Drawing is slow."""
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    left, bottom, right, top = page.get_bbox()
    gaps = (min(lefts) - left, min(bottoms) - bottom, right - max(rights), top - max(tops))
    turns = page.get_rotation() // 90
    return tuple(max(gap - _MARGIN, 0) for gap in gaps[turns:] + gaps[:turns])
