"""Reads a PDF page by page, with OCR for scanned pages where the extra is installed."""

import re
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

from desk.library import limits, ocr
from desk.library.content import NEEDS_OCR, Locked, Prose
from desk.library.decoding import tidy

# PDFium's mark for a hyphen that ended a line.
_BROKEN_WORD = re.compile(r"\b(\w+)[\x02\ufffe](\w*)")
_HYPHENATED = re.compile(r"\b\w+-\w+")
_UNMAPPED_GLYPHS = re.compile(r"[\x01\x03-\x08\x0b-\x1f]+")
_STAMP_CHARACTERS = 100
_SCAN_SHARE = 0.5


def read_pdf(data: bytes, password: str) -> Prose:
    texts, unread = [], []
    with _opened(data, password) as pdf:
        limits.check(len(pdf), limits.PAGES, "pages")
        for number, page in enumerate(pdf, 1):
            text = _UNMAPPED_GLYPHS.sub(" ", tidy(page.get_textpage().get_text_bounded()))
            if _is_scan(page, text):
                if ocr.is_installed():
                    text = max(ocr.read_page(page), text, key=len)
                else:
                    unread.append(number)
            texts.append(text)
            page.close()
    notes = [f"scanned, with no text to read, on {_pages(unread)}: {NEEDS_OCR}"] if unread else []
    return Prose([(f"page {n}", text) for n, text in enumerate(_mended(texts), 1)], notes)


def _opened(data: bytes, password: str) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data, password=password or None)
    except pypdfium2.PdfiumError as error:
        if error.err_code != raw.FPDF_ERR_PASSWORD:
            raise
        if password:
            # A file that only restricts copying opens without a password, but not with a wrong one.
            return _opened(data, "")
        raise Locked from error


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    """A page with marks but no text, or with a mere stamp over a picture of a page."""
    if len(text) > _STAMP_CHARACTERS:
        return False
    if not text.strip():
        return any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]))
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > _SCAN_SHARE * page.get_width() * page.get_height())


def _mended(texts: list[str]) -> list[str]:
    """Rejoins words broken across lines, keeping a hyphen that the document uses elsewhere."""
    compounds = {word.lower() for text in texts for word in _HYPHENATED.findall(text)}

    def mend(found: re.Match[str]) -> str:
        compound = f"{found[1]}-{found[2]}"
        is_syllables = found[2].islower() and compound.lower() not in compounds
        return found[1] + found[2] if is_syllables else compound

    return [_BROKEN_WORD.sub(mend, text) for text in texts]


def _pages(numbers: list[int]) -> str:
    """
    >>> _pages([2, 3, 4, 9])
    'pages 2-4, 9'
    """
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {listed}" if numbers[1:] else f"page {listed}"
