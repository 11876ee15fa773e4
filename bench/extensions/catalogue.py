"""Builds, writes, parses and searches XML documents with lxml."""

from lxml import etree  # type: ignore[import-untyped]


def run(books: int) -> int:
    root = etree.Element("catalogue")
    for number in range(books):
        book = etree.SubElement(root, "book", id=str(number), year=str(1950 + number % 70))
        etree.SubElement(book, "title").text = f"Volume {number} & notes"
        etree.SubElement(book, "pages").text = str(100 + number % 400)
    parsed = etree.fromstring(etree.tostring(root))
    pages = sum(int(book.findtext("pages")) for book in parsed.iter("book") if book.get("year") < "2000")
    letters = sum(len(element.tag) + len(element.attrib) for element in parsed.iter())
    return pages + letters + len(parsed.xpath("//book[@year > 2010]/title/text()"))


print(sum(run(5000) for _ in range(12)))
